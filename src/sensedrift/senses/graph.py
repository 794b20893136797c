"""Senses from human judgments: correlation clustering of the usage graph."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RATING_THRESHOLD = 2.5
"""Ratings above this give positive edge weights, and ratings below it negative ones."""
RESTARTS = 5


def build_edge_weights(
    usage_count: int, first: ArrayLike, second: ArrayLike, rating: ArrayLike
) -> NDArray[np.float64]:
    """Return usages by usages: mean rating minus ``RATING_THRESHOLD``, or 0 if unrated."""
    sums, rating_counts = np.zeros((usage_count, usage_count)), np.zeros((usage_count, usage_count))
    endpoints = np.asarray(first), np.asarray(second)
    np.add.at(sums, endpoints, np.asarray(rating) - RATING_THRESHOLD)
    np.add.at(rating_counts, endpoints, 1)
    return (sums + sums.T) / np.maximum(rating_counts + rating_counts.T, 1)


def cluster_graph(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    """Return each usage's sense index, largest sense first, from the best of several restarts."""
    solutions = [_find_local_optimum(weights, rng) for _ in range(RESTARTS)]
    labels = max(solutions, key=lambda solution: weights[solution[:, None] == solution].sum())
    _, indices, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[indices]


def _find_local_optimum(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    """Move single usages and merge whole senses until neither improves the objective."""
    count = len(weights)
    labels, affinity = np.arange(count), weights.copy()
    changed = count > 1
    while changed:
        changed = False
        for usage in rng.permutation(count):
            current, best = labels[usage], affinity[:, usage].argmax()
            if affinity[best, usage] > affinity[current, usage] + 1e-9:
                affinity[current] -= weights[usage]
                affinity[best] += weights[usage]
                labels[usage], changed = best, True
        senses = np.unique(labels)
        between = np.triu(affinity[senses] @ (labels[:, None] == senses), 1)
        if between.max() > 1e-9:
            kept, merged = senses[list(np.unravel_index(between.argmax(), between.shape))]
            affinity[kept] += affinity[merged]
            affinity[merged], labels[labels == merged], changed = 0, kept, True
    return labels


def compute_graph_layout(
    weights: NDArray[np.float64], senses: NDArray[np.intp], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return a force-directed 2D position per usage: related usages attract, and all repel."""
    angles = 2 * np.pi * senses / min(float(senses.max()) + 1, 5.5)
    positions = (
        np.exp(1j * angles) + rng.normal(0, 0.2, len(senses)) + rng.normal(0, 0.2, len(senses)) * 1j
    )
    attraction = weights.clip(min=0)
    attraction = attraction / np.maximum(attraction.sum(1, keepdims=True), 1)
    for step_size in np.linspace(0.3, 0.02, 40):
        offsets = positions[:, None] - positions
        repulsion = (offsets / (np.abs(offsets) ** 2 + 0.01)).mean(1)
        positions = positions + step_size * (
            0.3 * repulsion - (attraction * offsets).sum(1) - 0.15 * positions
        )
    return np.stack([positions.real, positions.imag], 1)
