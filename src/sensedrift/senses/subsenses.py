"""Partition a word's usages into subsenses, by splitting the Ward tree from the top."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from sensedrift.encoder.protocol import Vectors, normalize_rows
from sensedrift.senses.space import Scale

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
MIN_SUBSENSE_USAGES = 3
"""The minimum size of a subsense."""
MAX_CLUSTERED_USAGES = 1500
"""At most this many usages build the tree. The others are assigned to the nearest leaf."""
SIMILARITY_OFFSET = 0.6
"""The normalized similarity of unrelated senses. That within one sense is 1 higher."""


@dataclass(frozen=True)
class UsageGroups:
    """Groups of usages, represented by their sizes and the dot products of their summed vectors."""

    sizes: Floats
    products: Floats
    scale: Scale

    @classmethod
    def from_sums(cls, sums: Vectors, sizes: Floats, scale: Scale) -> Self:
        return cls(sizes, (sums @ sums.T).astype(float), scale)

    def merge_groups(self, members: NDArray[np.bool_]) -> Self:
        """``members`` has a row for each new group, which marks the current groups in it."""
        rows = members.astype(float)
        return type(self)(rows @ self.sizes, rows @ self.products @ rows.T, self.scale)

    @property
    def cohesion(self) -> Floats:
        """For each pair of groups: the mean similarity across them, divided by that within them.

        It is 1 for two random halves of one sense, regardless of their sizes and of the variance of
        the word's senses.
        """
        pairs = self.sizes * (self.sizes - 1)
        within = np.where(
            pairs, (self.products.diagonal() - self.sizes) / pairs.clip(1), self.scale.same
        )
        across = self.products / np.outer(self.sizes, self.sizes)
        weighted = self.sizes * normalize_similarity(within, self.scale)
        pooled = np.add.outer(weighted, weighted) / np.add.outer(self.sizes, self.sizes)
        return np.asarray(normalize_similarity(across, self.scale) / pooled)


def normalize_similarity(cosines: Floats, scale: Scale) -> Floats:
    """Rescale ``cosines`` so that their ratios are comparable between encoders."""
    return np.asarray(scale.to_relatedness(cosines) + SIMILARITY_OFFSET).clip(min=0.01)


def sample_evenly(count: int, max_count: int) -> Indices:
    """Return at most ``max_count`` evenly spaced indices below ``count``."""
    return np.linspace(0, count - 1, min(count, max_count), dtype=np.intp)


def find_subsenses(
    vectors: Vectors, scale: Scale, max_cohesion: float
) -> tuple[Indices, list[str]]:
    """Return each usage's subsense, and each subsense's path from the root, such as ``aab``."""
    all_vectors, vectors = vectors, vectors[sample_evenly(len(vectors), MAX_CLUSTERED_USAGES)]
    if (count := len(vectors)) < 2 * MIN_SUBSENSE_USAGES:
        return np.zeros(count, np.intp), [""]
    distances = np.sqrt((2 - 2 * vectors @ vectors.T).clip(min=0))
    tree = linkage(squareform(distances, checks=False), "ward")
    children = tree[:, :2].astype(int).tolist()
    sizes, sums = np.r_[np.ones(count), tree[:, 3]], np.vstack([vectors, vectors[1:]])
    for node, (left, right) in enumerate(children, count):
        sums[node] = sums[left] + sums[right]
    leaves, pending = {}, {"": len(sums) - 1}
    while pending:
        path, node = pending.popitem()
        split_node = node
        # Skip outliers at the top of the tree, which would hide the split below them.
        while (
            sizes[split_node] >= 2 * MIN_SUBSENSE_USAGES
            and sizes[children[split_node - count]].min() < MIN_SUBSENSE_USAGES
        ):
            split_node = max(children[split_node - count], key=sizes.__getitem__)
        halves = (
            children[split_node - count] if sizes[split_node] >= 2 * MIN_SUBSENSE_USAGES else []
        )
        if (
            halves
            and UsageGroups.from_sums(sums[halves], sizes[halves], scale).cohesion[0, 1]
            < max_cohesion
        ):
            pending[f"{path}a"], pending[f"{path}b"] = halves
        else:
            leaves[path] = node
    return (all_vectors @ normalize_rows(sums[list(leaves.values())]).T).argmax(1), list(leaves)
