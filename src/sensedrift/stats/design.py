"""The design of a comparison: its units, strata and weights, and whether they allow a test.

Every test, interval and share gets its units from this module.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sensedrift.stats.units import Indices, Units, factorize_columns

MIN_PERMUTATIONS = 20
"""With fewer assignments of a word's units to periods, no permutation test can be significant."""


@dataclass(frozen=True)
class Design:
    """The origin of each usage, as zero-based indices."""

    period: Indices
    document: Indices
    """Its document, or its block of a long one."""
    speaker: Indices | None = None
    """Its author, speaker or country; -1 if that is unknown."""
    stratum: Indices | None = None
    """Its genre, or any other variable that the comparison is stratified by."""
    uncut: Indices | None = None
    """``document`` before splitting, if several documents of a period were split into blocks."""

    def __getitem__(self, rows: NDArray[np.bool_] | Indices) -> Self:
        columns = self.period, self.document, self.speaker, self.stratum, self.uncut
        return type(self)(*(None if c is None else c[rows] for c in columns))  # type: ignore[arg-type]

    def with_periods(self, period: Indices) -> Self:
        """The same units, with the usages' periods merged or renumbered."""
        return replace(self, period=period)

    def stratify_by(self, stratum: Indices) -> Self:
        """Return the same units, additionally stratified by ``stratum``."""
        crossed = stratum if self.stratum is None else factorize_columns(self.stratum, stratum)
        return replace(self, stratum=crossed)

    @cached_property
    def whole_units(self) -> Units:
        """The actual units, however few. Periods must be numbered from 0.

        If the same few speakers fill both periods, each one's documents are the units.
        """
        columns = self.period, self.document, self.speaker, self.stratum
        units = Units.from_usages(*columns)
        if (units.speaker >= 0).any() and units.permutation_count < MIN_PERMUTATIONS:
            return Units.from_usages(*columns, split_speakers=True)
        return units

    @cached_property
    def document_units(self) -> Units | None:
        """The units with blocks merged back into documents, or None if that changes nothing."""
        if self.uncut is None:
            return None
        units = replace(self, document=self.uncut).whole_units
        return units if units.unit.max() < self.whole_units.unit.max() else None

    @cached_property
    def is_comparable(self) -> bool:
        """Whether any stratum is in more than one period."""
        return bool(((self.whole_units.counts > 0).sum(0) > 1).any())

    @cached_property
    def is_testable(self) -> bool:
        return self.is_comparable and self.whole_units.permutation_count >= MIN_PERMUTATIONS

    @cached_property
    def units(self) -> Units:
        """The resampling units of a score: single usages, if ``whole_units`` allow no test."""
        if self.is_testable:
            return self.whole_units
        return Units.from_usages(self.period, strata=self.stratum if self.is_comparable else None)
