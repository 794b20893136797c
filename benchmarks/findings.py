"""False alarms among the findings on contexts and frequency, with documents split at random.

No model is needed. The words are drawn from each corpus's thousand commonest content words.
"""

import random
from collections import Counter

import numpy as np
import pandas as pd

from common import arguments, table
from sensedrift.analysis.contexts import build_contexts_row
from sensedrift.analysis.findings import UNCHANGED, UNDETERMINED, add_finding_verdicts
from sensedrift.analysis.frequencies import build_frequency_rows
from sensedrift.analysis.load_corpus import load_corpus
from sensedrift.analysis.reader import create_words
from sensedrift.analysis.rows import ContextsRow, FrequencyRow, to_frame
from sensedrift.analysis.study import Study
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.loading import open_corpus
from sensedrift.languages.language import language
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.neighbours import collocate, list_forms

WORDS, LONGEST = 60, 1_500_000
CORPORA = {
    "sotu": "en",
    "corpora/un_debates.csv": "en",
    "corpora/peps.csv": "en",
    "eltec_deu": "de",
}
DESIGNS = {
    "All documents, two periods": (2, None),
    "Five periods": (5, None),
    "Four a period": (2, 8),
}
options = arguments(__doc__, repeats=2)


def read(path):
    """Texts in a random order, up to about ``LONGEST`` words, and sixteen at least."""
    sources = open_corpus([options.data / path], ReadOptions()).sources
    texts = [
        "".join(part if isinstance(part, str) else part.text for part in document.content)
        for source in sources
        for document in source.read_documents(ReadOptions(), DropCounter())
    ]
    random.Random(0).shuffle(texts)
    return texts[: max(np.searchsorted(np.cumsum([t.count(" ") for t in texts]), LONGEST), 16)]


def findings(texts, words, lang, periods, seed):
    dealt = random.Random(seed).sample(texts, len(texts))
    inputs = {str(number): dealt[number::periods] for number in range(periods)}
    intake = load_corpus([inputs], words, None, Settings(lang=lang, force_lang=True), Workers())
    sample = intake.sample
    study = Study(sample.periods, True, intake.layout.origins, language(lang), seed, 5, 0.05)
    read = create_words(sample)
    contexts = to_frame(ContextsRow, [build_contexts_row(word, study) for word in read])
    rows = build_frequency_rows(words, sample.selection, intake.query, study, Workers())
    counted = to_frame(FrequencyRow, list(rows))
    meaning = pd.DataFrame({"word": words, "changed": False})
    tables = {"findings": contexts.merge(counted, on="word"), "changes": meaning}
    return add_finding_verdicts(tables, 0.05, ordered=True)


found = {design: [] for design in DESIGNS}
for path, code in CORPORA.items():
    texts, lang = read(path), language(code)
    counts = Counter(collocate(form, lang) for text in texts for form in list_forms(text, lang))
    words = random.Random(0).sample([word for word, _ in counts.most_common(1000) if word], WORDS)
    for design, (periods, most) in DESIGNS.items():
        for seed in range(options.repeats):
            some = random.Random(seed).sample(texts, most or len(texts))
            found[design].append(findings(some, words, code, periods, seed))
table(
    "Shares of the words that could be tested",
    [
        "Design",
        "Contexts: tested",
        "p ≤ 0.05",
        "Changed",
        "Frequency: tested",
        "p ≤ 0.05",
        "Changed",
    ],
    (
        [design]
        + [
            figure
            for name in ("contexts", "frequency")
            for own in [
                pd.concat(tables).set_index(name, drop=False).drop(UNDETERMINED, errors="ignore")
            ]
            for figure in (
                len(own),
                (own[f"{name}_p"] <= 0.05).mean(),
                (own[name] != UNCHANGED).mean(),
            )
        ]
        for design, tables in found.items()
    ),
)
