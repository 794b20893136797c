"""Tables of any format, as a header and rows of text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from sensedrift.corpus.column_names import (
    DATE_COLUMNS,
    FALLBACK_DATE_COLUMNS,
    NAME_COLUMNS,
    TEXT_COLUMNS,
)
from sensedrift.corpus.metadata import GENRE_COLUMNS, SPEAKER_COLUMNS
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

MAX_HEADER_ROW = 30
MAX_NAME_WORDS = 5
_KNOWN_NAMES = (
    *TEXT_COLUMNS,
    *DATE_COLUMNS,
    *FALLBACK_DATE_COLUMNS,
    *NAME_COLUMNS,
    *SPEAKER_COLUMNS,
    *GENRE_COLUMNS,
)
_NAMES_BY_LETTERS = {name.replace("_", ""): name for name in _KNOWN_NAMES} | {
    name: name for name in _KNOWN_NAMES
}
IsHeader = Callable[[Sequence[str]], bool]


class Row(NamedTuple):
    place: str
    cells: dict[str, str]
    """Keyed by ``normalize_column_name``."""


class NoHeaderError(InputError):
    """No row of a table has the required column names."""


@lru_cache(maxsize=1 << 12)
def normalize_column_name(name: str) -> str:
    """Return ``name`` in lower case. A conventional name in any case style has one key.

    >>> normalize_column_name("Source Title"), normalize_column_name("createdAt")
    ('source_title', 'created_at')
    """
    key = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).lower()).strip("_")
    return _NAMES_BY_LETTERS.get(key, key)


def is_plausible_header(names: Sequence[str]) -> bool:
    """Whether there are two or more normalized names, all short and none a number or a date."""
    return sum(map(bool, names)) >= 2 and not any(
        name.count("_") >= MAX_NAME_WORDS or re.fullmatch(r"\d[\d_tz]+", name) for name in names
    )


def format_cell(value: Any) -> str:
    if isinstance(value, str) and value.isascii():
        return value
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list):
        if any(isinstance(item, dict) and {"type", "text"} <= item.keys() for item in value):
            return "".join(map(_get_span_text, value))
        return " ".join(map(format_cell, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value).encode(errors="replace").decode()


def _get_span_text(span: Any) -> str:
    """Formatted text, as Telegram exports it, is a list of strings and typed objects."""
    if not isinstance(span, dict):
        return format_cell(span)
    return format_cell(span.get("text")) + "\n\n" * (span.get("type") in ("paragraph", "heading"))


def _find_header(rows: Sequence[list[str]], is_header: IsHeader) -> int | None:
    """Return the index of the first row that ``is_header`` accepts and that isn't data.

    A cell such as "Article" has a column's name by chance if an earlier row is the header.
    """
    header_width = 0
    for index, cells in enumerate(rows):
        names = [normalize_column_name(cell[:200]) for cell in cells]
        width = sum(map(bool, names))
        is_data = width <= header_width and (width > 3 or not is_plausible_header(names))
        if is_header(names) and not is_data:
            return index
        header_width = max(header_width, width * is_plausible_header(names))
    return None


def read_data_rows(
    name: str, lines: Iterable[tuple[int, Sequence[Any]]], is_header: IsHeader, counter: DropCounter
) -> Iterator[Row]:
    texts = ((number, [format_cell(cell) for cell in cells]) for number, cells in lines)
    nonempty = ((number, cells) for number, cells in texts if any(map(str.strip, cells)))
    head = list(islice(nonempty, MAX_HEADER_ROW))
    header_index = _find_header([cells for _, cells in head], is_header)
    if header_index is None:
        widest = max(
            ([cell[:20] for cell in cells if cell] for _, cells in head), key=len, default=[]
        )
        raise NoHeaderError(
            f"{name} has the columns {widest[:12]}" if widest else f"{name} is empty"
        )
    names = head[header_index][1]
    header = [normalize_column_name(cell) for cell in names]
    # Of two columns with one name, the first is read.
    column_indices = {name: header.index(name) for name in header}
    for number, cells in chain(head[header_index + 1 :], nonempty):
        location = f"{name} row {number}"
        if any(map(str.strip, cells[len(header) :])):
            counter.add("a row with more cells than the header", location)
        elif cells == names:
            counter.add("a repeated header", location)
        else:
            cells += [""] * (len(header) - len(cells))
            yield Row(location, {name: cells[index] for name, index in column_indices.items()})


def read_frame_rows(
    name: str, table: Any, is_header: IsHeader, counter: DropCounter
) -> Iterator[Row]:
    cells = table.astype(object).where(table.notna(), None).itertuples(index=False)
    return read_data_rows(name, enumerate([list(table.columns), *cells]), is_header, counter)
