"""How well scores and verdicts agree with gold data, with bootstrap intervals over words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from sensedrift.stats.measures import Floats

RESAMPLES = 2000
Metric = Callable[[Floats, Floats], Floats]
"""Takes predicted and gold values, with words along the last axis. NaN is an unscored word."""


class MetricEstimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f} to {self.high:.2f})"


def spearman(scores: Floats, gold: Floats) -> Floats:
    """Words without a score tie for the lowest rank."""
    ranks = (rankdata(np.nan_to_num(values, nan=-np.inf), axis=-1) for values in (scores, gold))
    predicted, expected = (values - values.mean(-1, keepdims=True) for values in ranks)
    return np.asarray(
        (predicted * expected).sum(-1) / np.sqrt((predicted**2).sum(-1) * (expected**2).sum(-1))
    )


def accuracy(verdicts: Floats, gold: Floats) -> Floats:
    """A word without a verdict counts as wrong, here and in ``balanced_accuracy`` and ``f1``."""
    return np.asarray((verdicts == gold).mean(-1))


def balanced_accuracy(verdicts: Floats, gold: Floats) -> Floats:
    correct = verdicts == gold
    return np.asarray(
        sum((correct & (gold == c)).sum(-1) / (gold == c).sum(-1) for c in (0, 1)) / 2
    )


def f1(verdicts: Floats, gold: Floats) -> Floats:
    true_positives = ((verdicts == 1) & (gold == 1)).sum(-1)
    return np.asarray(2 * true_positives / (2 * true_positives + (verdicts != gold).sum(-1)))


def estimate_metric(
    metric: Metric, predicted: ArrayLike, gold: ArrayLike, seed: int = 0
) -> MetricEstimate:
    """NaN where ``metric`` is undefined, such as Spearman's ρ when all scores are equal."""
    predicted, gold = np.asarray(predicted, float), np.asarray(gold, float)
    indices = np.random.default_rng(seed).integers(len(gold), size=(RESAMPLES, len(gold)))
    with np.errstate(invalid="ignore", divide="ignore"):
        value, replicates = metric(predicted, gold), metric(predicted[indices], gold[indices])
    defined = replicates[~np.isnan(replicates)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return MetricEstimate(float(value), float(low), float(high))
