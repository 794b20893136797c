"""Documents from the rows of a table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice

from sensedrift.corpus import column_inference as inference
from sensedrift.corpus.column_names import NAME_COLUMNS
from sensedrift.corpus.columns import ColumnSelector, get_first_cell
from sensedrift.corpus.document import NO_GROUP, Document, MarkedUsage, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.json_records import InvalidJsonError, read_json_rows
from sensedrift.corpus.path_dates import extract_path_date
from sensedrift.corpus.plausibility import check_text_column
from sensedrift.corpus.rows import IsHeader, NoHeaderError, Row, is_plausible_header, read_data_rows
from sensedrift.corpus.table_formats import read_arrow, read_delimited, read_r_rows, read_sheet_rows
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_ARROW, _R_DATA = {".parquet", ".feather", ".arrow"}, {".rds", ".rda", ".rdata"}
BINARY_SUFFIXES = {".xlsx", *_ARROW, *_R_DATA}
SUFFIXES = {".csv", ".tsv", ".tab", *BINARY_SUFFIXES, *JSON_SUFFIXES}
SAMPLE_ROW_COUNT = 100
_USAGE_COLUMNS = {"word", "start", "end"}
OpenRows = Callable[[IsHeader, DropCounter], Iterator[Row]]


def read_rows(
    file: File,
    is_header: IsHeader,
    counter: DropCounter,
    encoding: str | None = None,
    quoted: bool = True,
) -> Iterator[Row]:
    """Yield the non-empty rows below the first one that ``is_header`` accepts."""
    if file.suffix in JSON_SUFFIXES:
        yield from read_json_rows(file, is_header, counter, encoding)
    elif file.suffix == ".xlsx":
        yield from read_sheet_rows(file, is_header, counter)
    elif file.suffix in _R_DATA:
        yield from read_r_rows(file, is_header, counter)
    elif file.suffix in _ARROW:
        yield from read_data_rows(file.name, read_arrow(file), is_header, counter)
    else:
        lines = read_delimited(file, is_header, encoding, quoted)
        yield from read_data_rows(file.name, lines, is_header, counter)


def read_json_lines(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """Read ``file`` as JSON, regardless of its suffix."""
    open_rows = partial(read_json_rows, file, encoding=options.encoding)
    return read_documents(open_rows, options, counter, file.name)


def read_table(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    open_rows = partial(read_rows, file, encoding=options.encoding)
    return read_documents(open_rows, options, counter, file.name)


def has_texts(table: File, options: ReadOptions) -> bool:
    """Whether ``table`` has a text column, by name or by content."""
    open_rows = partial(read_rows, table, encoding=options.encoding)
    try:
        return bool(_open_text_rows(open_rows, options, DropCounter())[0])
    except NoHeaderError:
        return False


def read_documents(
    open_rows: OpenRows, options: ReadOptions, counter: DropCounter, file_name: str = ""
) -> Iterator[Document]:
    """Choose the columns on a sample of the rows, check them, and yield a document per row."""
    try:
        sample, remaining, candidates = _open_text_rows(open_rows, options, counter)
        notes, header = [], inference.list_columns(sample)
        if len(candidates) > 1:
            raise NoHeaderError(f"{sample[0].place} has texts in each of {candidates[:12]}")
        if candidates:
            options = replace(options, text_column=candidates[0])
            notes.append(f"a table whose text column was chosen by content: '{candidates[0]}'")
        columns = ColumnSelector(options)
        rows: Iterator[Row] = chain(sample, remaining)
        text_column = next((name for name in columns.texts if name in header), "")
        if not _USAGE_COLUMNS.issubset(header):
            if token_columns := inference.find_token_columns(sample, text_column):
                rows = _collapse_token_rows(rows, token_columns, counter)
            elif file_name and not options.text_column:
                check_text_column(sample, text_column)
        is_dated = columns.has_period(header) or extract_path_date(file_name)
        if not (is_dated or options.date_column or options.group_column):
            date_columns = [c for c in inference.find_date_columns(sample) if c != text_column]
            if len(date_columns) == 1:
                options = replace(options, date_column=date_columns[0])
                notes.append(
                    f"a table whose date column was chosen by content: '{date_columns[0]}'"
                )
        for document in convert_rows_to_documents(rows, options, counter):
            document.notes, notes = tuple(notes), []
            yield document
    except InvalidJsonError:
        raise
    except NoHeaderError as error:
        expected = f"'{options.text_column}'" if options.text_column else "text"
        raise InputError(f"No {expected} column: {error}. Name it with --text-column.") from error


def _open_text_rows(
    open_rows: OpenRows, options: ReadOptions, counter: DropCounter
) -> tuple[list[Row], Iterator[Row], list[str]]:
    """Return the first rows, the others and, if no name fits, the columns that hold prose."""
    columns, attempt = ColumnSelector(options), DropCounter()
    try:
        rows = open_rows(columns.has_text, attempt)
        sample = list(islice(rows, SAMPLE_ROW_COUNT))
        if sample and not columns.has_text(inference.list_columns(sample)):
            # JSON has no header, so a text field may first occur in any later object.
            # Reading up to it raises NoHeaderError if there is none.
            any(
                columns.has_text(list(row.cells))
                for row in open_rows(columns.has_text, DropCounter())
            )
        return sample, _update_at_end(rows, attempt, counter), []
    except NoHeaderError as error:
        if options.text_column:
            raise
        try:
            rows = open_rows(is_plausible_header, attempt := DropCounter())
            sample = list(islice(rows, SAMPLE_ROW_COUNT))
        except NoHeaderError:
            raise error from None
        if not (candidates := inference.find_prose_columns(sample)):
            raise
        return sample, _update_at_end(rows, attempt, counter), candidates


def _update_at_end(
    rows: Iterator[Row], attempt_counter: DropCounter, counter: DropCounter
) -> Iterator[Row]:
    """Only the attempt that succeeded adds its dropped rows to ``counter``."""
    yield from rows
    counter.update(attempt_counter)


def _collapse_token_rows(
    rows: Iterable[Row], token_columns: list[str], counter: DropCounter
) -> Iterator[Row]:
    """Keep one row per sentence of a table with one row per token, as UDPipe's are."""

    def get_sentence_cells(row: Row) -> dict[str, str]:
        return {name: cell for name, cell in row.cells.items() if name not in token_columns}

    for cells, token_rows in groupby(rows, get_sentence_cells):
        first, *others = token_rows
        if others:
            counter.add(
                "a token's row that repeats its sentence", others[0].place, count=len(others)
            )
        yield Row(first.place, cells)


