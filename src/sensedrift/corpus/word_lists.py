"""Read files of target words."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sensedrift.corpus.columns import get_first_cell
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import NoHeaderError
from sensedrift.corpus.tables import SUFFIXES, read_rows
from sensedrift.corpus.targets import POS_BY_TAG, clean_targets, split_words
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

WORD_COLUMNS = (
    "word", "words", "target", "targets", "target_word", "lemma", "lemmas", "term", "terms",
    "headword", "keyword", "keywords", "wort", "mot", "palabra", "слово",
)  # fmt: skip


def read_targets(file: File, encoding: str | None = None) -> list[str]:
    """Read a table's word column, or lines of comma-separated words with ``#`` comments."""
    with file.open_binary() as stream:
        start = stream.read(8)
    if start.startswith((b"{\\rtf", b"%PDF", b"\xd0\xcf")) or file.suffix in {".docx", ".odt"}:
        kind = "RTF" if start.startswith(b"{") else "a word processor's file"
        raise InputError(f"{file} is {kind}. Save the words as plain text, CSV or xlsx.")

    def has_words(header: Sequence[str]) -> bool:
        return any(name in header for name in WORD_COLUMNS)

    # In plain text, "word" alone on a line is one of the words.
    if file.suffix in SUFFIXES or "\t" in next(file.read_lines(encoding), ""):
        with suppress(NoHeaderError):
            rows = read_rows(file, has_words, DropCounter(), encoding)
            return clean_targets(get_first_cell(cells, WORD_COLUMNS) for _, cells in rows)
    return _read_headerless_words(file, encoding)


def _read_headerless_words(file: File, encoding: str | None) -> list[str]:
    if file.suffix == ".xlsx":
        import pandas as pd

        rows = (
            pd.read_excel(file.read_zip_container(), header=None, dtype=str)
            .fillna("")
            .values.tolist()
        )
    else:
        lines = [
            line.strip()
            for line in file.read_lines(encoding)
            if not re.match(r"\s*#(?!\w+\s*$)", line)
        ]
        rows = [split_words(line.partition("\t")[0]) for line in lines if line]
    # Skip the index, count or part of speech that may accompany a word.
    return clean_targets(
        cell
        for row in rows
        for index, cell in enumerate(row)
        if len(row) == 1 or not (_is_number(cell) or (index and cell.strip().lower() in POS_BY_TAG))
    )


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[\d.\s-]*", cell))
