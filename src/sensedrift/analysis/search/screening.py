"""Compute screening statistics: each word's shift, without sense names, causes or verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sensedrift.analysis.drift import Peer, compute_excess_divergence, create_peer
from sensedrift.analysis.reader import UsageReader, WordReader
from sensedrift.analysis.scoring import MIN_PARALLEL_SIZE, split_into_shards
from sensedrift.analysis.series import build_series
from sensedrift.analysis.study import Study
from sensedrift.lexicon.dictionary import Sense
from sensedrift.methods.word import Word
from sensedrift.runtime.progress import track_step
from sensedrift.runtime.workers import Workers
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.induction import induce_senses
from sensedrift.senses.space import SenseSpace
from sensedrift.senses.subsenses import sample_evenly
from sensedrift.stats.resampling import TRIAL_COUNT
from sensedrift.stats.scores import two_sample_z
from sensedrift.stats.series import Contrast
from sensedrift.stats.shift import MIN_EFFECT

WORD_BATCH_SIZE = 2000
"""The number of words that are encoded together, so that shared sentences are encoded once."""
MAX_PAIRWISE_USAGES = 300
"""The maximum number of a word's usages in pairwise comparisons."""


class ScreeningResult(NamedTuple):
    """The statistics of the contrast in which a word differs most."""

    peer: Peer
    contrast: Contrast
    effect: float
    low: float
    p_value: float
    """Approximate; 1 if the effect is below half of ``MIN_EFFECT``."""
    separation: float
    """The separation of the two sides' vectors, which doesn't depend on senses."""
    standard_errors: float
    """The z-score of that separation. With many usages, a small one can be significant."""


@dataclass(frozen=True)
class _UnnamedSenseAssigner:
    space: SenseSpace

    def __call__(self, word: Word, _: np.random.Generator) -> Assignment:
        assert word.vectors is not None
        sources = pd.factorize(word.usages["unit"])[0]
        parts_of_speech = self.space.predict_pos(word.vectors)
        weights = induce_senses(
            word.vectors, sources, parts_of_speech, self.space.scale, branching=False
        ).weights
        return Assignment([Sense(str(number), "") for number in range(weights.shape[1])], weights)


def create_screening_reader(reader: UsageReader, study: Study) -> WordReader:
    return WordReader(
        reader, _UnnamedSenseAssigner(reader.space), replace(study, scale=reader.space.scale)
    )


def screen_words(
    reader: WordReader,
    words: Sequence[Word],
    workers: Workers,
    name: str,
    shuffles: int = TRIAL_COUNT,
) -> Iterator[ScreeningResult]:
    """Yield the statistics of each word that has two periods to compare.

    A word whose effect has a lower bound of at least ``MIN_EFFECT`` gets up to ``shuffles``
    permutations.
    """
    usage_reader, is_large = (
        reader.reader,
        len(words) * len(reader.study.periods) >= MIN_PARALLEL_SIZE,
    )
    # A user-supplied encoder can't be sent to another process.
    if not (usage_reader and usage_reader.space.model.identity):
        workers, is_large = Workers(), False
    for batch in split_into_shards(words, WORD_BATCH_SIZE):
        if usage_reader and not workers.cluster:
            batch = usage_reader.encode_words([replace(word) for word in batch], name)
        with track_step("Choosing", len(batch)) as advance:
            for results in workers.map(
                partial(_screen_shard, reader, shuffles), split_into_shards(batch), is_large
            ):
                advance(len(results))
                yield from filter(None, results)


def _screen_shard(
    reader: WordReader, shuffles: int, words: list[Word]
) -> list[ScreeningResult | None]:
    is_encoded = any(word.vectors is not None for word in words)
    assigned = map(reader.assign_senses, words) if is_encoded else reader.read_words(words, "")
    return [
        _screen_word(word, reader.study, shuffles) if word.assignment else None for word in assigned
    ]


def _screen_word(word: Word, study: Study, shuffles: int) -> ScreeningResult | None:
    peer, rng, observations = (
        create_peer(word, study),
        study.create_rng(word.name, "screen"),
        study.build_observations(word),
    )
    series = build_series(word, study) if len(study.periods) > 2 else None
    contrast = series.trajectory.contrast if series else ((0,), (1,))
    if np.isnan(compute_excess_divergence(peer, contrast, study)):
        return None
    effect, contrasted = max(peer.known[contrast], 0) ** 0.5, observations.select_periods(*contrast)
    low, p_value = 0.0, 1.0
    if effect >= MIN_EFFECT / 2:
        low = contrasted.shift.estimate_effect(rng).low
        p_value = (series or contrasted.shift).compute_p_value(
            rng, shuffles if low >= MIN_EFFECT else TRIAL_COUNT
        )
    z_score = 0.0
    if contrasted.vectors is not None:
        rows = sample_evenly(len(contrasted.vectors), MAX_PAIRWISE_USAGES)
        is_later, documents = contrasted.period[rows] == 1, contrasted.design.document[rows]
        z_score = two_sample_z(contrasted.vectors[rows], is_later, documents)
    return ScreeningResult(
        peer, contrast, effect, low, p_value, study.compute_separation(contrasted), z_score
    )
