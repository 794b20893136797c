"""Judgments from the annotation page, whose verdict accounts for early stopping."""

from dataclasses import replace

from sensedrift.methods.base import SENSE_DISTANCE_DESCRIPTION
from sensedrift.methods.judgments import Judgments
from sensedrift.methods.protocol import Comparison
from sensedrift.senses.source import SenseSource
from sensedrift.stats.scores import Score, score_senses
from sensedrift.stats.sequential_test import INTERIM_SAMPLE_SIZES, NULL_EFFECT_BOUND, SIGNIFICANCE
from sensedrift.stats.shift import MIN_EFFECT


class PageJudgments(Judgments):
    has_own_rule = True

    def score(self, comparison: Comparison) -> Score:
        """The Pólya Bayes factor is reported if available, but doesn't affect the verdict."""
        polya_score = super().score(comparison)
        sense_score = score_senses(comparison.seen, comparison.size, polya_score.p_value)
        return replace(
            polya_score,
            score=sense_score.score,
            low=sense_score.low,
            high=sense_score.high,
            obstacle="",
        )

    def describe_method(self, source: SenseSource | None, searched: bool) -> str:
        return (
            "People rated pairs of usages on the DURel scale without seeing their periods, and "
            "senses were found by correlation clustering of all annotators' ratings. "
            f"{SENSE_DISTANCE_DESCRIPTION} Each word was tested on its own after "
            f"{', '.join(map(str, INTERIM_SAMPLE_SIZES))} usages or all that it had, "
            f"and p was multiplied by {len(INTERIM_SAMPLE_SIZES)} for these looks. "
            f"It counts as changed with p ≤ {SIGNIFICANCE}, a "
            f"distance of at least {MIN_EFFECT} that is surely above {NULL_EFFECT_BOUND}, and "
            f"support from several units; and as stable if the interval lies below {MIN_EFFECT}."
        )