def convert_rows_to_documents(
    rows: Iterable[Row], options: ReadOptions, counter: DropCounter
) -> Iterator[Document]:
    """Yield a document per row. Rows with ``word``, ``start`` and ``end`` are marked usages."""
    columns = ColumnSelector(options)
    for location, cells in rows:
        text = get_first_cell(cells, columns.texts).replace("\r\n", "\n")
        if not text.strip():
            counter.add("a row without text", location)
            continue
        if text in {"[deleted]", "[removed]"}:
            counter.add("a post that was deleted", location)
            continue
        content: str | MarkedUsage = text
        content_columns = [next(name for name in columns.texts if name in cells)]
        if cells.keys() >= _USAGE_COLUMNS:
            content_columns += _USAGE_COLUMNS
            start, end = (parse_offset(cells[name]) for name in ("start", "end"))
            content = MarkedUsage(cells["word"].strip(), text, start, end, "")
        dates, group = columns.get_dates(cells), columns.get_group(cells)
        if not group and columns.find_group_columns(cells):
            group = NO_GROUP
        name = get_first_cell(cells, NAME_COLUMNS).strip() or location
        metadata = {
            column: value for column, value in cells.items() if column not in content_columns
        }
        yield Document(
            name,
            [content],
            dates,
            group,
            location,
            metadata,
            rival=columns.find_date_conflict(cells),
        )


def parse_offset(text: str) -> int:
    """Parse a character offset. Return -1 if ``text`` isn't a valid one."""
    digits = text.strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 12 else -1
