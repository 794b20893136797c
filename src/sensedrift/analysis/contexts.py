"""Test whether a word's collocates changed."""

from collections import Counter

import numpy as np

from sensedrift.analysis.rows import ContextsRow
from sensedrift.analysis.study import Study
from sensedrift.methods.word import Word
from sensedrift.stats.scores import Observations
from sensedrift.stats.series import Series, Shape
from sensedrift.usages.neighbours import find_collocates

MAX_COLLOCATES, MIN_USAGE_COUNT = 30, 5
"""The test uses this many of the most common collocates, each in at least this many usages."""
MIN_DIFFERENCE, MIN_RATIO = 0.08, 2
"""A collocate has changed if its share of the usages did by this difference and this factor."""
MAX_PERMUTATIONS = 1000
MAX_DESCRIBED_P_VALUE = 0.2
MAX_LISTED_COLLOCATES = 3


def build_contexts_row(word: Word, study: Study) -> ContextsRow:
    row, present = ContextsRow(word.name), study.list_frequent_periods(word)
    if len(present) < 2:
        return row
    collocate_sets = [{*find_collocates(*span, study.language)} - {""} for span in word.spans]
    counts = Counter(name for collocates in collocate_sets for name in collocates)
    names = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_COLLOCATES]
    if not (names := [name for name in names if counts[name] >= MIN_USAGE_COUNT]):
        return row
    indicators = np.array(
        [[name in collocates for name in names] for collocates in collocate_sets], float
    )
    observations = Observations(study.build_design(word), indicators)
    series = Series(observations[np.isin(observations.period, present)], study.ordered)
    rng = study.create_rng(word.name, "contexts")
    row.contexts_p = series.compute_p_value(rng, MAX_PERMUTATIONS)
    if not row.contexts_p <= MAX_DESCRIBED_P_VALUE:
        return row
    course = series.trajectory
    row.contexts_shape = course.shape or ""
    _add_changed_collocates(row, names, series.seen.select_periods(*course.contrast), study.ordered)
    row.contexts_when = study.periods[course.midpoint if study.ordered else course.contrast[1][0]]
    row.contexts_when_low = row.contexts_when_high = row.contexts_when
    if study.ordered and len(present) > 2 and course.shape != Shape.SPIKE:
        row.contexts_when_low, row.contexts_when_high = (
            study.periods[p] for p in series.estimate_date_interval(rng)
        )
    return row


def _add_changed_collocates(
    row: ContextsRow, names: list[str], observations: Observations, ordered: bool
) -> None:
    before, after = observations.shift.shares
    differences, smaller_shares = after - before, np.minimum(before, after)
    is_large = (abs(differences) >= MIN_DIFFERENCE) & (
        abs(differences) >= (MIN_RATIO - 1) * smaller_shares
    )
    descriptions: tuple[list[str], list[str]] = [], []
    for column in np.argsort(-abs(differences), kind="stable"):
        same_direction, indicator = (
            descriptions[int(differences[column] > 0)],
            observations.weights[:, [column]],
        )
        single = Observations(observations.design, np.hstack([indicator, 1 - indicator]))
        if (
            is_large[column]
            and len(same_direction) < MAX_LISTED_COLLOCATES
            and single.shift.compute_parametric_p_value() <= 0.05
        ):
            shares = f"{before[column]:.0%} {'→' if ordered else '/'} {after[column]:.0%}"
            same_direction.append(f"{names[column]} {shares}")
    row.falling_collocates, row.rising_collocates = (
        ", ".join(same_direction) for same_direction in descriptions
    )
