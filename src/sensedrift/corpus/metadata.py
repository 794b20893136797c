"""Document metadata: speaker and genre columns, value normalization and citations."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

SPEAKER_COLUMNS = (
    "author_id", "author", "author_name", "authors", "writer", "creator", "autor", "auteur",
    "autore", "verfasser", "forfatter", "författare", "автор", "speaker_id", "speaker",
    "speaker_name", "orator", "sprecher", "redner", "locuteur", "orateur", "hablante", "user_id",
    "user", "username", "user_name", "screen_name", "author_did", "author_handle", "from_id",
    "sender", "sender_name", "country", "country_code", "country_name", "pays", "país", "страна",
)  # fmt: skip
GENRE_COLUMNS = (
    "genre", "register", "text_type", "texttype", "text_genre", "document_type", "doc_type",
    "textsorte", "gattung", "género", "genere", "sjanger", "жанр",
)  # fmt: skip
_MISSING_VALUES = {
    "unknown", "anonymous", "anon", "anon.", "n/a", "none", "null", "nan", "-", "?", "[deleted]",
    "n.n.", "various", "unbekannt", "anonym", "anonyme", "inconnu", "desconocido",
}  # fmt: skip
_CONTROL_CHARACTERS = dict.fromkeys(range(32), " ") | dict.fromkeys(map(ord, "\u200b\ufeff"))
MAX_VALUE_LENGTH = 500
"""In characters. A longer cell is a second text, and is truncated in the usages."""
_CITATION_COLUMN_ORDER = (
    *SPEAKER_COLUMNS,
    "title",
    "publisher",
    *GENRE_COLUMNS,
    "volume",
    "issue",
    "page",
    "pages",
    "url",
)


def normalize_value(value: str) -> str:
    """Return a comparison key that ignores case and whitespace."""
    return clean_line(value).casefold()


def clean_line(value: str) -> str:
    """Normalize to NFC, remove control characters and collapse whitespace to single spaces."""
    return " ".join(unicodedata.normalize("NFC", value).translate(_CONTROL_CHARACTERS).split())


def get_normalized_values(metadata: Mapping[str, str], columns: frozenset[str]) -> dict[str, str]:
    """Return the normalized values of ``columns`` in ``metadata``, with "" for missing ones."""
    values = {}
    for column in columns.intersection(metadata):
        value = normalize_value(metadata[column])
        # R writes a missing value as NA, which is also Namibia.
        is_missing = value in _MISSING_VALUES or (
            value == "na" and not column.startswith("country")
        )
        values[column] = "" if is_missing else value
    return values


def truncate_metadata(metadata: Mapping[str, str]) -> dict[str, str]:
    """Return the non-empty values that usages store, truncated to ``MAX_VALUE_LENGTH``."""
    values = (
        (column, " ".join(value[: 2 * MAX_VALUE_LENGTH].split()))
        for column, value in metadata.items()
    )
    return {
        column: value if len(value) <= MAX_VALUE_LENGTH else f"{value[:MAX_VALUE_LENGTH]}…"
        for column, value in values
        if column and value
    }


def format_citation(
    document: str, date: str, metadata: Mapping[str, str], max_fields: int = 8
) -> str:
    """Format the source of a usage as one line, with at most ``max_fields`` metadata values.

    >>> format_citation("emma.txt", "1815", {"year": "1815", "page": "12", "author": "Jane Austen"})
    'emma.txt, 1815; author: Jane Austen; page: 12'
    """
    columns = dict.fromkeys(
        [*(name for name in _CITATION_COLUMN_ORDER if name in metadata), *metadata]
    )
    fields, values = [], [document, date]
    for column in columns:
        # Catalogues often repeat a value, such as an author with and without life dates.
        value = metadata[column]
        if value and not any(
            value == previous or (len(value) > 8 and value in previous) for previous in values
        ):
            fields.append(f"{column.removeprefix('document_').replace('_', ' ')}: {value}")
            values += [value] * (len(value) > 8)
    return "; ".join([", ".join(filter(None, [document, date])), *fields[:max_fields]])


def factorize_metadata(
    mappings: Sequence[Mapping[str, str]],
) -> tuple[NDArray[np.intp], list[Mapping[str, str]]]:
    """Return each mapping's index among the distinct ones, and those.

    Compares by identity, since a document's usages share one mapping.
    """
    distinct = {id(mapping): mapping for mapping in mappings}
    indices = {identity: n for n, identity in enumerate(distinct)}
    return np.array([indices[id(mapping)] for mapping in mappings], np.intp), list(
        distinct.values()
    )
