"""Filter documents by metadata (``--where``), and join metadata tables (``--metadata``)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from sensedrift.corpus.column_names import NAME_COLUMNS
from sensedrift.corpus.files import File
from sensedrift.corpus.metadata import normalize_value
from sensedrift.corpus.rows import NoHeaderError, Row, normalize_column_name
from sensedrift.corpus.tables import read_rows
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_CONDITION = re.compile(r"([^=!]+)(!?)=(.*)", re.S)
_RANGE = re.compile(r"(-?\d+)?\.\.(-?\d+)?")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Condition(NamedTuple):
    column: str
    values: tuple[str, ...]
    """Normalized values. ``1950..1989`` is a range of numbers, or of dates by their years."""
    wanted: bool = True

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse ``country=USA,FRA`` or ``genre!=poetry``.

        >>> Condition.parse("Country = USA, FRA").is_satisfied_by("usa")
        True
        """
        if not (match := _CONDITION.fullmatch(text)) or not normalize_column_name(match[1]):
            raise InputError(f"--where takes COLUMN=VALUE, such as country=USA, not '{text}'.")
        # A single value may contain a comma: Austen, Jane.
        values = dict.fromkeys(map(normalize_value, [match[3], *match[3].split(",")]))
        return cls(normalize_column_name(match[1]), tuple(values), not match[2])

    def is_satisfied_by(self, value: str) -> bool:
        key = normalize_value(value)
        return (
            key in self.values or any(_is_in_range(key, allowed) for allowed in self.values)
        ) == self.wanted


def _is_in_range(value: str, range_text: str) -> bool:
    bounds, number = _RANGE.fullmatch(range_text), _NUMBER.match(value)
    if not (bounds and number):
        return False
    return float(bounds[1] or "-inf") <= float(number[0]) <= float(bounds[2] or "inf")


@dataclass(frozen=True)
class MetadataTable:
    """A user's table of additional columns, such as each country's bloc."""

    name: str
    rows: tuple[Row, ...]

    @classmethod
    def read(cls, file: File, encoding: str | None, counter: DropCounter) -> Self:
        def is_header(names: Sequence[str]) -> bool:
            return sum(map(bool, names)) >= 2

        try:
            rows = tuple(read_rows(file, is_header, counter, encoding))
        except NoHeaderError as error:
            raise InputError(
                f"{error}. --metadata needs a column that the documents have, and one to add."
            ) from error
        if not rows:
            raise InputError(f"{file} has no rows below its header.")
        return cls(file.name, rows)

    def find_row(self, name: str, metadata: Mapping[str, str]) -> Mapping[str, str] | None:
        """Return the row for the document with this ``name`` and ``metadata``, or None.

        The join key is the first shared column, extended by further ones until it is unique.
        Without a shared column, a column of the table has the document names.
        """
        if shared := tuple(column for column in self._columns if column in metadata):
            columns, index = self._get_index(shared)
            return index.get(tuple(normalize_value(metadata[column]) for column in columns))
        name_column = next(
            (column for column in NAME_COLUMNS if column in self._columns), self._columns[0]
        )
        index, path = self._get_index((name_column,))[1], PurePosixPath(name)
        names = (name, path.name, path.stem)
        return next(
            filter(None, (index.get((normalize_value(candidate),)) for candidate in names)), None
        )

    @cached_property
    def _columns(self) -> list[str]:
        return [column for column in self.rows[0].cells if column]

    @cached_property
    def _indexes(self) -> dict[tuple[str, ...], tuple[tuple[str, ...], _Index]]:
        return {}

    def _get_index(self, shared: tuple[str, ...]) -> tuple[tuple[str, ...], _Index]:
        for count in range(1, len(shared) + 1):
            if shared in self._indexes:
                break
            index, conflict = _build_index(self.rows, shared[:count])
            if not conflict:
                self._indexes[shared] = shared[:count], index
            elif count == len(shared):
                values = ", ".join(f"{column} '{conflict.cells[column]}'" for column in shared)
                raise InputError(f"{conflict.place}: an earlier row says otherwise of {values}.")
        return self._indexes[shared]


_Index = dict[tuple[str, ...], Mapping[str, str]]


def _build_index(rows: Iterable[Row], columns: Sequence[str]) -> tuple[_Index, Row | None]:
    """Index ``rows`` by ``columns``. Also return the first row that contradicts an earlier one."""
    index: _Index = {}
    for row in rows:
        key = tuple(normalize_value(row.cells.get(column, "")) for column in columns)
        if any(key) and index.setdefault(key, row.cells) != row.cells:
            return index, row
    return index, None
