import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensedrift
from samples import AIRCRAFT, NEW, OLD, SURFACES, TOPICS, TopicEncoder, make_texts, read_files
from sensedrift import InputError, correct
from sensedrift.report.sense_order import order_senses
from sensedrift.results.data import RunData

TEXTS = {
    "old": make_texts("crane", [40, 6, 14]) + make_texts("lamp", [20, 20]),
    "new": make_texts("crane", [8, 38, 14], 1) + make_texts("lamp", [20, 20], 1),
}
NO_DICTIONARY = {"lang": "xx", "force_lang": True}


@pytest.fixture(scope="module")
def cranes():
    """'crane' has three senses, and moves from the first to the second."""
    return sensedrift.compare(TEXTS, words="crane,lamp", model=TopicEncoder(), **NO_DICTIONARY)


@pytest.fixture
def run_directory(cranes, tmp_path):
    cranes.save(tmp_path / "run")
    return tmp_path / "run"


def select_usages(result, topic, word="crane"):
    usages = result.usages
    return usages[(usages["word"] == word) & usages["text"].str.contains(topic)]


def get_sense(result, topic):
    (sense,) = set(select_usages(result, topic)["sense"])
    return sense


def is_changed(result, word="crane"):
    return result.changes.set_index("word").at[word, "changed"]


def assert_tables_equal(first, second):
    assert first.tables.keys() == second.tables.keys()
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], obj=name)


def test_merging_the_shifted_senses_removes_the_change(cranes):
    senses = [get_sense(cranes, topic) for topic in TOPICS[:2]]
    merged = correct(cranes, word="Crane", merge=senses)
    assert is_changed(cranes) and not is_changed(merged)
    assert merged.findings.set_index("word").at["crane", "meaning"] == "no change shown"
    shares = merged.senses[merged.senses["sense"] == senses[0]]
    assert list(shares["share"]) == pytest.approx([46 / 60] * 2) and set(shares["corrected"]) == {
        "merged"
    }
    with pytest.raises(InputError, match="no longer has"):
        correct(merged, {cranes.usages["id"][0]: senses[1]})
    assert_tables_equal(correct(merged, undo=1), cranes)


def test_coarser_and_finer_follow_the_hierarchy(cranes):
    coarse = correct(correct(cranes, word="crane", coarser=True), word="crane", coarser=True)
    assert len(coarse.get_sense_labels("crane")) == 1
    with pytest.raises(InputError, match="only one sense"):
        correct(coarse, word="crane", coarser=True)
    fine = correct(correct(coarse, word="crane", finer=True), word="crane", finer=True)
    assert len({get_sense(fine, topic) for topic in TOPICS}) == 3 and is_changed(fine)


def test_renaming_changes_no_scores(cranes):
    bird = get_sense(cranes, "meadow")
    renamed = correct(cranes, word="crane", rename={bird: "bird"}, gloss={bird: "a wading bird"})
    pd.testing.assert_frame_equal(renamed.changes, cranes.changes)
    row = renamed.senses[renamed.senses["sense"] == bird].iloc[0]
    assert (row["label"], row["gloss"]) == ("bird", "a wading bird")
    assert "corrected the senses of crane: “bird” (renamed, glossed)" in renamed.report()
    with pytest.raises(InputError, match="Merge the two"):
        correct(renamed, word="crane", rename={get_sense(cranes, "engine"): "Bird"})


def test_few_labels_create_a_sense_without_affecting_others(cranes):
    merged = correct(cranes, word="crane", merge=[get_sense(cranes, topic) for topic in TOPICS[:2]])
    examples = dict.fromkeys(select_usages(merged, "engine")["id"][:3], "machine")
    propagated = correct(merged, examples)
    assert get_sense(propagated, "engine") == "machine" != get_sense(
        propagated, "meadow"
    ) and is_changed(propagated)
    assert dict(select_usages(propagated, "engine")["corrected"].value_counts()) == {
        "followed": 41,
        "labelled": 3,
    }
    unpropagated = correct(merged, examples, spread=False)
    assert (unpropagated.usages["sense"] == "machine").sum() == 3


