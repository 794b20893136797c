"""The rows of delimited text, spreadsheets, Parquet, Arrow and R's data files."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from sensedrift.corpus.files import MAX_DOCUMENT_SIZE, File
from sensedrift.corpus.rows import (
    MAX_HEADER_ROW,
    IsHeader,
    NoHeaderError,
    Row,
    normalize_column_name,
    read_data_rows,
    read_frame_rows,
)
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

NumberedCells = Iterator[tuple[int, Sequence[Any]]]
_COMPRESSION_BY_MAGIC = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz"}
R_DEFAULT_HEADER = re.compile(r'"[^"\n]*"(?: "[^"\n]*")+\s*')
"""R's ``write.table`` separates cells by a space, and escapes quotes with a backslash."""


def read_delimited(
    file: File, is_header: IsHeader, encoding: str | None, quoted: bool
) -> NumberedCells:
    csv.field_size_limit(MAX_DOCUMENT_SIZE)
    lines = file.read_lines(encoding, newline="")
    head = list(islice(lines, 10 * MAX_HEADER_ROW))
    first_line, lines = "".join(head[:1]), chain(head, lines)
    if R_DEFAULT_HEADER.fullmatch(first_line):
        delimiter = " "
    else:
        delimiter = _detect_delimiter(head, is_header, "," if file.suffix == ".csv" else "\t")
    has_quoted_header = bool(re.fullmatch(rf'"[^"]*"(?:[{delimiter}]"[^"]*")+\s*', first_line))
    if has_quoted_header and delimiter in " \t":
        lines = (re.sub(rf'\\"(?![\r\n]|$|{delimiter}")', '""', line) for line in lines)
    elif delimiter == "\t" and not (quoted and _has_quoted_cells(file, encoding)):
        return _name_row_names(enumerate((line.rstrip("\r\n").split("\t") for line in lines), 1))
    rows = _parse_quoted(file, lines, delimiter)
    return _name_row_names(rows) if has_quoted_header or delimiter == "\t" else rows


def _parse_quoted(file: File, lines: Iterator[str], delimiter: str) -> NumberedCells:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.name} line {line_number}: a quoted cell is broken ({error}). Quote the whole "
            "cell and double the quotes inside it."
        ) from error


def _name_row_names(rows: NumberedCells) -> NumberedCells:
    """Add the header cell that R omits above its row names, which are unique."""
    head = list(islice(rows, MAX_HEADER_ROW))
    body = [cells for _, cells in head[1:] if any(cells)]
    if (
        body
        and all(len(cells) == len(head[0][1]) + 1 > 2 for cells in body)
        and any(cells[-1] for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    ):
        head[0] = head[0][0], ["", *head[0][1]]
    return chain(head, rows)


def _detect_delimiter(lines: list[str], is_header: IsHeader, default: str) -> str:
    """Detect the delimiter on the header line, since titles above it and texts below mislead."""
    import clevercsv

    delimiters = []
    for line in islice(filter(str.strip, lines), MAX_HEADER_ROW):
        dialect = clevercsv.Sniffer().sniff(line[:2000].replace("\0", "").rstrip("\r\n"), "\t,;|")
        delimiters.append((dialect and dialect.delimiter) or default)
        cells = next(csv.reader([line[:9999]], delimiter=delimiters[-1]), [])
        if is_header([normalize_column_name(cell) for cell in cells]):
            return delimiters[-1]
    return next(iter(delimiters), default)


def _has_quoted_cells(file: File, encoding: str | None) -> bool:
    """Whether quotes in a tab-separated file wrap its cells, as a spreadsheet's do.

    In most such files they are part of the text, and parsing them as quoting would merge rows.
    """
    with suppress(csv.Error):
        rows = csv.reader(file.read_lines(encoding, newline=""), delimiter="\t", strict=True)
        return not any("\n" in cell and "\t" in cell for row in rows for cell in row)
    return False


def read_sheet_rows(file: File, is_header: IsHeader, counter: DropCounter) -> Iterator[Row]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    content = file.read_zip_container()
    try:
        sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
        header_errors = []
        for sheet in sheets:
            sheet.reset_dimensions()
            name = file.name if len(sheets) == 1 else f"{file.name} {sheet.title}"
            try:
                # Excel writes a carriage return as _x000D_.
                cells = sheet.iter_rows(values_only=True)
                rows = enumerate(
                    ([unescape(c) if isinstance(c, str) else c for c in r] for r in cells), 1
                )
                yield from read_data_rows(name, rows, is_header, counter)
            except NoHeaderError as error:
                header_errors.append(error)
                counter.add("a sheet without the columns needed", name)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error family of its own.
        raise InputError(f"Can't read {file}: it is damaged ({error}).") from error
    if len(header_errors) == len(sheets):
        raise header_errors[0]


def read_arrow(file: File) -> NumberedCells:
    """Parquet, or Arrow's own file format, which R and pandas call Feather."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open_binary() as stream:
        try:
            if file.suffix == ".parquet":
                table = pq.ParquetFile(stream)
                names, batches = table.schema_arrow.names, table.iter_batches(1024)
            else:
                table = pa.ipc.open_file(stream)
                names = table.schema.names
                batches = map(table.get_batch, range(table.num_record_batches))
            yield 0, names
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from enumerate((list(row.values()) for row in rows), 1)
        except pa.ArrowException as error:
            raise InputError(f"Can't read {file}: it is damaged ({error}).") from error


def read_r_rows(file: File, is_header: IsHeader, counter: DropCounter) -> Iterator[Row]:
    """The data frame of an ``.rds`` file, or the only one of an ``.RData`` file."""
    import pandas as pd
    import rdata

    # R stores dates as days, and times as seconds, since 1970.
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D").astype(str).to_numpy(),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s").astype(str).to_numpy(),
    }
    # R compresses its files. Unpacking them here applies the limits on size and expansion.
    with file.open_binary() as stream:
        suffix = _COMPRESSION_BY_MAGIC.get(stream.read(2), "")
    content = io.BytesIO(replace(file, name=file.name + suffix).read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = rdata.read_rds(content, constructor_dict=constructors)
    except Exception as error:  # rdata raises built-in errors on malformed files.
        raise InputError(f"Can't read {file}: it is damaged ({error}).") from error
    objects = loaded.values() if isinstance(loaded, dict) else [loaded]
    frames = [value for value in objects if isinstance(value, pd.DataFrame)]
    if len(frames) != 1:
        raise NoHeaderError(f"{file.name} holds {len(frames)} data frames, and one is needed")
    return read_frame_rows(file.name, frames[0], is_header, counter)
