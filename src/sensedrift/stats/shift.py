"""The shift in a word's senses between two periods: effect size, interval, test and robustness."""

from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from scipy.special import fdtrc, ndtri, rel_entr, stdtrit

from sensedrift.stats.design import Design
from sensedrift.stats.measures import Floats, js_divergence
from sensedrift.stats.resampling import TRIAL_COUNT, run_label_permutations
from sensedrift.stats.totals import Totals, build_part_rows, compute_contrast, sum_by_period
from sensedrift.stats.units import Indices, Units, build_sum_matrix, compute_stratum_weights

MIN_EFFECT = 0.2
"""A smaller shift is not a change of meaning. At 0.2, a new sense has a share of about 8%."""
MIN_EFFECT_LOWER_BOUND = 0.05
"""The shift's confidence interval must lie above this."""
LEAVE_OUT_UNITS = 2
MIN_RETAINED_SHARE = 0.25
"""A shift is supported if this share of it remains without any ``LEAVE_OUT_UNITS`` units."""
POWER = 0.8
MAX_DOCUMENT_P_VALUE = 0.05
"""A result over blocks must also reach this p-value over whole documents."""
MIN_PERIOD_DOF = 3
"""The minimum degrees of freedom of a period that has more units than this."""
POOLED_DOF = 4
"""The degrees of freedom that the F test adds for pooling the design effect over senses."""


@dataclass(frozen=True)
class EffectSize:
    """The Jensen-Shannon distance between two periods' shares of senses, from 0 to 1."""

    effect: float = nan
    """Corrected for small-sample bias."""
    low: float = nan
    high: float = nan
    supported: bool = True
    detectable: float = nan
    reachable: bool = True
    """Whether a complete change in these units could pass the test."""


