"""Whether and when words' frequencies changed, over the units and strata of a design."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import nan

import numpy as np
from scipy.special import stdtr, xlogy

from sensedrift.stats.design import Design
from sensedrift.stats.measures import Floats
from sensedrift.stats.resampling import STOP_EXCEEDANCES, TRIAL_COUNT
from sensedrift.stats.shift import MAX_DOCUMENT_P_VALUE
from sensedrift.stats.units import Units, build_sum_matrix

MAX_ABSENT_RATIO = 0.02
"""A word has arrived if its earlier frequency is at most this share of its later one."""
MIN_EXPECTED_HITS = 10
"""Arrival also requires this many expected earlier hits, at the later frequency."""
MAX_ABSENT_HITS, MAX_ABSENT_RATE = 2, 1e-5
"""More earlier hits than this count and this rate per token mean a rare word, not an arrival."""
_MAX_CHUNK_CELLS = 1 << 22


class RateChangeKind(StrEnum):
    """The values are stored and must not change."""

    ARRIVED = "arrived"
    VANISHED = "vanished"
    ROSE = "rose"
    FELL = "fell"
    PEAKED = "peaked"
    DIPPED = "dipped"
    HIGHER = "higher"
    LOWER = "lower"


@dataclass(frozen=True)
class RateChange:
    move: RateChangeKind
    ratio: float
    """Of the later frequency to the earlier, or of one period's to that of the others."""
    p_value: float
    when: int
    """The first period at the new frequency, or the period that differs from the others."""
    earliest: int
    latest: int


