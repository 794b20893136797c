"""Convert between Python values and the columns of the index."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import polars as pl

from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.document import Document
from sensedrift.runtime.cache import compute_digest

METADATA_PREFIX = "metadata:"
"""Starts the name of each column of the documents' own metadata."""


def to_string_column(values: Sequence[str | None]) -> pl.Series:
    """Replace each lone surrogate, which JSON allows and Arrow doesn't, by a question mark."""
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeError:
        replaced = [value and value.encode(errors="replace").decode() for value in values]
        return pl.Series(replaced, dtype=pl.String)


def tabulate_documents(documents: Sequence[Document]) -> pl.DataFrame:
    """Return a row for each document with everything but its content."""
    metadata_keys = dict.fromkeys(key for document in documents for key in document.about)
    columns: dict[str, list[Any]] = {
        "name": [document.name for document in documents],
        "place": [document.place for document in documents],
        "date": [document.date for document in documents],
        "dating": [json.dumps([d.dates, d.group, d.rival]) for d in documents],
        "dating_key": list(map(_get_dating_key, documents)),
    }
    for key in metadata_keys:
        columns[METADATA_PREFIX + key] = [document.about.get(key) for document in documents]
    return pl.DataFrame({name: to_string_column(values) for name, values in columns.items()})


def _get_dating_key(document: Document) -> str:
    """Return what decides the period. Timestamps of one day share it, so queries parse few."""
    rival = document.rival and parse_date(document.rival[-1])
    return _hash_key(*map(parse_date, document.dates), rival, document.group)


@lru_cache(1 << 16)
def _hash_key(*parts: object) -> str:
    return compute_digest(*parts).hex()


def restore_document(row: Mapping[str, Any]) -> Document:
    """The inverse of ``tabulate_documents``. ``row`` may lack columns of metadata."""
    dates, group, rival = json.loads(row["dating"])
    about = get_metadata(row)
    return Document(
        row["name"], (), tuple(dates), group, row["place"], about, rival=rival and tuple(rival)
    )


def get_metadata(row: Mapping[str, Any]) -> dict[str, str]:
    return {
        name.removeprefix(METADATA_PREFIX): value
        for name, value in row.items()
        if value is not None and name.startswith(METADATA_PREFIX)
    }
