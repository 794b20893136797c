"""The sizes of a query's periods, and what the query dropped or mended."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sensedrift.runtime.drop_counter import DropCounter

MAX_VALUES = 50
"""Distinct values of a column that are recorded for each period, plus one to show overflow."""


@dataclass
class PeriodStatistics:
    documents: int = 0
    words: int = 0
    reprints: int = 0
    years: list[int] | None = None
    """The first and the last."""

    def add_years(self, years: Sequence[int]) -> None:
        all_years = [*years, *(self.years or ())]
        self.years = [min(all_years), max(all_years)]


@dataclass
class Account:
    periods: dict[str, PeriodStatistics] = field(default_factory=dict)
    dropped: DropCounter = field(default_factory=DropCounter)
    mended: DropCounter = field(default_factory=DropCounter)
    values: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    """For each period and column of speakers or kinds."""
