"""CSV and xlsx files in which users' text stays text when a spreadsheet opens them."""

import io
import os
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from sensedrift.corpus.files import PathLike
from sensedrift.errors import InputError, SensedriftError
from sensedrift.results.schema import COLUMN_TYPES

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
MAX_SHEET_ROWS = 1_048_575
_PARAGRAPH_WIDTH = 130
# A leading apostrophe is escaped too, so that removing one always restores the text.
_NEEDS_ESCAPE = r"^(?:\s*[=+\-@]|[\t\r'])"
_ESCAPE_PREFIX = re.compile(f"^'(?={_NEEDS_ESCAPE[1:]})")
_INVALID_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\da-fA-F]{4}_)")


def write_csv(table: pd.DataFrame, path: Path, append: bool = False) -> None:
    """Write ``table`` with formula-like cells escaped. With ``append``, add rows to the file."""
    cells = table.copy()
    for column in table:
        if is_bool_dtype(table[column]):
            cells[column] = table[column].astype(object).map({True: "true", False: "false"})
        elif not is_numeric_dtype(table[column]):
            text = table[column].astype("str")
            cells[column] = text.mask(text.str.contains(_NEEDS_ESCAPE), "'" + text)
    # Without the byte order mark, Excel takes the file for Windows-1252.
    encoding, mode = ("utf-8", "a") if append else ("utf-8-sig", "w")
    cells.to_csv(
        path, mode=mode, header=not append, index=False, lineterminator="\r\n", encoding=encoding
    )


def unescape_cell(cell: str) -> str:
    """Undo the escaping of ``write_csv``, whether or not a spreadsheet has saved the file since."""
    return _ESCAPE_PREFIX.sub("", cell)


def read_csv(path: Path) -> pd.DataFrame:
    """Read a file that ``write_csv`` wrote. Raises ValueError if it is truncated within a row."""
    content = path.read_bytes()
    if not content.endswith((b"\n", b"\r")):
        raise ValueError("its last row is incomplete")
    table = pd.read_csv(io.BytesIO(content), dtype=object, keep_default_na=False).fillna("")
    for column in table:
        cells = table[column]
        if column not in COLUMN_TYPES:
            table[column] = [text.removeprefix("'") for text in cells]
        elif COLUMN_TYPES[column] == "boolean":
            table[column] = [{"true": True, "false": False}.get(text.lower()) for text in cells]
        else:
            table[column] = [float(text or "nan") for text in cells]
    return table


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` only if the block succeeds."""
    temporary_path = path.with_name(f".partial-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary_path.touch()
            yield temporary_path
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise SensedriftError(f"Can't write {path}: {error.strerror or error}.") from error


def check_not_input(out: PathLike | None, inputs: Iterable[object]) -> None:
    if out is not None and os.path.exists(out):
        paths = (candidate for candidate in inputs if isinstance(candidate, str | os.PathLike))
        if any(os.path.exists(path) and os.path.samefile(path, out) for path in paths):
            raise InputError(f"{out} is one of the files that this reads. Choose another --out.")


def check_table_file(path: Path, row_count: int = 0) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path.name} must end in {', '.join(TABLE_SUFFIXES)}.")
    if path.suffix.lower() == ".xlsx" and row_count > MAX_SHEET_ROWS:
        raise InputError(f"{row_count:,} rows are more than a sheet holds. Write .csv or .parquet.")


def write_table(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Stream ``parts``, which share their columns, to the format of the suffix of ``path``."""
    check_table_file(path)
    if path.suffix.lower() == ".xlsx":
        write_workbook({"Sheet1": parts}, path)
        return
    with write_atomically(path) as temporary_path:
        if path.suffix.lower() == ".csv":
            for index, part in enumerate(parts):
                write_csv(part, temporary_path, append=index > 0)
            return
        import pyarrow as pa
        import pyarrow.parquet as pq

        tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
        first = next(tables)
        with pq.ParquetWriter(temporary_path, first.schema, compression="zstd") as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table.cast(first.schema))


def write_workbook(
    sheets: Mapping[str, Iterable[pd.DataFrame]],
    path: Path,
    paragraphs: Mapping[str, list[str]] | None = None,
) -> None:
    """Write a sheet for each table in ``sheets``, then one for each list of ``paragraphs``."""
    import openpyxl

    with write_atomically(path) as temporary_path:
        book = openpyxl.Workbook(write_only=True)
        for title, parts in sheets.items():
            sheet = book.create_sheet(title)
            for index, part in enumerate(parts):
                check_table_file(path, len(part))
                if not index:
                    _add_header(sheet, part)
                for row in part.astype(object).where(part.notna(), None).to_numpy().tolist():
                    sheet.append(
                        [_make_text_cell(sheet, v) if isinstance(v, str) else v for v in row]
                    )
        for title, texts in (paragraphs or {}).items():
            _add_paragraphs(book.create_sheet(title), texts)
        book.save(temporary_path)


def _add_paragraphs(sheet: Any, paragraphs: list[str]) -> None:
    from openpyxl.styles import Alignment

    sheet.column_dimensions["A"].width = _PARAGRAPH_WIDTH
    wrapper = textwrap.TextWrapper(_PARAGRAPH_WIDTH, break_on_hyphens=False, break_long_words=False)
    # Excel shows no row taller than 409 points, so a long paragraph takes several.
    rows = (
        lines
        for paragraph in [sheet.title, *paragraphs]
        for lines in batched(wrapper.wrap(paragraph), 27, strict=False)
    )
    for row_number, lines in enumerate(rows, 1):
        sheet.row_dimensions[row_number].height = 15 * len(lines) + 4
        cell = _make_text_cell(sheet, " ".join(lines))
        cell.alignment = Alignment(wrap_text=True, vertical="top")
        sheet.append([cell])


def _add_header(sheet: Any, table: pd.DataFrame) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    cells = [_make_text_cell(sheet, str(name)) for name in table]
    for column_number, (name, cell) in enumerate(zip(table, cells, strict=True), 1):
        texts = [] if is_numeric_dtype(table[name]) else map(str, table[name][:200].tolist())
        max_length = max(map(len, [name, *texts]))
        sheet.column_dimensions[get_column_letter(column_number)].width = min(
            max(max_length + 2, 9), 60
        )
        cell.font = Font(bold=True)
    sheet.append(cells)


def _make_text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, _INVALID_IN_XML.sub(lambda m: f"_x{ord(m[0]):04X}_", text) or None)
    if text:
        # The cell stays text even after it is edited, whatever its first character.
        cell.data_type, cell.quotePrefix = "s", text[0] in "=+-@"
    return cell
