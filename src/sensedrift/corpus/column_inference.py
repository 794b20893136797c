"""Choosing a table's text and date columns by their content, where no name fits."""

import re
from collections.abc import Sequence
from statistics import fmean

from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.rows import Row

MIN_PROSE_WORDS = 3
"""The mean number of words per cell from which a column holds texts."""
MIN_LENGTH_RATIO = 2
"""The text column has this many times the words of any other."""
MIN_DATED_SHARE = 0.8
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,4}|\S+")
_HAS_LETTER = re.compile(r"[^\W\d_]")
_FOUR_DIGIT_YEAR = re.compile(r"(?<!^\d[.,])(?<!\d)(?:1[4-9]|20)\d\d(?![\d,]|\.0*[1-9]\d*$)")
_EXCLUDED_DATE_COLUMN = re.compile(
    r"(?:^|_)(?:id|no|nr|n|num|number|index|count|words|tokens|length|size|page|pages|score|"
    r"start|end|line|rating)$|birth|born|death|died|updated|modified|edited|retrieved|access|"
    r"download|crawl|scrape|indexed|user|author|account|title|name|url|file|^$"
)


def count_words(text: str) -> int:
    """Estimate the words in the beginning of ``text``, also in scripts without spaces."""
    return sum(bool(_HAS_LETTER.search(token)) for token in _WORD.findall(text[:2000]))


def get_nonempty_cells(rows: Sequence[Row], column: str) -> list[str]:
    return [cell for row in rows if (cell := row.cells.get(column, "").strip())]


def list_columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row.cells))


def find_prose_columns(rows: Sequence[Row]) -> list[str]:
    """Return the column with the longest varied texts, and any whose texts are nearly as long."""
    lengths = {}
    for column in filter(None, list_columns(rows)):
        cells = get_nonempty_cells(rows, column)
        is_varied = len(set(cells)) > 1 or len(rows) == 1
        # JSON within a cell has many tokens too.
        if cells and is_varied and not cells[0].startswith(("{'", '{"', "[{")):
            lengths[column] = fmean(map(count_words, cells))
    threshold = max(MIN_PROSE_WORDS, max(lengths.values(), default=0) / MIN_LENGTH_RATIO)
    return sorted((c for c in lengths if lengths[c] >= threshold), key=lambda c: -lengths[c])


def find_date_columns(rows: Sequence[Row]) -> list[str]:
    """Return the columns whose cells are dates with a plausible four-digit year."""

    def is_date(cell: str) -> bool:
        return len(cell) < 40 and bool(_FOUR_DIGIT_YEAR.search(cell) and parse_date(cell))

    return [
        column
        for column in list_columns(rows)
        if not _EXCLUDED_DATE_COLUMN.search(column) and (cells := get_nonempty_cells(rows, column))
        if sum(map(is_date, cells)) >= MIN_DATED_SHARE * len(cells)
    ]


def find_token_columns(rows: Sequence[Row], text_column: str) -> list[str]:
    """Return the columns that vary by token, if each row is one token and repeats its sentence."""
    texts = [row.cells.get(text_column, "") for row in rows]
    repeats = [n for n in range(1, len(rows)) if texts[n] == texts[n - 1]]
    if 3 * len(repeats) < 2 * len(rows):
        return []
    varying = [
        column
        for column in list_columns(rows)
        if any(rows[n].cells.get(column) != rows[n - 1].cells.get(column) for n in repeats)
    ]

    def has_text_tokens(column: str) -> bool:
        """Whether consecutive cells are consecutive tokens of their row's text."""
        pairs = (
            (rows[n - 1].cells.get(column, ""), rows[n].cells.get(column, "")) for n in repeats
        )
        matches = (
            first and second and f"{first}{second}".lower() in "".join(texts[n].lower().split())
            for n, (first, second) in zip(repeats, pairs, strict=True)
        )
        return sum(map(bool, matches)) >= 0.6 * len(repeats)

    return varying if any(map(has_text_tokens, varying)) else []
