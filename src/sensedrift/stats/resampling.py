"""Permutation tests and bootstrap intervals over whole units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from sensedrift.stats.measures import Floats, Measure
from sensedrift.stats.units import Indices, Statistic, Units

TRIAL_COUNT = 500
STOP_EXCEEDANCES = 20
# Trials times parts in memory at once.
_MAX_CHUNK_CELLS = 1 << 21


def build_mean_statistic(units: Units, features: ArrayLike, measure: Measure) -> Statistic:
    """Build a statistic: ``measure`` between the periods' means of ``features`` (row per usage)."""
    sums = units.members @ np.asarray(features, float)

    def compute_mean(weights: Floats) -> Floats:
        return np.asarray(weights @ sums / (weights @ units.sizes)[:, None])

    return lambda first, second: measure(compute_mean(first), compute_mean(second))


@dataclass(frozen=True)
class PermutationResult:
    __test__ = False

    observed: float
    p_value: float
    coarse: bool
    """Whether so few permutations reached the observed value that the test's resolution ran out."""

    def refine_p_value(self, parametric_p_value: Callable[[], float]) -> float:
        """Return the p-value or, if ``coarse``, the smaller of it and ``parametric_p_value()``."""
        return min(self.p_value, parametric_p_value()) if self.coarse else self.p_value


def permutation_test(
    units: Units, statistic: Statistic, rng: np.random.Generator, max_permutations: int = 10_000
) -> PermutationResult:
    statistic = units.standardise_statistic(statistic)

    def evaluate_labels(labels: Indices) -> Floats:
        return statistic(1.0 - labels, labels.astype(float))

    return run_label_permutations(units, evaluate_labels, rng, max_permutations)


def run_label_permutations(
    units: Units,
    statistic: Callable[[Indices], Floats],
    rng: np.random.Generator,
    max_permutations: int = 10_000,
) -> PermutationResult:
    """Permute the units' periods until 20 permutations reach the observed value.

    At most ``max_permutations`` are drawn. This stopping rule is Besag and Clifford's (1991): it is
    as valid as a fixed count, and spends the work on small p-values.
    """
    observed = float(statistic(units.period[None])[0])
    threshold = observed - 1e-9 * max(abs(observed), 1)
    reached, only_identity = np.empty(0, bool), True
    while len(reached) < max_permutations and reached.sum() < STOP_EXCEEDANCES:
        chunk_size = _MAX_CHUNK_CELLS // len(units.period) + 1
        labels = units.permute_periods(
            rng, min(max(TRIAL_COUNT, len(reached)), max_permutations - len(reached), chunk_size)
        )
        reaching = statistic(labels) >= threshold
        reached = np.concatenate([reached, reaching])
        # The observed assignment may be drawn again, possibly with the period labels swapped.
        first_indices = np.unique(units.period, return_index=True)[1]
        only_identity &= bool(
            (labels[reaching] == labels[reaching][:, first_indices[units.period]]).all()
        )
    exceedances = np.flatnonzero(reached)
    if len(reached) > TRIAL_COUNT and len(exceedances) >= STOP_EXCEEDANCES:
        p_value = STOP_EXCEEDANCES / int(exceedances[STOP_EXCEEDANCES - 1] + 1)
    else:
        p_value = (len(exceedances) + 1) / (len(reached) + 1)
    few_exceedances = p_value <= 0.1 and p_value * units.permutation_count <= STOP_EXCEEDANCES
    return PermutationResult(observed, float(p_value), only_identity or few_exceedances)


def draw_bootstrap_replicates(
    units: Units, statistic: Statistic, rng: np.random.Generator
) -> Floats:
    """Each period also gets one usage's weight from a random unit, for what its sample missed."""
    weights = units.draw_bootstrap_weights(rng, TRIAL_COUNT)
    sides = [weights * side for side in units.sides]
    for side in sides:
        extra = units.part[rng.integers(len(units.part), size=TRIAL_COUNT)]
        side[np.arange(TRIAL_COUNT), extra] += (
            rng.exponential(size=TRIAL_COUNT) / units.sizes[extra]
        )
    return units.standardise_statistic(statistic)(*sides)


def compute_interval(estimate: float, replicates: Floats, dof: float) -> tuple[float, float]:
    """Return a 95% interval with the spread of ``replicates``, centred on ``estimate``.

    Resampling adds a distance's small-sample bias a second time, so the replicates' spread is more
    reliable than their location. With few clusters the spread is too narrow, which the degrees of
    freedom ``dof`` correct.
    """
    low, median, high = np.nanquantile(replicates, [0.025, 0.5, 0.975])
    inflation = np.sqrt(1 + 1 / dof) * stdtrit(dof, 0.975) / ndtri(0.975)
    return float(estimate + inflation * (low - median)), float(
        estimate + inflation * (high - median)
    )
