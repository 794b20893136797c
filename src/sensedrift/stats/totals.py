"""Sufficient statistics of a word's senses, for fast evaluation of any permutation of its units."""

from functools import cached_property

import numpy as np
from scipy.special import rel_entr

from sensedrift.stats.measures import Floats
from sensedrift.stats.units import Indices, Units, build_sum_matrix, compute_stratum_weights


def build_part_rows(means: Floats, units: Units, effective_sizes: Floats | None = None) -> Floats:
    """Return a row per part, such that a sum of rows describes one side of a contrast.

    A part's weight is ``effective_sizes`` if given, or else its size. For each stratum the row
    holds its weighted means, its weight, and its terms of the two variances of
    ``compute_contrast``.
    """
    weight = units.sizes if effective_sizes is None else effective_sizes
    columns = np.column_stack([means * weight[:, None], weight, weight**2 / units.sizes, weight**2])
    return np.asarray(units.stratum_indicators[:, :, None] * columns[:, None]).reshape(
        len(columns), -1
    )


def compute_contrast(first: Floats, second: Floats, units: Units) -> tuple[Floats, Floats, Floats]:
    """From sums of rows, return both sides' standardised shares and two variances of their gap.

    The first assumes independent usages, and the second perfectly correlated usages within each
    part. Both are relative to the variance of one usage.
    """
    sides = np.stack([first, second], -2).clip(0)
    sides = sides.reshape(*sides.shape[:-1], units.counts.shape[1], -1)
    counts = sides[..., -3]
    weight = (
        compute_stratum_weights(counts) / counts.sum(-1, keepdims=True).clip(1e-12) * (counts > 0.5)
    )
    shares = (weight[..., None] * sides[..., :-3]).sum(-2)
    independent_variance, correlated_variance = (
        (weight**2 * sides[..., column]).sum((-1, -2)) for column in (-2, -1)
    )
    return shares, independent_variance, correlated_variance


def sum_by_period(labels: Indices, rows: Floats) -> tuple[Floats, Floats]:
    """Return the sums of ``rows`` in period 0 and in period 1, for each row of ``labels``."""
    second = labels.astype(float) @ rows
    return rows.sum(0) - second, second


class Totals:
    def __init__(self, weights: Floats, units: Units) -> None:
        """``weights`` are usages by senses."""
        self.weights, self.units = np.asarray(weights, float), units
        self.means = units.members @ self.weights / units.sizes[:, None]
        self.rows = build_part_rows(self.means, units)

    @cached_property
    def test_rows(self) -> Floats:
        """``rows``, concatenated with rows that weight each part by its effective size."""
        parts, usages = self._compute_deviations(self.units.stratum)
        effective_sizes = self.units.compute_effective_sizes(
            self._estimate_correlation((parts**2).sum(1), (usages**2).sum(1))
        )
        return np.hstack([self.rows, build_part_rows(self.means, self.units, effective_sizes)])

    def compute_test_statistic(self, first: Floats, second: Floats) -> Floats:
        """Compute it from sums of ``test_rows``. It is 0 unless the reported shares differ.

        One long document can dominate those shares, so the weighting by effective size counts
        equally.
        """
        by_size, by_effective_size = map(
            self._compute_scaled_divergence,
            np.split(first, 2, -1),
            np.split(second, 2, -1),
            strict=True,
        )
        return np.asarray(np.sqrt(by_size * by_effective_size))

    def _compute_scaled_divergence(self, first: Floats, second: Floats) -> Floats:
        """Return the divergence of the shares, with each sense scaled by its own variance.

        A sense that varies between documents then doesn't mask one that really spread.
        """
        shares, independent, correlated = compute_contrast(first, second, self.units)
        variance = (
            independent[..., None]
            + (correlated - independent)[..., None] * self._pooled_correlation
        )
        proportions = np.stack([shares, 1 - shares]).clip(0, 1)
        divergences = rel_entr(proportions, proportions.mean(-2, keepdims=True)).sum((0, -2))
        return np.asarray(np.sqrt(((divergences / variance.clip(1e-12)) ** 2).sum(-1)))

    @cached_property
    def residuals(self) -> Floats:
        """Each part's deviation from the mean of its period and stratum."""
        return self._compute_deviations(self._cells)[0]

    @cached_property
    def correlation(self) -> float:
        """The intraclass correlation of senses within a part, given its period: from 0 to 1."""
        parts, usages = self._compute_deviations(self._cells)
        return float(self._estimate_correlation((parts**2).sum(1), (usages**2).sum(1)))

    @cached_property
    def _pooled_correlation(self) -> Floats:
        """Per sense and ignoring periods, so it is the same for every permutation."""
        parts, usages = self._compute_deviations(self.units.stratum)
        return self._estimate_correlation(parts**2, usages**2)

    @property
    def _cells(self) -> Indices:
        return np.asarray(self.units.period * self.units.counts.shape[1] + self.units.stratum)

    def _compute_deviations(self, groups: Indices) -> tuple[Floats, Floats]:
        """Return the deviations of the parts and of the usages from their group's mean.

        A part's deviation is inflated by its leverage on that mean, which is Bell and McCaffrey's
        (2002) correction for few clusters.
        """
        sizes = self.units.sizes
        share = (sizes / np.bincount(groups, sizes)[groups])[:, None]
        centres = (build_sum_matrix(groups) @ (self.means * share))[groups]
        parts = (self.means - centres) / np.sqrt((1 - share).clip(1e-6))
        return parts, self.weights - centres[self.units.part]

    def _estimate_correlation(self, parts: Floats, usages: Floats) -> Floats:
        sizes = self.units.sizes
        excess = sizes @ parts / usages.mean(0).clip(1e-12) - len(sizes)
        return np.asarray((excess / max(sizes.sum() - len(sizes), 1)).clip(0, 1))
