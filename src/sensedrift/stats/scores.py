"""One word in two periods: its score, interval and p-value, by any method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan, tanh
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sensedrift.stats import measures
from sensedrift.stats.design import Design
from sensedrift.stats.measures import Floats
from sensedrift.stats.resampling import (
    build_mean_statistic,
    compute_interval,
    draw_bootstrap_replicates,
    permutation_test,
)
from sensedrift.stats.shift import MIN_EFFECT, EffectSize, Shift
from sensedrift.stats.units import Indices, Statistic, build_sum_matrix

MEAN_DISTANCE_FACTOR = 1.5
"""The default score is at least this times the cosine distance between the periods' mean vectors.

This ranks the words whose sense shares didn't change. It saturates below ``MIN_EFFECT``, and
doesn't affect verdicts.
"""


@dataclass(frozen=True)
class Observations:
    """A word's usages as arrays, one row per usage."""

    design: Design
    weights: Floats
    """Usages by senses; each row sums to one."""
    vectors: Floats | None = None

    def __getitem__(self, rows: NDArray[np.bool_]) -> Self:
        vectors = None if self.vectors is None else self.vectors[rows]
        return type(self)(self.design[rows], self.weights[rows], vectors)

    @property
    def period(self) -> Indices:
        return self.design.period

    @cached_property
    def shift(self) -> Shift:
        """Between periods 0 and 1."""
        return Shift(self.weights, self.design)

    def select_periods(self, first: int | Sequence[int], second: int | Sequence[int]) -> Self:
        """Return the usages of two periods, or of two sets of periods, renumbered 0 and 1."""
        selected = self[np.isin(self.period, first) | np.isin(self.period, second)]
        return selected.with_design(
            selected.design.with_periods(np.isin(selected.period, second).astype(np.intp))
        )

    def with_design(self, design: Design) -> Self:
        return replace(self, design=design)

    def without_strata(self) -> Self:
        return self.with_design(replace(self.design, stratum=None))


@dataclass(frozen=True)
class Score:
    """A method's result for one word in two periods. An undefined value is NaN."""

    score: float = nan
    low: float = nan
    high: float = nan
    p_value: float = nan
    obstacle: str = ""
    """Why there is no score, if there is none."""
    log_bayes_factor: float | None = None
    posterior: float | None = None
    relatedness: float | None = None
    judgments: int | None = None


def score_senses(observations: Observations, size: EffectSize, p_value: float) -> Score:
    """The default score: the change in the word's sense shares, corrected for chance."""
    score = compute_default_score(size.effect, observations)
    return Score(score, size.low, max(size.high, score), p_value)


def compute_default_score(
    effect: float, observations: Observations, within: float = MEAN_DISTANCE_FACTOR
) -> float:
    if observations.vectors is None:
        return effect
    distance = float(
        measures.cosine(*(_compute_usage_weights(observations) @ observations.vectors))
    )
    return max(effect, round(MIN_EFFECT * tanh(within * distance / MIN_EFFECT), 6))


def _compute_usage_weights(observations: Observations) -> Floats:
    """Return each usage's weight in each of the two periods."""
    units = observations.shift.units
    return np.asarray(
        (observations.shift.sides * observations.shift.weight / units.sizes)[:, units.part]
    )


def compute_separation(observations: Observations) -> float:
    """Return the mean cosine within periods minus the mean cosine across them.

    Pairs from one document are excluded, so that the expectation is 0 without a change.
    """
    assert observations.vectors is not None
    weights, document_sums = (
        _compute_usage_weights(observations),
        build_sum_matrix(observations.design.document),
    )

    def sum_cross_document_products(rows: Floats) -> Floats:
        sums = np.array([document_sums @ (rows * side[:, None]) for side in weights])
        totals = sums.sum(1)
        return np.asarray(totals @ totals.T - np.einsum("adv,bdv->ab", sums, sums))

    pairs = sum_cross_document_products(np.ones((len(observations.period), 1)))
    means, known = (
        sum_cross_document_products(observations.vectors) / pairs.clip(1e-9),
        pairs.diagonal() > 1e-9,
    )
    return float(max(means.diagonal()[known].mean() - means[0, 1], 0)) if known.any() else 0.0


def two_sample_z(rows: Floats, later: NDArray[np.bool_], documents: Indices) -> float:
    """Return the distance between two sides' mean ``rows`` in standard errors (not exact)."""
    is_cross_document = documents[:, None] != documents
    products = rows @ rows.T * is_cross_document
    means = products.sum(1) / is_cross_document.sum(1).clip(1)
    signs = np.where(later, 1 / max(int(later.sum()), 1), -1 / max(int((~later).sum()), 1))
    terms = (
        (products - means - means[:, None] + means.mean())
        * np.outer(signs, signs)
        * is_cross_document
    )
    return float(terms.sum() / np.sqrt(2 * (terms**2).sum() + 1e-30))


def score_measure(
    observations: Observations,
    features: Floats,
    measure: measures.Measure,
    rng: np.random.Generator,
    max_permutations: int,
) -> Score:
    """A published score: ``measure`` between the periods' mean ``features``, with its bias."""
    units = observations.design.units
    return score_statistic(
        observations, build_mean_statistic(units, features, measure), rng, max_permutations
    )


def score_statistic(
    observations: Observations,
    statistic: Statistic,
    rng: np.random.Generator,
    max_permutations: int,
    floor: float = 0,
) -> Score:
    """Use ``statistic`` as the score, without bias correction. ``floor`` bounds its interval."""
    units = observations.design.units
    score = float(units.standardise_statistic(statistic)(*units.sides)[0])
    replicates = draw_bootstrap_replicates(units, statistic, rng)
    # The interval is for the true value, so it is moved down by the score's estimated bias.
    low, high = compute_interval(
        2 * score - float(np.median(replicates)), replicates, observations.shift.degrees_of_freedom
    )
    p_value = compute_statistic_p_value(observations, statistic, rng, max_permutations)
    return Score(score, min(max(low, floor), score), max(high, score), p_value)


def compute_statistic_p_value(
    observations: Observations,
    statistic: Statistic,
    rng: np.random.Generator,
    max_permutations: int,
) -> float:
    """Return NaN if the units allow no test, or if ``max_permutations`` is 0."""
    if not (max_permutations and observations.design.is_testable):
        return nan
    test = permutation_test(observations.design.units, statistic, rng, max_permutations)
    return observations.shift.confirm_on_documents(
        test.refine_p_value(observations.shift.compute_parametric_p_value)
    )
