"""The judgment graph of one word: its senses, and the pairs that would best confirm them.

Senses are clustered again from all judgments each time, so no single judgment is final. This module
has no access to a usage's period.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sensedrift.senses.graph import build_edge_weights, cluster_graph
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.units import Indices

Pair = tuple[int, int]
MAX_CANDIDATE_SENSES = 4
MIN_MARGIN = 0.5
"""The margin by which a usage's ratings must favour a sense. A 4 adds 1.5, and a 3 adds 0.5."""
CONFIRMED_MARGIN = 2.0
"""A margin that no single rating reaches. Required of seed usages, and between any two senses."""
SEED_USAGE_COUNT = 4
MAX_QUERIES = 6
"""The maximum number of pairs to ask about for one usage, or between two senses."""


class JudgmentGraph:
    def __init__(
        self,
        count: int,
        judged: RatedPairs,
        hints: Indices,
        available: NDArray[np.bool_],
        rng: np.random.Generator,
    ) -> None:
        """Usages are indexed in presentation order. A rating of 0 means "cannot decide".

        ``hints`` are a model's senses, which only determine the order in which senses are tried.
        """
        self.hints, self.tie_breakers = hints, rng.random((count, count))
        self.asked = np.zeros((count, count), bool)
        self.asked[judged.first, judged.second] = self.asked[judged.second, judged.first] = True
        self.unasked = available & ~self.asked & ~np.eye(count, dtype=bool)
        decided = judged.rating > 0
        endpoints = judged.first[decided], judged.second[decided]
        self.weights = build_edge_weights(count, *endpoints, judged.rating[decided])
        self.rated = np.isin(np.arange(count), endpoints)
        self.senses = np.full(count, -1)
        """-1 for a usage without a rating."""
        if self.rated.any():
            self.senses[self.rated] = cluster_graph(self.weights[self.rated][:, self.rated], rng)
        self.members = self.senses == np.arange(self.senses.max() + 1)[:, None]
        self.affinity = self.weights @ self.members.T
        """The summed edge weights, with shape (usages, senses)."""
        self.own_affinity = np.zeros(count)
        self.own_affinity[self.rated] = self.affinity[self.rated, self.senses[self.rated]]

    def propose_pairs(self) -> Iterator[Pair]:
        """Yield the pairs to judge next, in order of priority."""
        if not self.rated.any():
            is_eligible = self.asked.sum(1) < 2
            pairs = np.argwhere(np.tril(self.unasked & is_eligible & is_eligible[:, None])).tolist()
            yield from map(tuple, pairs[:1])
            return
        yield from self._propose_cross_sense_pairs()
        for usage in range(len(self.senses)):
            if (partner := self._choose_partner(usage)) is not None:
                yield usage, partner

    def _propose_cross_sense_pairs(self) -> Iterator[Pair]:
        large_senses = np.flatnonzero(self.members.sum(1) > 1)[:MAX_CANDIDATE_SENSES]
        for first, second in combinations(self.members[large_senses], 2):
            cross_pairs = np.outer(first, second)
            is_uncertain = (
                self.weights[cross_pairs].sum() > -CONFIRMED_MARGIN
                and self.asked[cross_pairs].sum() < MAX_QUERIES
            )
            if is_uncertain and (self.unasked & cross_pairs).any():
                priority = self.tie_breakers - (self.asked & cross_pairs).any(1, keepdims=True)
                best = np.where(self.unasked & cross_pairs, priority, -2).argmax()
                yield int(best // len(first)), int(best % len(first))

    def _choose_partner(self, usage: int) -> int | None:
        query_count, own_sense = self.asked[usage, :usage].sum(), self.senses[usage]
        if query_count >= (MAX_QUERIES if self.rated[usage] else 2):
            return None
        others = self.members & (np.arange(len(self.senses)) != usage)
        sizes, affinity = others.sum(1), self.affinity[usage]
        if own_sense >= 0 and sizes[own_sense]:
            rival_affinity = np.delete(affinity, own_sense).max(initial=0)
            is_seed = sizes[own_sense] > 1 and others[own_sense, :usage].sum() < SEED_USAGE_COUNT
            is_confirmed = affinity[own_sense] - rival_affinity >= (
                CONFIRMED_MARGIN if is_seed else MIN_MARGIN
            )
            return None if is_confirmed else self._choose_member(usage, others[own_sense])
        hint_matches = (others & (self.hints == self.hints[usage])).sum(1)
        reachable = (others[:, :usage] & (self.unasked | self.asked)[usage, :usage]).any(1)
        candidates = [sense for sense in np.lexsort((-sizes, -hint_matches)) if reachable[sense]]
        for sense in candidates[:MAX_CANDIDATE_SENSES]:
            if (
                affinity[sense] > -MIN_MARGIN
                and (partner := self._choose_member(usage, others[sense])) is not None
            ):
                return partner
        return None

    def _choose_member(self, usage: int, members: NDArray[np.bool_]) -> int | None:
        """Choose a random member, preferring those whose sense is confirmed."""
        candidates = members & self.unasked[usage]
        priority = self.tie_breakers[usage] + (self.own_affinity >= CONFIRMED_MARGIN)
        return int(np.where(candidates, priority, -1).argmax()) if candidates.any() else None
