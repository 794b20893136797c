from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

import sensedrift
from samples import TopicEncoder, make_texts


def get_row(result, word):
    return next(r for r in result.changes.to_dict("records") if r["word"] == word)


def test_absent_and_rare_words_get_notes_not_zeros(quick):
    old = make_texts("crane", [20]) + make_texts("mill", [20])
    result = quick(old, make_texts("mill", [2]), words="crane,mill")
    assert result.changes["note"].tolist() == [
        "absent from 2",
        "too rare: 2 in 2, and 5 usages are needed",
    ]
    assert result.changes[["score", "p_value", "changed"]].isna().all(axis=None)
    assert result.changes["uses_from"].tolist() == [20, 20]


def test_scores_do_not_depend_on_the_other_words(quick):
    old, new = (make_texts("crane", n) + make_texts("mill", [20]) for n in ([25, 5], [12, 18]))
    alone, together = (
        get_row(quick(old, new, words=words), "crane") for words in ("crane", "mill,crane")
    )
    assert [alone[key] for key in ("score", "low", "high")] == [
        together[key] for key in ("score", "low", "high")
    ]


def test_significant_but_small_is_not_changed(quick):
    actual = get_row(
        quick(
            make_texts("crane", [600, 400]),
            make_texts("crane", [450, 550]),
            words="crane",
            max_uses=0,
        ),
        "crane",
    )
    assert actual["q_value"] < 0.001 and actual["changed"] is False


def test_documents_are_resampled_whole(quick):
    """Each document has one topic, and by chance the second period has more of one."""
    old, new = (
        [make_texts("crane", [12, 0] if n < first_topic_count else [0, 12], n) for n in range(6)]
        for first_topic_count in (4, 2)
    )
    as_documents = quick(*([" ".join(d) for d in side] for side in (old, new)), words="crane")
    as_sentences = quick(*([s for d in side for s in d] for side in (old, new)), words="crane")
    assert as_sentences.changes["p_value"][0] < 0.01 < 0.2 < as_documents.changes["p_value"][0]


def test_confounders_are_reported(quick):
    filler = make_texts("mill", [6])
    cases = {
        "name": make_texts("Crane", [0, 20]) + make_texts("crane", [10]),
        "boilerplate": [
            f"{text} Every crane by the engine is the property of the state."
            for text in make_texts("barn", [20])
        ]
        + make_texts("crane", [10]),
        "one document": [" ".join(make_texts("crane", [0, 30])), *make_texts("crane", [10])],
        "OCR": [f"xqz vvlh tbe qrn{c} crane engine lljk wvv rnrn kkq" for c in ascii_lowercase[:20]]
        + make_texts("crane", [10]),
        "inflection": make_texts("cranes", [0, 20]) + make_texts("crane", [10]),
    }
    for cause, new in cases.items():
        actual = get_row(
            quick(
                make_texts("crane", [30]), new + filler, words="crane", lang="en", force_lang=True
            ),
            "crane",
        )
        assert (actual["explained_by"], actual["changed"]) == (cause, False)
        assert cause in actual["note"]


def make_dated_corpus(counts_by_year, word="crane"):
    rows = [
        (year, text)
        for year, counts in counts_by_year.items()
        for text in make_texts(word, counts, year)
    ]
    return pd.DataFrame(rows, columns=["year", "text"])


def test_many_periods_give_a_series_and_a_date(quick):
    result = quick(
        make_dated_corpus({1800: [20], 1830: [20], 1860: [4, 16], 1890: [3, 17]}),
        words="crane",
        every=25,
    )
    assert result.changes["changed"].tolist() == [True, False, False]
    series = result.series.iloc[0]
    assert (series["changed"], series["when"], series["when_high"]) == (
        True,
        "1850-1874",
        "1850-1874",
    )


def test_series_detects_a_change_across_an_empty_period(quick):
    table = pd.concat(
        [make_dated_corpus({1800: [20], 1900: [0, 20]}), make_dated_corpus({1850: [20]}, "mill")]
    )
    result = quick(table, words="crane", every=50)
    assert result.changes["score"].isna().all()
    series = result.series.iloc[0]
    assert (series["changed"], series["when_low"], series["when"]) == (
        True,
        "1850-1899",
        "1900-1949",
    )
    assert result.senses.query("period == '1850-1899'")["share"].isna().all()


def test_unordered_groups_are_compared_pairwise(quick):
    table = make_dated_corpus({"news": [20], "law": [0, 20], "verse": [20]}).rename(
        columns={"year": "genre"}
    )
    result = quick(table, words="crane")
    assert len(result.changes) == 3 and result.changes["changed"].sum() == 2
    assert result.series["stands_apart"][0] == "law" and "when" not in result.series
    assert " rose " not in result.report().partition("<script")[0]


def test_encoder_with_nan_output_is_rejected():
    class NanEncoder:
        def encode(self, spans):
            return np.full((len(spans), 3), np.nan)

    with pytest.raises(sensedrift.InputError, match="finite"):
        sensedrift.compare(
            make_texts("crane", [9]), make_texts("crane", [9]), words="crane", model=NanEncoder()
        )


def test_a_shift_within_one_sense_ranks_a_word_but_is_no_change():
    class SingleSenseEncoder(TopicEncoder):
        def encode(self, spans):
            is_crane = np.array(["crane" in span.text for span in spans])
            return np.column_stack([super().encode(spans), 1.7 * is_crane])

    old, new = (make_texts("crane", n) + make_texts("mill", [30], n) for n in ([30], [0, 30]))
    result = sensedrift.compare(old, new, words="mill,crane", model=SingleSenseEncoder())
    crane, mill = result.changes.to_dict("records")
    assert (crane["word"], crane["effect"], crane["changed"]) == ("crane", 0, False)
    assert mill["score"] < 0.01 < 0.1 < crane["score"] < 0.2
    assert result.senses.query("word == 'crane'")["sense"].nunique() == 1


def test_a_word_that_did_not_change_gets_no_date(quick):
    result = quick(make_dated_corpus({1800: [20], 1850: [20], 1900: [20]}), words="crane", every=50)
    assert result.series[["changed", "when"]].iloc[0].tolist() == [False, ""]
