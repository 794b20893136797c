"""Move each usage's vector towards its neighbours, to reduce sentence-specific noise."""

import numpy as np
from scipy.special import softmax

from sensedrift.encoder.protocol import Vectors, normalize_rows
from sensedrift.senses.space import Scale
from sensedrift.senses.subsenses import MAX_CLUSTERED_USAGES, sample_evenly

ITERATIONS = 3
ORIGINAL_WEIGHT = 0.4
"""The weight of a usage's original vector in every iteration."""
SELF_RELATEDNESS = 0.5
"""A usage's relatedness to itself, so that one without near neighbours doesn't move."""
_CHUNK_SIZE = 4096


def smooth_vectors(vectors: Vectors, scale: Scale, reach: float) -> Vectors:
    """``reach`` is the softmax temperature: that much less relatedness divides a weight by e."""
    anchors, result = sample_evenly(len(vectors), MAX_CLUSTERED_USAGES), vectors.copy()
    for _ in range(ITERATIONS):
        anchor_vectors = result[anchors]
        for start in range(0, len(vectors), _CHUNK_SIZE):
            rows = np.arange(start, min(start + _CHUNK_SIZE, len(vectors)))
            relatedness = np.where(
                rows[:, None] == anchors,
                SELF_RELATEDNESS,
                scale.to_relatedness(result[rows] @ anchor_vectors.T),
            )
            neighbour_mean = softmax(relatedness / reach, axis=1) @ anchor_vectors
            result[rows] = normalize_rows(
                ORIGINAL_WEIGHT * vectors[rows] + (1 - ORIGINAL_WEIGHT) * neighbour_mean
            )
    return result
