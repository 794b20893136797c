"""Choose the control words on which a corpus's drift is measured when the targets are named.

They depend on the corpus, its periods and the seed, but not on the targets. So every run on a
corpus has the same drift, and only the first has to encode them.
"""

import random
from collections import Counter
from dataclasses import dataclass, replace

import polars as pl

from sensedrift.analysis.drift import MIN_VOCABULARY_SIZE
from sensedrift.languages.language import Language
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.usages.query import WordQuery
from sensedrift.usages.sampling import Sample, draw_sample
from sensedrift.usages.selection import Selection
from sensedrift.usages.sentences import sample_sentences
from sensedrift.usages.vocabulary import count_lemmas

SENTENCE_COUNT = 5000
"""Random sentences per period from which control words and their usages are drawn."""
CONTROL_COUNT, USAGE_COUNT = 7, 22
"""The number of control words, and the usages per period of each. Every run pays for these."""
MIN_FREQUENCY = 20
"""A candidate occurs this often in the random sentences of at least two periods."""
MIN_CONTROL_COUNT, MIN_USAGE_COUNT = 4, 12
"""The drift needs this many control words with this many distinct usages."""


@dataclass(frozen=True)
class Controls:
    sample: Sample
    weight: float
    """The number of vocabulary words that each control word represents."""


def choose_controls(
    selection: Selection, language: Language, seed: int, workers: Workers
) -> Controls | None:
    """Sample random frequent words. Return None if the corpus has too few of them."""
    # Reprints are marked only if the targets' usages have duplicates, so the marks are ignored.
    # The control words' own duplicates are removed when they are sampled.
    selection = selection.with_documents(is_reprint=pl.lit(False))
    sentences = sample_sentences(selection, SENTENCE_COUNT, seed, workers)
    selection = replace(selection, subset=sentences)
    vocabulary = count_lemmas(selection, language, workers)
    lemmas = vocabulary.select_content_lemmas(language, MIN_FREQUENCY, DropCounter())
    candidates = [lemma for lemma in lemmas if vocabulary.count_periods(lemma, MIN_FREQUENCY) >= 2]
    if len(candidates) < MIN_VOCABULARY_SIZE:
        return None
    random.Random(seed).shuffle(candidates)
    # Prefer words that occur in every period, since they apply to every pair of periods.
    candidates.sort(key=lambda lemma: -vocabulary.count_periods(lemma, MIN_USAGE_COUNT))
    query = WordQuery(language.code, tuple(candidates[:CONTROL_COUNT]), lemmas_only=True)
    sample = draw_sample(selection, query, USAGE_COUNT, seed, workers)
    usage_counts = Counter(sample.usages["word"])
    words = [word for word in sample.words if usage_counts[word] >= MIN_USAGE_COUNT]
    if len(words) < MIN_CONTROL_COUNT:
        return None
    usages = sample.usages[sample.usages["word"].isin(words)]
    return Controls(replace(sample, usages=usages, words=words), len(candidates) / len(words))
