"""Detection and reporting of real changes in corpora with realistic structure."""

import numpy as np
import pandas as pd
import pytest

import sensedrift
from samples import WORDS, TopicEncoder, make_document, make_sentence, write_table
from sensedrift.analysis.drift import Drift, Peer
from sensedrift.report.methods import write_methods_paragraph

OLD, NEW, EVEN = [1, 0], [0, 1], [0.5, 0.5]


def get_row(table, word="crane"):
    return next(record for record in table.to_dict("records") if record["word"] == word)


def test_identifiers_without_document_names(run, rng, tmp_path):
    header = ("lemma", "grouping", "identifier", "context", "indexes_target_token")
    for word in WORDS[:6]:
        texts = [make_sentence(rng, word, int(n >= 20)) for n in range(40)]
        spans = [f"{text.index(word)}:{text.index(word) + len(word)}" for text in texts]
        rows = [(word, 1 + n // 20, f"use-{n}-2", texts[n], spans[n]) for n in range(40)]
        write_table(tmp_path / "data" / word / "uses.csv", [header, *rows])
    result = run(tmp_path)
    assert len(result.changed_words) == 6 and set(result.changes["units_from"]) == {20}
    assert [period["documents"] for period in result.run["periods"]] == [1, 1]


@pytest.mark.parametrize("method", ["senses", "apd", "prt", "polya"])
def test_sense_swap_in_five_documents_per_period_is_detected_among_twenty_words(run, rng, method):
    others = dict.fromkeys(WORDS[:19], EVEN)
    texts = [
        [make_document(rng, others | {"crane": sense_shares}, 8) for _ in range(5)]
        for sense_shares in (OLD, NEW)
    ]
    result = run(*texts, words=[*others, "crane"], method=method)
    assert result.changed_words == ["crane"]
    crane = get_row(result.changes)
    assert crane["low"] < crane["score"] and 0.6 < crane["effect_low"] < 0.99


def test_too_few_documents_gives_no_verdict(run, rng):
    filler = [make_sentence(rng, "barn", 0) for _ in range(9)]
    texts = [
        [make_document(rng, {"crane": sense_shares}, 9) for _ in range(2)] + filler
        for sense_shares in (OLD, NEW)
    ]
    result = run(*texts, words="crane")
    assert get_row(result.changes)["changed"] is None and "too few documents" in result.report()


def test_negative_verdict_distinguishes_small_effect_from_low_power(run, rng):
    def make_period():
        sizes = {"crane": 100, "barn": 12}
        return [
            make_sentence(rng, word, n % 2) for word, size in sizes.items() for n in range(size)
        ]

    result = run(make_period(), make_period(), words="crane,barn")
    frequent, rare = get_row(result.changes), get_row(result.changes, "barn")
    assert (frequent["assurance"], rare["assurance"]) == ("small", "too_few")
    assert frequent["detectable"] < 0.3 < 0.5 < rare["detectable"]
    assert "shown to be small" in result.report() and "too few to rule out" in result.report()


def make_time_series(rng, shares, size=80, word="crane"):
    rows = [
        (1800 + 10 * period, make_sentence(rng, word, int(n < share * size)))
        for period, share in enumerate(shares)
        for n in range(size)
    ]
    return pd.DataFrame(rows, columns=["year", "text"])


@pytest.mark.parametrize(
    ("shares", "expected", "expected_text"),
    [
        (np.linspace(0.1, 0.9, 6), ["trend", "1830", "1810", "1830", "1850"], "changed gradually"),
        ([0.1, 0.1, 0.3, 0.5, 0.7, 0.7], ["trend", "1830", "1820", "1830", "1840"], "complete in"),
        ([0.1, 0.1, 0.1, 0.1, 0.8, 0.8], ["step", "1840", "", "", ""], "begins in 1840"),
        ([0.1, 0.1, 0.8, 0.1, 0.1, 0.1], ["spike", "1820", "1820", "", "1820"], "changed back"),
    ],
)
def test_shape_and_dates_of_a_change(run, rng, page, shares, expected, expected_text):
    result = run(make_time_series(rng, shares), words="crane")
    actual = get_row(result.series)
    assert [actual[key] for key in ("shape", "when", "onset", "midpoint", "ending")] == expected
    assert actual["changed"] and "1 of 1 words changed" in repr(result)
    page.set_content(result.report())
    assert (
        page.inner_text("h1") == "1 of 1 word changed meaning" and expected_text in result.report()
    )


def test_step_q_value_is_at_least_the_word_q_value(run, rng):
    texts = [make_time_series(rng, rng.uniform(0.3, 0.7, 4), 30, word) for word in WORDS[:8]]
    result = run(pd.concat(texts), words=WORDS[:8])
    word_q_values = result.changes["word"].map(result.series.set_index("word")["q_value"])
    assert (result.changes["q_value"] >= word_q_values).all()


def test_significant_small_trend_is_not_reported_as_unchanged(run, rng):
    result = run(make_time_series(rng, [0.42, 0.5, 0.58], 600), words="crane", max_uses=0)
    assert get_row(result.series)["q_value"] < 0.001 and not result.changed_words
    assert "not chance, but too small" in result.report()
    assert "did not change" not in result.report()


def test_unrelated_shift_to_the_plural_does_not_veto_a_change(run, rng):
    def make_period(plural, new):
        return [
            make_sentence(rng, word + "s" * (rng.random() < plural), int(rng.random() < new))
            for word in words
            for _ in range(100)
        ]

    words = WORDS[-20:]
    result = run(make_period(0.15, 0.05), make_period(0.85, 0.4), words=words)
    assert len(result.changed_words) == 20 and result.changes["note"].str.contains("infl").all()


def test_a_name_across_an_empty_period(run, rng):
    parts = [(1800, "crane", 0), (1850, "barn", 0), (1900, "Crane", 1)]
    rows = [(year, make_sentence(rng, word, topic)) for year, word, topic in parts * 30]
    result = run(pd.DataFrame(rows, columns=["year", "text"]), words="crane")
    assert get_row(result.series)["explained_by"] == "name" and not result.changed_words


def test_shift_confounded_with_a_name_has_no_verdict(run, rng):
    old = [make_sentence(rng, "crane", n % 2) for n in range(100)]
    new = [make_sentence(rng, "crane", n % 2) for n in range(8)]
    result = run(old, new + [make_sentence(rng, "Crane", 1) for _ in range(50)], words="crane")
    assert (get_row(result.changes)["reason"], get_row(result.changes)["changed"]) == (
        "entangled",
        None,
    )


def test_an_unlisted_acronym_explains_a_shift(run, rng):
    old = [make_sentence(rng, "crane", 0) for _ in range(60)]
    new = [make_sentence(rng, ("crane", "CRANE")[n % 2], n % 2) for n in range(80)]
    actual = get_row(run(old, new, words="crane").changes)
    assert (actual["explained_by"], actual["changed"]) == ("name", False)


def test_dictionary_does_not_affect_verdicts(run, rng, tmp_path):
    (tmp_path / "d.tsv").write_text("word\tgloss\ncrane\tanything in a meadow or by an engine\n")
    texts = make_time_series(rng, [0.1, 0.1, 0.7], 40)
    one, other = (run(texts, words="crane", dictionary=d) for d in (None, tmp_path / "d.tsv"))
    for table in ("changes", "series"):
        columns = ["score", "p_value", "changed"]
        assert getattr(one, table)[columns].equals(getattr(other, table)[columns])


class RecordingEncoder(TopicEncoder):
    def __init__(self):
        self.words = []

    def encode(self, spans):
        self.words += [text[start:end] for text, start, end in spans if " too." in text]
        return super().encode(spans)


@pytest.fixture
def drifting_corpus(rng):
    """Sixty words shift equally, and 'wagon' shifts further."""

    def make_period(share, wagon):
        shares = dict.fromkeys(WORDS, share) | {"wagon": wagon}
        return [
            make_sentence(rng, w, int(n < s * 60)) for w, s in shares.items() for n in range(60)
        ]

    return make_period(0.25, 0), make_period(0.6, 1)


@pytest.mark.parametrize("words", [None, WORDS, WORDS[-8:]], ids=["search", "all", "some"])
def test_drift_shared_by_all_words_is_not_a_change(drifting_corpus, words):
    model = RecordingEncoder()
    result = sensedrift.compare(
        *drifting_corpus, words=words, model=model, lang="en", force_lang=True
    )
    assert result.changed_words == ["wagon"] and get_row(result.changes, "table")["drift"] > 0.2
    assert not words or np.isin(model.words, words).mean() > 0.75


def test_drift_does_not_depend_on_the_named_words(run, rng):
    corpus = pd.concat(make_time_series(rng, [0.1, 0.1, 0.7], 50, word) for word in WORDS)
    # Reprints are detected only in the runs that name 'crane', whose usages they duplicate.
    reprints = corpus[corpus["text"].str.contains("crane")]
    corpus = pd.concat([corpus, reprints])
    results = [run(corpus, words=words) for words in ("table", "table,crane,barn", WORDS[-12:])]
    expected = results[0]
    assert expected.series["drift"][0] > 0.4 and expected.series["reason"][0] == "too_small"
    for result in results[1:]:
        assert result.run["control_words"] == expected.run["control_words"]
        for name in "changes", "series":
            actual_rows = result.tables[name].query("word == 'table'")
            for column in "drift", "changed":
                assert actual_rows[column].tolist() == expected.tables[name][column].tolist()


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7], 0.4),
        ([0.0, 0.0, 0.05, 0.4, 0.5, 0.6, 0.7], 0.05),
        ([0.0, 0.0, 0.0, 0.0, 0.5, 0.6, 0.7], 0.0),
    ],
)
def test_drift_is_the_median_only_if_its_lower_bound_shows_a_shift(shifts, expected):
    contrast, drift = ((0,), (1,)), Drift(study=None)
    drift.peers = [
        Peer(str(n), 1, None, {0, 1}, 10, {contrast: s**2}) for n, s in enumerate(shifts)
    ]
    assert drift.estimate(1, contrast) == pytest.approx(expected)


