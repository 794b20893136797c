"""Store the annotation page's judgments as a standard WUG in a run's ``judgments`` directory."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sensedrift.corpus.files import File
from sensedrift.corpus.wug import read_wug_rows
from sensedrift.errors import InputError
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.drop_counter import DropCounter

JUDGMENTS_DIRECTORY = "judgments"
FORMAT = "sensedrift judgments 1\n"
_VERDICT_FILE = "verdict.csv"
_USE_COLUMNS = (
    "lemma", "pos", "date", "grouping", "identifier", "description", "context",
    "indexes_target_token", "indexes_target_sentence", "model_sense", "compared_as",
)  # fmt: skip
_JUDGMENT_COLUMNS = ("identifier1", "identifier2", "annotator", "judgment", "comment", "lemma")
_DESIGN_COLUMNS = ("unit", "speaker", "stratum")
_SIZE_COLUMNS = ("period_hits", "period_documents", "period_words")
"""Files from 0.1.0 lack these, ``_DESIGN_COLUMNS``, ``texts`` and ``planned``."""
UNREADABLE_COMMENTS = ("the first usage is unreadable", "the second usage is unreadable")
"""The comments of a judgment of 0 that flag a usage as unreadable."""
MIN_SHARED_USAGE_SHARE = 0.9
"""Judgments belong to a run that has this share of their usages, or identical inputs."""


class Judgment(NamedTuple):
    first: str
    second: str
    annotator: str
    rating: float
    comment: str = ""
    planned: bool = True
    """False if version 0.1.0 selected the pair."""

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.first, self.second))


class PinnedVerdict(NamedTuple):
    """A verdict of an earlier stopping rule. It holds until the word has other judgments."""

    verdict: str
    judgment_count: int


class WordStore:
    """One word's usages, which never change once written, and its judgments."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.uses = self._read_table("uses.csv", _USE_COLUMNS)
        self.word = self.uses[0]["lemma"]
        self.identifiers = [use["identifier"] for use in self.uses]
        self.sides = [int(use["compared_as"] == "to") for use in self.uses]
        self.periods = [self.uses[self.sides.index(side)]["grouping"] for side in (0, 1)]
        try:
            self.judgments = [
                Judgment(
                    r["identifier1"],
                    r["identifier2"],
                    r["annotator"],
                    float(r["judgment"]),
                    r["comment"],
                    r.get("planned") == "yes",
                )
                for r in self._read_table("judgments.csv", _JUDGMENT_COLUMNS)
            ]
        except ValueError as error:
            raise InputError(
                f"{folder / 'judgments.csv'} has a judgment that isn't a number."
            ) from error
        if {name for judgment in self.judgments for name in judgment.pair} - set(self.identifiers):
            raise InputError(f"{folder / 'judgments.csv'} names a usage that uses.csv lacks.")
        self.seed = int.from_bytes(compute_digest(self.word))
        self.pinned = self._read_pinned_verdict()

    def _read_pinned_verdict(self) -> PinnedVerdict | None:
        if not (self.folder / _VERDICT_FILE).exists():
            return None
        match self._read_table(_VERDICT_FILE, PinnedVerdict._fields):
            case [{"verdict": "changed" | "stable" | "open" as verdict, "judgment_count": number}]:
                return PinnedVerdict(verdict, int(number)) if number.isdecimal() else None
        return None

    def write_pinned_verdict(self) -> None:
        assert self.pinned
        _write_tsv(self.folder / _VERDICT_FILE, [PinnedVerdict._fields, [*map(str, self.pinned)]])

    @property
    def sizes(self) -> dict[str, list[int]]:
        """The hit, document and word counts of each period, if they were stored."""
        complete_uses = (
            use for use in self.uses if all(use.get(name, "").isdecimal() for name in _SIZE_COLUMNS)
        )
        return {
            use["grouping"]: [int(use[name]) for name in _SIZE_COLUMNS] for use in complete_uses
        }

    def is_from_run(self, usages: pd.DataFrame, fingerprint: str) -> bool:
        """Whether a run with these ``usages`` has the word in the same periods and texts."""
        word_usages = usages[usages["word"] == self.word]
        if not set(self.periods) <= {" ".join(period.split()) for period in word_usages["period"]}:
            return False
        texts = {
            (" ".join(p.split()), "".join(t.split()))
            for p, t in word_usages[["period", "text"]].values
        }
        shared_count = sum(
            (use["grouping"], "".join(use["context"].split())) in texts for use in self.uses
        )
        return self.uses[0].get(
            "texts"
        ) == fingerprint or shared_count >= MIN_SHARED_USAGE_SHARE * len(self.uses)

    @classmethod
    def open(
        cls,
        run: Path,
        word: str,
        usages: pd.DataFrame,
        periods: Mapping[str, Sequence[int]],
        fingerprint: str,
    ) -> WordStore:
        """Open the store of ``word``, creating it from the ``usages`` of the two ``periods``.

        ``periods`` maps each period to its hit, document and word counts, or to an empty sequence
        if they are unknown. A store made from other texts is moved to a separate data set.
        """
        root = run / JUDGMENTS_DIRECTORY
        if root.exists() and any(root.iterdir()) and not _has_format_marker(root):
            raise InputError(
                f"{root} exists and isn't from sensedrift annotate. Move it away first."
            )
        directory = (
            root
            / "data"
            / re.sub(r'[\x00-\x1f/\\:*?"<>|%]|^\.', lambda m: f"%{ord(m[0]):02X}", word)
        )
        if (directory / "uses.csv").exists() and not cls(directory).is_from_run(
            usages, fingerprint
        ):
            archive_paths = (
                root / f"earlier-{number}" / "data" / directory.name for number in count(1)
            )
            archive_path = next(path for path in archive_paths if not path.exists())
            archive_path.parent.mkdir(parents=True, exist_ok=True)
            (archive_path.parents[1] / "FORMAT").write_text(FORMAT)
            directory.rename(archive_path)
        if not (directory / "uses.csv").exists():
            root.mkdir(exist_ok=True)
            (root / "FORMAT").write_text(FORMAT)
            directory.mkdir(parents=True, exist_ok=True)
            if not (directory / "judgments.csv").exists():
                _write_tsv(directory / "judgments.csv", [_JUDGMENT_COLUMNS])
            period_usages = usages[usages["period"].isin(list(periods))]
            rows = [
                [
                    *_format_use_row(row, list(periods)),
                    fingerprint,
                    *map(str, periods[row["period"]] or ("",) * 3),
                ]
                for row in period_usages.to_dict("records")
            ]
            _write_tsv(
                directory / "uses.csv",
                [(*_USE_COLUMNS, *_DESIGN_COLUMNS, "texts", *_SIZE_COLUMNS), *rows],
            )
        return cls(directory)

    def save(self, judgments: list[Judgment]) -> None:
        rows = [
            (
                *judgment[:3],
                f"{judgment.rating:g}",
                judgment.comment,
                self.word,
                "yes" if judgment.planned else "",
            )
            for judgment in judgments
        ]
        _write_tsv(self.folder / "judgments.csv", [(*_JUDGMENT_COLUMNS, "planned"), *rows])
        self.judgments = judgments

    def _read_table(self, name: str, columns: Sequence[str]) -> list[dict[str, str]]:
        counter = DropCounter()
        rows = [
            row.cells
            for row in read_wug_rows(File(self.folder / name, name), {*columns}, counter, "utf-8")
        ]
        if counter.entries:
            raise InputError(f"{self.folder / name} has been damaged: {counter.format_lines()[0]}.")
        return rows


