"""Resampling units: the groups of usages that are permuted and bootstrapped together.

A *unit* is a document, a block of a long text, or all of one speaker's usages in one period. A
*part* is a unit's usages in one stratum. Statistics are computed on parts, and units are resampled
whole.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import gammaln

from sensedrift.stats.measures import Floats

Indices = NDArray[np.intp]
Statistic = Callable[[Floats, Floats], Floats]
"""Takes each part's weight in the first period and in the second, one row per trial."""


def factorize_columns(*columns: Indices) -> Indices:
    """Return a zero-based index for each row's combination of the columns' values."""
    key = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        key = np.unique(key * (column.max() + 2) + column + 1, return_inverse=True)[1]
    return key


def get_group_values(groups: Indices, values: Indices) -> Indices:
    """Return each group's value, which all its members must share."""
    group_values = np.empty(groups.max() + 1, np.intp)
    group_values[groups] = values
    return group_values


def build_sum_matrix(groups: Indices) -> sparse.csr_array:
    """Return a groups-by-members indicator matrix: multiplying by it sums each group's rows."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def compute_stratum_weights(counts: Floats) -> Floats:
    """Return usage weights that give all periods one mix of strata and keep their sizes.

    The last two axes are periods and strata. The mix is the harmonic mean of the periods' counts
    (Mantel and Haenszel's weights), so a stratum that a period lacks has weight 0.
    """
    counts = np.maximum(counts, 1e-12)
    mix = 1 / (1 / counts).sum(-2, keepdims=True)
    return np.asarray(mix / mix.sum(-1, keepdims=True) * counts.sum(-1, keepdims=True) / counts)


@dataclass
class Units:
    part: Indices
    """For each usage. The other fields are for each part."""
    period: Indices
    stratum: Indices
    unit: Indices
    speaker: Indices
    """-1 unless the speaker is in several periods, which makes the comparison paired."""
    cluster: Indices
    """Parts of different clusters are independent: a speaker in all periods, or else a unit."""

    @classmethod
    def from_usages(
        cls,
        periods: ArrayLike,
        documents: Indices | None = None,
        speakers: Indices | None = None,
        strata: Indices | None = None,
        split_speakers: bool = False,
    ) -> Self:
        """Build units from zero-based indices per usage. A speaker of -1 is unknown.

        With ``split_speakers``, the units of a speaker in several periods are their documents.
        """
        period = np.asarray(periods, np.intp)
        document = np.arange(len(period)) if documents is None else documents
        stratum = np.zeros_like(period) if strata is None else factorize_columns(strata)
        speaker = np.full_like(period, -1) if speakers is None else speakers
        period_counts = np.bincount(
            get_group_values(factorize_columns(speaker, period), speaker) + 1
        )
        paired = (speaker >= 0) & (period_counts[speaker + 1] > 1)
        unit_document = np.where((speaker < 0) | (paired & split_speakers), document, -1)
        unit = factorize_columns(speaker, unit_document, period)
        cluster = factorize_columns(speaker, unit_document, np.where(unit_document < 0, 0, period))
        part = factorize_columns(unit, stratum)
        columns = period, stratum, unit, np.where(paired, speaker, -1), cluster
        return cls(part, *(get_group_values(part, column) for column in columns))

    @cached_property
    def members(self) -> sparse.csr_array:
        return build_sum_matrix(self.part)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.part).astype(float)

    def compute_effective_sizes(self, correlation: float | Floats) -> Floats:
        """Return each part's effective number of usages, given the intraclass ``correlation``."""
        return self.sizes / (1 + (self.sizes - 1) * correlation)

    @cached_property
    def stratum_indicators(self) -> Floats:
        """A parts-by-strata indicator matrix."""
        return np.eye(self.stratum.max() + 1)[self.stratum]

    @cached_property
    def counts(self) -> Floats:
        """Usages, as periods by strata."""
        periods = np.arange(self.period.max() + 1)[:, None]
        return np.asarray(((self.period == periods) * self.sizes) @ self.stratum_indicators)

    @property
    def sides(self) -> tuple[Floats, Floats]:
        """The observed periods, as the two weight matrices that a ``Statistic`` takes."""
        second = self.period[None].astype(float)
        return 1 - second, second

    def standardise_statistic(self, statistic: Statistic) -> Statistic:
        """Wrap ``statistic`` so that both periods are weighted to the same mix of strata."""
        if not self.stratum.any():
            return statistic

        def standardised(first: Floats, second: Floats) -> Floats:
            sides = np.stack([first, second], 1)
            factors = compute_stratum_weights((sides * self.sizes) @ self.stratum_indicators)
            sides = sides * factors[..., self.stratum]
            return statistic(sides[:, 0], sides[:, 1])

        return standardised

    @cached_property
    def _pools(self) -> tuple[Indices, Indices, Indices]:
        """For each unit: its period, the pool that it is permuted in, and its speaker."""
        period, stratum, speaker = (
            get_group_values(self.unit, column)
            for column in (self.period, self.stratum, self.speaker)
        )
        # A unit that spans several strata can't be permuted within one.
        is_nested = len(period) == len(self.unit)
        return period, stratum if is_nested else np.zeros_like(period), speaker

    @property
    def permutation_count(self) -> float:
        """The number of distinct assignments of the units to the periods."""
        period, pool, speaker = self._pools
        unpaired = speaker < 0
        if unpaired.all():
            return _count_permutations(period, pool)
        return _count_permutations(period[~unpaired], speaker[~unpaired]) * 2.0 ** min(
            int(unpaired.sum()), 100
        )

    def permute_periods(self, rng: np.random.Generator, trials: int) -> Indices:
        """Return a random period for each part, one row per trial.

        A speaker in several periods is permuted within their own periods. The other units draw from
        the periods of all units, so that they count even if all of them are in one period.
        """
        period, pool, speaker = self._pools
        labels = _permute_within_pools(period, pool, rng, trials)
        if (paired := speaker >= 0).any():
            labels[:, paired] = _permute_within_pools(period[paired], speaker[paired], rng, trials)
        return labels[:, self.unit]

    def draw_bootstrap_weights(self, rng: np.random.Generator, trials: int) -> Floats:
        """Return how often each part is drawn, when clusters are drawn with replacement.

        A cluster is replaced by one from the same period or, if it spans several periods, by
        another that does.
        """
        paired = np.bincount(get_group_values(self.unit, self.cluster)) > 1
        kind = np.where(paired, -1, get_group_values(self.cluster, self.period))
        weights = np.zeros((trials, len(kind)))
        for pool in np.unique(kind):
            indices = np.flatnonzero(kind == pool)
            drawn = rng.integers(len(indices), size=(trials, len(indices)))
            drawn += len(indices) * np.arange(trials)[:, None]
            weights[:, indices] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(
                drawn.shape
            )
        return weights[:, self.cluster]

    def count_in_period(self, period: int) -> int:
        return len(np.unique(self.unit[self.period == period]))


def _permute_within_pools(
    labels: Indices, pool: Indices, rng: np.random.Generator, trials: int
) -> Indices:
    if pool.min() == pool.max():
        return rng.permuted(np.tile(labels, (trials, 1)), axis=1)
    shuffled = np.empty((trials, len(labels)), np.intp)
    shuffled[:, pool.argsort()] = labels[(pool + rng.random(shuffled.shape)).argsort(1)]
    return shuffled


def _count_permutations(labels: Indices, pool: Indices) -> float:
    """Return the number of distinct rows that ``_permute_within_pools`` can produce."""
    pool_sizes, label_counts = np.bincount(pool), np.bincount(factorize_columns(pool, labels))
    return float(
        np.exp(min(gammaln(pool_sizes + 1).sum() - gammaln(label_counts + 1).sum(), 100)).round()
    )
