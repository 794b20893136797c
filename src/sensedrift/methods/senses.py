"""``--method senses``, the default: the change in the shares of the induced senses."""

from sensedrift.methods.base import SENSE_DISTANCE_DESCRIPTION, TextMethod
from sensedrift.methods.protocol import Comparison
from sensedrift.stats.scores import Score, score_senses


class Senses(TextMethod):
    sets_apart = True
    threshold_applies_to_series = True

    def score(self, comparison: Comparison) -> Score:
        p_value = comparison.seen.shift.compute_p_value(comparison.rng, comparison.most_shuffles)
        return score_senses(comparison.seen, comparison.size, p_value)

    def describe_score(self) -> str:
        return (
            "In running text, names, prefixes and other words of the same spelling were set "
            "apart. Each word's usages were grouped into senses by Ward's method, without regard "
            f"to period or dictionary. {SENSE_DISTANCE_DESCRIPTION}"
        )