def _format_use_row(row: dict[str, Any], periods: Sequence[str]) -> list[str]:
    # A WUG can't contain tabs or line breaks. One space for each preserves the offsets.
    text = re.sub(r"[\t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]", " ", str(row["text"]))
    # A leading space stops spreadsheets from interpreting the cell as a formula.
    offset = int(text.startswith(tuple("=+-@")))
    text = " " * offset + text
    identifier = f"use:{row['period']}:{row['document']}-{row['number']}-{row['start']}"
    cells = [
        row["word"], "", row["date"], row["period"], identifier, "", text,
        f"{row['start'] + offset}:{row['end'] + offset}", f"0:{len(text)}", row["sense"],
        "to" if row["period"] == periods[1] else "from",
        *(_escape_formula(row.get(n, "")) for n in ("unit", "speaker_unit", "stratum")),
    ]  # fmt: skip
    return [text if cell is text else " ".join(str(cell).split()) for cell in cells]


def _escape_formula(value: str) -> str:
    return f"'{value}" if value.startswith(tuple("=+-@")) else value


def _write_tsv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write atomically: either all ``rows`` reach the disk, or the old file remains."""
    temporary_path = path.with_name(f".{path.name}")
    with temporary_path.open("w", encoding="utf-8", newline="") as file:
        file.writelines("\t".join(row) + "\n" for row in rows)
        file.flush()
        os.fsync(file.fileno())
    temporary_path.replace(path)


def _has_format_marker(root: Path) -> bool:
    return (root / "FORMAT").is_file() and (root / "FORMAT").read_text() in (FORMAT, "")


def load_word_stores(root: Path) -> list[WordStore]:
    """Load the store of each word that the annotation page has opened under ``root``."""
    if not _has_format_marker(root):
        return []
    return [WordStore(path.parent) for path in sorted(root.glob("data/*/uses.csv"))]


def find_word_stores(path: Path) -> list[WordStore]:
    """Load the stores in a run, its ``judgments``, their ``data``, or a word directory."""
    if (
        path.is_dir()
        and (path / "uses.csv").exists()
        and _has_format_marker(path.resolve().parents[1])
    ):
        return [WordStore(path)]
    roots = [path, path / JUDGMENTS_DIRECTORY, *[path.resolve().parent] * (path.name == "data")]
    return next(filter(None, map(load_word_stores, roots)), [])
