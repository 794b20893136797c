"""The Pólya test of Aida et al. (2026) on a matrix of usage similarities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import expit, gammaln, logit

from sensedrift.errors import InputError
from sensedrift.stats.measures import Floats
from sensedrift.stats.resampling import permutation_test
from sensedrift.stats.units import Statistic, Units

LEVEL_COUNT = 4
"""DURel's scale: 1 unrelated, 2 distantly related, 3 closely related, 4 identical."""


def log_marginal(counts: ArrayLike, alpha: ArrayLike = 1.0) -> Floats:
    """The log probability of one sequence with these counts of each level, under Dirichlet(α).

    >>> round(float(np.exp(log_marginal([2, 0, 0, 0]))), 6)
    0.1
    """
    counts = np.asarray(counts, float)
    alphas = np.broadcast_to(np.asarray(alpha, float), counts.shape[-1:])
    return np.asarray(
        gammaln(alphas.sum())
        - gammaln(alphas.sum() + counts.sum(-1))
        + (gammaln(alphas + counts) - gammaln(alphas)).sum(-1)
    )


@dataclass(frozen=True)
class RatedPairs:
    """Ratings of pairs of usages. A rating of 2.5 counts half for level 2 and half for 3."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    rating: Floats

    @classmethod
    def from_matrix(cls, matrix: Floats) -> RatedPairs:
        """Read each pair once, from either triangle, off the diagonal. 0 and NaN are unrated."""
        ratings = np.nan_to_num(matrix)
        upper, lower = np.triu(ratings, 1), np.triu(ratings.T, 1)
        merged = (upper + lower) / np.maximum((upper > 0).astype(int) + (lower > 0), 1)
        first, second = np.nonzero(merged)
        return cls(first, second, merged[first, second])

    def select_usages(self, mask: NDArray[np.bool_]) -> RatedPairs:
        """Return the pairs of the usages in ``mask``, reindexed to those usages."""
        is_selected, new_index = mask[self.first] & mask[self.second], np.cumsum(mask) - 1
        return RatedPairs(
            new_index[self.first[is_selected]],
            new_index[self.second[is_selected]],
            self.rating[is_selected],
        )

    def aggregate_medians(self) -> RatedPairs:
        """Return one rating per pair: the median of its ratings, rounded half up."""
        grouped: dict[tuple[int, int], list[float]] = {}
        for first, second, rating in zip(self.first, self.second, self.rating, strict=True):
            grouped.setdefault((min(first, second), max(first, second)), []).append(rating)
        endpoints = np.array(list(grouped), np.intp).reshape(-1, 2)
        median_ratings = np.array([np.median(ratings) for ratings in grouped.values()])
        return RatedPairs(endpoints[:, 0], endpoints[:, 1], np.floor(median_ratings + 0.5))


class BlockCounter:
    """Counts each level's ratings within the first period, within the second, and across."""

    def __init__(self, pairs: RatedPairs, units: Units) -> None:
        part_count = len(units.period)
        endpoints = units.part[pairs.first], units.part[pairs.second]
        self.levels = []
        for level in range(1, LEVEL_COUNT + 1):
            share = np.maximum(1 - np.abs(pairs.rating - level), 0)
            matrix = sparse.csr_array((share, endpoints), shape=(part_count, part_count))
            matrix.eliminate_zeros()
            matrix = (matrix + matrix.T) / 2
            self.levels.append(matrix.toarray() if matrix.nnz > part_count**2 / 40 else matrix)

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """Return counts as trials by blocks by levels."""
        counts = np.empty((len(first), 3, LEVEL_COUNT))
        for level, matrix in enumerate(self.levels):
            from_first, from_second = first @ matrix, second @ matrix
            counts[:, 0, level] = (from_first * first).sum(1)
            counts[:, 1, level] = (from_second * second).sum(1)
            counts[:, 2, level] = 2 * (from_first * second).sum(1)
        return counts


def log_bayes_factor(counts: Floats, alpha: ArrayLike = 1.0, blocks: int = 4) -> Floats:
    """For change versus no change. With ``blocks=4`` the matrix is symmetric: pairs count twice."""
    if blocks == 4:
        counts = counts[..., [0, 1, 2, 2], :] * np.array([2, 2, 1, 1])[:, None]
    return np.asarray(log_marginal(counts, alpha).sum(-1) - log_marginal(counts.sum(-2), alpha))


def build_polya_statistic(blocks: BlockCounter, alpha: ArrayLike, block_count: int) -> Statistic:
    return lambda first, second: log_bayes_factor(blocks(first, second), alpha, block_count)


def compute_posterior(log_factor: float, prior: float) -> float:
    return float(expit(log_factor + logit(prior)))


def validate_priors(alpha: ArrayLike, prior: float) -> None:
    alphas = np.asarray(alpha, float)
    if alphas.shape not in {(), (LEVEL_COUNT,)} or not (np.isfinite(alphas) & (alphas > 0)).all():
        raise InputError("alpha must be above 0: one number, or one for each of the four levels.")
    if not 0 < prior < 1:
        raise InputError("The prior must lie between 0 and 1.")


@dataclass(frozen=True)
class PolyaTest:
    log_bayes_factor: float
    """Above 0, the published rule says "changed"."""
    posterior: float
    p_value: float
    """The share of permutations of the usages' periods that give at least this factor."""


def polya_test(
    matrix: ArrayLike,
    periods: int | Sequence[object],
    alpha: ArrayLike = 1.0,
    prior: float = 0.5,
    blocks: int = 3,
    seed: int = 0,
) -> PolyaTest:
    """Run the Pólya test on a matrix of pairwise ratings of usages.

    Args:
        matrix: A square matrix, dense or sparse, of ratings from 1 to 4; 0 or NaN is unrated.
        periods: Each row's period, or the number of rows in the first period.
        alpha: The Dirichlet concentration: one number, or one for each of the four levels.
        prior: The prior probability of a change.
        blocks: 3 counts each pair once; 4 treats the matrix as symmetric, with each pair twice.
        seed: The seed of the permutation test.

    Returns:
        The log Bayes factor, the posterior probability of a change, and the p-value.

    Example:
        >>> changed = np.kron([[4, 1], [1, 4]], np.ones((3, 3)))
        >>> round(polya_test(changed, 3).log_bayes_factor, 2)
        3.84
    """
    validate_priors(alpha, prior)
    ratings = np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, float)  # type: ignore[union-attr]
    if ratings.ndim != 2 or len(ratings) != ratings.shape[1]:
        raise InputError("The matrix must be square, with a row and a column per usage.")
    if ((ratings > LEVEL_COUNT) | ((ratings < 1) & (ratings != 0))).any():
        raise InputError("Ratings go from 1 to 4, with 0 or NaN for a pair without one.")
    labels = np.asarray(periods)
    if labels.ndim == 0:
        labels = np.arange(len(ratings)) >= labels
    names, period_indices = np.unique(labels, return_inverse=True)
    if len(names) != 2 or len(period_indices) != len(ratings):
        raise InputError("Give each row of the matrix one of two periods.")
    units = Units.from_usages(period_indices)
    statistic = build_polya_statistic(
        BlockCounter(RatedPairs.from_matrix(ratings), units), alpha, blocks
    )
    test = permutation_test(units, statistic, np.random.default_rng(seed))
    return PolyaTest(test.observed, compute_posterior(test.observed, prior), test.p_value)
