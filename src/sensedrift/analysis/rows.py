"""The rows of a run's tables. docs/results.md describes each field."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from math import nan

import pandas as pd

from sensedrift.stats.series import Contrast


@dataclass(kw_only=True)
class VerdictRow:
    """The inputs of a verdict, on two periods or on all."""

    word: str
    score: float = nan
    p_value: float = nan
    effect: float = nan
    effect_low: float = nan
    effect_high: float = nan
    detectable: float = nan
    drift: float = nan
    separation: float = nan
    note: str = ""
    explained_by: str = ""
    caveat: str = ""
    rising: str = ""
    falling: str = ""
    raw_effect: float | None = None
    contrast: Contrast | None = field(default=None, metadata={"stored": False})
    """The two sets of periods between which ``effect`` is measured."""


@dataclass(kw_only=True)
class ChangeRow(VerdictRow):
    from_: str
    to: str
    uses_from: int
    uses_to: int
    scored_from: int
    scored_to: int
    duplicates_from: int
    duplicates_to: int
    units_from: int = 0
    units_to: int = 0
    low: float = nan
    high: float = nan
    gained: str = ""
    lost: str = ""
    log_bayes_factor: float | None = None
    posterior: float | None = None
    relatedness: float | None = None
    judgments: int | None = None
    settled: str | None = None


@dataclass(kw_only=True)
class SeriesRow(VerdictRow):
    periods: int
    shape: str | None = None
    when: str | None = None
    when_low: str | None = None
    when_high: str | None = None
    onset: str | None = None
    midpoint: str | None = None
    ending: str | None = None
    stands_apart: str | None = None


@dataclass
class SenseRow:
    word: str
    sense: str
    period: str
    label: str
    gloss: str
    listed: bool | None
    collocates: str
    period_collocates: str
    example: str
    pos: str
    phrase: str
    like: str
    entry: str
    confidence: float
    runners_up: str
    share: float = nan
    low: float = nan
    high: float = nan
    standardised: float | None = None
    corrected: str | None = None


@dataclass
class ContextsRow:
    word: str
    contexts_p: float = nan
    contexts_shape: str = ""
    contexts_when: str = ""
    contexts_when_low: str = ""
    contexts_when_high: str = ""
    rising_collocates: str = ""
    falling_collocates: str = ""


@dataclass
class FrequencyRow:
    word: str
    move: str = ""
    frequency_ratio: float = nan
    frequency_p: float = nan
    frequency_when: str = ""
    frequency_when_low: str = ""
    frequency_when_high: str = ""
    mirrored_by: str = ""


@dataclass
class GroupShareRow:
    word: str
    group: str
    counted: str
    period: str
    sense: str
    label: str
    share: float
    low: float
    high: float
    usages: int
    speakers: int


@dataclass
class GroupRow:
    word: str
    group: str
    counted: str
    usages: int
    effect: float = nan
    p_value: float = nan
    rising: str = ""
    shape: str = ""
    when: str = ""
    when_low: str = ""
    when_high: str = ""
    difference: float = nan
    difference_p: float = nan
    difference_when: str = ""


Row = ChangeRow | SeriesRow | SenseRow | ContextsRow | FrequencyRow | GroupShareRow | GroupRow


def to_frame(kind: type[Row], rows: Sequence[Row]) -> pd.DataFrame:
    """Return a column per field, except for fields that are None by default and in every row."""
    columns = {}
    for row_field in fields(kind):
        values = [getattr(row, row_field.name) for row in rows]
        is_filled = row_field.default is not None or any(value is not None for value in values)
        if is_filled and row_field.metadata.get("stored", True):
            columns[row_field.name.removesuffix("_")] = values
    return pd.DataFrame(columns)
