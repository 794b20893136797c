"""Tag any usage of a word with one of its senses and the probability that it is correct."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from sensedrift.encoder.protocol import Vectors
from sensedrift.senses.induction import MIN_FIT_RATIO, Granularity
from sensedrift.senses.space import Scale
from sensedrift.senses.subsenses import Floats, Indices, normalize_similarity

NO_SENSE = -1
"""The sense index of a usage that fits no sense."""
LOG_ODDS_COEFFICIENTS = (-6.8, 6.3, 3.9, -6.1)
"""Coefficients of the log odds that a usage's nearest sense is correct, without a close second.

The features are a constant, the usage's fit, the sense's internal relatedness, and the inverse
square root of its size. ``benchmarks/tagging.py`` fits them, and evaluates them on held-out sets.
"""
MOVED_GROUP_PENALTY = 0.15
"""Usages that a user moved, without propagation, attract only hits that are this much nearer."""


class Tags(NamedTuple):
    senses: Indices
    probabilities: Floats
    """NaN for a usage that fits none."""
    weights: Floats
    """Usages by senses: each usage's contribution to the shares."""
    evidence: Floats
    """The features for ``LOG_ODDS_COEFFICIENTS``."""


class Tagger:
    """A sense is one group of usages, or several if a user merged them."""

    def __init__(
        self,
        vectors: Vectors,
        groups: Sequence[tuple[int, NDArray[np.intp], bool]],
        count: int,
        scale: Scale,
    ) -> None:
        """Each group is (sense index below ``count``, rows, whether a user moved it)."""
        senses, rows, moved = zip(*groups, strict=True)
        self.senses, self.count, self.scale = np.array(senses), count, scale
        self.penalties = MOVED_GROUP_PENALTY * np.array(moved)
        self.sizes = sizes = np.array([len(group_rows) for group_rows in rows])
        self.means = np.stack([vectors[group_rows].mean(0) for group_rows in rows])
        # The mean cosine within each group, with a prior for groups of one or two usages.
        products = (self.means**2).sum(1) * sizes**2 - sizes
        self.within = ((products + 2 * scale.same) / (sizes * (sizes - 1) + 2)).clip(0.01)

    def _score_groups(self, cosines: Vectors) -> Floats:
        return np.asarray(
            self.scale.to_relatedness(cosines / np.sqrt(self.within)) - self.penalties
        )

    def find_nearest_senses(self, vectors: Vectors) -> Indices:
        """Return each usage's nearest sense, however poor the fit."""
        return np.asarray(self.senses[self._score_groups(vectors @ self.means.T).argmax(1)])

    def __call__(self, vectors: Vectors) -> Tags:
        cosines, rows = vectors @ self.means.T, np.arange(len(vectors))
        scores = self._score_groups(cosines)
        group = scores.argmax(1)
        fit = normalize_similarity(cosines[rows, group], self.scale) / normalize_similarity(
            self.within[group], self.scale
        )
        by_sense = np.full((len(vectors), self.count), -np.inf)
        np.maximum.at(by_sense.T, self.senses, scores.T)
        weights, senses = softmax(by_sense / Granularity.softness, axis=1), self.senses[group]
        group_features = self.scale.to_relatedness(self.within)[group], self.sizes[group] ** -0.5
        features = np.column_stack([np.ones(len(vectors)), fit.clip(max=1.1), *group_features])
        fits = fit >= MIN_FIT_RATIO
        return Tags(
            np.where(fits, senses, NO_SENSE),
            np.where(fits, weights.max(1) * expit(features @ LOG_ODDS_COEFFICIENTS), np.nan),
            weights * fits[:, None],
            features,
        )
