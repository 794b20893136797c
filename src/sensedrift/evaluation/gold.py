"""Read gold labels of words: SemEval's truth files, or a WUG's statistics."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sensedrift.corpus.columns import get_first_cell
from sensedrift.corpus.files import File, list_files
from sensedrift.corpus.rows import NoHeaderError
from sensedrift.corpus.tables import SUFFIXES, read_rows
from sensedrift.corpus.targets import clean_targets
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_WORD_COLUMNS = ("lemma", "word", "target")
_BINARY_COLUMNS = ("change_binary", "binary")
_GRADED_COLUMNS = ("change_graded", "graded")
_MISSING_VALUES = {"", "nan", "none", "na"}


def read_gold(path: Path) -> pd.DataFrame:
    """Return columns ``word``, ``grouping``, ``binary`` and ``graded``; missing labels are NaN."""
    files = list_files(path)
    if path.is_dir() or path.suffix.lower() == ".zip":
        truth = [f for f in files if f.uncompressed_name.name in {"binary.txt", "graded.txt"}]
        stats = [
            f
            for f in files
            if f.uncompressed_name.stem == "stats_groupings" and "misc/" not in f.name
        ]
        stats.sort(key=lambda file: (file.uncompressed_name.parent.name != "opt", len(file.name)))
        if len(truth) > 2:
            raise InputError(f"{path} has the truth files of several data sets. Name one's folder.")
        files = truth or stats[:1]
    if not files:
        raise InputError(
            f"{path} has no truth/graded.txt, truth/binary.txt or stats_groupings.csv."
        )
    tables = [
        _read_stats_file(file) if file.suffix in SUFFIXES else _read_truth_file(file)
        for file in files
    ]
    gold = pd.concat(tables).reindex(columns=["word", "grouping", "binary", "graded"])
    gold = gold.astype({"grouping": "str", "binary": float, "graded": float})
    gold = gold.fillna({"grouping": ""})
    if not gold["binary"].dropna().isin([0, 1]).all():
        raise InputError(f"The binary labels in {path} must be 0 or 1.")
    return gold.groupby(["word", "grouping"], as_index=False).first()


def _read_truth_file(file: File) -> pd.DataFrame:
    rows: list[tuple[str, float]] = []
    for line_number, line in enumerate(file.read_lines(), 1):
        fields = line.replace(";", " ").replace('"', " ").rsplit(maxsplit=1)
        if len(fields) == 1:
            fields = fields[0].split(",", 1)
        if len(fields) == 1:
            raise InputError(f"{file} line {line_number}: expected a word, a tab and a number.")
        if fields and (rows or not fields[1].replace("_", "").isalpha()):
            rows.append(
                (
                    clean_targets(fields[:1])[0],
                    _parse_number(fields[1], f"{file} line {line_number}"),
                )
            )
    is_binary = "graded" not in file.uncompressed_name.stem and {value for _, value in rows} <= {
        0,
        1,
    }
    return pd.DataFrame(rows, columns=["word", "binary" if is_binary else "graded"])


def _read_stats_file(file: File) -> pd.DataFrame:
    def is_header(names: Sequence[str]) -> bool:
        present = set(names)
        return bool(present & {*_WORD_COLUMNS}) and bool(
            present & {*_BINARY_COLUMNS, *_GRADED_COLUMNS, "compare"}
        )

    try:
        rows = list(read_rows(file, is_header, DropCounter()))
    except NoHeaderError:
        return _read_truth_file(file)
    table = []
    for location, cells in rows:
        graded = _parse_number(get_first_cell(cells, _GRADED_COLUMNS), location)
        if not cells.keys() & {
            *_GRADED_COLUMNS
        }:  # COMPARE is relatedness: the higher, the less change.
            graded = -_parse_number(cells.get("compare", ""), location)
        word = clean_targets([get_first_cell(cells, _WORD_COLUMNS)])[0]
        table.append(
            (
                word,
                cells.get("grouping", ""),
                _parse_number(get_first_cell(cells, _BINARY_COLUMNS), location),
                graded,
            )
        )
    return pd.DataFrame(table, columns=["word", "grouping", "binary", "graded"])


def _parse_number(text: str, location: str) -> float:
    try:
        return float("nan" if text.strip().lower() in _MISSING_VALUES else text.replace(",", "."))
    except ValueError as error:
        raise InputError(f"{location}: '{text}' isn't a number.") from error