class RateTest:
    def __init__(
        self, words: Floats, design: Design, ordered: bool, rng: np.random.Generator
    ) -> None:
        """``design`` has a row per text segment, and ``words`` has each segment's token count."""
        self.words, self.design, self.units = words, design, design.whole_units
        periods = np.arange(design.period.max() + 1)
        single, self.cuts = periods == periods[:, None], (len(periods) - 1) * ordered
        self.sides = np.vstack([periods >= periods[1:, None], single[1:-1]]) if ordered else single
        # All words have the same units, so they share one set of trials.
        self.shuffles = self.units.permute_periods(rng, TRIAL_COUNT).astype(np.int16)
        self.redrawn = self.units.draw_bootstrap_weights(rng, TRIAL_COUNT).astype(np.float32)
        self.at_once = max(_MAX_CHUNK_CELLS // (TRIAL_COUNT * len(self.sides) + len(words)), 1)

    def detect_changes(self, hits: Floats) -> Iterator[RateChange]:
        """``hits`` is segments by words. ``at_once`` is the recommended word count per call."""
        period, periods = self.units.period, range(self.sides.shape[1])
        counts = np.hstack(_count_observed_and_expected(hits, self.words, self.units)).astype(
            np.float32
        )

        def sum_second_sides(weights: Iterable[np.ndarray]) -> tuple[Floats, Floats]:
            """Trials by sides by both counts of the words, and the totals.

            ``weights`` yields a trials-by-parts matrix per period: a list of them takes gigabytes.
            """
            sums = np.stack([column.astype(np.float32) @ counts for column in weights], 1).astype(
                float
            )
            return self.sides @ sums, sums.sum(1, keepdims=True)

        observed = sum_second_sides(period[None] == p for p in periods)
        fits = _compute_log_likelihood_ratio(*observed)[0]
        shuffled = _compute_log_likelihood_ratio(
            *sum_second_sides(self.shuffles == p for p in periods)
        ).max(1)
        exceedances = (shuffled >= fits.max(0) * (1 - 1e-5)).sum(0)
        bootstrap_fits = _compute_log_likelihood_ratio(
            *sum_second_sides(self.redrawn * (period == p) for p in periods)
        )
        for word, column in enumerate(hits.T):
            second, total = (sums_array[0, :, word :: hits.shape[1]] for sums_array in observed)
            yield self._classify_change(
                column,
                total - second,
                second,
                fits[:, word],
                exceedances[word],
                bootstrap_fits[..., word],
            )

    def _classify_change(
        self,
        hits: Floats,
        first: Floats,
        second: Floats,
        fits: Floats,
        exceedances: int,
        bootstrap_fits: Floats,
    ) -> RateChange:
        """``first`` and ``second`` have a row per contrast: the observed and the expected hits."""
        before, after = (side[:, 0] / side[:, 1].clip(1e-12) for side in (first, second))
        best, is_cut = int(fits.argmax()), np.arange(len(fits)) < self.cuts
        p_value, rose = self._compute_p_value(hits, best, exceedances), after[best] > before[best]
        low, high, low_side = (before, after, first) if rose else (after, before, second)
        absent = (
            is_cut & (low <= MAX_ABSENT_RATIO * high) & (high * low_side[:, 1] >= MIN_EXPECTED_HITS)
        )
        lengths = (self.sides != rose) @ np.bincount(self.design.period, self.words)
        absent &= low_side[:, 0] <= np.maximum(MAX_ABSENT_HITS, MAX_ABSENT_RATE * lengths)
        # Absence from the first period must not hide a much larger rise later.
        absent &= fits >= fits[best] / 2
        moves = (
            (RateChangeKind.DIPPED, RateChangeKind.PEAKED)
            if self.cuts
            else (RateChangeKind.LOWER, RateChangeKind.HIGHER)
        )
        eligible = np.arange(len(fits)) == best
        if absent.any() and is_cut[best]:
            moves, eligible = (RateChangeKind.VANISHED, RateChangeKind.ARRIVED), absent
        elif is_cut[best]:
            moves, eligible = (RateChangeKind.FELL, RateChangeKind.ROSE), is_cut
        chosen = np.where(eligible, np.vstack([fits, bootstrap_fits]), -1).argmax(1)
        best, dates = chosen[0], self.sides.argmax(1)[chosen]
        earliest, latest = np.quantile(dates, [0.025, 0.975], method="nearest").tolist()
        # Continuity correction: zero hits count as half a hit.
        rates = [max(side[best, 0], 0.5) / max(side[best, 1], 1e-12) for side in (first, second)]
        when = int(dates[0])
        limits = min(earliest, when), max(latest, when)
        return RateChange(moves[int(rose)], rates[1] / rates[0], p_value, when, *limits)

    def _compute_p_value(self, hits: Floats, side: int, exceedances: int) -> float:
        """Both the permutation test and the cluster-robust t test must reject chance."""
        if not self.design.is_testable or not hits.any():
            return nan
        contrast_count = 1 if self.sides.shape[1] == 2 else len(self.sides)
        parametric_p = min(self._run_t_test(hits, self.units, side) * contrast_count, 1)
        permutation_p = (exceedances + 1) / (TRIAL_COUNT + 1)
        is_coarse = not exceedances or permutation_p <= min(
            0.1, STOP_EXCEEDANCES / self.units.permutation_count
        )
        p_value = parametric_p if is_coarse else max(parametric_p, permutation_p)
        # Blocks of one document share its topic, so they aren't independent.
        document_p = (
            self._run_t_test(hits, document_units, side)
            if (document_units := self.design.document_units)
            else 0
        )
        return float(p_value if document_p <= MAX_DOCUMENT_P_VALUE else max(p_value, document_p))

    def _run_t_test(self, hits: Floats, units: Units, side: int) -> float:
        """Return the p-value for equal rates on both sides, with a cluster-robust variance."""
        observed, expected = (
            column[:, 0]
            for column in _count_observed_and_expected(hits[:, None], self.words, units)
        )
        later = self.sides[side][units.period].astype(np.intp)
        totals = np.bincount(later, expected, 2).clip(1e-12)
        rates, share = np.bincount(later, observed, 2) / totals, expected / totals[later]
        residuals = (observed / totals[later] - rates[later] * share) / np.sqrt(
            (1 - share).clip(1e-6)
        )
        clusters = build_sum_matrix(units.cluster)
        variance = ((clusters @ (residuals * (2 * later - 1))) ** 2).sum()
        # A side that is one long text contributes no degrees of freedom.
        effective_clusters = 1 / ((clusters @ (share[:, None] * np.eye(2)[later])) ** 2).sum(
            0
        ).clip(1e-12)
        dof = max(min(effective_clusters[effective_clusters > 1.001], default=1) - 1, 1)
        error = np.sqrt(max(variance, (1 / totals).sum()))
        return float(2 * stdtr(dof, -abs(rates[1] - rates[0]) / error))


def _count_observed_and_expected(
    hits: Floats, words: Floats, units: Units
) -> tuple[Floats, Floats]:
    """Return parts by words: the observed hits, and those expected at the stratum's frequency."""
    observed, lengths = units.members @ hits, units.members @ words
    rates = (units.stratum_indicators.T @ observed) / (units.stratum_indicators.T @ lengths)[
        :, None
    ]
    return observed, lengths[:, None] * rates[units.stratum]


def _compute_log_likelihood_ratio(second: Floats, total: Floats) -> Floats:
    """Return half the G statistic of two rates against one. The last axis is observed, expected."""

    def compute_term(side: Floats) -> Floats:
        observed, expected = np.split(side.clip(0), 2, axis=-1)
        return np.asarray(xlogy(observed, observed / expected.clip(1e-12)))

    return np.asarray(compute_term(second) + compute_term(total - second) - compute_term(total))
