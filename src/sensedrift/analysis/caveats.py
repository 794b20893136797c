"""Fill in the inputs of a verdict: the effect size, its support, and other causes."""

import numpy as np

from sensedrift.analysis.causes import Usages, find_other_causes
from sensedrift.analysis.rows import VerdictRow
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import Reason
from sensedrift.methods.protocol import Method
from sensedrift.methods.word import Word
from sensedrift.stats.design import Design
from sensedrift.stats.scores import Observations
from sensedrift.stats.shift import MIN_EFFECT, EffectSize


def add_note(row: VerdictRow, *notes: str) -> None:
    row.note = "; ".join(filter(None, [row.note, *notes]))


def add_effect_and_caveats(
    row: VerdictRow,
    word: Word,
    observations: Observations,
    size: EffectSize,
    study: Study,
    method: Method,
    test_design: Design | None = None,
) -> None:
    """Fill in ``row`` from ``observations``, which has the two sides of its contrast.

    ``test_design`` is the design of the row's test, if that included other periods too.
    """
    assert word.assignment
    row.effect, row.effect_low, row.effect_high = size.effect, size.low, size.high
    row.detectable, test_design = size.detectable, test_design or observations.design
    row.separation = study.compute_separation(observations)
    caveats = {
        Reason.NOT_RETESTED: test_design.is_testable and not word.retested,
        Reason.MIX: False,
        Reason.TOO_FEW: not size.reachable,
        Reason.UNSUPPORTED: size.effect > 0 and not size.supported,
    }
    if not test_design.is_comparable:
        add_note(
            row, f"no {study.strata_name} has it in both periods, so the two can't be told apart"
        )
    elif not test_design.is_testable:
        units = _describe_units(test_design, study)
        add_note(row, f"too few documents for a test: its usages come from {units}")
    if study.origins.strata:
        caveats[Reason.MIX] = _is_mix(row, observations, study)
    is_notable = size.effect >= MIN_EFFECT / 2 or observations.shift.distance >= 2 * MIN_EFFECT
    if is_notable and not method.by_people:
        caveats[Reason.ENTANGLED] = _is_entangled(row, word, observations, study)
    row.caveat = next((reason for reason, applies in caveats.items() if applies), "")
    displayed = observations.without_strata() if row.caveat == Reason.MIX else observations
    share_changes = np.diff(displayed.shift.shares, axis=0)[0]
    if share_changes.max() >= 0.005:
        senses = word.assignment.senses
        row.rising, row.falling = (
            senses[share_changes.argmax()].id,
            senses[share_changes.argmin()].id,
        )


def _describe_units(design: Design, study: Study) -> str:
    return f"{design.whole_units.unit.max() + 1} {study.origins.units}"


def _is_mix(row: VerdictRow, observations: Observations, study: Study) -> bool:
    """Return whether the shares changed only because the proportions of the strata did."""
    rng = study.create_rng(row.word, "raw", row.contrast)
    raw = observations.without_strata().shift.estimate_effect(rng)
    row.raw_effect = raw.effect
    if raw.effect < MIN_EFFECT or raw.effect**2 - row.effect**2 < (MIN_EFFECT / 2) ** 2:
        return False
    add_note(
        row,
        f"the mix of {study.strata_name} differs: the shift is {raw.effect:.2f} as the texts are, "
        f"and {row.effect:.2f} within each {study.strata_name}",
    )
    if row.effect < MIN_EFFECT:
        row.explained_by = ", ".join(study.origins.strata)
    return row.effect < MIN_EFFECT


def _is_entangled(row: VerdictRow, word: Word, observations: Observations, study: Study) -> bool:
    assert row.contrast
    in_contrast = np.isin(study.get_period_indices(word), [*row.contrast[0], *row.contrast[1]])
    table = word.usages[in_contrast]
    usages = Usages(
        word=word.name,
        spans=[span for span, is_kept in zip(word.spans, in_contrast, strict=True) if is_kept],
        units=table["speaker"].where(table["speaker"] != "", table["unit"]).tolist(),
        sides=[observations.period == 0, observations.period == 1],
        periods=[study.format_periods(side) for side in row.contrast],
        language=study.language,
    )
    causes = find_other_causes(
        usages, observations, study.create_rng(word.name, "causes", row.contrast)
    )
    add_note(row, *causes.notes)
    row.explained_by = row.explained_by or causes.explained_by
    return causes.entangled
