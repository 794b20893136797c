"""Build a word's rows of ``changes.csv``."""

from collections.abc import Iterator
from math import nan

import numpy as np

from sensedrift.analysis.caveats import add_effect_and_caveats, add_note
from sensedrift.analysis.rows import ChangeRow
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import Reason
from sensedrift.methods.protocol import Comparison, Method
from sensedrift.methods.word import Word
from sensedrift.stats.scores import Observations
from sensedrift.stats.shares import find_gained_senses

MIN_NOTED_SHARE = 0.1
"""Excluded or duplicate hits get a note only if their share is above this."""


def build_change_rows(word: Word, study: Study, method: Method) -> Iterator[ChangeRow]:
    period_indices, duplicates = study.get_period_indices(word), study.count_duplicates(word)
    period_indices = period_indices[:0] if word.screened_out else period_indices
    observations = study.build_observations(word) if word.assignment else None
    for first, second in [word.compared] if word.compared else study.pairs:
        row = ChangeRow(
            word=word.name,
            from_=study.periods[first],
            to=study.periods[second],
            uses_from=word.counts[first],
            uses_to=word.counts[second],
            scored_from=int((period_indices == first).sum()),
            scored_to=int((period_indices == second).sum()),
            duplicates_from=duplicates[first],
            duplicates_to=duplicates[second],
            settled=word.settlement.verdict if word.settlement else None,
        )
        row.note = _find_skip_reason(word, study, first, second)
        if word.screened_out and not row.note:
            row.caveat = Reason.SCREENED_OUT
        elif observations and not row.note:
            row.contrast = (first,), (second,)
            _add_score(row, word, observations.select_periods(first, second), study, method)
        add_note(row, _format_exclusion_note(word, row), _format_duplicates_note(row))
        yield row


def _find_skip_reason(word: Word, study: Study, *periods: int) -> str:
    """Return why the word can't be scored in ``periods``, or "" if it can."""
    if absent := [study.periods[p] for p in periods if not word.counts[p]]:
        return f"absent from {' and '.join(absent)}"
    if word.note and word.usages.empty:
        return word.note
    usable = study.estimate_usable_counts(word)
    if rare := [p for p in periods if usable[p] < study.min_uses]:
        counts = " and ".join(f"{usable[p]} in {study.periods[p]}" for p in rare)
        return f"too rare: {counts}, and {study.min_uses} usages are needed"
    return "" if word.assignment else word.note


def _format_exclusion_note(word: Word, row: ChangeRow) -> str:
    if word.excluded_usages is None:
        return ""
    excluded = word.excluded_usages[word.excluded_usages["period"].isin([row.from_, row.to])]
    sampled_count = len(excluded) + row.scored_from + row.scored_to
    if len(excluded) <= MIN_NOTED_SHARE * sampled_count:
        return ""
    most_common = ", ".join(excluded["read_as"].value_counts().index[:2])
    return (
        f"{len(excluded)} of {sampled_count} sampled hits aren't the word "
        f"and are set apart ({most_common})"
    )


def _format_duplicates_note(row: ChangeRow) -> str:
    duplicate_count = row.duplicates_from + row.duplicates_to
    scored_count = row.scored_from + row.scored_to or row.uses_from + row.uses_to
    if duplicate_count <= MIN_NOTED_SHARE * (duplicate_count + scored_count):
        return ""
    return (
        f"{duplicate_count:,} hits are duplicates (reprints or boilerplate), "
        "and each passage counts once"
    )


def _add_score(
    row: ChangeRow, word: Word, observations: Observations, study: Study, method: Method
) -> None:
    assert row.contrast
    (first,), (second,) = row.contrast
    rng = study.create_rng(word.name, first, second)
    size = (
        word.settlement.size
        if word.settlement
        else observations.shift.estimate_effect(rng, needed=study.needed)
    )
    in_contrast = np.isin(study.get_period_indices(word), [first, second])
    comparison = Comparison(
        seen=observations,
        size=size,
        judged=word.judged.select_usages(in_contrast) if word.judged else None,
        scale=study.scale,
        rng=rng,
        most_shuffles=study.max_permutations if word.retested and not word.settlement else 0,
    )
    result = method.score(comparison)
    row.score, row.low, row.high = result.score, result.low, result.high
    row.p_value = (
        word.settlement.p_value if word.settlement else word.adjust_p_value(result.p_value)
    )
    row.log_bayes_factor, row.posterior = result.log_bayes_factor, result.posterior
    row.relatedness, row.judgments = result.relatedness, result.judgments
    row.units_from, row.units_to = map(observations.design.whole_units.count_in_period, (0, 1))
    if result.obstacle:
        row.note, row.p_value, row.contrast = result.obstacle, nan, None
        return
    add_note(row, word.note)
    add_effect_and_caveats(row, word, observations, size, study, method)
    _add_turnover(row, word, observations)


def _add_turnover(row: ChangeRow, word: Word, observations: Observations) -> None:
    assert word.assignment
    ids = [sense.id for sense in word.assignment.senses]
    sides = [observations.weights[observations.period == side] for side in (0, 1)]
    # Every usage has some weight on every sense, so only its most probable sense is counted.
    old, new = (np.bincount(side.argmax(1), minlength=len(ids)) / len(side) for side in sides)
    row.gained = " | ".join(ids[column] for column in find_gained_senses(old, new, len(sides[1])))
    row.lost = " | ".join(ids[column] for column in find_gained_senses(new, old, len(sides[0])))
