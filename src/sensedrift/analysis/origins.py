"""Derive the units and strata of the tests from documents, speakers and genres."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sensedrift.corpus.metadata import (
    GENRE_COLUMNS,
    SPEAKER_COLUMNS,
    factorize_metadata,
    get_normalized_values,
)
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.errors import InputError
from sensedrift.settings import NO_COLUMN, Settings
from sensedrift.stats.design import Design
from sensedrift.stats.units import Indices, factorize_columns, get_group_values
from sensedrift.usages.account import MAX_VALUES, Account

MIN_DOCUMENTS = 5
"""A period with fewer documents is split into blocks."""
BLOCK_COUNT = 8
"""The approximate number of blocks, over the ranges of text in which a word occurs."""
MIN_BLOCK_SHARE = 1 / 250
"""As a share of a period's words, so that a word confined to one passage stays in one block."""
MIN_SPEAKERS = 3
"""In a period with fewer speakers, documents are the units, unless ``--unit`` is given."""


@dataclass(frozen=True)
class Origins:
    """The choice of units and strata, as stored in ``run.json``."""

    unit: str = ""
    """The column of speakers, if there is one."""
    strata: list[str] = field(default_factory=list)
    """The columns within whose values periods are compared."""
    in_blocks: list[str] = field(default_factory=list)
    """The periods with few documents."""
    few_speakers: list[str] = field(default_factory=list)
    """The periods whose speakers aren't units, unless they occur in another period too."""
    shuffled: bool = False
    """Whether the corpus consists of shuffled sentences, which are then the units."""

    @property
    def units(self) -> str:
        """A plural noun phrase for the units."""
        if self.unit:
            return f"sets of texts with one {self.unit}"
        if self.shuffled:
            return "sentences"
        return "documents and blocks of text" if self.in_blocks else "documents"


class Layout:
    """Chooses the units and strata of a corpus, and adds them to its usages as columns."""

    def __init__(
        self, account: Account, settings: Settings, running_text: bool, shuffled: bool
    ) -> None:
        self.account, self.running_text = account, running_text
        few_documents = [
            label
            for label, period in account.periods.items()
            if 0 < period.documents - period.reprints < MIN_DOCUMENTS
        ]
        unit = self._choose_unit(settings.unit)
        few_speakers = [
            label
            for label, values in self._get_values(unit).items()
            if unit and not settings.unit and (len(values) < MIN_SPEAKERS or label in few_documents)
        ]
        in_blocks = few_documents if running_text and not shuffled else []
        self.origins = Origins(
            unit, self._choose_strata(settings), in_blocks, few_speakers, shuffled
        )

    def add_unit_columns(self, usages: pd.DataFrame) -> pd.DataFrame:
        """Add ``unit``, ``speaker`` and ``stratum`` to ``usages``, and drop ``position``."""
        origins = self.origins
        columns = frozenset([origins.unit, *origins.strata])
        codes, raw_metadata = factorize_metadata(usages["about"].tolist())
        metadata = [get_normalized_values(record, columns) for record in raw_metadata]
        speakers = np.array([record.get(origins.unit, "") for record in metadata], object)
        speaker = pd.Series(speakers[codes], usages.index, object)
        for period in origins.few_speakers:
            other_speakers = (
                v for label, v in self._get_values(origins.unit).items() if label != period
            )
            speaker[(usages["period"] == period) & ~speaker.isin(set().union(*other_speakers))] = ""
        strata = [
            " / ".join(record.get(column, "") for column in origins.strata) for record in metadata
        ]
        unit = usages["document"].to_numpy(object, copy=True)
        for (_, period), rows in usages.groupby(["word", "period"], sort=False).indices.items():
            if period in origins.in_blocks or origins.shuffled or not self.running_text:
                word_count = self.account.periods[period].words if self.running_text else None
                unit[rows] = assign_blocks(usages.iloc[rows], word_count)
        labelled = usages.drop(columns="position")
        return labelled.assign(unit=unit, speaker=speaker, stratum=pd.array(strata, "str")[codes])

    def _get_values(self, column: str) -> dict[str, set[str]]:
        by_period = self.account.values
        return {
            label: by_period.get(label, {}).get(column, set()) - {""}
            for label in self.account.periods
        }

    def _is_variable_within_periods(self, column: str) -> bool:
        """Return whether ``column`` varies within a period. If not, it defines the periods."""
        return any(len(values) > 1 for values in self._get_values(column).values())

    def _resolve_column(self, name: str, flag: str) -> str:
        if not any(self._get_values(column := normalize_column_name(name)).values()):
            raise InputError(f"No document has a value in a column '{name}', which {flag} names.")
        return column

    def _choose_unit(self, requested: str | None) -> str:
        if requested:
            return (
                ""
                if requested.lower() in {NO_COLUMN, "document"}
                else self._resolve_column(requested, "--unit")
            )
        return next(filter(self._is_variable_within_periods, SPEAKER_COLUMNS), "")

    def _choose_strata(self, settings: Settings) -> list[str]:
        names = [name for name in settings.control_for if name.lower() != NO_COLUMN]
        requested = [self._resolve_column(name, "--control-for") for name in names]
        if len(names) < len(settings.control_for):
            return requested

        def is_genre_column(column: str) -> bool:
            values = set().union(*self._get_values(column).values())
            by_date = settings.split or settings.every
            return 1 < len(values) < MAX_VALUES and bool(
                by_date or self._is_variable_within_periods(column)
            )

        return list(dict.fromkeys([*list(filter(is_genre_column, GENRE_COLUMNS))[:1], *requested]))


def assign_blocks(usages: pd.DataFrame, word_count: int | None) -> list[str]:
    """Return the unit of each usage of one word in one period.

    ``word_count`` is the period's size, or None for ready-made usages.
    """
    document, names = pd.factorize(usages["document"])
    position = usages["position"].to_numpy(int)
    if len(names) >= MIN_DOCUMENTS and word_count is None:
        return list(usages["document"])
    # If all ready-made usages have the same document name, it identifies no document.
    if position.min() < 0 or (len(names) == 1 and word_count is None):
        return [f"sentence {number + 1}" for number in pd.factorize(usages["text"])[0]]
    positions = pd.Series(position).groupby(document)
    first, span = positions.min().to_numpy(), (positions.max() - positions.min() + 1).to_numpy()
    length = max(span.sum() / BLOCK_COUNT, MIN_BLOCK_SHARE * (word_count or 0))
    count = np.maximum(np.round(span / length), 1)
    block = ((position - first[document]) * (count / span)[document]).astype(int)
    return [
        f"{names[document_index]}, block {n + 1}"
        for document_index, n in zip(document, block, strict=True)
    ]


def build_design(usages: pd.DataFrame, period: Indices) -> Design:
    """Build the design of usages with unit columns. A document never spans two periods."""
    unit, document, stratum = (
        pd.factorize(usages[name].to_numpy())[0] for name in ("unit", "document", "stratum")
    )
    unit, document = factorize_columns(unit, period), factorize_columns(document, period)
    has_several_documents = np.bincount(get_group_values(document, period))[period] > 1
    speakers = usages["speaker"].to_numpy(object)
    return Design(
        period,
        document=unit,
        speaker=pd.factorize(np.where(speakers == "", None, speakers))[0],
        stratum=stratum,
        uncut=np.where(has_several_documents, document, len(unit) + unit),
    )
