"""Estimate the drift: the shift that changes of genre and spelling give to all words."""

from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from sensedrift.analysis.study import Study
from sensedrift.methods.word import Word
from sensedrift.stats.scores import Observations
from sensedrift.stats.series import Contrast
from sensedrift.stats.shift import MIN_EFFECT

PEER_COUNT = 200
"""The number of words of similar frequency from which a word's drift is estimated."""
MIN_VOCABULARY_SIZE = 50
"""The peers must represent at least this many words of the vocabulary."""
MIN_USAGE_COUNT = 5
_PERMUTATION_COUNT = 100


@dataclass
class Peer:
    name: str
    frequency: int
    seen: Observations
    present: set[int]
    weight: float
    """The number of vocabulary words that this peer represents."""
    known: dict[Contrast, float] = field(default_factory=dict)
    """Caches ``compute_excess_divergence`` by contrast."""


class Drift:
    """Estimates any word's drift from peers, which are words that represent the vocabulary."""

    def __init__(self, study: Study, nearest: int = PEER_COUNT) -> None:
        self.study, self.nearest = study, nearest
        self.peers: list[Peer] = []
        self._frequencies = np.empty(0, int)

    def add(self, word: Word, weight: float) -> None:
        if word.assignment:
            self.peers.append(create_peer(word, self.study, weight))

    def estimate(self, frequency: int, contrast: Contrast) -> float:
        """Return the median shift of the peers nearest in frequency, or NaN if they are too few.

        A few peers can have a high median by chance. So unless the median less one standard error
        reaches half of ``MIN_EFFECT``, that lower bound is returned instead.
        """
        if len(self._frequencies) != len(self.peers):
            self.peers.sort(key=lambda peer: (peer.frequency, peer.name))
            self._frequencies = np.array([peer.frequency for peer in self.peers])
        middle = int(np.searchsorted(self._frequencies, frequency))
        first = max(min(middle - self.nearest // 2, len(self.peers) - self.nearest), 0)
        neighbours = self.peers[first : first + self.nearest]
        divergences = np.array(
            [compute_excess_divergence(peer, contrast, self.study) for peer in neighbours]
        )
        weights = np.array([peer.weight for peer in neighbours])[~np.isnan(divergences)]
        if weights.sum() < MIN_VOCABULARY_SIZE - 1e-6:
            return nan
        low_quantile = max(0.5 - 0.5 * np.linalg.norm(weights) / weights.sum(), 0)
        shifts = np.sqrt(divergences[~np.isnan(divergences)].clip(0))
        low, median = np.quantile(
            shifts, [low_quantile, 0.5], weights=weights, method="inverted_cdf"
        )
        return float(median if low >= MIN_EFFECT / 2 else low)


def create_peer(word: Word, study: Study, weight: float = 1) -> Peer:
    observations = replace(study.build_observations(word), vectors=None)
    present = set(np.flatnonzero(np.bincount(observations.period) >= MIN_USAGE_COUNT).tolist())
    return Peer(word.name, sum(word.counts), observations, present, weight)


def compute_excess_divergence(peer: Peer, contrast: Contrast, study: Study) -> float:
    """Return the peer's bias-corrected squared shift, or NaN if it is rare on either side."""
    if contrast not in peer.known:
        first, second = ([p for p in side if p in peer.present] for side in contrast)
        rng = study.create_rng(peer.name, "drift", contrast)
        observations = peer.seen.select_periods(first, second) if first and second else None
        peer.known[contrast] = (
            observations.shift.compute_excess_divergence(rng, _PERMUTATION_COUNT)
            if observations
            else nan
        )
    return peer.known[contrast]
