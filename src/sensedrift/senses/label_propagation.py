"""Propagate a few labels to the other usages, and select the most informative to label."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.protocol import Vectors
from sensedrift.senses.space import Scale
from sensedrift.senses.subsenses import MAX_CLUSTERED_USAGES, Floats, Indices, sample_evenly

MAX_RELATEDNESS_GAP = 0.3
"""With many labels, a usage is reached even if this much less related to them than to its sense."""
FEW_LABELS_PENALTY = 0.8
"""Divided by the label count and subtracted from the gap, so few labels reach only near usages."""
MIN_UNREACHED_SHARE = 0.25
"""If less than this share of a sense is unreached, the labels propagate to all of it."""
SUBCLUSTER_MARGIN = 0.08
"""Examples this much more related to each other propagate only within their subcluster."""
EXCLUSION_MARGIN = 0.2
"""How much more related to excluded hits a usage must be for the exclusion to propagate."""
_SAME_SENSE_BONUS, _RIDGE, _CLASS_BALANCE_EXPONENT = 0.15, 1.0, 0.3


def compute_relatedness_gap(
    vectors: Vectors, rows: Indices, labelled: Indices, scale: Scale
) -> Floats:
    """Return how much more related each of ``rows`` is to ``labelled`` than to the other rows.

    For labels drawn at random from a sense, this is near 0 for all its usages. For labels from one
    subcluster, it is well below 0 outside that subcluster.
    """
    members = vectors[rows]
    to_others = (members @ members.sum(0) - 1) / max(len(rows) - 1, 1)
    to_labelled = members @ vectors[labelled].mean(0)
    return np.asarray(scale.to_relatedness(to_labelled) - scale.to_relatedness(to_others))


def find_reached_rows(
    vectors: Vectors, senses: Indices, labelled: Indices, labels: Indices, scale: Scale
) -> Indices:
    """Return the rows that ``labelled`` propagates to. ``senses`` is -1 for unassigned rows."""
    reached = [np.empty(0, np.intp)]
    for sense in np.unique(senses[labelled]) if len(labelled) > 1 else ():
        rows, labelled_rows = np.flatnonzero(senses == sense), labelled[senses[labelled] == sense]
        # One label in a large sense fixes a single error, however many labels other senses have.
        count = min(len(labelled), len(labelled_rows) * (senses >= 0).sum() / len(rows))
        gap, min_gap = (
            compute_relatedness_gap(vectors, rows, labelled_rows, scale),
            FEW_LABELS_PENALTY / count - MAX_RELATEDNESS_GAP,
        )
        if len(set(labels.tolist())) == 1 and _is_subcluster(vectors, rows, labelled_rows, scale):
            reached.append(rows[gap > max(min_gap, 0)])
        else:
            reached.append(
                rows if (gap <= min_gap).mean() < MIN_UNREACHED_SHARE else rows[gap > min_gap]
            )
    return np.concatenate(reached)


def _is_subcluster(vectors: Vectors, rows: Indices, labelled: Indices, scale: Scale) -> bool:
    """Whether the ``labelled`` rows are more similar to each other than to the rest of ``rows``."""
    total, count = vectors[labelled].sum(0), len(labelled)
    if not 1 < count < len(rows):
        return False
    within = (total @ total - count) / (count * (count - 1))
    across = total @ (vectors[rows].sum(0) - total) / (count * (len(rows) - count))
    return bool(scale.to_relatedness(within) - scale.to_relatedness(across) > SUBCLUSTER_MARGIN)


def predict_labels(
    vectors: Vectors, senses: Indices, labelled: Indices, labels: Indices, scale: Scale
) -> Indices:
    """Predict one of ``labels`` for every row, by kernel ridge regression on ``labelled``."""
    classes, class_indices = np.unique(labels, return_inverse=True)
    targets = np.eye(len(classes))[class_indices]
    kernel = scale.to_relatedness(vectors @ vectors[labelled].T)
    kernel += _SAME_SENSE_BONUS * (senses[:, None] == senses[labelled])
    system = kernel[labelled] + _RIDGE * np.eye(len(labelled))
    coefficients = np.linalg.solve(system, targets / targets.mean(0) ** _CLASS_BALANCE_EXPONENT)
    return np.asarray(classes[(kernel @ coefficients).argmax(1)])


def select_informative_rows(
    vectors: Vectors,
    labelled: Collection[int],
    is_candidate: NDArray[np.bool_],
    count: int,
    scale: Scale,
) -> list[int]:
    """Greedily select candidate rows that are near many usages that no label covers yet.

    Usages in dense regions get less weight, so that rare senses are selected too.
    """
    sample = np.union1d(
        sample_evenly(len(vectors), MAX_CLUSTERED_USAGES), np.array(list(labelled), int)
    )
    affinity = np.exp(2 * scale.to_relatedness(vectors[sample] @ vectors[sample].T))
    np.fill_diagonal(affinity, 0)
    np.fill_diagonal(affinity, affinity.max(1))
    weights, available = 1 / affinity.sum(1).clip(1e-9), is_candidate[sample].copy()
    covered = affinity[:, np.isin(sample, list(labelled))].max(1, initial=0)
    chosen = []
    for _ in range(min(count, int(available.sum()))):
        best = np.where(available, weights @ (affinity - covered[:, None]).clip(0), -1).argmax()
        covered, available[best] = np.maximum(covered, affinity[:, best]), False
        chosen.append(int(sample[best]))
    return chosen
