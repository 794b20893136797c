"""Build a word's row of ``series.csv``: the test across all periods in which it is frequent."""

import numpy as np

from sensedrift.analysis.caveats import add_effect_and_caveats
from sensedrift.analysis.rows import SeriesRow
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import Reason
from sensedrift.methods.protocol import Method
from sensedrift.methods.word import Word
from sensedrift.stats.series import Series, Shape

MAX_DATED_P_VALUE = 0.05
"""A series with a higher p-value gets no date of change."""


def build_series(word: Word, study: Study) -> Series | None:
    present = study.list_frequent_periods(word)
    if len(present) < 2 or not word.assignment:
        return None
    observations = study.build_observations(word)
    return Series(observations[np.isin(observations.period, present)], study.ordered)


def build_series_row(word: Word, study: Study, method: Method) -> SeriesRow:
    present = study.list_frequent_periods(word)
    row = SeriesRow(word=word.name, periods=len(present))
    if word.screened_out and len(present) > 1:
        row.caveat = Reason.SCREENED_OUT
        return row
    if not (series := build_series(word, study)):
        row.note = word.note or "frequent enough in fewer than two periods"
        return row
    rng, row.contrast = study.create_rng(word.name), series.trajectory.contrast
    if word.retested:
        row.p_value = word.adjust_p_value(series.compute_p_value(rng, study.max_permutations))
    if study.origins.strata and not row.p_value <= MAX_DATED_P_VALUE:
        # Without a shift within strata, check for a mix effect at the strongest raw contrast.
        row.contrast = Series(series.seen.without_strata(), study.ordered).trajectory.contrast
    if skipped := [label for p, label in enumerate(study.periods) if p not in present]:
        row.note = f"absent or too rare in {', '.join(skipped)}"
    observations = series.seen.select_periods(*row.contrast)
    size = observations.shift.estimate_effect(rng, needed=study.needed)
    row.score = size.effect
    add_effect_and_caveats(row, word, observations, size, study, method, series.design)
    is_dated = row.p_value <= MAX_DATED_P_VALUE
    if not study.ordered:
        row.stands_apart = study.periods[row.contrast[1][0]] if is_dated else ""
    elif is_dated:
        _add_dates(row, series, study, rng)
    else:
        row.shape = row.when = row.when_low = row.when_high = ""
        row.onset = row.midpoint = row.ending = ""
    return row


def _add_dates(row: SeriesRow, series: Series, study: Study, rng: np.random.Generator) -> None:
    course, present, names = series.trajectory, series.present.tolist(), study.periods
    row.shape, row.when = course.shape, names[course.midpoint]
    row.when_low = row.when_high = row.onset = row.midpoint = row.ending = ""
    if course.shape != Shape.STEP:
        row.onset, row.ending = names[course.onset], names[course.end]
    if course.shape == Shape.TREND:
        row.midpoint = row.when
    if course.shape != Shape.SPIKE:
        earliest, latest = series.estimate_date_interval(rng)
        # The change may lie in any empty period directly before the earliest cut.
        row.when_low, row.when_high = names[present[present.index(earliest) - 1] + 1], names[latest]
