"""The share of each sense in a period, and which senses were gained or lost."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from sensedrift.stats.design import Design
from sensedrift.stats.measures import Floats
from sensedrift.stats.totals import Totals
from sensedrift.stats.units import Units, compute_stratum_weights, factorize_columns

MAX_ABSENT_SHARE = 0.02
MIN_PRESENT_SHARE = 0.08
"""A sense is gained if its share goes from at most ``MAX_ABSENT_SHARE`` to at least this."""
_Z = 1.96


def estimate_shares(weights: Floats, design: Design) -> tuple[Floats, Floats, Floats]:
    """Return one period's shares and their Wilson intervals, at the effective sample size.

    With few units that size is reduced further, since their variance estimate is itself uncertain
    (Korn and Graubard 1998).
    """
    units = Units.from_usages(np.zeros_like(design.period), design.document, design.speaker)
    count, shares = len(weights), weights.mean(0, float).clip(0, 1)
    variance = ((Totals(weights, units).residuals * units.sizes[:, None]) ** 2).sum(0) / count**2
    variance *= (count - 1) / count
    binomial_variance = shares * (1 - shares)
    effective_size = np.where(
        variance > 1e-12, binomial_variance / np.maximum(variance, 1e-12), len(units.sizes)
    )
    t_quantiles = stdtrit(np.maximum([len(units.sizes) - 1, count - 1], 1), 0.975)
    size = np.clip(
        effective_size * np.where(variance > 1e-12, (t_quantiles[1] / t_quantiles[0]) ** 2, 1),
        1,
        count,
    )
    centre = shares + _Z**2 / (2 * size)
    half_width = _Z * np.sqrt(binomial_variance / size + _Z**2 / (4 * size**2))
    low, high = ((centre + sign * half_width) / (1 + _Z**2 / size) for sign in (-1, 1))
    return shares, np.clip(low, 0, shares), np.clip(high, shares, 1)


def compute_standardised_shares(weights: Floats, design: Design) -> Floats | None:
    """Return non-empty periods by senses, at a common mix of strata; None if they share none."""
    units = Units.from_usages(factorize_columns(design.period), strata=design.stratum)
    if not units.counts.all(0).any():
        return None
    factors = compute_stratum_weights(units.counts) / units.counts.sum(1, keepdims=True)
    part_weights = (
        np.eye(len(factors))[units.period] * factors[units.period, units.stratum][:, None]
    )
    return np.asarray(part_weights[units.part].T @ weights)


def find_gained_senses(before: Floats, after: Floats, usages_after: int) -> NDArray[np.intp]:
    """Return the senses in ``after`` but not in ``before``. Swap them to get the lost senses."""
    return np.flatnonzero(
        (before <= MAX_ABSENT_SHARE) & (after >= max(MIN_PRESENT_SHARE, 2.5 / usages_after))
    )
