"""The result of a run."""

import html
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self, cast

import numpy as np
import pandas as pd

from sensedrift.analysis.judging.migration import migrate_store
from sensedrift.analysis.judging.stores import tabulate_human_verdicts
from sensedrift.analysis.tables import TableBuilder, build_secondary_verdict_tables
from sensedrift.analysis.verdicts import Rule
from sensedrift.api.recompute import (
    apply_corrections,
    load_revised_word,
    require_basis,
    restore_study,
)
from sensedrift.api.run_inputs import open_run_index
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.judgment_store import JUDGMENTS_DIRECTORY, load_word_stores
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.encoder.protocol import Encoder, Vectors
from sensedrift.indexing.directory import update_run_index
from sensedrift.results.corrections import Corrections
from sensedrift.results.data import RunData
from sensedrift.results.metadata import resolve_metadata_key
from sensedrift.results.run_directory import (
    REPORT_FILE,
    check_writable,
    lock_corrections,
    replace_report,
)
from sensedrift.settings import Settings

logger = logging.getLogger(__name__)


class Result(RunData):
    """The tables of a run as data frames, with the record of how it was made in ``run``.

    docs/results.md describes the tables.

    Example:
        result = sensedrift.compare("old.txt", "new.txt", words=["plane", "record"])
        print(result.changed_words, result.senses)
    """

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Load a saved run, with its corrections applied.

        Args:
            folder: The run directory.

        Returns:
            The result.

        Example:
            sensedrift.load("run").changes
        """
        stored = super().load(folder)
        return stored.with_corrections(stored.corrections)

    def with_corrections(
        self, corrections: Corrections, model: PathLike | Encoder | None = None
    ) -> Self:
        """Return a copy of the run with ``corrections`` instead of its own."""
        return cast(Self, apply_corrections(self, corrections, model))

    def rethreshold(self, threshold: float | None, significance: float | None = None) -> Self:
        """Recompute the verdicts from the stored scores, without encoding.

        Args:
            threshold: The minimum score of a change, or None for the default rule.
            significance: The false discovery rate; 1 disables the test. None keeps the run's.

        Returns:
            A new result.

        Example:
            stricter = sensedrift.load("run").rethreshold(0.5)
        """
        settings = self.run["settings"] | {"threshold": threshold}
        if significance is not None:
            settings["significance"] = Settings(significance=significance).significance
        level, ordered = settings["significance"], self.record.texts.ordered
        tables = self.tables | Rule(level, threshold).apply_to_tables(
            self.tables, self.record.method
        )
        tables |= build_secondary_verdict_tables(tables, level, self.periods, ordered)
        return self.copy_with(run=self.run | {"settings": settings}, tables=tables)

    def save(self, folder: PathLike) -> Self:
        """Write the run directory. A run that is there is replaced, and other files are kept.

        Args:
            folder: The directory to write to.

        Returns:
            The result as saved. If it was never corrected, it adopts the directory's corrections.

        Example:
            result.save("run")
        """
        check_writable(folder := Path(folder), self.record.command)
        with lock_corrections(folder):
            is_uncorrected = not (self.corrections.entries or self.live.stored.entries)
            result = self.with_corrections(Corrections.read(folder)) if is_uncorrected else self
            result.write_to(folder)
        return result

    def write_to(self, directory: Path) -> None:
        """Commit the tables and this result's own corrections, and then write the report.

        A failure of the report is logged, not raised: the run is saved, so a caller must not retry.
        """
        check_writable(directory, self.record.command)
        with lock_corrections(directory):
            previous_report = self.read_reusable_report(directory)
            texts = open_run_index(self)
            self.write(directory)
            update_run_index(texts, directory)
            try:
                replace_report(directory, self.run, self.render_report(directory, previous_report))
            except Exception as error:
                logger.warning(
                    "The run is saved in %s, but %s couldn't be written: %r. `sensedrift app %s` "
                    "shows the run, and writes its report.",
                    *(directory, REPORT_FILE, error, directory),
                )

    def read_human_verdicts(self, directory: Path) -> pd.DataFrame:
        """Return the verdicts of the judgments in ``directory`` that were made on these texts."""
        stores = map(migrate_store, load_word_stores(directory / JUDGMENTS_DIRECTORY))
        return tabulate_human_verdicts(
            s for s in stores if s.is_from_run(self.usages, self.record.fingerprint)
        )

    def report(self, people: pd.DataFrame | None = None) -> str:
        """Render the report.

        Args:
            people: Verdicts from human judgments, to show beside the model's.

        Returns:
            One self-contained HTML page.

        Example:
            html = result.report()
        """
        from sensedrift.report.page import render_page

        return render_page(self, people)

    def read_reusable_report(self, directory: Path) -> str:
        """Return the report in ``directory`` if it shows this run's model output, or else ""."""
        is_reusable = self.has_basis_in(directory) and (directory / REPORT_FILE).is_file()
        return (directory / REPORT_FILE).read_text("utf-8", "replace") if is_reusable else ""

    def render_report(self, directory: Path, previous_report: str) -> str:
        """Render with the judgments in ``directory``, reusing uncorrected words' evidence."""
        from sensedrift.report.page import render_page

        return render_page(self, self.read_human_verdicts(directory), previous_report)

    def by(self, column: str, words: str | Iterable[str] | None = None) -> Self:
        """Compute ``group_shares`` and ``group_changes`` for another metadata column.

        They are based on the run's sample, whereas ``compare(by=...)`` samples each group.

        Args:
            column: The metadata column whose values are the groups.
            words: The words to include. The default is all of the run's words.

        Returns:
            A new result with those tables.

        Example:
            result.by("party").group_changes
        """
        key = resolve_metadata_key(self.usages, column, "--by")
        grouped = self.copy_with(run=self.run | {"grouped_by": key})
        rows = TableBuilder(study := restore_study(grouped), self.record.method, len(self.words))
        for word in self.select_words(words):
            if revised := load_revised_word(self, word):
                rows.add_groups(revised, self.get_sense_labels(word))
        group_tables = {
            name: table for name, table in rows.build_tables().items() if name.startswith("group")
        }
        group_tables |= build_secondary_verdict_tables(
            group_tables, self.record.settings.significance, self.periods, study.ordered
        )
        tables = {name: t for name, t in self.tables.items() if not name.startswith("group")}
        return grouped.copy_with(tables=tables | group_tables)

    def vectors(self, word: str | None = None) -> Vectors:
        """Return the usages' vectors.

        Args:
            word: The word whose usages to include. The default is all words.

        Returns:
            An array with a unit vector for each selected row of ``usages``.

        Example:
            result.vectors("record")
        """
        stored = require_basis(self).words
        usages = (
            self.usages
            if word is None
            else self.usages[self.usages["word"] == self.resolve_word(word)]
        )
        parts = [
            stored[name].vectors[numbers]
            for name, numbers in usages.groupby("word", sort=False)["number"]
        ]
        return np.vstack(parts or [np.empty((0, 0))]).astype(np.float32)

    def figure(
        self,
        word: str | Iterable[str],
        path: PathLike,
        kind: str = "shares",
        by: str | None = None,
        counted: str = "usages",
    ) -> None:
        """Save a figure at print size.

        Args:
            word: One word, or several with a panel each.
            path: An .svg, .pdf or .png file.
            kind: ``shares``, ``frequency``, ``map`` or ``matrix``.
            by: A metadata column, whose groups get a panel each.
            counted: Whether the groups are counted by ``usages`` or by ``speakers``.

        Example:
            result.figure("record", "record.svg", kind="map")
        """
        from sensedrift.report.print_figures import save_figure

        words = self.select_words(word)
        needs_regrouping = by and normalize_column_name(by) != self.record.grouped_by
        save_figure(
            self.by(by, words) if by and needs_regrouping else self,
            words,
            kind,
            Path(path),
            by and counted,
        )

    def __repr__(self) -> str:
        changed, words = len(self.changed_words), self.changes["word"].nunique()
        periods = ", ".join(self.periods)
        return f"<Result: {changed} of {words} words changed; {periods}>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report())
        return (
            '<iframe title="sensedrift report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:44rem;border:0" srcdoc="{page}"></iframe>'
        )


load = Result.load
Run = Result | str | os.PathLike[str]
"""A result, or its run directory."""


def resolve_run(run: Run) -> Result:
    return run if isinstance(run, Result) else load(run)
