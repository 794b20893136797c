"""A sequential test on annotated senses, valid although annotation stops once it is decided.

An interim analysis runs only at planned sample sizes, and each gets an equal share of the
significance level.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from math import nan

import numpy as np

from sensedrift.stats.scores import Observations
from sensedrift.stats.shift import MIN_EFFECT, EffectSize

INTERIM_SAMPLE_SIZES = (12, 24, 48, 96, 200)
SIGNIFICANCE = 0.05
NULL_EFFECT_BOUND = 0.15
"""A word with a shift of at most this is reported as changed in at most 5% of cases."""
FUTILITY_SAMPLE_SIZE = 96
"""From this sample size on, annotation stops if the estimated effect is below ``MIN_EFFECT``."""
_PERMUTATION_COUNT = 2000


class Verdict(StrEnum):
    CHANGED = "changed"
    STABLE = "stable"
    UNCLEAR = "unclear"
    """More annotation wouldn't help."""
    OPEN = "open"


@dataclass(frozen=True)
class SequentialResult:
    verdict: Verdict
    size: EffectSize = field(default_factory=EffectSize)
    p_value: float = nan
    """Adjusted for the number of interim analyses."""


def run_interim_analysis(
    observations: Observations, planned_count: int, is_last: bool, rng: np.random.Generator
) -> SequentialResult:
    """``observations`` are those of the ``planned_count`` usages that could be given a sense."""
    if len(set(observations.period.tolist())) < 2:
        return SequentialResult(Verdict.UNCLEAR if is_last else Verdict.OPEN)
    alpha, seed = SIGNIFICANCE / len(INTERIM_SAMPLE_SIZES), rng.integers(1 << 32)
    size = observations.shift.estimate_effect(np.random.default_rng(seed), needed=alpha)
    strict_size = observations.shift.estimate_effect(np.random.default_rng(seed), level=2 * alpha)
    p_value = float(
        np.minimum(
            observations.shift.compute_p_value(rng, _PERMUTATION_COUNT) * len(INTERIM_SAMPLE_SIZES),
            1,
        )
    )
    is_large = size.effect >= MIN_EFFECT and strict_size.low >= NULL_EFFECT_BOUND
    if p_value <= SIGNIFICANCE and is_large and size.supported:
        verdict = Verdict.CHANGED
    elif observations.design.is_testable and size.high < MIN_EFFECT:
        verdict = Verdict.STABLE
    elif is_last or (planned_count >= FUTILITY_SAMPLE_SIZE and size.effect < MIN_EFFECT):
        verdict = Verdict.UNCLEAR
    else:
        verdict = Verdict.OPEN
    return SequentialResult(verdict, size, p_value)
