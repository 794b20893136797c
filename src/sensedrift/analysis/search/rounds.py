"""Search a vocabulary in rounds, each with more usages of fewer words.

Dropping a word can't add false discoveries, since it counts as a failed test. Confirming one early
could, so each interim analysis that can confirm a word spends a share of the significance level.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sensedrift.analysis.drift import Drift
from sensedrift.analysis.reader import UsageReader, WordReader
from sensedrift.analysis.scoring import split_into_shards
from sensedrift.analysis.search.candidates import (
    MIN_PASSING_COUNT,
    MIN_PASSING_SHARE,
    MIN_SCREENING_SEPARATION,
    SCREENING_SAMPLE_SIZE,
    compute_draw_limits,
    compute_priority,
    has_shifted,
    truncate_sample,
)
from sensedrift.analysis.search.screening import (
    WORD_BATCH_SIZE,
    ScreeningResult,
    create_screening_reader,
    screen_words,
)
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import compute_size_margin
from sensedrift.encoder.cached import unload_transformer
from sensedrift.methods.word import Word
from sensedrift.runtime.workers import Workers
from sensedrift.senses.subsenses import sample_evenly
from sensedrift.settings import Settings
from sensedrift.stats.resampling import TRIAL_COUNT
from sensedrift.stats.shift import MIN_EFFECT

FIRST_SAMPLE_SIZE, SECOND_SAMPLE_SIZE = 24, 48
"""Usages per period. Both rounds can drop a word, and the second can also confirm it."""
ALWAYS_KEPT_SHARE = {FIRST_SAMPLE_SIZE: 0.05, SECOND_SAMPLE_SIZE: 0.02}
"""The top-ranked share of the vocabulary that is always kept, as a sample can miss a sense."""
INTERIM_ALPHA_SHARE = 0.2
"""The second round's share of the significance level. The full sample has the rest."""
P_VALUE_MARGIN = 3
"""An approximate p-value must pass by this factor, as the final one uses other permutations."""
MIN_SEPARATION = 0.07
"""A word with this separation is kept even if its small sample shows no shift in senses."""
CHARACTERS_PER_TOKEN = 4
"""An approximate average."""
CONTROL_COUNT = 64
"""The number of words whose full samples are encoded if the median drift is large."""


