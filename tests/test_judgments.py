import shutil

import numpy as np
import pytest

import sensedrift
from samples import AIRCRAFT, RIVERS, SURFACES, write_table, write_word
from sensedrift.stats.polya import log_marginal


def test_a_changed_and_a_stable_word(wug):
    result = sensedrift.judgments(wug, alpha=0.5)
    plane, river = result.changes.to_dict("records")
    blocks = [[0, 0, 0, 66], [0, 0, 0, 66], [144, 0, 0, 0]]
    expected = log_marginal(blocks, 0.5).sum() - log_marginal([144, 0, 0, 132], 0.5)
    assert plane["log_bayes_factor"] == pytest.approx(expected)
    assert (plane["changed"], plane["score"], river["changed"], river["score"]) == (
        True,
        1,
        False,
        0,
    )
    assert river["log_bayes_factor"] < 0 and river["posterior"] < 0.5 < plane["posterior"]
    assert result.senses.groupby("word")["sense"].nunique().to_dict() == {
        "plane_nn": 2,
        "river_nn": 1,
    }


def test_zip_and_directory_give_the_same_result(wug, tmp_path):
    archive = shutil.make_archive(tmp_path / "wug", "zip", tmp_path, "wug")
    assert sensedrift.judgments(archive).changes.equals(sensedrift.judgments(wug).changes)


def test_irregular_judgment_rows(tmp_path):
    write_word(tmp_path, "river", zip(["1929-1965"] * 2 + ["1970-2015"] * 2, RIVERS, strict=False))
    write_table(tmp_path / "data/river/judgments.csv", [
        ("identifier1", "identifier2", "annotator", "judgment"),
        ("u000", "u001", "a", "4.0"), ("u001", "u000", "b", 4), ("u002", "u003", "a", 3),
        ("u000", "u002", "a", 1.5), ("u000", "u003", "a", 0), ("u000", "u000", "a", 4),
        ("u000", "u999", "a", 4), ("u001", "u002", "a", "high"),
    ])  # fmt: skip
    result = sensedrift.judgments(tmp_path)
    blocks = np.array([[0, 0, 0, 2], [0, 0, 1, 0], [0.5, 0.5, 0, 0]])
    expected = log_marginal(blocks).sum() - log_marginal(blocks.sum(0))
    assert result.changes["log_bayes_factor"][0] == pytest.approx(expected)
    assert [entry["count"] for entry in result.run["dropped"].values()] == [1, 1, 1, 1]


def test_only_pairs_across_periods_give_relatedness_and_no_verdict(tmp_path):
    write_word(
        tmp_path,
        "river",
        [(n % 2, t) for n, t in enumerate(RIVERS)],
        lambda a, b: 3 if a[1] != b[1] else None,
    )
    (row,) = sensedrift.judgments(tmp_path).changes.to_dict("records")
    assert (row["relatedness"], row["changed"]) == (3, None) and "no block" in row["note"]


def test_varieties_are_compared_pairwise(tmp_path):
    usages = [*zip(["ES", "MX"] * 6, SURFACES, strict=True), *(("AR", text) for text in AIRCRAFT)]
    write_word(tmp_path, "plane", usages, lambda a, b: 4 if (a[1] == "AR") == (b[1] == "AR") else 1)
    changes = sensedrift.judgments(tmp_path).changes
    assert changes[["from", "to", "changed"]].to_numpy().tolist() == [
        ["AR", "ES", True], ["AR", "MX", True], ["ES", "MX", False],
    ]  # fmt: skip


def test_evaluate_counts_unscored_words(wug, tmp_path):
    result = sensedrift.judgments(wug)
    perfect = sensedrift.evaluate(result, wug)
    assert (perfect.spearman.value, perfect.accuracy.value, perfect.majority) == (1, 1, 0.5)
    write_table(tmp_path / "gold/truth/binary.txt", [("river", 0), ("tip_vb", 0), ("plane_nn", 1)])
    write_table(
        tmp_path / "gold/truth/graded.txt", [("plane_nn", 0.9), ("river", 0.1), ("tip_vb", 0.5)]
    )
    evaluation = sensedrift.evaluate(result, tmp_path / "gold")
    assert (evaluation.unscored, evaluation.accuracy.value, evaluation.spearman.value) == (
        ["tip_vb"],
        2 / 3,
        0.5,
    )


def test_compare_uses_the_words_and_spans_of_a_wug(wug):
    result = sensedrift.compare(wug)
    assert result.changes[["word", "uses_from", "changed"]].to_numpy().tolist() == [
        ["plane_nn", 12, True], ["river_nn", 6, False],
    ]  # fmt: skip