class Shift:
    def __init__(self, weights: Floats, design: Design, units: Units | None = None) -> None:
        self.design, self.units = design, units or design.units
        self.totals = Totals(weights, self.units)
        units = self.units
        factors = compute_stratum_weights(units.counts) / units.counts.sum(1, keepdims=True)
        self.weight = factors[units.period, units.stratum] * units.sizes
        """Each part's share of its period, once strata are standardised."""
        self.sides = np.concatenate(units.sides)
        self.shares = (self.sides * self.weight) @ self.totals.means
        self.divergence = float(js_divergence(*self.shares))
        self.distance = self.divergence**0.5
        """The observed distance, without bias correction."""

    def compute_excess_divergence(
        self, rng: np.random.Generator, trials: int = TRIAL_COUNT
    ) -> float:
        """Return the divergence minus its mean under the null, rescaled to a maximum of 1."""
        null_mean, retained = self._estimate_null_divergence(rng, trials)
        return round(
            min((self.divergence - null_mean) / max(1 - max(null_mean, retained), 1e-9), 1), 12
        )

    def estimate_effect(
        self, rng: np.random.Generator, level: float = 0.05, needed: float = 0.05
    ) -> EffectSize:
        """``level`` is the interval's error rate, and ``needed`` the p-value for significance."""
        excess = self.compute_excess_divergence(rng)
        effect = float(np.sqrt(max(excess, 0)))
        error, dof = self._standard_error
        margin = stdtrit(dof, 1 - level / 2) * error
        # The standard error accounts for only one direction of the divergence under the null.
        residual_bias = max(self.divergence - excess - error**2, 0)

        def compute_bound(distance: float, step: float) -> float:
            # The null divergence in the other directions varies half as much as a real shift.
            step *= np.sqrt(
                1 - residual_bias / max(2 * residual_bias, 2 * (distance + step) ** 2, 1e-12)
            )
            return max(distance + step, 0) ** 2 - residual_bias

        low = compute_bound(float(np.sqrt(js_divergence(*self._shrunk_shares))), -margin)
        high = compute_bound(self.distance, margin)
        # A sense that the sample missed may have 3/n of the usages: a divergence of half that.
        unseen = 1.5 / self._effective_counts.min()
        low, high = np.sqrt(np.clip([low, max(high, unseen)], 0, 1)).tolist()
        limits = min(low, effect), max(high, effect)
        reachable = self._run_f_test(np.eye(2), np.ones(2)) <= needed
        return EffectSize(
            effect,
            *limits,
            self._is_supported(),
            self._compute_detectable_effect(needed),
            reachable,
        )

    def compute_p_value(self, rng: np.random.Generator, max_permutations: int) -> float:
        """Return NaN if the units allow no test, or if ``max_permutations`` is 0."""
        if not (max_permutations and self.design.is_testable):
            return nan

        def statistic(labels: Indices) -> Floats:
            return self.totals.compute_test_statistic(*sum_by_period(labels, self.totals.test_rows))

        return self.confirm_on_documents(
            run_label_permutations(self.units, statistic, rng, max_permutations).refine_p_value(
                self.compute_parametric_p_value
            )
        )

    def confirm_on_documents(self, p_value: float) -> float:
        """Return the p-value, raised if it is over blocks and whole documents don't confirm it.

        Blocks of one document share its topic, so they agree more than independent units would.
        """
        if not (document_units := self.design.document_units):
            return p_value
        document_p = Shift(
            self.totals.weights, self.design, document_units
        ).compute_parametric_p_value()
        return p_value if document_p <= MAX_DOCUMENT_P_VALUE else max(p_value, document_p)

    def compute_parametric_p_value(self) -> float:
        """Run an F test of each sense against the rest, adjusted for clusters (Rao and Scott)."""
        binomial = (
            (self.shares * (1 - self.shares) / self._effective_counts[:, None]).sum(0).clip(0)
        )
        inflation = self._compute_cluster_variance(self._residuals) / (binomial + 1e-9)
        pooled_inflation = inflation @ binomial / (binomial.sum() + 1e-9)
        inflation += (
            (pooled_inflation - inflation) * POOLED_DOF / (self.degrees_of_freedom + POOLED_DOF)
        )
        return self._run_f_test(self.shares, inflation.clip(1))

    def _run_f_test(self, shares: Floats, inflation: Floats) -> float:
        counts, proportions = (
            self._effective_counts[:, None],
            np.stack([shares, 1 - shares]).clip(0, 1),
        )
        pooled = (proportions * counts).sum(1, keepdims=True) / counts.sum()
        ratios = 2 * (counts * rel_entr(proportions, pooled)).sum((0, 1)).clip(0)
        p_values = fdtrc(1, self.degrees_of_freedom + POOLED_DOF, ratios / inflation)
        return float(min(p_values.min() * max(len(p_values) - 1, 1), 1))

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Estimated from the units' sizes alone."""
        return self._compute_satterthwaite_dof(self._variances)

    def _estimate_null_divergence(
        self, rng: np.random.Generator, trials: int
    ) -> tuple[float, float]:
        """Return the mean divergence under permutation, and the share of a real one it retains."""
        units, labels = self.units, self.units.permute_periods(rng, trials)
        shares, independent_variance, correlated_variance = compute_contrast(
            *sum_by_period(labels, self.totals.rows), units
        )
        # A permutation may give one side only small units, and so more noise than the real sides.
        variance = (
            independent_variance
            + (correlated_variance - independent_variance) * self.totals.correlation
        )
        scale = self._variances.sum() / variance.clip(1e-12)
        mixed = compute_contrast(
            *sum_by_period(labels, build_part_rows(units.period[:, None] * 1.0, units)), units
        )[0]
        retained = (mixed[:, 0, 0] - mixed[:, 1, 0]) ** 2
        divergences = js_divergence(shares[:, 0], shares[:, 1])
        return float((divergences * scale).mean()), float((retained * scale).mean())

    @cached_property
    def _effective_counts(self) -> Floats:
        """The effective number of usages in each period, given their weights."""
        return np.asarray(1 / (self.sides @ (self.weight**2 / self.units.sizes)))

    @cached_property
    def _part_variances(self) -> Floats:
        correlation = self.totals.correlation
        return np.asarray(self.weight**2 * (correlation + (1 - correlation) / self.units.sizes))

    @cached_property
    def _variances(self) -> Floats:
        """The variance of each period's shares, relative to the variance of one usage."""
        return np.asarray(self.sides @ self._part_variances)

    @cached_property
    def _residuals(self) -> Floats:
        """Each part's contribution to the difference between the periods, minus its expectation."""
        signs = 2 * self.units.period - 1
        return np.asarray(self.totals.residuals * (self.weight * signs)[:, None])

    def _compute_cluster_variance(self, residuals: Floats) -> Floats:
        return np.asarray(((build_sum_matrix(self.units.cluster) @ residuals) ** 2).sum(0))

    def _compute_satterthwaite_dof(self, variances: Floats) -> float:
        """``variances`` has one value for each of the two periods."""
        shares = build_sum_matrix(self.units.unit) @ (self.sides * self._part_variances).T
        # One long document among short ones would otherwise leave almost no degrees of freedom.
        min_dof = ((shares > 0).sum(0) - 1).clip(1, MIN_PERIOD_DOF)
        period_dof = (shares.sum(0) ** 2 / (shares**2).sum(0) - 1).clip(min_dof)
        variances = variances + 1e-12
        max_dof = max(int(self.units.cluster.max()), 1)
        return float(min(variances.sum() ** 2 / (variances**2 / period_dof).sum(), max_dof))

    @cached_property
    def _shrunk_shares(self) -> Floats:
        """The shares after adding to each period one pseudo-usage with the mean shares of both.

        Periods with no sense in common would otherwise have an estimated variance of 0.
        """
        share = (self._variances / (1 + self._variances))[:, None]
        return np.asarray((1 - share) * self.shares + share * self.shares.mean(0))

    @cached_property
    def _standard_error(self) -> tuple[float, float]:
        """The distance's cluster-robust standard error, and its degrees of freedom."""
        shares = self._shrunk_shares.clip(1e-12)
        distance = np.sqrt(js_divergence(*shares))
        if distance < 1e-6:
            return 0.0, self.degrees_of_freedom
        slopes = np.log2(shares / shares.mean(0)) / (4 * distance)
        signed = (self._residuals * slopes[self.units.period]).sum(1) * (2 * self.units.period - 1)
        centred = slopes - (shares * slopes).sum(1, keepdims=True)
        min_variances = (shares * centred**2).sum(1) / self._effective_counts
        variance = max(float(self._compute_cluster_variance(signed)), min_variances.sum())
        return float(np.sqrt(variance)), self._compute_satterthwaite_dof(
            np.maximum(self.sides @ signed**2, min_variances)
        )

    def _is_supported(self) -> bool:
        """Whether the shift keeps its direction without its most influential clusters."""
        units = self.units
        projections = self.totals.means @ (self.shares[1] - self.shares[0])
        cluster_sums = build_sum_matrix(units.cluster)
        weights = cluster_sums @ (self.sides * self.weight).T
        sums = cluster_sums @ (self.sides * self.weight * projections).T
        full_gap = gap = float(np.diff(sums.sum(0))[0])
        for _ in range(LEAVE_OUT_UNITS):
            remaining = weights.sum(0) - weights
            means = (sums.sum(0) - sums) / remaining.clip(1e-9)
            gaps = np.where(remaining.min(1) > 1e-6, means[:, 1] - means[:, 0], 0)
            gap, dropped = gaps.min(), gaps.argmin()
            weights[dropped] = sums[dropped] = 0
        return bool(gap >= MIN_RETAINED_SHARE * full_gap - 1e-12)

    def _compute_detectable_effect(self, alpha: float) -> float:
        """Approximate the minimum shift that these units detect as a change with 80% power."""
        error = np.sqrt(self._variances.sum() / (8 * np.log(2)))
        critical_effect = stdtrit(self.degrees_of_freedom + POOLED_DOF, 1 - alpha / 2) * error
        return float(min(max(critical_effect, MIN_EFFECT) + ndtri(POWER) * error, 1))
