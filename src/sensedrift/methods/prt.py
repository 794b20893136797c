"""``--method prt``: the cosine distance between the periods' mean vectors."""

from sensedrift.methods.base import TextMethod
from sensedrift.methods.protocol import Comparison
from sensedrift.stats.measures import cosine
from sensedrift.stats.scores import Score, score_measure


class PrototypeDistance(TextMethod):
    def score(self, comparison: Comparison) -> Score:
        observations, rng, max_permutations = (
            comparison.seen,
            comparison.rng,
            comparison.most_shuffles,
        )
        assert observations.vectors is not None
        return score_measure(observations, observations.vectors, cosine, rng, max_permutations)

    def describe_score(self) -> str:
        return (
            "The score is the cosine distance between the periods' mean vectors (after Kutuzov and "
            "Giulianelli 2020)."
        )
