"""A run's tables and record, in memory and on disk."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from sensedrift.analysis.basis import Basis
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.loading import Input
from sensedrift.corpus.metadata import normalize_value
from sensedrift.corpus.targets import clean_targets, split_variants, split_words
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.results.basis_files import FILES as BASIS_FILES
from sensedrift.results.basis_files import link_basis, read_basis, stat_basis, write_basis
from sensedrift.results.corrections import FILE as CORRECTIONS
from sensedrift.results.corrections import Corrections
from sensedrift.results.integrity import make_damage_error, make_manifest_entry, read_tables
from sensedrift.results.migrations import add_missing_reasons
from sensedrift.results.record import RunRecord
from sensedrift.results.run_directory import (
    RECORD_FILE,
    REPORT_FILE,
    RUN_FILES,
    read_record,
    replace_run,
)
from sensedrift.results.schema import TABLES, apply_schema
from sensedrift.results.spreadsheet import check_not_input, write_csv

_NOT_REBUILDABLE = {"findings", "turnover"}
"""These tables hold counts over the whole corpus, which the model's files don't have."""


@dataclass(frozen=True)
class RuntimeState:
    """The state of a run that exists only in this process."""

    inputs: Mapping[str, Input] | None = None
    model: str | Encoder | None = None
    folder: Path | None = None
    stored: Corrections = field(default_factory=Corrections)
    """The corrections that the directory had when it was last read or written."""
    output: tuple[int, ...] | None = None
    """``stat_basis`` of the model's files at that time; None once the basis has been extended."""


