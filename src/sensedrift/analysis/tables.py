"""Collect every word's rows, then correct for multiple testing and add the verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from sensedrift.analysis.changes import build_change_rows
from sensedrift.analysis.contexts import build_contexts_row
from sensedrift.analysis.drift import Drift
from sensedrift.analysis.evidence import build_pair_table, build_sense_rows, describe_usages
from sensedrift.analysis.fdr import compute_q_values, compute_step_q_values
from sensedrift.analysis.findings import add_finding_verdicts
from sensedrift.analysis.groups import add_group_verdicts, build_group_rows
from sensedrift.analysis.revised_word import RevisedWord
from sensedrift.analysis.rows import (
    ChangeRow,
    ContextsRow,
    GroupRow,
    GroupShareRow,
    Row,
    SenseRow,
    SeriesRow,
    to_frame,
)
from sensedrift.analysis.search.finds import build_finds_table
from sensedrift.analysis.series import build_series_row
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import Rule
from sensedrift.methods.protocol import Method
from sensedrift.methods.word import Word
from sensedrift.senses.labels import RESIDUAL_LABEL
from sensedrift.stats.shift import MIN_EFFECT_LOWER_BOUND

_ROW_TYPES: dict[str, type[Row]] = {
    "changes": ChangeRow,
    "series": SeriesRow,
    "senses": SenseRow,
    "findings": ContextsRow,
    "group_shares": GroupShareRow,
    "group_changes": GroupRow,
}
_FRAME_NAMES = "usages", "pairs", "set_apart"


class TableBuilder:
    """Accumulates the table rows of the words that are added."""

    def __init__(self, study: Study, method: Method, count: int) -> None:
        """``count`` is the number of words in the run."""
        self.study, self.method = study, method
        self.max_matrix_usages = max(60 if count <= 200 else 28, 4 * len(study.periods))
        self.rows: dict[type, list[Any]] = defaultdict(list)
        self.frames: dict[str, list[pd.DataFrame | None]] = {name: [] for name in _FRAME_NAMES}
        self.frequencies: dict[str, int] = {}

    def add(self, word: Word, revised: RevisedWord | None = None) -> None:
        study, method, rows = self.study, self.method, self.rows
        rows[ChangeRow] += build_change_rows(word, study, method)
        if len(study.periods) > 2 and not word.compared:
            rows[SeriesRow].append(build_series_row(word, study, method))
        if not method.by_people:
            rows[ContextsRow].append(build_contexts_row(word, study))
        self.frequencies[word.name] = sum(word.counts)
        if word.screened_out:
            return
        usages = describe_usages(word, study)
        rows[SenseRow] += (senses := list(build_sense_rows(word, usages, study)))
        self.frames["usages"].append(usages)
        self.frames["pairs"].append(build_pair_table(word, study, self.max_matrix_usages))
        self.frames["set_apart"].append(word.excluded_usages)
        if study.by and study.scale and word.assignment:
            labels = {row.sense: row.label for row in senses}
            self.add_groups(revised or RevisedWord(word, study.scale), labels)

    def extend(self, other: TableBuilder) -> None:
        for kind, rows in other.rows.items():
            self.rows[kind] += rows
        for name, frames in other.frames.items():
            self.frames[name] += frames
        self.frequencies |= other.frequencies

    def add_groups(self, revised: RevisedWord, labels: Mapping[str, str]) -> None:
        usages, weights = revised.get_group_usages(self.study.groups_sampled)
        is_used = np.asarray(weights.any(0))
        sense_labels = {
            sense: labels.get(sense, RESIDUAL_LABEL) for sense in compress(revised.senses, is_used)
        }
        for row in build_group_rows(
            revised.model.name, usages, weights[:, is_used], sense_labels, self.study
        ):
            self.rows[type(row)].append(row)

    def list_rows_needing_drift(self) -> list[ChangeRow | SeriesRow]:
        # Each contrast costs permutations, and most series shift too little for drift to matter.
        series = [row for row in self.rows[SeriesRow] if row.effect_low >= MIN_EFFECT_LOWER_BOUND]
        return [row for row in (*self.rows[ChangeRow], *series) if row.contrast]

    def add_drift(self, drift: Drift, rows: Iterable[ChangeRow | SeriesRow]) -> None:
        for row in rows:
            assert row.contrast
            row.drift = drift.estimate(self.frequencies[row.word], row.contrast)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables without q-values and verdicts, which depend on all words of a run."""
        tables = {
            name: to_frame(kind, self.rows[kind])
            for name, kind in _ROW_TYPES.items()
            if self.rows[kind] or name in ("changes", "senses")
        }
        for name, parts in self.frames.items():
            if name != "set_apart" or any(part is not None for part in parts):
                joined = pd.concat([pd.DataFrame(), *parts], ignore_index=True)
                tables[name] = joined.drop(columns=["draw", "role"], errors="ignore")
        return tables


def add_verdicts(
    tables: Mapping[str, pd.DataFrame], method: Method, periods: list[str], ordered: bool
) -> dict[str, pd.DataFrame]:
    """Return ``tables`` with their q-values and verdicts."""
    updated = dict(tables) | build_verdict_tables(tables, method)
    return updated | build_secondary_verdict_tables(
        updated, method.settings.significance, periods, ordered
    )


def build_secondary_verdict_tables(
    tables: Mapping[str, pd.DataFrame], significance: float, periods: list[str], ordered: bool
) -> dict[str, pd.DataFrame]:
    """Return ``findings``, ``finds`` and ``group_changes``, where present, with their verdicts."""
    updated = {}
    if "findings" in tables:
        updated["findings"] = add_finding_verdicts(tables, significance, ordered)
    if "turnover" in tables and "separation" in tables["changes"]:
        updated["finds"] = build_finds_table(tables)
    if "group_changes" in tables:
        updated["group_changes"] = add_group_verdicts(
            tables["group_changes"], significance, periods
        )
    return updated


def build_verdict_tables(
    tables: Mapping[str, pd.DataFrame], method: Method
) -> dict[str, pd.DataFrame]:
    """Return ``changes`` and any ``series`` with verdicts. Words are tested before their steps."""
    tables = {name: tables[name].copy() for name in ("changes", "series") if name in tables}
    steps = tables["changes"]
    if (words := tables.get("series")) is not None:
        words["q_value"] = compute_q_values(words)
        steps["q_value"] = compute_step_q_values(steps, words, method.settings.significance)
    else:
        # The annotation page's stopping rule tests each word separately.
        steps["q_value"] = steps["p_value"] if "settled" in steps else compute_q_values(steps)
    return {
        name: table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
        for name, table in Rule.from_settings(method.settings)
        .apply_to_tables(tables, method)
        .items()
    }
