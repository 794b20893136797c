"""The interface between a method and the rest of the package."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from sensedrift.lexicon.dictionary import Dictionary, Entries
from sensedrift.methods.word import Word
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.source import SenseSource
from sensedrift.senses.space import Scale, SenseSpace
from sensedrift.settings import Settings
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.scores import Observations, Score
from sensedrift.stats.shift import EffectSize

Assigner = Callable[[Word, np.random.Generator], Assignment | None]
"""Assigns senses to a word's usages, or returns None if the method has no senses for it."""


@dataclass(frozen=True)
class Resources:
    """The inputs of sense assignment that a run provides."""

    entries: Entries | None = None
    """None without a dictionary."""
    space: SenseSpace | None = None
    """None without an encoder."""
    dropped: DropCounter = field(default_factory=DropCounter)
    dictionary: Dictionary | None = None


@dataclass(frozen=True)
class Comparison:
    """One word in two periods."""

    seen: Observations
    size: EffectSize
    """The effect size of the shift in its senses."""
    judged: RatedPairs | None
    """Human ratings of pairs of those usages, if there are any."""
    scale: Scale | None
    """The scale of the cosines of their vectors, if they have vectors."""
    rng: np.random.Generator
    most_shuffles: int
    """The maximum number of permutations; 0 disables the test."""


class Method(Protocol):
    settings: Settings
    needs_encoder: bool
    picks_listed_senses: bool
    """Whether its senses are a dictionary's; in English, WordNet 3.0's, as published."""
    sets_apart: bool
    """Whether names and other hits that aren't the word are excluded from its senses and score."""
    by_people: bool
    """Whether humans rated the usages. If so, a shift isn't checked for confounds."""
    has_own_rule: bool
    """Whether its words already have verdicts, by a rule that its methods paragraph describes."""
    threshold_applies_to_series: bool
    """A series always uses the default score, so another method's threshold doesn't apply."""

    def create_assigner(self, resources: Resources) -> Assigner:
        """Called once per run, so that the senses of all words can be processed in one batch."""
        ...

    def score(self, comparison: Comparison) -> Score: ...

    def describe_method(self, source: SenseSource | None, searched: bool) -> str:
        """Describe how the senses and score were computed, for the methods section of a paper."""
        ...
