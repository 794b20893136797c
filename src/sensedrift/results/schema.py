"""The tables of a result: their files, columns and types. docs/results.md describes them."""

from typing import Any, NamedTuple

import pandas as pd

FORMAT_VERSION = 1
MIN_LABEL_CONFIDENCE = 0.5
"""A label with a lower ``confidence`` is ``doubtful``."""


class TableSchema(NamedTuple):
    file: str
    columns: str
    optional: str = ""
    """Columns that only some runs have."""
    metadata: bool = False
    """Whether the documents' metadata columns follow."""


TABLES = {
    "changes": TableSchema(
        "changes.csv",
        "word from to uses_from uses_to score low high p_value q_value changed note effect drift "
        "explained_by rising falling gained lost scored_from scored_to",
        "log_bayes_factor posterior relatedness judgments reason assurance effect_low effect_high "
        "detectable caveat raw_effect units_from units_to duplicates_from duplicates_to settled "
        "separation",
    ),
    "senses": TableSchema(
        "senses.csv",
        "word sense period share low high label gloss listed collocates period_collocates example",
        "pos phrase like entry confidence doubtful runners_up standardised corrected",
    ),
    "usages": TableSchema(
        "usages.parquet",
        "word period document text start end sense weight date identifier number typicality "
        "novelty x y",
        "branch unit speaker_unit stratum copies id corrected",
        metadata=True,
    ),
    "set_apart": TableSchema(
        "set_apart.csv",
        "word period kind read_as document date text start end",
        "id",
        metadata=True,
    ),
    "pairs": TableSchema("pairs.parquet", "word first second rating"),
    "series": TableSchema(
        "series.csv",
        "word periods score p_value q_value changed note effect drift explained_by",
        "when when_low when_high stands_apart reason assurance effect_low effect_high detectable "
        "caveat raw_effect rising falling shape onset midpoint ending separation",
    ),
    "findings": TableSchema(
        "findings.csv",
        "word summary meaning meaning_when contexts contexts_shape contexts_when contexts_when_low "
        "contexts_when_high rising_collocates falling_collocates contexts_p contexts_q frequency "
        "frequency_when frequency_when_low frequency_when_high frequency_ratio frequency_p "
        "frequency_q move",
        "mirrored_by",
    ),
    "group_shares": TableSchema(
        "group_shares.csv", "word group counted period sense label share low high usages speakers"
    ),
    "group_changes": TableSchema(
        "group_changes.csv",
        "word group counted usages changed when when_low when_high shape rising effect p_value "
        "q_value differs difference difference_when difference_p difference_q",
    ),
    "finds": TableSchema("finds.csv", "word status interest changed_with"),
    "turnover": TableSchema("turnover.csv", "word from to uses_from uses_to kind", "documents"),
}
_COLUMNS_BY_TYPE = {
    "float64": "score low high p_value q_value effect drift log_bayes_factor posterior relatedness "
    "share weight typicality novelty x y confidence effect_low effect_high detectable "
    "raw_effect standardised contexts_p contexts_q frequency_ratio frequency_p frequency_q "
    "difference difference_p difference_q separation interest",
    "float32": "rating",
    "int64": "uses_from uses_to scored_from scored_to start end number periods units_from "
    "units_to duplicates_from duplicates_to documents copies usages speakers",
    "int32": "first second",
    "Int64": "judgments",
    "boolean": "changed listed differs doubtful",
}
COLUMN_TYPES = {
    column: kind for kind, columns in _COLUMNS_BY_TYPE.items() for column in columns.split()
}
HIT_COLUMNS = (
    "label probability tagged_as confirmed offered run left hit right before after citation draw "
    "attestation best credibility"
)
"""The additional columns of tables of hits."""
RESERVED_COLUMNS = frozenset(
    " ".join(
        [*TABLES["usages"][1:3], TABLES["set_apart"].columns, HIT_COLUMNS, *COLUMN_TYPES]
    ).split()
) | {"about", "position"}
"""Names that metadata columns can't have. A metadata ``score`` becomes ``document_score``."""


def get_metadata_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table if column not in RESERVED_COLUMNS]


def apply_schema(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Order and cast the columns of ``table`` by its schema. Missing text becomes empty."""
    schema = TABLES[name]
    if name == "senses" and "confidence" in table:
        # Derived here, so that corrected runs and those of earlier releases have it too.
        table = table.assign(doubtful=table["confidence"].astype(float) < MIN_LABEL_CONFIDENCE)
    columns = schema.columns.split() + [c for c in schema.optional.split() if c in table]
    columns += get_metadata_columns(table) if schema.metadata else []
    # After a correction most columns conform already, and converting them dominates its time.
    series = dict(table.reindex(columns=columns).items())
    for column, values in series.items():
        if values.dtype != (dtype := COLUMN_TYPES.get(column, "str")):
            values = values.astype(dtype)
        series[column] = values.fillna("") if dtype == "str" and values.hasnans else values
    return pd.DataFrame(series, copy=False)


def to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A faster equivalent of ``table.to_dict("records")``."""
    columns = {name: table[name].tolist() for name in table}
    for name in [name for name in columns if COLUMN_TYPES.get(name) in ("boolean", "Int64")]:
        columns[name] = [None if value is pd.NA else value for value in columns[name]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