class Rounds:
    def __init__(
        self,
        words: Sequence[Word],
        study: Study,
        settings: Settings,
        workers: Workers,
        always_kept: Collection[str],
    ) -> None:
        """The words in ``always_kept`` are never dropped."""
        self.study, self.settings, self.workers = study, settings, workers
        self.always_kept = always_kept
        self.words = {word.name: word for word in words}
        self.active, self.draw_limits = list(self.words), compute_draw_limits(words, study.periods)
        self.drift, self.median_drift = Drift(study), 0.0
        ranked = sorted(words, key=lambda word: (sum(word.counts), word.name))
        self.controls = [ranked[n] for n in sample_evenly(len(ranked), CONTROL_COUNT)]

    def screen_vocabulary(self, reader: UsageReader) -> None:
        """Screen out the words for which ``reader`` shows no sign of change."""
        samples = [
            truncate_sample(word, SCREENING_SAMPLE_SIZE, self.draw_limits)
            for word in self.words.values()
        ]
        results = self._screen_samples(
            create_screening_reader(reader, self.study), samples, "Screening"
        )
        low_ranked = self._sort_by_priority(results)[
            max(MIN_PASSING_COUNT, round(MIN_PASSING_SHARE * len(results))) :
        ]
        for name in self._deactivate_words(
            n for n in low_ranked if not self._is_candidate(results[n], MIN_SCREENING_SEPARATION)
        ):
            self.words[name].screened_out = True

    def run_interim_analyses(self, reader: WordReader) -> None:
        """Run the interim analyses, which drop or confirm words on a part of their sample."""
        for sample_size in FIRST_SAMPLE_SIZE, SECOND_SAMPLE_SIZE:
            samples = {
                n: truncate_sample(self.words[n], sample_size, self.draw_limits)
                for n in self.active
            }
            samples = {
                name: sample
                for name, sample in samples.items()
                if name not in self.always_kept
                and (not self.drift.peers or len(sample.usages) < len(self.words[name].usages))
            }
            self._prefetch_vectors(reader, list(samples.values()), f"Reading {sample_size}")
            shuffles = (
                self.study.max_permutations if sample_size == SECOND_SAMPLE_SIZE else TRIAL_COUNT
            )
            results = self._screen_samples(
                reader, list(samples.values()), f"Reading {sample_size}", shuffles
            )
            incomplete = {n for n in results if len(samples[n].usages) < len(self.words[n].usages)}
            droppable = incomplete.difference(self._select_top_ranked(results, sample_size))
            dropped = [
                name for name in droppable if not self._is_candidate(results[name], MIN_SEPARATION)
            ]
            for name in self._deactivate_words(dropped):
                self.words[name] = replace(samples[name], retested=False)
            if sample_size == SECOND_SAMPLE_SIZE and self.settings.method == Settings.method:
                for name in incomplete.intersection(self.active):
                    self.words[name].allowance = 1 / (1 - INTERIM_ALPHA_SHARE)
                for name in self._deactivate_words(
                    incomplete.intersection(self._select_confirmed(results))
                ):
                    self.words[name] = replace(samples[name], allowance=1 / INTERIM_ALPHA_SHARE)
        if self.median_drift >= MIN_EFFECT:
            self._measure_drift(reader)

    def read_final_samples(
        self, create_reader: Callable[[Iterable[str]], WordReader]
    ) -> Iterator[Word]:
        """Yield every word with the usages that it is scored on, and with named senses."""
        for batch in split_into_shards(self.words.values(), WORD_BATCH_SIZE):
            retained = [word for word in batch if not word.screened_out]
            assigned = create_reader(word.name for word in retained).read_words(
                retained, "Confirming"
            )
            unload_transformer()  # Free the encoder: scoring a batch needs about as much memory.
            yield from (
                truncate_sample(word, np.inf) if word.screened_out else next(assigned)
                for word in batch
            )

    def _screen_samples(
        self, reader: WordReader, samples: list[Word], name: str, shuffles: int = TRIAL_COUNT
    ) -> dict[str, ScreeningResult]:
        """Return the screening statistics by word. The first call also estimates the drift."""
        computed = screen_words(reader, samples, self.workers, name, shuffles)
        results = {result.peer.name: result for result in computed}
        if results and not self.drift.peers:
            self.drift.peers = [result.peer for result in results.values()]
            self.median_drift = float(
                np.median([self._estimate_drift(result) for result in results.values()])
            )
        return results

    def _select_top_ranked(
        self, results: dict[str, ScreeningResult], sample_size: int
    ) -> list[str]:
        count = int(ALWAYS_KEPT_SHARE[sample_size] * len(self.words))
        if sample_size == FIRST_SAMPLE_SIZE:
            return self._sort_by_priority(results)[:count]
        # At this sample size, only a sense too small to form a cluster can have been missed.
        return sorted(results, key=lambda name: -results[name].standard_errors)[:count]

    def _sort_by_priority(self, results: dict[str, ScreeningResult]) -> list[str]:
        totals = np.sum([word.counts for word in self.words.values()], axis=0, dtype=float)
        return sorted(
            results, key=lambda n: -compute_priority(self.words[n], results[n], totals, self.study)
        )

    def _measure_drift(self, reader: WordReader) -> None:
        """Estimate the drift again on full samples, which is needed if it decides many verdicts.

        The words that remain active would overstate it, so the controls are chosen beforehand.
        """
        samples = [truncate_sample(word, np.inf) for word in self.controls]
        results = self._screen_samples(reader, samples, "Reading control words")
        weight = len(self.drift.peers) / max(len(results), 1)
        self.drift = Drift(self.study)
        self.drift.peers = [replace(result.peer, weight=weight) for result in results.values()]

    def _prefetch_vectors(self, reader: WordReader, samples: list[Word], name: str) -> None:
        """Cache later rounds' usages in sentences that fit one window, which adds little cost."""
        usage_reader, max_length = reader.reader, CHARACTERS_PER_TOKEN * self.settings.window
        if (
            usage_reader
            and usage_reader.space.model.identity
            and len(self.active) <= WORD_BATCH_SIZE
        ):
            texts = {
                t for word in samples for t in word.usages["text"].tolist() if len(t) < max_length
            }
            shared = [
                replace(word, usages=word.usages[[text in texts for text in word_texts]])
                for word in map(self.words.__getitem__, self.active)
                if (word_texts := word.usages["text"].tolist())
            ]
            usage_reader.encode_words(shared, f"{name}, short sentences")

    def _estimate_drift(self, result: ScreeningResult) -> float:
        if result.effect < MIN_EFFECT / 2:
            return 0.0
        return float(np.nan_to_num(self.drift.estimate(result.peer.frequency, result.contrast)))

    def _is_candidate(self, result: ScreeningResult, min_separation: float) -> bool:
        level = self.settings.significance
        return result.separation >= min_separation or has_shifted(
            result, self._estimate_drift(result), level
        )

    def _select_confirmed(self, results: dict[str, ScreeningResult]) -> list[str]:
        """Return the words whose lower bound is large enough and that would pass the correction."""
        p_values = {
            name: result.p_value * P_VALUE_MARGIN / INTERIM_ALPHA_SHARE
            for name, result in results.items()
            if compute_size_margin(result.low, self._estimate_drift(result)) >= 0
        }
        ranked = sorted(p_values, key=p_values.__getitem__)
        passing = (n for n, name in enumerate(ranked, 1) if p_values[name] <= n * self.study.needed)
        return ranked[: max(passing, default=0)]

    def _deactivate_words(self, names: Iterable[str]) -> list[str]:
        closed = set(names).difference(self.always_kept)
        removed = [name for name in self.active if name in closed]
        self.active = [name for name in self.active if name not in closed]
        return removed