def test_single_label_moves_one_usage_and_survives_later_labels(cranes):
    bird, moved = get_sense(cranes, "meadow"), select_usages(cranes, "engine").iloc[0]
    table = pd.DataFrame({"word": ["crane"], "number": [moved["number"]], "sense": [bird]})
    first = correct(cranes, table)
    assert list(select_usages(first, "engine").query("sense == @bird")["id"]) == [moved["id"]]
    second = correct(first, dict.fromkeys(select_usages(cranes, "engine")["id"][1:12], "machine"))
    assert dict(select_usages(second, "engine")["sense"].value_counts()) == {"machine": 43, bird: 1}


def test_excluded_usages_are_not_scored_and_can_be_restored(cranes):
    ids = list(select_usages(cranes, "meadow")["id"][:3])
    marked = correct(cranes, dict.fromkeys(ids, "Not this word"))
    assert set(marked.set_apart["id"]) == set(ids) and set(marked.set_apart["kind"]) == {"marked"}
    assert marked.changes.set_index("word").at["crane", "scored_from"] == 57
    numbers = [result.usages.set_index("id")["number"] for result in (marked, cranes)]
    assert numbers[0].equals(numbers[1][numbers[0].index])
    assert set(marked.pairs.query("word == 'crane'")["second"]) <= set(numbers[0])
    assert "crane" in marked.report() and len(marked.vectors()) == len(marked.usages)
    restored = correct(marked, {ids[0]: get_sense(cranes, "meadow")})
    assert len(restored.set_apart) == 2
    without_sense = correct(cranes, word="crane", not_this_word=get_sense(cranes, "kitchen"))
    assert len(without_sense.set_apart) == 28 and select_usages(without_sense, "kitchen").empty


def test_directory_is_corrected_without_a_model_and_out_preserves_it(
    cranes, run_directory, command
):
    before, labels = read_files(run_directory), run_directory.parent / "labels.csv"
    select_usages(cranes, "engine")[["id"]][:4].assign(Sense="machine").to_csv(
        labels, index=False, sep=";"
    )
    process = command("correct", run_directory, "--labels", labels, "--out", "other")
    assert process.returncode == 0 and "machine" in process.stdout, process.stderr
    assert read_files(run_directory) == before
    assert get_sense(sensedrift.load(run_directory.parent / "other"), "engine") == "machine"
    assert read_files(run_directory.parent / "other").keys() == {*before, "corrections.json"}
    correct(run_directory, labels)
    assert "4 of them with the periods in view" in (run_directory / "report.html").read_text(
        "utf-8"
    )
    assert command("correct", run_directory, "--undo").returncode == 0
    assert_tables_equal(sensedrift.load(run_directory), cranes)


def test_stored_correction_is_replayed_if_the_tables_are_stale(cranes, run_directory):
    merged = correct(cranes, word="crane", merge=[get_sense(cranes, t) for t in TOPICS[:2]])
    merged.write_corrections(run_directory)
    assert is_changed(RunData.load(run_directory)) and not is_changed(
        sensedrift.load(run_directory)
    )


@pytest.mark.parametrize(
    "overrides",
    [{"max_uses": 0}, {"max_uses": 20, "seed": 5}, {"split": "1850,1950"}, {"more": 30}],
    ids=str,
)
def test_corrections_carry_over_to_a_repeated_run(quick, tmp_path, overrides):
    def make_table(extra_count):
        texts = [(1800, t) for t in TEXTS["old"]] + [(2000, t) for t in TEXTS["new"]]
        added = [(1900, text) for text in make_texts("crane", [extra_count] * 3, 2)]
        return pd.DataFrame(added + texts, columns=["year", "text"])

    options = {"words": "crane", "max_uses": 30, "split": 1900, "out": tmp_path, **NO_DICTIONARY}
    first = quick(make_table(0), **options)
    bird, machine, tap = (get_sense(first, topic) for topic in TOPICS)
    correct(tmp_path, word="crane", merge=[machine, tap], rename={bird: "bird"})
    relabelled = select_usages(first, "meadow").iloc[0]
    correct(tmp_path, {relabelled["id"]: machine})
    second = quick(make_table(overrides.pop("more", 0)), **options | overrides)
    birds = select_usages(second, "meadow").set_index("id")["sense"]
    assert (
        set(birds.drop(relabelled["id"], errors="ignore")) == {bird}
        and birds.get(relabelled["id"], machine) == machine
    )
    assert get_sense(second, "engine") == get_sense(second, "kitchen") == machine
    assert second.get_sense_labels("crane")[bird] == "bird"
    assert_tables_equal(sensedrift.load(tmp_path), second)
    assert len(correct(tmp_path, undo=2).get_sense_labels("crane")) == 3


