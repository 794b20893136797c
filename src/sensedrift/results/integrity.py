"""Detect tables that were truncated or edited after a run was saved.

``run.json`` has a ``manifest`` with each table's SHA-256, row count and columns. Runs saved without
one are checked for consistency between their tables instead.
"""

import csv
import hashlib
import logging
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from sensedrift.errors import InputError
from sensedrift.results.schema import TABLES, apply_schema
from sensedrift.results.spreadsheet import read_csv

logger = logging.getLogger(__name__)


class ManifestEntry(TypedDict):
    sha256: str
    row_count: int
    columns: list[str]


@dataclass
class StoredTables:
    """All fields are keyed by table name."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    damaged: dict[str, str] = field(default_factory=dict)
    """The cause, for tables that are unreadable or incomplete. They are not in ``tables``."""
    edited: set[str] = field(default_factory=set)
    """Tables that are complete, but whose checksum differs from the manifest's."""


def make_damage_error(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is missing or damaged: {cause.rstrip('.')}. Restore the file, or make the run "
        f"again with `sensedrift repeat {path.parent} --out {path.parent}`."
    )


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_manifest_entry(path: Path, table: pd.DataFrame) -> ManifestEntry:
    return {"sha256": hash_file(path), "row_count": len(table), "columns": list(table)}


def read_tables(
    directory: Path, record: Mapping[str, Any], model_words: Collection[str]
) -> StoredTables:
    """Read and verify the tables that ``record``, the content of ``run.json``, lists."""
    stored, manifest = StoredTables(), record.get("manifest", {})
    for name, layout in TABLES.items():
        if layout.file not in record["files"]:
            continue
        path, entry = directory / layout.file, manifest.get(layout.file)
        try:
            stored.tables[name] = _read_table(name, path, entry)
            if entry and hash_file(path) != entry["sha256"]:
                stored.edited.add(name)
        except (OSError, ValueError, TypeError) as error:
            stored.damaged[name] = getattr(error, "strerror", None) or str(error).strip()
    if record["command"] == "compare" and (stored.edited or not manifest):
        periods = [period["name"] for period in record["periods"]]
        for name, cause in dict(_find_inconsistencies(stored.tables, periods, model_words)).items():
            stored.damaged[name] = cause
            del stored.tables[name]
    return stored


def _read_table(name: str, path: Path, entry: ManifestEntry | None) -> pd.DataFrame:
    table = read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    columns = entry["columns"] if entry else TABLES[name].columns.split()
    if missing := set(columns) - set(table):
        raise ValueError(f"it has no column {min(missing)}")
    if entry and len(table) != entry["row_count"]:
        raise ValueError(f"its row count is {len(table):,}, not {entry['row_count']:,}")
    return apply_schema(name, table[columns] if entry else table)


def _find_inconsistencies(
    tables: Mapping[str, pd.DataFrame], periods: Sequence[str], model_words: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each table that lacks rows which the other files imply, and the cause."""
    words = set(model_words) or {word for name in ("changes", "series", "usages") if name in tables
                                 for word in tables[name]["word"].unique()}  # fmt: skip
    for name in tables.keys() & {"changes", "series", "findings"}:
        if mismatched := words ^ set(tables[name]["word"]):
            yield name, f"its rows don't match the run for the word '{min(mismatched)}'"
    if (changes := tables.get("changes")) is not None:
        pair_count = len(changes[["from", "to"]].drop_duplicates())
        has_all_periods = {*changes["from"], *changes["to"]} == set(periods)
        if not has_all_periods or len(changes) != len(words) * pair_count:
            yield "changes", "it doesn't have a row for each word and pair of periods"
    if (senses := tables.get("senses")) is not None and "usages" in tables:
        row_counts = senses[senses["period"].isin(periods)].value_counts(["word", "sense"])
        used = tables["usages"][["word", "sense"]].query("sense != ''").value_counts()
        if (row_counts != len(periods)).any() or not used.index.isin(row_counts.index).all():
            yield "senses", "it doesn't have a row for each sense and period"


def back_up_edited_tables(directory: Path, record: Mapping[str, Any], staging: Path) -> None:
    """Copy the tables that a user changed, before the files in ``staging`` replace them."""
    for layout in TABLES.values():
        path = directory / layout.file
        if layout.file not in record.get("files", ()) or not path.is_file():
            continue
        checksum, entry = hash_file(path), record.get("manifest", {}).get(layout.file)
        if entry:
            is_edited = checksum != entry["sha256"]
        else:
            known = {*layout.columns.split(), *layout.optional.split()}
            is_edited = not _read_header(path) <= known | _read_header(staging / layout.file)
        if is_edited:
            backup = shutil.copyfile(path, path.with_stem(f"{path.stem}-edited-{checksum[:8]}"))
            logger.warning("%s had been changed. That version is kept as %s.", path, backup.name)


def _read_header(path: Path) -> set[str]:
    if path.suffix != ".csv" or not path.exists():
        return set()
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return set(next(csv.reader(file), ()))