class RunData:
    """A run's tables. ``run`` is the content of ``run.json``, and ``record`` its typed form."""

    def __init__(
        self,
        run: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame],
        basis: Basis | None = None,
        corrections: Corrections | None = None,
        live: RuntimeState | None = None,
    ) -> None:
        self.run: dict[str, Any] = json.loads(json.dumps(run))
        self.record = RunRecord.from_json(self.run)
        significance = self.record.settings.significance
        self.tables = {
            name: add_missing_reasons(apply_schema(name, table), significance)
            for name, table in tables.items()
        }
        self.basis, self.corrections, self.live = (
            basis,
            corrections or Corrections(),
            live or RuntimeState(),
        )
        self.notes: list[str] = []
        """Messages from the command that produced this run, such as the rows that it skipped."""
        self.revised: list[str] = []
        """The words that were recomputed to produce this run."""
        self.invalid_tables: dict[str, str] = {}
        """After ``load``: the tables that must be rebuilt from ``basis``, each with the cause."""

    def copy_with(
        self,
        run: Mapping[str, Any] | None = None,
        tables: Mapping[str, pd.DataFrame] | None = None,
        basis: Basis | None = None,
        corrections: Corrections | None = None,
    ) -> Self:
        """Return a copy with the given parts replaced."""
        new = type(self)(
            run or self.run,
            tables or {},
            basis or self.basis,
            corrections or self.corrections,
            self.live,
        )
        new.tables = new.tables or self.tables
        if new.basis is not self.basis:
            new.live = replace(new.live, output=None)
        return new

    @cached_property
    def words(self) -> list[str]:
        """The run's words, in the order in which they were requested."""
        return list(self.basis.words if self.basis else dict.fromkeys(self.changes["word"]))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        by_variant = {
            normalize_value(v): word for word in reversed(self.words) for v in split_variants(word)
        }
        return (
            by_variant
            | {normalize_value(w): w for w in reversed(self.words)}
            | {w: w for w in self.words}
        )

    def find_word(self, query: str) -> str | None:
        """Return the run's word for ``query``, ignoring case, part of speech and other variants."""
        if self.basis and query in self.basis.words:
            return query
        return self._spellings.get(query) or self._spellings.get(normalize_value(query))

    def resolve_word(self, query: str) -> str:
        if not (word := self.find_word(query)):
            raise InputError(f"The result has no word '{query}'.")
        return word

    def check_output(self, out: PathLike | None) -> None:
        """Raise InputError if ``out`` is one of the run's inputs or one of its own files."""
        given, directory = self.record.given, self.live.folder
        paths = [*filter(None, given.inputs.values()), *given.files.values()] if given else []
        run_files = [directory / name for name in (*RUN_FILES, CORRECTIONS)] if directory else []
        check_not_input(
            out, [*paths, *run_files, *(input_file.name for input_file in self.record.inputs)]
        )

    def get_sense_labels(self, word: str) -> dict[str, str]:
        """Return the labels of the word's senses, keyed by sense id."""
        rows = self.senses[self.senses["word"] == word]
        return dict(zip(rows["sense"], rows["label"], strict=True))

    def select_words(self, words: str | Iterable[str] | None) -> list[str]:
        """Resolve ``words`` to the run's words. None selects all."""
        if words is None:
            return self.words
        if isinstance(words, str):
            words = [words] if self.find_word(words) else split_words(words)
        return list(dict.fromkeys(map(self.resolve_word, clean_targets(words))))

    @property
    def changes(self) -> pd.DataFrame:
        """A row per word and pair of periods, most changed first."""
        return self.tables["changes"]

    @property
    def senses(self) -> pd.DataFrame:
        """A row per word, sense and period."""
        return self.tables["senses"]

    @property
    def usages(self) -> pd.DataFrame:
        """A row per usage that was scored."""
        return self.tables["usages"]

    @property
    def set_apart(self) -> pd.DataFrame:
        """A row per sampled hit that isn't the word: a name, a prefix or another word."""
        table = self.tables.get("set_apart")
        return apply_schema("set_apart", pd.DataFrame()) if table is None else table

    @property
    def pairs(self) -> pd.DataFrame:
        """Ratings from 1 to 4 of pairs of usages, by their ``number``."""
        return self.tables["pairs"]

    @property
    def series(self) -> pd.DataFrame | None:
        """With over two periods: a row per word, on whether and when it changed."""
        return self.tables.get("series")

    @property
    def verdicts(self) -> pd.DataFrame:
        """The table with the primary verdicts: ``series`` if there is one, or else ``changes``."""
        return self.changes if self.series is None else self.series

    @property
    def changed_words(self) -> list[str]:
        """The words that changed, over all periods or between any two."""
        tables = [self.verdicts, self.changes]
        return list(dict.fromkeys(w for t in tables for w in t["word"][t["changed"].fillna(False)]))

    @property
    def turnover(self) -> pd.DataFrame | None:
        """In a search of the vocabulary: the words that appeared or vanished."""
        return self.tables.get("turnover")

    @property
    def finds(self) -> pd.DataFrame | None:
        """In a search: the words that changed or merit inspection, most interesting first."""
        return self.tables.get("finds")

    @property
    def findings(self) -> pd.DataFrame | None:
        """A row per word, on its meaning, its contexts and its frequency."""
        return self.tables.get("findings")

    @property
    def group_shares(self) -> pd.DataFrame | None:
        """With ``by``: a row per word, group, counting mode, period and sense."""
        return self.tables.get("group_shares")

    @property
    def group_changes(self) -> pd.DataFrame | None:
        """With ``by``: when each group changed, and whether it differs from the others."""
        return self.tables.get("group_changes")

    @property
    def periods(self) -> list[str]:
        """The names of the periods, in order."""
        return [period.name for period in self.record.texts.periods]

    def write(self, directory: Path) -> None:
        """Replace the run in ``directory``, with its corrections, in one transaction.

        This removes the report, which is then out of date. The caller holds ``lock_corrections``.
        """

        def write_files(staging: Path) -> None:
            manifest = {}
            for name, table in self.tables.items():
                path = staging / TABLES[name].file
                if path.suffix == ".csv":
                    write_csv(table, path)
                else:
                    table.to_parquet(path, index=False, compression="zstd")
                manifest[path.name] = make_manifest_entry(path, table)
            files = [*manifest, REPORT_FILE, RECORD_FILE]
            if self.basis:
                if not (self.has_basis_in(directory) and link_basis(directory, staging)):
                    write_basis(self.basis, staging)
                files += BASIS_FILES
            self._write_corrections(directory, staging)
            record = json.dumps(self.run | {"files": files, "manifest": manifest}, indent=2)
            (staging / RECORD_FILE).write_text(f"{record}\n", "utf-8")

        replace_run(directory, self.record.command, write_files)
        self.live = replace(
            self.live, folder=directory, stored=self.corrections, output=stat_basis(directory)
        )

    def write_corrections(self, directory: Path) -> None:
        """Write only ``corrections.json``. The caller holds ``lock_corrections``."""
        self._write_corrections(directory, directory)
        self.live = replace(self.live, folder=directory, stored=self.corrections)

    def _write_corrections(self, directory: Path, output_directory: Path) -> None:
        """Write the corrections, backing up any in ``directory`` that these don't derive from."""
        existing = Corrections.read(directory)
        if existing != self.corrections:
            if existing.entries and existing != self.live.stored:
                existing.back_up(directory)
            self.corrections.write(output_directory)

    def has_basis_in(self, directory: Path) -> bool:
        """Whether ``directory`` holds this run's model output."""
        return self.live.output is not None and self.live.output == stat_basis(directory)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Read a saved run. Tables that the model's files can rebuild may be ``invalid_tables``.

        Raises:
            InputError: Any other file is damaged. The message names it.
        """
        directory = Path(folder)
        record, basis_stat = read_record(directory), stat_basis(directory)
        try:
            RunRecord.from_json(record)
            has_basis = BASIS_FILES[0] in record["files"]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{directory / RECORD_FILE} is damaged: {error!r}.") from error
        basis = read_basis(directory) if has_basis else None
        stored = read_tables(directory, record, basis.words if basis else ())
        rebuildable = TABLES.keys() - _NOT_REBUILDABLE if basis and basis.constants["scale"] else ()
        for name, cause in stored.damaged.items():
            if name not in rebuildable:
                raise make_damage_error(directory / TABLES[name].file, cause)
        edited = {name: "it was edited" for name in stored.edited if name in rebuildable}
        corrections = Corrections.read(directory)
        run = cls(
            {key: value for key, value in record.items() if key not in ("files", "manifest")},
            {name: table for name, table in stored.tables.items() if name not in edited},
            basis,
            corrections,
            RuntimeState(folder=directory, stored=corrections, output=basis_stat),
        )
        run.invalid_tables = edited | stored.damaged
        return run