def test_a_sense_that_only_the_later_run_has_is_kept(quick, tmp_path):
    old, new = make_texts("crane", [20, 20]), make_texts("crane", [20, 20], 1)
    first = quick(old, new, words="crane", out=tmp_path, **NO_DICTIONARY)
    correct(tmp_path, word="crane", rename={get_sense(first, "meadow"): "bird"})
    second = quick(
        old, new + make_texts("crane", [0, 0, 50]), words="crane", out=tmp_path, **NO_DICTIONARY
    )
    assert len({get_sense(second, topic) for topic in TOPICS}) == 3
    correct(tmp_path, word="crane", rename={get_sense(second, "kitchen"): "tap"})
    third = quick(
        old, new + make_texts("crane", [0, 0, 25], 3), words="crane", out=tmp_path, **NO_DICTIONARY
    )
    assert [
        third.get_sense_labels("crane")[get_sense(third, t)] for t in ("meadow", "kitchen")
    ] == [
        "bird",
        "tap",
    ]


def test_saving_over_other_corrections_backs_them_up(cranes, run_directory):
    correct(run_directory, word="crane", coarser=True)
    previous = (run_directory / "corrections.json").read_bytes()
    correct(cranes, word="lamp", coarser=True).save(run_directory)
    assert [path.read_bytes() for path in run_directory.glob("corrections-replaced-*")] == [
        previous
    ]


def test_offered_usages_hide_their_periods_and_are_recorded_as_blind(
    cranes, run_directory, tmp_path
):
    offered = sensedrift.offer(run_directory, "crane", count=6, out=tmp_path / "offer.xlsx")
    assert not {"period", "date", "document", "number"} & set(offered)
    topics = [next(t for t in TOPICS if t in text) for text in offered["right"]]
    assert set(topics) == set(TOPICS)
    book = openpyxl.load_workbook(tmp_path / "offer.xlsx")
    for row, topic in enumerate(topics[:-1], 2):
        book.active.cell(row, list(offered).index("sense") + 1, topic)
    book.save(tmp_path / "offer.xlsx")
    result = correct(run_directory, tmp_path / "offer.xlsx")
    assert "labelled 5 usages, all without seeing their periods" in result.report()
    assert result.notes == ["Passed over: 1 × a row without a sense"]
    assert not set(sensedrift.offer(result, "crane")["id"]) & set(offered["id"][:-1])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("word,number,sense\ncrane,1,a\nstork,1,a", "row 3: The result has no word 'stork'"),
        ("word,number,sense\ncrane,120,a", "row 2: 'crane' has no usage with the number '120'"),
        ("word,number,sense\ncrane,-1,a", "row 2: 'crane' has no usage with the number '-1'"),
        ("word,number,sense\ncrane,1,a\ncrane,1.0,b", "row 3: l.csv row 2 gives the same usage"),
        ("id,sense\nu0000,a", "row 2: no usage in this run or its texts has the id 'u0000'"),
        ("word,number,sense,run\ncrane,1,a,r123", "row 2: it is from another run"),
        ("word,number,sense,text\ncrane,1,a,A crane flew.", "row 2: usage 1 .* has another text"),
        ("word,number,sense\ncrane,1,lamp#1", "row 2: lamp#1 is a sense of another word"),
        ("word,number,sense\ncrane,1,a\ncrane,2,a,b", "row 3 is a row with more cells"),
        ("word,label\ncrane,a", "labels need sense, with id or word and number"),
        ("word,number,sense\ncrane,1,", "no labels"),
    ],
)
def test_invalid_labels_name_their_row_and_change_nothing(run_directory, tmp_path, rows, message):
    (tmp_path / "l.csv").write_text(rows)
    before = read_files(run_directory)
    with pytest.raises(InputError, match=message):
        correct(run_directory, tmp_path / "l.csv")
    assert read_files(run_directory) == before


