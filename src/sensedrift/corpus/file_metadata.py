"""Read a metadata table that describes the other files of its directory."""

from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from sensedrift.corpus.columns import ColumnSelector
from sensedrift.corpus.dates import apply_day_order, detect_day_first
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import NoHeaderError, Row
from sensedrift.corpus.tables import SAMPLE_ROW_COUNT, has_texts, read_rows
from sensedrift.runtime.drop_counter import DropCounter


class FileMetadata(NamedTuple):
    """The values that a metadata table has for one file."""

    dates: tuple[str, ...] = ()
    group: str = ""
    about: tuple[tuple[str, str], ...] = ()
    rival: tuple[str, str, str] | None = None


def read_metadata(
    table: File, files: Sequence[File], options: ReadOptions, counter: DropCounter
) -> dict[File, FileMetadata]:
    """Return the metadata of each file in ``table``; empty if it doesn't describe ``files``.

    The file name column is the one that matches the most files.
    """
    columns, skipped, aliases = ColumnSelector(options), DropCounter(), _index_by_name(files)
    try:
        remaining = read_rows(table, columns.has_metadata, skipped, options.encoding)
        sample = list(islice(remaining, SAMPLE_ROW_COUNT))
        # A table with texts is metadata only if most of its rows, or most files, are matched.
        match_count = len(_match_rows(sample, aliases))
        if 2 * match_count <= min(len(sample), len(files)) and has_texts(table, options):
            return {}
        rows = [*sample, *remaining]
    except NoHeaderError:
        return {}
    if matched_rows := _match_rows(rows, aliases):
        counter.update(skipped)
    day_first = detect_day_first(date for row in rows for date in columns.get_dates(row.cells))
    return {
        file: FileMetadata(
            tuple(apply_day_order(date, day_first) for date in columns.get_dates(cells)),
            columns.get_group(cells),
            tuple(cells.items()),
            columns.find_date_conflict(cells),
        )
        for file, (_, cells) in matched_rows.items()
    }


def _index_by_name(files: Sequence[File]) -> dict[str, set[File]]:
    """Index the files by each trailing part of their paths, with and without the suffix."""
    aliases: dict[str, set[File]] = {}
    for file in files:
        for path in (
            PurePosixPath(file.name),
            file.uncompressed_name,
            file.uncompressed_name.with_suffix(""),
        ):
            for first in range(len(path.parts)):
                aliases.setdefault("/".join(path.parts[first:]).lower(), set()).add(file)
    return aliases


def _match_rows(rows: Sequence[Row], aliases: dict[str, set[File]]) -> dict[File, Row]:
    def match_column(column: str) -> dict[File, Row]:
        names = (row.cells.get(column, "").strip().replace("\\", "/").lower() for row in rows)
        matches = (aliases.get(name.removeprefix("./"), set()) for name in names)
        return {next(iter(f)): row for f, row in zip(matches, rows, strict=True) if len(f) == 1}

    return max(map(match_column, rows[0].cells if rows else ()), key=len, default={})
