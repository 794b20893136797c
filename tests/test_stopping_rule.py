"""The judging page's verdict: its error guarantee, and its consistency across interfaces."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sensedrift
from samples import make_document, make_sentence
from sensedrift.analysis.judging.stopping_rule import apply_stopping_rule, plan_usage_order
from sensedrift.app.judging import AnnotationSession
from sensedrift.corpus.judgment_store import load_word_stores
from sensedrift.stats.design import Design
from sensedrift.stats.polya import RatedPairs


def simulate_annotator(senses, design, seed, error_turns=(), hints=None):
    """Judge until the verdict, with the true ``senses`` but wrong ratings at ``error_turns``."""
    order, rows = plan_usage_order(design, np.random.default_rng(seed)), []
    while True:
        first, second, rating = np.array(rows, int).reshape(-1, 3).T
        pairs = RatedPairs(first, second, rating * 1.0)
        progress = apply_stopping_rule(
            design, pairs, order, seed, hints, at_once=1 if error_turns else 1 + len(rows) // 3
        )
        if not progress.wanted:
            return progress, rows
        for a, b in progress.wanted:
            rows.append((a, b, 4 if (senses[a] == senses[b]) != (len(rows) in error_turns) else 1))


def make_design(document_count, document_size):
    document = np.arange(2 * document_count * document_size) // document_size
    return Design(document // document_count, document)


def test_clear_cases_stop_early():
    design = make_design(100, 1)
    (changed, _), (stable, _) = (
        simulate_annotator(design.period, design, 0),
        simulate_annotator([0] * 200, design, 0),
    )
    assert (changed.settlement.verdict, stable.settlement.verdict) == ("changed", "stable")
    assert (changed.senses >= 0).sum() < 20 and (stable.senses >= 0).sum() < 120


def measure_positive_rate(draw, design, repeats):
    rng = np.random.default_rng(0)
    verdicts = [
        simulate_annotator(draw(rng), design, seed)[0].settlement.verdict for seed in range(repeats)
    ]
    return verdicts.count("changed") / repeats


def test_interim_analyses_control_the_false_positive_rate():
    assert (
        measure_positive_rate(lambda rng: rng.integers(3, size=50), make_design(25, 1), 40) <= 0.05
    )


def test_the_guarantee_holds_over_documents():
    def draw(rng):
        return rng.random(100) < rng.beta(0.5, 0.5, 10).repeat(10)

    assert measure_positive_rate(draw, make_design(5, 10), 40) <= 0.05


def test_the_guarantee_holds_for_the_effect_size():
    """From 41% to 59% is a shift of 0.15."""
    shares = np.repeat([0.41, 0.59], 100)
    assert (
        measure_positive_rate(lambda rng: rng.random(200) < shares, make_design(100, 1), 40) <= 0.05
    )


@pytest.mark.parametrize("error_turn", range(8))
def test_one_wrong_rating_is_corrected_by_later_judgments(error_turn):
    design = make_design(30, 1)
    progress, _ = simulate_annotator(design.period, design, error_turn, [error_turn])
    assert progress.settlement.verdict == "changed" and progress.settlement.size.effect > 0.7


def test_accurate_hints_still_yield_cross_sense_pairs():
    design = make_design(12, 1)
    progress, rows = simulate_annotator(design.period, design, 0, hints=design.period)
    assert progress.settlement.verdict == "changed" and [row[2] for row in rows].count(1) >= 2


def rate_pair(state, opposite=False):
    first, second = ("engine" in "".join(usage) for usage in state["usages"])
    return 4 if (first == second) != opposite else 1


def judge_on_page(session, word, annotator="first", max_judgments=999, opposite=False):
    state = session.get_state(annotator, word)
    for _ in range(max_judgments):
        if "ticket" in state:
            state = session.judge(annotator, state["ticket"], rate_pair(state, opposite))
    return next(entry for entry in state["words"] if entry["word"] == word)


def make_corpus(seed):
    """'crane' changes after 1800, 'barn' and 'wagon' after 1850, and 'lamp' never."""
    rng = np.random.default_rng(seed)
    change_years = {"crane": 1850, "barn": 1900, "wagon": 1900, "lamp": 2000}
    rows = [
        (year, make_sentence(rng, word, int(year >= first)))
        for year in (1800, 1850, 1900)
        for word, first in change_years.items()
        for _ in range(50)
    ]
    return pd.DataFrame(rows, columns=["year", "text"])


@pytest.fixture
def make_run(quick, tmp_path):
    def compare_corpus(seed=0, corpus_seed=0):
        words = "crane,barn,wagon,lamp"
        return quick(
            make_corpus(corpus_seed),
            words=words,
            out=tmp_path / "run",
            seed=seed,
            lang="en",
            force_lang=True,
        )

    return compare_corpus


def test_the_page_the_command_and_the_report_agree(make_run, tmp_path):
    result = make_run()
    session = AnnotationSession(tmp_path / "run", result)
    page = {word: judge_on_page(session, word)["verdict"] for word in ("crane", "barn", "lamp")}
    page["wagon"] = judge_on_page(session, "wagon", max_judgments=5)["verdict"]
    assert page == {"crane": "changed", "barn": "changed", "lamp": "stable", "wagon": "open"}
    assert (
        result.read_human_verdicts(tmp_path / "run").set_index("word")["verdict"].to_dict() == page
    )
    people = sensedrift.judgments(tmp_path / "run/judgments", out=tmp_path / "people")
    rows = sensedrift.load(tmp_path / "people").changes.set_index("word")
    assert rows["settled"].to_dict() == page and people.series is None
    assert rows["changed"].to_dict() == {"crane": True, "barn": True, "lamp": False, "wagon": None}
    assert rows.loc[["crane", "barn"], "from"].tolist() == ["1800", "1850"]


def test_disagreeing_annotator_reopens_a_word(make_run, tmp_path):
    session = AnnotationSession(tmp_path / "run", make_run())
    settled = judge_on_page(session, "crane")
    after = judge_on_page(session, "crane", "second", settled["judgments"], opposite=True)
    assert (settled["verdict"], after["verdict"]) == ("changed", "open")
    assert not sensedrift.judgments(tmp_path / "run/judgments").changed_words


def test_judgments_stay_with_their_texts(make_run, tmp_path):
    judge_on_page(AnnotationSession(tmp_path / "run", make_run()), "crane")
    assert len(make_run(seed=1).read_human_verdicts(tmp_path / "run")) == 1
    other = make_run(corpus_seed=1)
    assert other.read_human_verdicts(tmp_path / "run").empty
    assert "judgments)" not in (tmp_path / "run/report.html").read_text("utf-8")
    assert not AnnotationSession(tmp_path / "run", other).stores["crane"].judgments
    assert sensedrift.judgments(tmp_path / "run/judgments/earlier-1").changed_words == ["crane"]


def test_judgments_never_replace_a_models_run(make_run, tmp_path):
    judge_on_page(AnnotationSession(tmp_path / "run", make_run()), "crane")
    with pytest.raises(sensedrift.InputError, match="holds a model's run"):
        sensedrift.judgments(tmp_path / "run/judgments", out=tmp_path / "run")
    with pytest.raises(sensedrift.InputError, match="holds a model's run"):
        sensedrift.judgments(tmp_path / "run").save(tmp_path / "run")
    assert sensedrift.load(tmp_path / "run").run["command"] == "compare"


def test_page_uses_the_units_of_the_run(quick, tmp_path):
    """Three authors a period can't settle anything, however many documents they wrote."""
    rng = np.random.default_rng(0)
    rows = [
        (period, f"{period}{author}", make_document(rng, {"crane": np.eye(2)[topic]}, 1))
        for period, topics in (("1", (0, 0, 1)), ("2", (0, 1, 1)))
        for author, topic in [*enumerate(topics)] * 15
    ]
    texts = pd.DataFrame(rows, columns=["period", "author", "text"])
    result = quick(texts, words="crane", out=tmp_path, lang="en", force_lang=True)
    assert judge_on_page(AnnotationSession(tmp_path, result), "crane")["verdict"] == "unclear"


def test_legacy_judgments_keep_their_verdict(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "run")
    result = sensedrift.load(tmp_path / "run")
    assert result.read_human_verdicts(tmp_path / "run")["verdict"].tolist() == ["changed"]
    assert sensedrift.judgments(tmp_path / "run").changed_words == ["plane"]
    session = AnnotationSession(tmp_path / "run", result, ["plane"])
    assert load_word_stores(tmp_path / "run/judgments")[0].pinned == ("changed", 18)
    before, state = len(session.stores["plane"].judgments), session.get_state("second")
    assert state["words"][0]["verdict"] == "changed"
    session.judge("second", state["ticket"], 0)
    assert (
        len(AnnotationSession(tmp_path / "run", result, ["plane"]).stores["plane"].judgments)
        == before + 1
    )
    assert session.get_state("second")["words"][0]["verdict"] == "open"
    assert session.undo("second", "plane")["words"][0]["verdict"] == "changed"
