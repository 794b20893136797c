"""A threshold on the score, learnt from labelled words as in Tang et al."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sensedrift.runtime.extras import require_extra
from sensedrift.stats.measures import Floats

REPEATS = 5
SEARCH_STEPS = 30


@dataclass(frozen=True)
class ThresholdFit:
    threshold: float
    """The mean of five Bayesian searches on the held-out words."""
    accuracy: float
    """On the other words only."""
    swept_threshold: float
    """The exact best threshold on the held-out words."""
    swept_accuracy: float
    """Its accuracy on the other words."""
    ceiling: float
    """The highest accuracy of any threshold on the other words."""
    held_out: list[str]


def compute_accuracy(scores: Floats, labels: NDArray[np.bool_], threshold: float) -> float:
    """A word without a score counts as wrong."""
    return float((((scores >= threshold) == labels) & ~np.isnan(scores)).mean())


def find_best_threshold(scores: Floats, labels: NDArray[np.bool_]) -> float:
    """Return the most accurate threshold; in a tie, the middle one."""
    values = np.unique(scores[~np.isnan(scores)])
    candidates = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:] + 1e-9])
    accuracies = np.array([compute_accuracy(scores, labels, threshold) for threshold in candidates])
    best = candidates[accuracies == accuracies.max()]
    return float(best[len(best) // 2])


def optimise_threshold(scores: Floats, labels: NDArray[np.bool_], seed: int) -> float:
    """Run one Bayesian optimisation, with Optuna's tree-structured Parzen estimator."""
    require_extra("optuna", "papers", "Learning a threshold")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    low, high = float(np.nanmin(scores)), float(np.nanmax(scores))
    study.optimize(
        lambda trial: compute_accuracy(scores, labels, trial.suggest_float("threshold", low, high)),
        n_trials=SEARCH_STEPS,
    )
    return float(study.best_params["threshold"])


def fit_threshold(
    scores: Floats, labels: NDArray[np.bool_], words: list[str], held_out: int, seed: int = 0
) -> ThresholdFit:
    """Tune on ``held_out`` scored words, drawn at random from the two classes alternately."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(scores)))
    rank_in_class = np.where(labels[order], labels[order].cumsum(), (~labels[order]).cumsum())
    tuning = np.isin(
        np.arange(len(scores)), order[np.argsort(rank_in_class, kind="stable")[:held_out]]
    )
    train, test = (scores[tuning], labels[tuning]), (scores[~tuning], labels[~tuning])
    threshold = float(
        np.mean([optimise_threshold(*train, seed * REPEATS + n) for n in range(REPEATS)])
    )
    swept = find_best_threshold(*train)
    return ThresholdFit(
        threshold=threshold,
        accuracy=compute_accuracy(*test, threshold),
        swept_threshold=swept,
        swept_accuracy=compute_accuracy(*test, swept),
        ceiling=compute_accuracy(*test, find_best_threshold(*test)),
        held_out=[words[row] for row in np.flatnonzero(tuning)],
    )
