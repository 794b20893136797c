"""Induce a word's senses: split its usages into subsenses, then merge similar subsenses.

Periods are not used here, which keeps a permutation test on the result valid.
"""

from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from sensedrift.encoder.protocol import Vectors, normalize_rows
from sensedrift.senses.smoothing import smooth_vectors
from sensedrift.senses.space import Scale
from sensedrift.senses.subsenses import (
    MIN_SUBSENSE_USAGES,
    Floats,
    Indices,
    UsageGroups,
    find_subsenses,
    normalize_similarity,
)

MIN_SENSE_USAGES = 5
"""The minimum size of a sense. It is lower for samples of under fifty usages."""
MIN_FIT_RATIO = 0.5
"""An outlier has less than this share of its nearest sense's internal similarity."""
MIN_RELATIVE_WEIGHT = 0.01
"""A usage's weights below this share of its largest weight are set to zero."""
MAX_LEAF_COHESION = 0.97
"""The stored tree is split below each sense until a node's halves have this cohesion."""


@dataclass(frozen=True)
class Granularity:
    """Parameters of sense granularity. ``benchmarks/constants.py`` compares settings."""

    reach: float = 0.09
    """The softmax temperature of neighbour weights; see ``smooth_vectors``."""
    sense: float = 0.82
    """Groups with at least this cohesion are one sense."""
    subsense: float = 0.95
    """Groups with at least this cohesion are one subsense."""
    softness: float = 0.1
    """The difference in relatedness that makes one sense e times as likely as another."""
    conversion: float = 0.1
    """Added to the cohesion of a noun group and a verb group, which differ by grammar alone."""


class SenseTree(NamedTuple):
    weights: Vectors
    """Usages by senses, largest first. A usage between two senses counts for both."""
    has_rest: bool
    """Whether the last column is the residual group of usages that fit no sense."""
    branches: list[str]
    """Each usage's path from the root to its sense, a dot, and on to its subsense: ``ab.ba``."""


def induce_senses(
    vectors: Vectors,
    sources: Indices,
    parts: Vectors | None,
    scale: Scale,
    grain: Granularity = Granularity(),
    branching: bool = True,
) -> SenseTree:
    """``sources`` has each usage's document index, and ``parts`` its POS probabilities."""
    unsmoothed, vectors = vectors, smooth_vectors(vectors, scale, grain.reach)
    nearest = find_subsenses(vectors, scale, grain.subsense)[0]
    members = nearest == np.unique(nearest)[:, None]
    sums = members.astype(np.float32) @ vectors
    counts = np.zeros((len(sums), 2)) if parts is None else members @ parts[:, :2]
    subsense_groups = UsageGroups.from_sums(sums, members.sum(1).astype(float), scale)
    senses, paths = _merge_subsenses(subsense_groups, counts, grain)

    senses, labels, cosines = _prune_senses(vectors, sources, senses, subsense_groups, sums)
    weights = softmax(scale.to_relatedness(cosines) / grain.softness, axis=1)
    weights[weights < MIN_RELATIVE_WEIGHT * weights.max(1, keepdims=True)] = 0
    weights /= weights.sum(1, keepdims=True)
    order = np.argsort(-weights[labels >= 0].sum(0), kind="stable")
    weights = weights[:, order]
    if has_rest := bool((labels < 0).any()):
        weights = np.column_stack([weights * (labels >= 0)[:, None], labels < 0])
    branches = np.full(len(vectors), "", object)
    for sense, subsense_mask in enumerate(senses if branching else ()):
        sense_path = commonprefix([paths[subsense] for subsense in np.flatnonzero(subsense_mask)])  # noqa: RUF071
        leaves, leaf_paths = find_subsenses(unsmoothed[labels == sense], scale, MAX_LEAF_COHESION)
        branches[labels == sense] = [f"{sense_path}.{leaf_paths[leaf]}" for leaf in leaves]
    return SenseTree(weights.astype(np.float32), has_rest, branches.tolist())


def _merge_subsenses(
    subsense_groups: UsageGroups, counts: Floats, grain: Granularity
) -> tuple[NDArray[np.bool_], list[str]]:
    """Return a senses-by-subsenses mask, and each subsense's path.

    The most cohesive pair is merged repeatedly, up to the root. ``counts`` has each subsense's noun
    and verb counts.
    """
    members, groups = np.eye(len(subsense_groups.sizes), dtype=bool), subsense_groups
    paths, senses = [""] * len(members), None
    while len(members) > 1:
        nouns, verbs = (members @ counts / groups.sizes[:, None]).T
        converted = np.outer(nouns, verbs) + np.outer(verbs, nouns)
        cohesion = np.triu(groups.cohesion + grain.conversion * converted, 1)
        first, second = np.unravel_index(cohesion.argmax(), cohesion.shape)
        if senses is None and cohesion[first, second] < grain.sense:
            senses = members
        for letter, side in zip("ab", (first, second), strict=True):
            for subsense in np.flatnonzero(members[side]):
                paths[subsense] = letter + paths[subsense]
        merge_matrix = np.eye(len(members), dtype=bool)
        merge_matrix[first, second] = True
        merge_matrix = np.delete(merge_matrix, second, axis=0)
        members, groups = merge_matrix @ members, groups.merge_groups(merge_matrix)
    return members if senses is None else senses, paths


def _prune_senses(
    vectors: Vectors,
    sources: Indices,
    senses: NDArray[np.bool_],
    subsense_groups: UsageGroups,
    sums: Vectors,
) -> tuple[NDArray[np.bool_], Indices, Vectors]:
    """Return the supported senses, each usage's sense index or -1, and its cosine to each."""
    min_usages = min(MIN_SENSE_USAGES, max(MIN_SUBSENSE_USAGES, len(vectors) // 10))
    while True:
        groups = subsense_groups.merge_groups(senses)
        lengths = np.sqrt(groups.products.diagonal())
        cosines = vectors @ normalize_rows(senses.astype(np.float32) @ sums).T
        labels = cosines.argmax(1)
        # The centre's length is that of the mean, so these are mean cosines to a sense's usages.
        tightness = (lengths / groups.sizes)[labels]
        fit = normalize_similarity(
            cosines.max(1) * tightness, subsense_groups.scale
        ) / normalize_similarity(tightness**2, subsense_groups.scale)
        if (outliers := fit < MIN_FIT_RATIO).sum() >= min_usages:
            labels[outliers] = -1
        sense_sources = [sources[labels == sense] for sense in range(len(senses))]
        weak = [
            s
            for s, documents in enumerate(sense_sources)
            if len(documents) < min_usages or len(set(documents)) < 2
        ]
        if not weak or len(senses) == 1:
            return senses, labels, cosines
        senses = np.delete(senses, min(weak, key=lambda sense: len(sense_sources[sense])), axis=0)
