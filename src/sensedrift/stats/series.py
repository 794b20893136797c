"""One word over many periods: whether it changed at all, in what shape, and when."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensedrift.stats.measures import Floats
from sensedrift.stats.resampling import TRIAL_COUNT, run_label_permutations
from sensedrift.stats.scores import Observations
from sensedrift.stats.totals import Totals
from sensedrift.stats.units import Indices

Mask = NDArray[np.bool_]
Contrast = tuple[tuple[int, ...], tuple[int, ...]]
"""Two sets of periods that are compared."""
MIN_FIT_GAIN = 6.0
"""In χ²: how much better than a step another shape must fit to be chosen."""
MIN_RELATIVE_FIT_GAIN = 0.03
"""The same as a share of the step's fit. Without it, any large sample would have a trend."""
MAX_CHUNK_CELLS = 1 << 20
"""Trials times contrasts times columns in memory at once."""


class Shape(StrEnum):
    """The values are stored and must not change."""

    STEP = "step"
    TREND = "trend"
    SPIKE = "spike"


@dataclass(frozen=True)
class Trajectory:
    contrast: Contrast
    """The largest contrast: before against after, or a spike or group against the rest."""
    shape: Shape | None = None
    """None for unordered groups."""
    onset: int = 0
    """The first period that departs from the old pattern."""
    midpoint: int = 0
    end: int = 0
    """The first period at a trend's final level, or the last of a spike."""


class Series:
    """Periods without usages are skipped: the indices in ``seen.period`` may have gaps."""

    def __init__(self, seen: Observations, ordered: bool) -> None:
        self.seen, self.ordered = seen, ordered
        self.present, dense = np.unique(seen.period, return_inverse=True)
        self.design = seen.design.with_periods(dense)
        self.units = self.design.whole_units
        self.totals = Totals(seen.weights, self.units)
        self.periods = np.arange(len(self.present))
        self.cuts = self.periods >= self.periods[1:, None]

    def compute_p_value(self, rng: np.random.Generator, max_permutations: int) -> float:
        """Test equal shares in all periods against any change point or one outlying period."""
        if not self.design.is_testable:
            return nan
        single = self.periods == self.periods[:, None]
        sides = np.vstack([self.cuts, single[1:-1]]) if self.ordered else single

        def statistic(labels: Indices) -> Floats:
            return np.asarray(self._compute_evidence(sides, labels, 1.0).max(1))

        contrasted = self.seen.select_periods(*self.trajectory.contrast)

        def compute_parametric_p() -> float:
            return (
                contrasted.shift.compute_parametric_p_value() * len(sides)
                if contrasted.design.is_testable
                else 1
            )

        return contrasted.shift.confirm_on_documents(
            run_label_permutations(self.units, statistic, rng, max_permutations).refine_p_value(
                compute_parametric_p
            )
        )

    def estimate_date_interval(self, rng: np.random.Generator) -> tuple[int, int]:
        """Return the 95% interval of a step's first period, or of a trend's midpoint."""
        weights, period = self.units.draw_bootstrap_weights(rng, TRIAL_COUNT), self.units.period
        best = self._compute_evidence(self.cuts, period, weights).argmax(1)
        low, high = self.present[np.quantile(best, [0.025, 0.975], method="nearest") + 1].tolist()
        return min(low, self.trajectory.midpoint), max(high, self.trajectory.midpoint)

    @cached_property
    def trajectory(self) -> Trajectory:
        periods, count = self.periods, len(self.periods)
        if not self.ordered:
            outlier = self._compute_fits(np.eye(count)).argmax()
            return Trajectory(self._build_contrast(periods != outlier, periods == outlier))
        first, last = np.array(list(combinations(periods, 2))).T[:, :, None]
        # A ramp from one period to the next is a step, and a spike lies between two periods.
        ramps = ((periods - first) / (last - first)).clip(0, 1)
        windows = (first < periods) & (periods < last)
        fits = np.stack([self._compute_fits(ramps), self._compute_fits(windows.astype(float))])
        is_step = (last - first == 1).ravel()
        penalty = max(MIN_FIT_GAIN, MIN_RELATIVE_FIT_GAIN * fits[0, is_step].max())
        fits[0, ~is_step] -= penalty
        fits[1] -= penalty
        is_spike, best = np.unravel_index(fits.argmax(), fits.shape)
        a, b = int(first[best, 0]), int(last[best, 0])
        if is_spike:
            contrast = self._build_contrast(~windows[best], windows[best])
            return Trajectory(contrast, Shape.SPIKE, *self.present[[a + 1, a + 1, b - 1]].tolist())
        dates = self.present[[a + 1, (a + b + 1) // 2, b]].tolist()
        shape = Shape.STEP if is_step[best] else Shape.TREND
        return Trajectory(self._build_contrast(periods <= a, periods >= b), shape, *dates)

    def _build_contrast(self, first: Mask, second: Mask) -> Contrast:
        return tuple(self.present[first].tolist()), tuple(self.present[second].tolist())

    def _compute_evidence(self, sides: Mask, labels: Indices, weights: Floats | float) -> Floats:
        """Return trials by contrasts. ``labels`` and ``weights`` broadcast to trials by parts."""
        rows, (labels, weights) = self.totals.test_rows, np.broadcast_arrays(labels, weights)
        chunk_size = max(MAX_CHUNK_CELLS // (len(sides) * rows.shape[1]), 1)
        evidence = np.empty((len(labels), len(sides)))
        for start in range(0, len(labels), chunk_size):
            chunk = slice(start, start + chunk_size)
            trial_count, part_count = labels[chunk].shape
            # Row (trial, period) of this matrix selects the parts that have that label.
            row_indices = labels[chunk] + len(self.periods) * np.arange(trial_count)[:, None]
            column_indices = np.tile(np.arange(part_count), trial_count)
            selection = sparse.coo_array(
                (weights[chunk].ravel(), (row_indices.ravel(), column_indices)),
                shape=(trial_count * len(self.periods), part_count),
            )
            sums = (selection @ rows).reshape(trial_count, len(self.periods), -1)
            second = sides.astype(float) @ sums
            evidence[chunk] = self.totals.compute_test_statistic(
                sums.sum(1, keepdims=True) - second, second
            )
        return evidence

    def _compute_fits(self, levels: Floats) -> Floats:
        """Return the χ² explained by each row of ``levels``: 0 (old) to 1 (new) per period."""
        units, totals = self.units, self.totals
        effective_sizes = units.compute_effective_sizes(totals.correlation)
        dummies = (units.period[:, None] == self.periods).astype(float)
        stratum_weights = units.stratum_indicators.T * effective_sizes
        dummies -= (stratum_weights @ dummies / stratum_weights.sum(1, keepdims=True))[
            units.stratum
        ]
        scaled = totals.means / np.sqrt(totals.weights.mean(0).clip(1e-9))
        covariances = levels @ (dummies.T * effective_sizes @ scaled)
        variances = ((levels @ (dummies.T * effective_sizes @ dummies)) * levels).sum(1)
        return np.asarray((covariances**2).sum(1) / variances.clip(1e-6))