def test_newer_or_damaged_corrections_are_never_overwritten(cranes, run_directory):
    for content, message in (json.dumps({"corrections_version": 2}), "newer"), ("{", "damaged"):
        (run_directory / "corrections.json").write_text(content)
        with pytest.raises(InputError, match=message):
            cranes.save(run_directory)
        assert (run_directory / "corrections.json").read_text() == content


def test_legacy_run_reports_its_missing_vectors(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "run")
    with pytest.raises(InputError, match="kept no vectors"):
        correct(tmp_path / "run", word="plane", coarser=True)


ACTIONS = st.one_of(
    st.sampled_from([{"finer": True}, {"coarser": True}]),
    st.dictionaries(st.integers(0, 119), st.sampled_from(["a", "b", "not this word"]), min_size=1),
)


def assert_keys_and_colours_are_fixed(result, appearances):
    rows = result.senses.query("word == 'crane'").to_dict("records")
    senses = order_senses(result, "crane", rows)
    assert len({sense.key for sense in senses}) == len(senses)
    for sense in senses:
        appearance = sense.key, sense.colour
        assert appearances.setdefault(sense.rows[0]["sense"], appearance) == appearance


@settings(max_examples=15)
@given(st.lists(ACTIONS, min_size=1, max_size=4))
def test_any_corrections_keep_shares_normalized_and_are_undone_exactly(cranes, actions):
    result, ids = cranes, list(cranes.usages.query("word == 'crane'")["id"])
    appearances = {}
    for action in actions:
        assert_keys_and_colours_are_fixed(result, appearances)
        if "coarser" in action and len(result.get_sense_labels("crane")) < 2:
            continue
        if action.keys() & {"finer", "coarser"}:
            result = correct(result, word="crane", **action)
            continue
        labels = {ids[number]: sense for number, sense in action.items()}
        result = correct(result, labels)
        assigned = result.usages.set_index("id")["sense"]
        assert all(assigned.get(id_, "not this word") == sense for id_, sense in labels.items())
        assert np.allclose(result.senses.groupby(["word", "period"])["share"].sum(), 1, atol=1e-4)
    assert_keys_and_colours_are_fixed(result, appearances)
    assert_tables_equal(correct(result, undo=len(result.corrections.entries)), cranes)


def test_real_senses_are_merged_and_recovered_from_three_labels(planes):
    merged = correct(planes, word="plane", coarser=True)
    assert is_changed(planes, "plane") and not is_changed(merged, "plane")
    usages = merged.usages.set_index("text")
    relabelled = correct(merged, dict.fromkeys(usages["id"][AIRCRAFT[:3]], "aircraft"))
    senses = relabelled.usages.set_index("text")["sense"]
    assert set(senses[AIRCRAFT]) == {"aircraft"} and "aircraft" not in set(senses[SURFACES])
    assert is_changed(relabelled, "plane")


def test_run_json_alone_repeats_its_run(tmp_path, command):
    for name, texts in {"old": OLD, "new": NEW}.items():
        (tmp_path / f"{name}.txt").write_text("\n\n".join(texts))
    arguments = "compare", "old.txt", "new.txt", "--words", "plane=aeroplane", "--seed", 3
    assert command(*arguments, "--out", "run").returncode == 0
    shutil.copy(tmp_path / "run/run.json", tmp_path / "kept.json")
    assert_tables_equal(
        sensedrift.repeat(tmp_path / "kept.json"), sensedrift.load(tmp_path / "run")
    )
    (tmp_path / "new.txt").write_text("\n\n".join(NEW[1:]))
    extended = sensedrift.repeat(tmp_path / "run", add="river")
    assert extended.words == ["plane", "river"] and extended.notes == ["new.txt isn't as it was."]


@pytest.mark.parametrize("method", ["sscs", "polya", "apd"])
def test_other_methods_and_wug_usages_can_be_corrected_and_tagged(wug, method):
    run = sensedrift.compare(wug, method=method)
    first = run.usages.iloc[0]
    moved = correct(run, {first["id"]: "mine"})
    tagged = sensedrift.tag(moved).hits
    assert list(tagged["id"][tagged["sense"] == "mine"]) == [first["id"]] and len(tagged) == 36
    assert_tables_equal(correct(moved, undo=1), run)