def test_changed_targets_do_not_raise_the_drift(run, rng):
    def make_period(topic):
        return [make_sentence(rng, w, topic * (w in WORDS[:8])) for w in WORDS for _ in range(40)]

    result = run(make_period(0), make_period(1), words=WORDS[:8])
    assert len(result.changed_words) == 8 and set(result.changes["drift"]) == {0}
    assert "control words" in write_methods_paragraph(result)[0]


def test_equal_shares_are_not_significant(run, rng):
    """A long document has one sense and many short ones the other, and then the reverse."""

    def make_period(long, short):
        return [
            make_document(rng, {"crane": long}, 40),
            *(make_document(rng, {"crane": short}, 1) for _ in range(40)),
        ]

    actual = get_row(run(make_period(OLD, NEW), make_period(NEW, OLD), words="crane").changes)
    assert actual["score"] < 0.05 and actual["p_value"] > 0.5


def test_a_word_from_one_document_has_not_vanished(run, rng):
    def make_period():
        return [make_document(rng, {"barn": OLD}, 5) for _ in range(10)]

    spread = [make_document(rng, {"wagon": OLD}, 5) for _ in range(8)]
    result = run(
        [*make_period(), *spread, make_document(rng, {"crane": OLD}, 40)],
        make_period() + make_period(),
    )
    assert result.turnover[["word", "kind", "documents"]].to_numpy().tolist() == [
        ["wagon", "vanished", 8]
    ]


def test_methods_paragraph_lists_all_verdict_criteria(run, rng):
    paragraph, _ = write_methods_paragraph(run(make_time_series(rng, [0, 0, 1], 10), words="crane"))
    for part in ("vetoed", "floor", "same weight", "dated by", "whole documents", "duplicates"):
        assert part in paragraph
    assert "sentences" not in paragraph


def test_polya_from_text_takes_four_blocks(run, rng):
    texts = make_time_series(rng, [0, 1], 10)
    three, four = (run(texts, words="crane", method="polya", blocks=n) for n in (3, 4))
    assert (
        get_row(four.changes)["log_bayes_factor"] > 1.5 * get_row(three.changes)["log_bayes_factor"]
    )
    assert "4 blocks" in write_methods_paragraph(four)[0]
