"""Searches of a whole vocabulary."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sensedrift
from samples import AIRCRAFT, RIVERS, SURFACES, make_texts
from sensedrift.analysis import scoring
from sensedrift.analysis.search import candidates, rounds, screening
from sensedrift.analysis.search.finds import build_finds_table
from sensedrift.indexing import build
from sensedrift.methods.word import Word
from sensedrift.runtime.workers import open_workers
from sensedrift.usages import selection


def get_row(result, word):
    return result.changes.set_index("word").loc[word]


STABLE = ["mill", "barn", "wagon", "ladder", "basket", "candle", "saddle", "hammer"]


@pytest.fixture
def searched(quick):
    def make_period(seed, **extra_counts):
        counts = dict.fromkeys(STABLE, (30, 15)) | {"Smith": [40]} | extra_counts
        return [
            text
            for word, topic_counts in counts.items()
            for text in make_texts(word, topic_counts, seed)
        ]

    return quick(
        make_period(0, crane=[90], sloop=[40]), make_period(1, crane=[45, 45], radar=[0, 40])
    )


def test_search_finds_the_changed_word_and_skips_names_and_function_words(searched):
    changes = searched.changes
    assert set(changes["word"][changes["changed"]]) & {"crane", *STABLE} == {"crane"}
    assert set(STABLE) < set(changes["word"]) and not {"smith", "the"} & set(changes["word"])
    assert searched.run["unsearched"]["a name"]["first"] == ["smith"]
    assert searched.turnover.set_index("word")["kind"].to_dict() == {
        "radar": "appeared",
        "sloop": "vanished",
    }


def test_only_candidates_get_more_usages(searched):
    crane, mill = get_row(searched, "crane"), get_row(searched, "mill")
    assert mill["scored_to"] < 30 < crane["scored_to"] < crane["uses_to"] == 90
    assert (mill["reason"], mill["assurance"]) == ("not_retested", "")
    assert mill[["p_value", "q_value", "changed"]].isna().all()
    assert searched.findings.set_index("word")["meaning"]["mill"] == "can't tell"
    assert "wasn't retested" in searched.report()


def test_interim_analysis_confirms_a_large_change_and_adjusts_p_values(quick, monkeypatch):
    old, new = (
        make_texts("crane", crane) + make_texts("mill", mill) + make_texts("barn", [120])
        for crane, mill in (([120], [120]), ([20, 100], [104, 16]))
    )
    searched, named = quick(old, new), quick(old, new, words="crane,mill")
    crane, mill = get_row(searched, "crane"), get_row(searched, "mill")
    assert crane["changed"] and crane["scored_to"] == rounds.SECOND_SAMPLE_SIZE
    assert mill["scored_to"] == 100 and mill["effect"] == get_row(named, "mill")["effect"]
    stored = searched.basis.words
    assert [stored[word].to_word(word).allowance for word in ("crane", "mill")] == [5, 1.25]
    # The same search without the multipliers has the same samples and permutations.
    monkeypatch.setattr(Word, "adjust_p_value", lambda _, p_value: p_value)
    unadjusted = quick(old, new)
    for word, multiplier in ("crane", 5), ("mill", 1.25):
        ratio = get_row(searched, word)["p_value"] / get_row(unadjusted, word)["p_value"]
        assert ratio == pytest.approx(multiplier)


def test_words_in_also_are_scored_on_their_full_sample(quick):
    periods = [make_texts("mill", [70], seed) + make_texts("sloop", [9], seed) for seed in (0, 1)]
    result = quick(*periods, also="mills,sloop")
    sampled_counts = result.changes.set_index("word").eval("scored_to + duplicates_to")
    assert sampled_counts.to_dict().items() >= {("mill", 70), ("sloop", 9)}
    assert get_row(result, "mill")["reason"] == "chance"
    with pytest.raises(sensedrift.InputError, match="single words"):
        quick(*periods, also="old mill")
    with pytest.raises(sensedrift.InputError, match="goes with a search"):
        quick(*periods, words="mill", also="sloop")


def test_sample_is_refilled_after_removing_duplicates(quick):
    periods = [
        make_texts("mill", [30], seed) + make_texts("mill", [1], seed + 2) * 900 for seed in (0, 1)
    ]
    assert get_row(quick(*periods, max_uses=20, also="mill"), "mill")["scored_to"] == 20


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    """Real sentences, with both shipped encoders."""
    directory = tmp_path_factory.mktemp("screened")
    for name, texts in {"old": SURFACES + RIVERS[::2], "new": AIRCRAFT + RIVERS[1::2]}.items():
        pd.DataFrame({"text": texts}).to_csv(directory / f"{name}.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "MIN_SCREENED_WORDS", 2)
        patch.setattr(rounds, "MIN_PASSING_COUNT", 1)
        inputs = directory / "old.csv", directory / "new.csv"
        yield sensedrift.compare(*inputs, min_uses=5, out=directory / "run")


def test_screened_out_word_has_no_senses_or_verdict(screened):
    assert screened.run["screening"]["name"] == "fast" and screened.changed_words == ["plane"]
    assert screened.run["model"]["name"] == "sensedrift"
    assert get_row(screened, "plane")["rising"] == "plane%1:06:01::"
    river = get_row(screened, "river")
    assert river["reason"] == "screened_out" and river["uses_to"] == 6
    assert river[["changed", "score", "p_value"]].isna().all()
    assert set(screened.senses["word"]) == set(screened.usages["word"]) == {"plane"}
    assert get_row(screened, "plane")["q_value"] == 2 * get_row(screened, "plane")["p_value"]
    assert_frame_equal(sensedrift.load(screened.live.folder).changes, screened.changes)
    assert set(sensedrift.tag(screened).hits.query("sense != ''")["word"]) == {"plane"}


def test_screened_out_word_can_be_added_by_repeat(screened, serving, page):
    page.goto(f"{(screened.live.folder / 'report.html').as_uri()}#word=river")
    assert "quick screening" in page.inner_text("#word .story")
    page.goto(serving(screened.live.folder).study + "&word=river")
    assert page.input_value("#added") == "river"
    again = sensedrift.repeat(screened, add="river")
    assert get_row(again, "river")["reason"] == "chance" and "river" in set(again.senses["word"])


def test_parallel_run_equals_serial_run(tmp_path, monkeypatch, empty_cache):
    texts = sensedrift.demo_corpus()[::12]
    rows = texts.assign(text=texts["text"].str[:9000].str.split("\n")).explode("text")
    rows.to_csv(tmp_path / "all.csv", index=False)
    options = {"split": 1900, "model": "fast", "min_uses": 12, "max_uses": 30}
    serial = sensedrift.compare(tmp_path / "all.csv", **options)
    monkeypatch.setenv("SENSEDRIFT_CACHE", str(tmp_path / "sharded-cache"))
    monkeypatch.setattr(build, "MIN_PARALLEL_SIZE", 1)
    for module, name in (
        (selection, "MIN_PARALLEL_WORDS"),
        (scoring, "MIN_PARALLEL_SIZE"),
        (screening, "MIN_PARALLEL_SIZE"),
    ):
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(build, "SHARD_SIZE", 10_000)
    parallel = sensedrift.compare(tmp_path / "all.csv", **options)
    assert len(serial.changes) > 5 and parallel.run["periods"] == serial.run["periods"]
    drop_counts = [
        {k: v["count"] for k, v in run.run["dropped"].items()} for run in (serial, parallel)
    ]
    assert drop_counts[0] == drop_counts[1]
    for table in "changes", "senses", "usages", "findings":
        assert_frame_equal(getattr(parallel, table), getattr(serial, table), atol=1e-5)


def test_busy_worker_processes_are_not_stopped_for_the_encoder():
    def generate_shards():
        for number in range(3):
            yield -number
            workers.cores.stop_if_idle()

    with open_workers(None) as workers:
        assert list(workers.map(abs, generate_shards(), heavy=True)) == [0, 1, 2]


def make_changes_table(words, **columns):
    defaults = {
        "changed": True, "reason": "changed", "effect": 0.5, "effect_low": 0.3, "drift": 0.0,
        "separation": 0.1, "p_value": 0.001, "explained_by": "", "caveat": "", "rising": words,
    }  # fmt: skip
    return pd.DataFrame({"word": words} | defaults | columns)


def test_finds_are_ranked_and_grouped():
    subjects = {
        "deficit": "federal budget spending", "cut": "federal budget spending",
        "plane": "airport runway pilot", "mouse": "screen keyboard click",
    }  # fmt: skip
    rows = [
        (w, w, f"They spoke about the {w} and {context}.") for w, context in subjects.items()
    ] * 5
    usages = pd.DataFrame(rows, columns=["word", "sense", "text"])
    changes = make_changes_table(list(subjects), separation=[0.1, 0.05, 0.6, 0.3])
    actual = build_finds_table({"changes": changes, "usages": usages})
    assert actual["word"].tolist() == ["plane", "mouse", "deficit", "cut"]
    assert actual["changed_with"].map(bool).tolist() == [False, False, True, True]
    assert set(actual["changed_with"][2].split(", ")) == {"federal", "budget", "spending"}


def test_unconfirmed_find_requires_a_large_unexplained_shift():
    changes = make_changes_table(
        ["likely", "luck", "small", "named", "sure"],
        changed=[False] * 4 + [True],
        reason=["chance"] * 4 + ["changed"],
        p_value=[0.01, 0.3, 0.01, 0.01, 1e-6],
        effect=[0.9, 0.5, 0.1, 0.5, 0.3],
        explained_by=["", "", "", "name", ""],
    )
    actual = build_finds_table({"changes": changes, "usages": pd.DataFrame()})
    assert actual[["word", "status"]].to_numpy().tolist() == [
        ["sure", "confirmed"],
        ["likely", "worth a look"],
    ]
