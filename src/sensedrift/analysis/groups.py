"""Test and date a word's change within each value of a metadata column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sensedrift.analysis.fdr import adjust_p_values
from sensedrift.analysis.origins import build_design
from sensedrift.analysis.rows import GroupRow, GroupShareRow
from sensedrift.analysis.series import MAX_DATED_P_VALUE
from sensedrift.analysis.study import Study
from sensedrift.corpus.metadata import get_normalized_values
from sensedrift.stats.measures import Floats
from sensedrift.stats.scores import Observations
from sensedrift.stats.series import Series, Shape
from sensedrift.stats.shares import estimate_shares
from sensedrift.stats.shift import MIN_EFFECT
from sensedrift.stats.units import build_sum_matrix, factorize_columns, get_group_values

COUNT_MODES = ("usages", "speakers")
MIN_GROUP_SIZE = 3
"""A period is tested only if the group has this many usages or speakers in it."""
MAX_PERMUTATIONS = 2000


def build_group_rows(
    word: str,
    usages: pd.DataFrame,
    weights: Floats,
    labels: dict[str, str],
    study: Study,
) -> Iterator[GroupRow | GroupShareRow]:
    """``weights`` has a row per usage, and a column per sense id in ``labels``."""
    column, columns = study.by, frozenset([study.by])
    keys = np.array(
        [get_normalized_values(about, columns).get(column, "") for about in usages["about"]], object
    )
    usages, weights, keys = usages[keys != ""], weights[keys != ""], keys[keys != ""]
    if usages.empty:
        return
    _, first_rows, group = np.unique(keys, return_index=True, return_inverse=True)
    names = [usages["about"].iloc[first][column] for first in first_rows]
    period = usages["period"].map(study.periods.index).to_numpy(np.intp)
    # If the groups are the speakers, each would have a single unit, so documents are used.
    design = build_design(
        usages.assign(speaker="") if column == study.origins.unit else usages, period
    )
    assert design.speaker is not None
    speaker_cell = factorize_columns(
        design.speaker, np.where(design.speaker < 0, design.document, -1), period, group
    )
    cell_rows = get_group_values(speaker_cell, np.arange(len(speaker_cell)))
    cell_means = build_sum_matrix(speaker_cell) @ weights / np.bincount(speaker_cell)[:, None]
    views = (
        (Observations(design, weights), group),
        (Observations(design[cell_rows], cell_means), group[cell_rows]),
    )
    for group_index, name in enumerate(names):
        sizes = [
            np.bincount(s.period[g == group_index], minlength=len(study.periods)) for s, g in views
        ]
        for counted, (observations, groups) in zip(COUNT_MODES, views, strict=True):
            in_group = observations[groups == group_index]
            for p in np.unique(in_group.period).tolist():
                in_period = in_group[in_group.period == p]
                estimates = np.transpose(
                    estimate_shares(in_period.weights, in_period.design)
                ).tolist()
                row_key = word, name, counted, study.periods[p]
                counts = int(sizes[0][p]), int(sizes[1][p])
                for sense, (share, low, high) in zip(labels.items(), estimates, strict=True):
                    yield GroupShareRow(*row_key, *sense, share, low, high, *counts)
            row = GroupRow(word, name, counted, int(sizes[0].sum()))
            rng = study.create_rng(word, "group", keys[first_rows[group_index]], counted)
            _add_course(row, in_group, list(labels), study, rng)
            _add_difference(row, observations, groups == group_index, study, rng)
            yield row


def _add_course(
    row: GroupRow,
    observations: Observations,
    senses: list[str],
    study: Study,
    rng: np.random.Generator,
) -> None:
    present = np.flatnonzero(np.bincount(observations.period) >= MIN_GROUP_SIZE)
    if len(present) < 2:
        return
    series = Series(observations[np.isin(observations.period, present)], study.ordered)
    course = series.trajectory
    shift = series.seen.select_periods(*course.contrast).shift
    row.effect, row.p_value = (
        max(shift.compute_excess_divergence(rng), 0) ** 0.5,
        series.compute_p_value(rng, MAX_PERMUTATIONS),
    )
    if row.p_value <= MAX_DATED_P_VALUE:
        row.rising = senses[np.diff(shift.shares, axis=0).argmax()]
        row.when = study.periods[course.midpoint if study.ordered else course.contrast[1][0]]
        row.shape = course.shape or ""
        if study.ordered and course.shape != Shape.SPIKE:
            row.when_low, row.when_high = (
                study.periods[p] for p in series.estimate_date_interval(rng)
            )


def _add_difference(
    row: GroupRow,
    observations: Observations,
    in_group: np.ndarray,
    study: Study,
    rng: np.random.Generator,
) -> None:
    """Compare the group with all others, both stratified by period and in each period.

    A group that changed first differs only until the others follow.
    """
    group_design = replace(
        observations.design,
        period=in_group.astype(np.intp),
        stratum=observations.period,
        uncut=None,
    )
    by_group, counts = (
        observations.with_design(group_design),
        np.zeros((len(study.periods), 2), int),
    )
    np.add.at(counts, (observations.period, group_design.period), 1)
    if not len(shared := np.flatnonzero(counts.min(1) >= MIN_GROUP_SIZE)):
        return
    subsets = {"": by_group} if len(shared) > 1 else {}
    subsets |= {study.periods[p]: by_group[observations.period == p] for p in shared.tolist()}
    results = [
        (
            subset.shift.compute_p_value(rng, MAX_PERMUTATIONS) * len(subsets),
            max(subset.shift.compute_excess_divergence(rng), 0) ** 0.5,
            when,
        )
        for when, subset in subsets.items()
        if subset.design.is_testable
    ]
    if results:
        p_value, row.difference, when = min(
            [result for result in results if result[1] >= MIN_EFFECT] or results
        )
        row.difference_p = min(p_value, 1)
        row.difference_when = when if p_value <= MAX_DATED_P_VALUE else ""


def add_group_verdicts(
    table: pd.DataFrame, significance: float, periods: list[str]
) -> pd.DataFrame:
    """Add q-values and verdicts, and sort each word's groups by the date of their change."""
    table = table.copy()
    tests = (
        ("changed", "effect", "p_value", "q_value"),
        ("differs", "difference", "difference_p", "difference_q"),
    )
    for verdict, size, p_value, q_value in tests:
        table[q_value] = adjust_p_values(table[p_value], table["counted"])
        passed = (table[q_value] <= significance) & (table[size] >= MIN_EFFECT)
        table[verdict] = passed.astype("boolean").mask(table[q_value].isna())
    period_indices, changed = {p: n for n, p in enumerate(periods)}, table["changed"].fillna(False)
    date, earliest = (
        table[name].where(changed).map(period_indices) for name in ("when", "when_low")
    )
    order = table.assign(date=date, earliest=earliest).sort_values(
        ["word", "counted", "date", "earliest", "group"], ascending=[True, False, True, True, True]
    )
    return table.loc[order.index].reset_index(drop=True)
