"""A target word with its usages, vectors and senses."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.languages.spelling import normalize_span
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.exclusion import ExclusionKind
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.sequential_test import SequentialResult


def iter_original_spans(usages: pd.DataFrame) -> Iterator[Span]:
    return map(Span, *(usages[name].tolist() for name in Span._fields), strict=True)


def get_normalized_spans(usages: pd.DataFrame) -> list[Span]:
    """Return the usages' spans in normalized spelling."""
    return [Span(*normalize_span(*span)) for span in iter_original_spans(usages)]


class Role(StrEnum):
    """Why a usage is part of a run. The values are stored and must not change."""

    SCORED = "scored"
    APART = "apart"
    GROUPED = "grouped"
    """Added to complete the sample of a group, for ``--by``."""
    TAUGHT = "taught"
    """Referenced by a correction."""


@dataclass(frozen=True)
class UnscoredUsages:
    """Usages that aren't scored, with their ``role``; if excluded, ``kind`` and ``read_as``."""

    usages: pd.DataFrame
    vectors: Vectors


@dataclass
class Word:
    name: str
    counts: list[int]
    """Its occurrences in each period, before sampling."""
    usages: pd.DataFrame
    assignment: Assignment | None = None
    vectors: Vectors | None = None
    judged: RatedPairs | None = None
    reprinted: list[int] | None = None
    """Those of ``counts`` that are in reprinted documents."""
    retested: bool = True
    """False if a search dropped it before the last round, so that it has no test."""
    screened_out: bool = False
    """Whether only the fast encoder processed it, so that it has no senses either."""
    allowance: float = 1.0
    """The multiplier of its p-values, which accounts for a search's interim analyses."""
    compared: tuple[int, int] | None = None
    settlement: SequentialResult | None = None
    """For a word from the annotation page: the periods that were judged, and the test result."""
    note: str = ""
    spare: UnscoredUsages | None = None
    meant: frozenset[ExclusionKind] = frozenset()
    """The exclusion kinds that cover nearly all of this word's hits, and so aren't applied."""

    @cached_property
    def excluded_usages(self) -> pd.DataFrame | None:
        """The sampled hits that aren't the word."""
        if not self.spare or not (is_excluded := self.spare.usages["role"] == Role.APART).any():
            return None
        return self.spare.usages[is_excluded]

    def adjust_p_value(self, p_value: float) -> float:
        return float(np.minimum(p_value * self.allowance, 1))

    def get_all_usages(self) -> pd.DataFrame:
        """Return the scored usages, followed by the unscored ones."""
        scored = self.usages.assign(role=Role.SCORED.value, kind="", read_as="")
        unscored = [self.spare.usages] if self.spare and len(self.spare.usages) else []
        return pd.concat([scored, *unscored], ignore_index=True)

    @cached_property
    def spans(self) -> list[Span]:
        return get_normalized_spans(self.usages)
