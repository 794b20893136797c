"""The base class of the methods that encode texts."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from sensedrift.encoder import shipped
from sensedrift.methods.protocol import Assigner, Comparison, Resources
from sensedrift.methods.word import Word
from sensedrift.senses.clusters import SenseClusterer
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.source import SenseSource
from sensedrift.settings import Settings
from sensedrift.stats.scores import Score

SENSE_DISTANCE_DESCRIPTION = (
    "The score is the Jensen-Shannon distance between the periods' distributions of senses "
    "(after Tang et al. 2023), corrected for its small-sample bias."
)


class TextMethod(ABC):
    """Encodes a sample of usages, and finds their senses by clustering the vectors."""

    needs_encoder = True
    picks_listed_senses = False
    sets_apart = False
    by_people = False
    has_own_rule = False
    threshold_applies_to_series = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def create_assigner(self, resources: Resources) -> Assigner:
        assert resources.space
        clusterer = SenseClusterer(resources.entries, resources.space, resources.dictionary)

        def assign(word: Word, _: np.random.Generator) -> Assignment:
            assert word.vectors is not None
            return clusterer(
                word.name, word.spans, word.vectors, pd.factorize(word.usages["unit"])[0]
            )

        return assign

    @abstractmethod
    def score(self, comparison: Comparison) -> Score: ...

    @abstractmethod
    def describe_score(self) -> str:
        """Return the last sentences of the methods paragraph."""

    def describe_encoding(self, source: SenseSource) -> str:
        """Describe how the usages were processed, completing "All usages were ..."."""
        model = source.model
        assert model
        kind = "fast" if model["name"] == shipped.FAST else "sense"
        name = f"the sensedrift {kind} encoder" if "base" in model else model["name"].split("/")[-1]
        revision = f" (revision {model['revision'][:10]})" if model["revision"] else ""
        return f"encoded with {name}{revision}"

    def describe_method(self, source: SenseSource | None, searched: bool) -> str:
        assert source
        usages = "All usages were"
        if cap := self.settings.max_uses:
            usages = f"A random sample of up to {cap} usages per word and period was"
        senses = f", with senses from {source.dictionary}" if source.dictionary else ""
        sentences = [f"{usages} {self.describe_encoding(source)}{senses}."]
        if searched:
            stage = "by a smaller encoder" if source.screening else "on a smaller sample"
            sentences.append(
                f"All frequent content words were screened {stage}, and the candidates were read "
                "further. Words that were passed over counted as tests that failed."
            )
        return " ".join([*sentences, self.describe_score()])
