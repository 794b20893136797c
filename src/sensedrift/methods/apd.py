"""``--method apd``: the mean cosine distance between usages of different periods."""

from sensedrift.methods.base import TextMethod
from sensedrift.methods.protocol import Comparison
from sensedrift.stats.measures import average_pairwise_distance
from sensedrift.stats.scores import Score, score_measure


class AveragePairwiseDistance(TextMethod):
    def score(self, comparison: Comparison) -> Score:
        observations, rng, max_permutations = (
            comparison.seen,
            comparison.rng,
            comparison.most_shuffles,
        )
        assert observations.vectors is not None
        return score_measure(
            observations, observations.vectors, average_pairwise_distance, rng, max_permutations
        )

    def describe_score(self) -> str:
        return (
            "The score is the average cosine distance between usages of different periods "
            "(Kutuzov and Giulianelli 2020)."
        )
