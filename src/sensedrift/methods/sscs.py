"""``--method sscs``: Tang et al.'s measures between distributions of a dictionary's senses."""

from pathlib import Path

import numpy as np

from sensedrift.errors import InputError
from sensedrift.methods.base import TextMethod
from sensedrift.methods.protocol import Assigner, Comparison, Resources
from sensedrift.methods.word import Word
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.source import SenseSource
from sensedrift.senses.sscs import LeskSenses, NearestSenses
from sensedrift.settings import LESK, Settings
from sensedrift.stats.measures import MEASURES
from sensedrift.stats.scores import Score, score_measure


class Sscs(TextMethod):
    picks_listed_senses = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.needs_encoder = settings.sense_vectors != LESK

    def create_assigner(self, resources: Resources) -> Assigner:
        entries, space, settings = resources.entries, resources.space, self.settings
        if space is None:
            if entries is None:
                raise InputError("Lesk needs glosses in the text's language: give --dictionary.")
            lesk = LeskSenses(entries)
            return lambda word, _: lesk(word.name, word.spans)
        published = Path(settings.sense_vectors) if settings.sense_vectors else None
        nearest = NearestSenses(entries, space, settings.top_k, published, resources.dropped)

        def assign(word: Word, _: np.random.Generator) -> Assignment | None:
            assert word.vectors is not None
            return nearest(word.name, word.vectors)

        return assign

    def score(self, comparison: Comparison) -> Score:
        observations, measure = comparison.seen, MEASURES[self.settings.measure]
        return score_measure(
            observations, observations.weights, measure, comparison.rng, comparison.most_shuffles
        )

    def describe_encoding(self, source: SenseSource) -> str:
        if self.needs_encoder:
            return super().describe_encoding(source)
        return "disambiguated with NLTK's Lesk"

    def describe_score(self) -> str:
        return (
            f"The score is the {self.settings.measure} measure between the periods' distributions "
            f"of senses, with each usage shared among its best {self.settings.top_k} "
            "(Tang et al. 2023)."
        )
