"""The documents' metadata as columns beside their usages."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from sensedrift.corpus.metadata import factorize_metadata, format_citation
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.errors import InputError
from sensedrift.results.schema import RESERVED_COLUMNS, get_metadata_columns


def to_column_name(key: str) -> str:
    return f"document_{key}" if key in RESERVED_COLUMNS else key


def filter_metadata_keys(about: Mapping[str, str], *builtin_values: str) -> Iterable[str]:
    """Yield the keys of ``about``, except reserved ones that only repeat a built-in value."""
    return (
        key
        for key, value in about.items()
        if key not in RESERVED_COLUMNS or value not in builtin_values
    )


def with_metadata(usages: pd.DataFrame, keys: Sequence[str] | None = None) -> pd.DataFrame:
    """Replace the column ``about`` by a column for each of its keys, or for each of ``keys``."""
    codes, abouts = factorize_metadata(usages["about"].tolist())
    if keys is None:
        first_rows = usages.iloc[np.unique(codes, return_index=True)[1]]
        rows = first_rows[["about", "document", "date", "period"]].to_numpy().tolist()
        keys = list(dict.fromkeys(key for row in rows for key in filter_metadata_keys(*row)))
    added = {
        to_column_name(key): pd.array([about.get(key, "") for about in abouts], "str")[codes]
        for key in keys
    }
    # The metadata may have its own ``speaker`` column, with the original spelling.
    base_columns = usages.drop(columns="about").rename(columns={"speaker": "speaker_unit"})
    return pd.concat([base_columns, pd.DataFrame(added, usages.index, dtype="str")], axis=1)


def format_citations(usages: pd.DataFrame) -> list[str]:
    """Return a citation of each usage's source."""
    columns = get_metadata_columns(usages)
    rows = list(map(tuple, usages[["document", "date", *columns]].to_numpy().tolist()))
    lines = {
        row: format_citation(row[0], row[1], dict(zip(columns, row[2:], strict=True)))
        for row in set(rows)
    }
    return [lines[row] for row in rows]


def resolve_column(table: pd.DataFrame, name: str, flag: str) -> str:
    """Return the column of ``table`` for a user's ``name``, preferring document metadata."""
    key = normalize_column_name(name)
    if matches := [column for column in (to_column_name(key), key) if column in table]:
        return matches[0]
    known = ", ".join(["document", "date", "period", *get_metadata_columns(table)])
    raise InputError(f"There is no column '{name}', which {flag} names. There are: {known}.")


def resolve_metadata_key(table: pd.DataFrame, name: str, flag: str) -> str:
    """Return the original metadata key of the column of ``table`` that ``name`` refers to."""
    if (column := resolve_column(table, name, flag)) in RESERVED_COLUMNS:
        raise InputError(f"{flag} takes a column of the documents' own, and '{name}' is none.")
    key = column.removeprefix("document_")
    return key if key in RESERVED_COLUMNS else column
