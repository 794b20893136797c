"""Checks that what was read can be a corpus. Each error names the cause and the remedy."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sensedrift.corpus.column_inference import count_words, find_prose_columns, get_nonempty_cells
from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.document import Document
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import Row
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

MIN_ROW_COUNT = 20
"""Fewer rows than this can be one word each, identical or undated by chance."""
MIN_SINGLE_WORD_SHARE = 0.9
MAX_DAMAGED_WORD_SHARE = 0.05
_LETTER = re.compile(r"[^\W\d_]")


def check_text_column(rows: Sequence[Row], column: str) -> None:
    """Raise if the column that has a text's name holds labels, tokens or one repeated value."""
    cells = get_nonempty_cells(rows, column)
    if not cells:
        return
    if sum(count_words(cell) <= 1 for cell in cells) >= MIN_SINGLE_WORD_SHARE * len(cells):
        problem = "one word per row, as a table of labels or tokens does"
    elif len(cells) > 1 and len(set(cells)) == 1:
        problem = "the same text in every row"
    else:
        return
    others = [name for name in find_prose_columns(rows) if name != column]
    if others or len(cells) >= MIN_ROW_COUNT:
        remedy = (
            f"If the texts are in '{others[0]}', say --text-column {others[0]}"
            if others
            else f"Give a sentence or document per row, or say --text-column {column} to go on"
        )
        raise InputError(
            f"{rows[0].place}: the column '{column}' has {problem} ('{cells[0][:30]}'). {remedy}."
        )


def check_dates(documents: Iterable[Document]) -> Iterator[Document]:
    """Yield the rows of a table, and raise after the last if most have no usable date."""
    row_count, undated_count, example = 0, 0, ""
    for document in documents:
        yield document
        row_count += 1
        # A table without any date column may get its dates from --metadata.
        if len(document.dates) and not any(map(parse_date, (*document.dates, document.group[:40]))):
            undated_count += 1
            example = example or f"{document.place}: '{document.date[:30]}'"
    if row_count >= MIN_ROW_COUNT and 2 * undated_count > row_count:
        raise InputError(
            f"{undated_count:,} of {row_count:,} rows have no usable date ({example}). Write dates "
            "as YYYY-MM-DD, or name the date column with --date-column to go on without them."
        )


def check_has_letters(documents: Iterable[Document], name: str, dropped: DropCounter) -> None:
    """Raise if no document has a letter. ``dropped`` is filled while ``documents`` is read."""
    parts = (part for document in documents for part in document.content)
    if not any(_LETTER.search(part if isinstance(part, str) else part.text) for part in parts):
        causes = "".join(f" Dropped: {line}." for line in dropped.format_lines()[:2])
        raise InputError(f"The corpus '{name}' is empty: it has no words.{causes}")


def check_decoding(file: File, repaired: DropCounter) -> None:
    """Raise if the decoded text is garbled beyond repair. Log a legacy encoding in ``repaired``."""
    encoding = file.detected_encoding
    if encoding == "ascii":
        return
    sample = file.read_sample()
    if not encoding.startswith("utf"):
        repaired.add(f"a file whose encoding was detected as {encoding}", file.name)
    as_utf_8 = sample.decode(errors="ignore")
    valid_size = len(as_utf_8.encode())
    invalid_count, continuation_count = len(sample) - valid_size, valid_size - len(as_utf_8)
    if not encoding.startswith("utf") and 0 < invalid_count <= continuation_count / 2:
        raise InputError(
            f"{file} is UTF-8 with {invalid_count} invalid bytes, and would be garbled as "
            f"{encoding}. Remove them, or name the encoding with --encoding."
        )
    lost_count, word_count = as_utf_8.count("\ufffd"), len(as_utf_8.split())
    if lost_count > max(MIN_ROW_COUNT, MAX_DAMAGED_WORD_SHARE * word_count):
        raise InputError(
            f"{file} lost its letters in a conversion from the wrong encoding: it has "
            f"{lost_count:,} replacement characters (�). Export it again, or say --encoding utf-8."
        )
