"""``--method polya``: Aida et al.'s test, with the encoder's similarities as the ratings."""

from dataclasses import replace

import numpy as np

from sensedrift.methods.base import TextMethod
from sensedrift.methods.protocol import Comparison
from sensedrift.senses.space import Scale
from sensedrift.stats.measures import Floats
from sensedrift.stats.polya import (
    BlockCounter,
    RatedPairs,
    build_polya_statistic,
    compute_posterior,
)
from sensedrift.stats.scores import Score, score_statistic

MAX_PAIRS = 2_000_000
"""Above this many pairs, the Pólya test uses a random sample of them."""


class Polya(TextMethod):
    def score(self, comparison: Comparison) -> Score:
        """The score is the log Bayes factor per pair, which doesn't grow with their number."""
        observations, rng = comparison.seen, comparison.rng
        assert observations.vectors is not None and comparison.scale
        pairs, units = (
            _rate_pairs(observations.vectors, comparison.scale, rng),
            observations.design.units,
        )
        statistic = build_polya_statistic(
            BlockCounter(pairs, units), self.settings.alpha, self.settings.blocks
        )

        def compute_per_pair(first: Floats, second: Floats) -> Floats:
            return statistic(first, second) / len(pairs.rating)

        factor = float(statistic(*units.sides)[0])
        return replace(
            score_statistic(
                observations, compute_per_pair, rng, comparison.most_shuffles, floor=-np.inf
            ),
            log_bayes_factor=factor,
            posterior=compute_posterior(factor, self.settings.prior),
        )

    def describe_score(self) -> str:
        return (
            "Similarities between usages were put on the four-level DURel scale. The score is the "
            f"log Bayes factor of the Pólya test (Aida et al. 2026; α = {self.settings.alpha}, "
            f"{self.settings.blocks} blocks) per pair of usages."
        )


def _rate_pairs(vectors: Floats, scale: Scale, rng: np.random.Generator) -> RatedPairs:
    count = len(vectors)
    if count * (count - 1) // 2 <= MAX_PAIRS:
        first, second = np.triu_indices(count, 1)
        cosines = (vectors @ vectors.T)[first, second]
    else:
        first = rng.integers(count, size=MAX_PAIRS)
        second = (first + rng.integers(1, count, size=MAX_PAIRS)) % count
        chunks = zip(np.array_split(first, 100), np.array_split(second, 100), strict=True)
        cosines = np.concatenate([np.vecdot(vectors[a], vectors[b]) for a, b in chunks])
    return RatedPairs(first, second, scale.to_durel_levels(cosines).astype(float))
