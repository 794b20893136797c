from itertools import product
from math import nan

import pandas as pd
import pytest

from sensedrift.analysis.verdicts import Reason, Rule
from sensedrift.results.migrations import add_missing_reasons


def make_score_table(rows):
    table = pd.DataFrame(rows, columns=["score", "q_value", "explained_by"])
    return table.assign(effect=table["score"], drift=nan)


@pytest.mark.parametrize(
    ("row", "reason", "changed"),
    [
        ((0.5, 0.01, ""), "changed", True),
        ((0.5, 0.2, "name"), "chance", False),
        ((0.5, 0.01, "name"), "explained", False),
        ((0.1, 0.01, ""), "too_small", False),
        ((0.5, nan, ""), "no_test", None),
        ((nan, nan, ""), "no_score", None),
    ],
)
def test_each_verdict_has_its_reason(row, reason, changed):
    (actual,) = Rule(0.05).apply(make_score_table([row])).to_dict("records")
    assert (actual["reason"], actual["changed"]) == (reason, changed)


@pytest.mark.parametrize("rule", [Rule(0.05), Rule(0.01), Rule(0.05, 0.05)])
@pytest.mark.parametrize("caveat", ["", "not_retested", "screened_out", "mix", "too_few"])
def test_row_without_a_test_has_no_verdict(rule, caveat):
    table = make_score_table([(0.5, nan, ""), (0.0, nan, "")])
    actual = rule.apply(table.assign(caveat=caveat, effect_high=table["effect"] + 0.1))
    assert actual["changed"].isna().all() and (actual["assurance"] == "").all()


def test_effect_size_alone_decides_at_significance_one():
    table = make_score_table([(0.5, 0.9, "name"), (0.5, nan, ""), (0.1, 0.01, "")])
    assert Rule(1).apply(table)["changed"].tolist() == [True, True, False]


@pytest.mark.parametrize("rule", [Rule(0.05), Rule(1), Rule(0.05, 0.05), Rule(1, 0.9)])
def test_migration_restores_missing_reasons(rule):
    rows = [*product([0.1, 0.5], [0.01, 0.2, nan], ["", "name"]), (nan, nan, "")]
    expected = rule.apply(make_score_table(rows))
    migrated = add_missing_reasons(expected.drop(columns="reason"), rule.significance)
    pd.testing.assert_frame_equal(migrated, expected)


def test_migration_keeps_stored_verdicts():
    stored = make_score_table([(0.01, 0.9, "")]).assign(changed=pd.array([True], "boolean"))
    assert add_missing_reasons(stored, 0.05)["reason"].tolist() == [Reason.CHANGED]
