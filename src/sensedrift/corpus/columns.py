"""Select the cells of a row, or attributes of a tag, that hold its text, date, group and name."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from sensedrift.corpus.column_names import (
    DATE_COLUMNS,
    FALLBACK_DATE_COLUMNS,
    GROUP_COLUMNS,
    PERIOD_COLUMNS,
    TEXT_COLUMNS,
)
from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.rows import normalize_column_name

_DOCUMENT_DATE_COLUMN = re.compile(
    r"(?:(?:publish|published|release|issue|writing|written|composition|print|speech|sent|letter|"
    r"article|post|doc|document|text|original|edition|session|meeting)_?(?:date|year))"
    r"|(?:date|year)_?(?:of_)?(?:publication|written|composed|composition|issued|printed|sent|posted)"
)


class ColumnSelector:
    def __init__(self, options: ReadOptions) -> None:
        self.texts = _list_spellings(options.text_column) if options.text_column else TEXT_COLUMNS
        self.metadata, self.groups = (*options.speakers, *options.kinds), tuple(GROUP_COLUMNS)
        self.prefers_groups = options.prefers_groups or bool(options.group_column)
        self.named_dates: tuple[str, ...] | None = None
        if options.date_column:
            self.named_dates, self.groups = _list_spellings(options.date_column), ()
        if options.group_column:
            self.groups, self.named_dates = _list_spellings(options.group_column), ()

    def has_text(self, header: Sequence[str]) -> bool:
        return any(name in header for name in self.texts)

    def has_period(self, header: Sequence[str]) -> bool:
        return bool(self.find_date_columns(header)) or any(name in header for name in self.groups)

    def has_metadata(self, header: Sequence[str]) -> bool:
        return self.has_period(header) or any(name in header for name in self.metadata)

    def find_date_columns(self, header: Iterable[str]) -> tuple[str, ...]:
        """Return the date columns in ``header``, in order of priority."""
        return _find_date_columns(tuple(header), self.named_dates)

    def get_dates(self, cells: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(cells[name].strip() for name in self.find_date_columns(cells))

    def find_date_conflict(self, cells: Mapping[str, str]) -> tuple[str, str, str] | None:
        """Return the names of two date columns that disagree and the second's value, or None."""
        names = [
            name for name in self.find_date_columns(cells) if name not in FALLBACK_DATE_COLUMNS
        ]
        dated = [(name, date) for name in names if (date := parse_date(cells[name].strip()))]
        for name, date in dated[1:]:
            if date.first > dated[0][1].last or date.last < dated[0][1].first:
                return dated[0][0], name, cells[name].strip()
        return None

    def find_group_columns(self, header: Collection[str]) -> list[str]:
        """If there is a date column, a column such as ``region`` is only metadata."""
        names = [name for name in self.groups if name in header]
        if names and not self.prefers_groups and self.find_date_columns(header):
            return [name for name in names if name in PERIOD_COLUMNS]
        return names

    def get_group(self, cells: Mapping[str, str]) -> str:
        return " ".join(get_first_cell(cells, self.find_group_columns(cells)).split())


def _list_spellings(name: str) -> tuple[str, ...]:
    """``post_text`` also names the column ``postText``."""
    return tuple(
        dict.fromkeys([normalize_column_name(name), normalize_column_name(name).replace("_", "")])
    )


@lru_cache(maxsize=256)
def _find_date_columns(
    header: tuple[str, ...], candidates: tuple[str, ...] | None
) -> tuple[str, ...]:
    if candidates is None:
        candidates = (
            *DATE_COLUMNS,
            *sorted(filter(_DOCUMENT_DATE_COLUMN.fullmatch, header)),
            *FALLBACK_DATE_COLUMNS,
        )
    return tuple(dict.fromkeys(name for name in candidates if name in header))


def get_first_cell(cells: Mapping[str, str], names: Iterable[str]) -> str:
    return next((cells[name] for name in names if name in cells), "")
