"""Human judgments: senses from the usage graph, and the Pólya test on the ratings."""

from dataclasses import replace

import numpy as np

from sensedrift.lexicon.dictionary import Sense
from sensedrift.methods.base import SENSE_DISTANCE_DESCRIPTION
from sensedrift.methods.protocol import Assigner, Comparison, Resources
from sensedrift.methods.word import Word
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.graph import build_edge_weights, cluster_graph
from sensedrift.senses.source import SenseSource
from sensedrift.settings import Settings
from sensedrift.stats.polya import BlockCounter, build_polya_statistic, compute_posterior
from sensedrift.stats.scores import Score, compute_statistic_p_value, score_senses
from sensedrift.stats.units import Indices


class Judgments:
    needs_encoder = False
    picks_listed_senses = False
    sets_apart = False
    by_people = True
    has_own_rule = False
    threshold_applies_to_series = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def create_assigner(self, resources: Resources) -> Assigner:
        return _assign_graph_senses

    def score(self, comparison: Comparison) -> Score:
        """The effect size comes from the graph's senses, and the p-value from the Pólya test."""
        observations, pairs, rng = comparison.seen, comparison.judged, comparison.rng
        assert pairs
        across = observations.period[pairs.first] != observations.period[pairs.second]
        if not across.any():
            obstacle = "no pair across the two periods was judged"
            return Score(judgments=len(across), obstacle=obstacle)
        relatedness = float(pairs.rating[across].mean())
        if across.all():
            obstacle = (
                "only pairs across periods were judged, so there is no block to compare them with; "
                f"mean relatedness {relatedness:.2f} of 4"
            )
            return Score(judgments=len(across), relatedness=relatedness, obstacle=obstacle)
        units, settings = observations.design.units, self.settings
        rated = pairs.aggregate_medians() if settings.blocks == 4 else pairs
        statistic = build_polya_statistic(
            BlockCounter(rated, units), settings.alpha, settings.blocks
        )
        factor = float(statistic(*units.sides)[0])
        p_value = compute_statistic_p_value(observations, statistic, rng, comparison.most_shuffles)
        return replace(
            score_senses(observations, comparison.size, p_value),
            log_bayes_factor=factor,
            posterior=compute_posterior(factor, settings.prior),
            relatedness=relatedness,
            judgments=len(across),
        )

    def describe_method(self, source: SenseSource | None, searched: bool) -> str:
        return (
            "Judgments of usage pairs were tested with the Pólya test (Aida et al. 2026; "
            f"α = {self.settings.alpha}, {self.settings.blocks} blocks), and senses were found by "
            f"correlation clustering of the usage graph. {SENSE_DISTANCE_DESCRIPTION}"
        )


def _assign_graph_senses(word: Word, rng: np.random.Generator) -> Assignment:
    pairs = word.judged
    assert pairs
    weights = build_edge_weights(len(word.usages), pairs.first, pairs.second, pairs.rating)
    return build_numbered_assignment(word.name, cluster_graph(weights, rng))


def build_numbered_assignment(word: str, labels: Indices) -> Assignment:
    senses = [Sense(f"{word}#{number + 1}", "") for number in range(labels.max() + 1)]
    return Assignment(senses, np.eye(len(senses), dtype=np.float32)[labels])
