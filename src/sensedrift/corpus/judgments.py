"""Read a WUG's usages and the human judgments of usage pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sensedrift.corpus.document import MarkedUsage, ReadOptions
from sensedrift.corpus.files import File, list_files
from sensedrift.corpus.periods import Calendar, Period, UndatedError
from sensedrift.corpus.wug import find_wug_files, get_wug_word, read_uses, read_wug_rows
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_REQUIRED_COLUMNS = {"identifier1", "identifier2", "judgment"}
USAGE_COLUMNS = ["identifier", "period", "document", "date", "text", "start", "end"]


@dataclass
class JudgedWord:
    word: str
    usages: pd.DataFrame
    """``USAGE_COLUMNS`` and each usage's ``position`` in the file, sorted by identifier."""
    judgments: pd.DataFrame
    """``first`` and ``second`` (rows of ``usages``), ``rating`` and ``annotator``."""


@dataclass
class JudgedWords:
    words: list[JudgedWord]
    periods: list[Period]
    files: list[File]
    dropped: DropCounter


def read_judged_words(path: Path, calendar: Calendar, encoding: str | None = None) -> JudgedWords:
    files = list_files(path)
    uses, tables = find_wug_files(files, "uses"), find_wug_files(files, "judgments")
    if not uses or not tables:
        missing = "judgments.csv" if uses else "uses.csv"
        raise InputError(f"{path} has no data/<word>/{missing}, so it isn't a judged WUG data set.")
    tables_by_key = {_get_pairing_key(file): file for file in tables}
    result = JudgedWords([], [], [*uses, *tables], DropCounter())
    for file in uses:
        rows = pd.DataFrame(
            _read_usages(file, calendar, encoding, result), columns=["word", *USAGE_COLUMNS]
        )
        rows = rows.assign(position=rows.index).sort_values("identifier", ignore_index=True)
        rows["number"] = rows.groupby("word").cumcount()
        usage_indices = {
            (word, name): n for word, name, n in rows[["word", "identifier", "number"]].values
        }
        table = tables_by_key.pop(_get_pairing_key(file), None)
        judgment_rows = (
            sorted(_read_judgments(table, usage_indices, encoding, result.dropped)) if table else []
        )
        judgments = pd.DataFrame(
            judgment_rows, columns=["word", "first", "second", "rating", "annotator"]
        )
        judgments = judgments.astype({"first": int, "second": int, "rating": float})
        for word in dict.fromkeys(rows["word"]) or [get_wug_word(file)]:
            word_tables = (
                t[t["word"] == word].drop(columns="word").reset_index(drop=True)
                for t in (rows, judgments)
            )
            result.words.append(JudgedWord(word, *word_tables))
    for table in tables_by_key.values():
        result.dropped.add("a file of judgments with no usages beside it", table.name)
    return result


def _get_pairing_key(file: File) -> tuple[object, str]:
    return file.uncompressed_name.parent, file.uncompressed_name.stem.rpartition("_")[0]


def _read_usages(
    file: File, calendar: Calendar, encoding: str | None, result: JudgedWords
) -> Iterator[tuple[str, str, str, str, str, str, int, int]]:
    for document in read_uses(file, ReadOptions(encoding=encoding), result.dropped):
        try:
            period = calendar.assign_period(document)
        except UndatedError as reason:
            result.dropped.add(f"a usage with {reason}", document.place)
            continue
        if period not in result.periods:
            result.periods.append(period)
        (usage,) = document.content
        assert isinstance(usage, MarkedUsage)
        span = (
            (usage.start, usage.end) if 0 <= usage.start < usage.end <= len(usage.text) else (0, 0)
        )
        origin = period.label, document.name, document.dates[0]
        yield usage.word, usage.identifier, *origin, usage.text, *span


def _read_judgments(
    file: File,
    usage_indices: dict[tuple[str, str], int],
    encoding: str | None,
    dropped: DropCounter,
) -> Iterator[tuple[str, int, int, float, str]]:
    """``usage_indices`` maps (word, identifier) to the usage's index among those of its word."""
    word_by_identifier, words = (
        {name: word for word, name in usage_indices},
        {word for word, _ in usage_indices},
    )
    for location, cells in read_wug_rows(file, _REQUIRED_COLUMNS, dropped, encoding):
        word = cells.get("lemma", "").strip()
        word = word if word in words else word_by_identifier.get(cells["identifier1"].strip(), "")
        first, second = (usage_indices.get((word, cells[f"identifier{n}"].strip())) for n in (1, 2))
        try:
            rating = float(cells["judgment"].replace(",", "."))
        except ValueError:
            rating = -1
        if rating == 0:
            dropped.add("a judgment of 0, cannot decide", location)
        elif not 1 <= rating <= 4:
            dropped.add("a judgment that isn't a number from 0 to 4", location)
        elif first is None or second is None:
            dropped.add("a judgment of a usage that isn't listed", location)
        elif first == second:
            dropped.add("a judgment of a usage against itself", location)
        else:
            annotator = cells.get("annotator", "").strip()
            yield word, min(first, second), max(first, second), rating, annotator
