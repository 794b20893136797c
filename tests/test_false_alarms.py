"""False positives on corpora with realistic structure and no change of meaning."""

import numpy as np
import pandas as pd
import pytest

import sensedrift
from samples import WORDS, draw_topic_shares, make_document, make_sentence

WORD_SUBSET = WORDS[:25]
OLD, NEW = [1, 0], [0, 1]


def make_table(rows, *columns):
    return pd.DataFrame(rows, columns=["period", *columns, "text"])


def get_single_row(result):
    (row,) = result.changes.to_dict("records")
    return row


@pytest.mark.parametrize("method", ["senses", "apd", "polya"])
def test_one_concatenated_file_per_period(run, rng, method):
    old, new = (
        [" ".join(make_document(rng, draw_topic_shares(rng, WORD_SUBSET), 5) for _ in range(12))]
        for _ in "12"
    )
    result = run(old, new, words=WORD_SUBSET, method=method)
    assert len(result.changed_words) <= 1 and set(result.changes["units_from"]) == {8}
    assert "contiguous blocks" in result.report()


def test_four_documents_per_period(run, rng):
    old, new = (
        [make_document(rng, draw_topic_shares(rng, WORDS, 6), 15) for _ in range(4)] for _ in "12"
    )
    result = run(old, new, words=WORDS)
    assert len(result.changed_words) <= 0.05 * len(WORDS)
    assert result.changes["units_to"].min() > 4


def test_blocks_of_disagreeing_documents_are_not_significant(run, rng):
    old, new = (
        [make_document(rng, {"crane": sense_shares}, 50) for sense_shares in p]
        for p in [(OLD, OLD), (OLD, NEW)]
    )
    row = get_single_row(run(old, new, words="crane"))
    assert row["units_to"] == 8 and row["p_value"] > 0.05


def test_sparse_period_does_not_change_units_of_other_periods(run, rng):
    texts = [
        [make_document(rng, draw_topic_shares(rng, ["crane"]), 8) for _ in range(12)] for _ in "12"
    ]
    alone = run(*texts, words="crane").changes.iloc[0]
    with_third = run(*texts, [make_document(rng, {"crane": OLD}, 60)], words="crane").changes
    units = (
        with_third.set_index("from")[["units_from", "units_to"]].sort_index().to_numpy().tolist()
    )
    assert units == [[12, 12], [12, 8]]
    assert with_third.set_index("from").at["1", "p_value"] == pytest.approx(
        alone["p_value"], abs=0.05
    )


def add_typos(rng, text):
    """Change about one letter in a hundred, outside the target and topic words."""
    words = text.split()
    for index in np.flatnonzero(rng.random(len(words)) < 0.15):
        if words[index].rstrip(",") not in {*WORDS, "meadow", "engine"} and len(words[index]) > 4:
            words[index] = f"{words[index][:2]}x{words[index][3:]}"
    return f"Reprinted from the issue of {rng.integers(99)}. " + " ".join(words)


@pytest.mark.parametrize("copy", [lambda _, text: text, add_typos], ids=["exact", "near"])
def test_reprints_count_once(run, rng, copy):
    texts = [
        [make_document(rng, draw_topic_shares(rng, WORD_SUBSET), 6) for _ in range(8)] for _ in "12"
    ]
    clean = run(*texts, words=WORD_SUBSET).changes.set_index("word")
    result = run(
        *(period_texts + [copy(rng, t) for t in period_texts * 4] for period_texts in texts),
        words=WORD_SUBSET,
    )
    actual = result.changes.set_index("word").loc[clean.index]
    assert len(result.changed_words) <= 1
    assert set(actual["uses_from"]) == {240} and set(actual["duplicates_from"]) == {192}
    assert set(actual["scored_to"]) == {48} and set(actual["units_to"]) == {8}
    assert actual["p_value"].to_numpy() == pytest.approx(clean["p_value"].to_numpy(), abs=0.15)
    assert "64 × a reprint" in result.report()


def test_repeated_passage_is_not_oversampled(run, rng):
    def make_period(repeats):
        repeated = [make_sentence(rng, "crane", 1) for _ in range(150)] * repeats
        return repeated + [make_sentence(rng, "crane", 0) for _ in range(150)]

    row = get_single_row(run(make_period(1), make_period(10), words="crane"))
    assert (row["changed"], row["uses_to"], row["scored_to"]) == (False, 1650, 100)
    assert row["effect"] < 0.15 and "duplicates" in row["note"]


def test_a_passage_quoted_with_small_differences_counts_once(rng):
    passage = (
        "Whoever shall build or keep a crane upon the wharf without a licence from the board, "
        "or suffer one to be kept, shall forfeit {} pounds for each and every such offence."
    )
    quoting = [f"{make_document(rng, {'crane': OLD}, 3)} {passage.format(n)}" for n in range(10)]
    usages = sensedrift.inspect(quoting, ["A crane, a crane!"], words="crane", lang="en").usages
    assert usages.groupby("period")["copies"].agg(["size", "sum"]).to_numpy().tolist() == [
        [31, 9], [2, 0],
    ]  # fmt: skip


@pytest.mark.parametrize(("column", "unit"), [("Author", None), ("scribe", "scribe")])
def test_five_authors_per_period(run, rng, column, unit):
    rows = [
        (period, f"{period}{author}", make_document(rng, sense_shares, 2))
        for period in "12"
        for author in "abcde"
        for sense_shares in [draw_topic_shares(rng, WORD_SUBSET)] * 10
    ]
    result = run(make_table(rows, column), words=WORD_SUBSET, unit=unit)
    assert not result.changed_words and (result.changes["p_value"] <= 0.05).sum() <= 3
    assert result.run["design"]["unit"] == column.lower() and set(result.changes["units_to"]) == {5}
    assert (
        run(make_table(rows, column), words=WORD_SUBSET, unit="none").changes["p_value"] <= 0.05
    ).sum() > 5


def test_speakers_in_both_periods_are_paired(run, rng):
    """Speakers differ far more than the periods do, and all move the same way."""
    rows = [
        (
            period,
            f"s{n}",
            " ".join(make_sentence(rng, "crane", int(i < n + offset)) for i in range(20)),
        )
        for n in range(0, 16, 2)
        for period, offset in (("1", 0), ("2", 6))
    ]
    paired, unpaired = (
        get_single_row(run(make_table(rows, "speaker"), words="crane", max_uses=0, unit=unit))
        for unit in (None, "none")
    )
    assert paired["changed"] and paired["p_value"] < 0.01 and not unpaired["changed"]


def test_unpaired_speakers_still_count(run, rng):
    rows = [(p, f"s{n}", make_document(rng, {"crane": OLD}, 8)) for n in range(5) for p in "12"]
    rows += [("2", f"new{n}", make_document(rng, {"crane": NEW}, 6)) for n in range(10)]
    assert get_single_row(run(make_table(rows, "speaker"), words="crane"))["changed"]


def test_two_countries_in_both_periods_are_testable(run, rng):
    rows = [
        (period, country, make_document(rng, {"crane": sense_shares}, 5))
        for period, sense_shares in (("1", OLD), ("2", [0.5, 0.5]))
        for country in ["US", "NA"] * 10
    ]
    row = get_single_row(run(make_table(rows, "country"), words="crane"))
    assert (row["changed"], row["units_from"]) == (True, 20)


def make_mixed_corpus(rng, column, later=(0.9, 0.1, 0)):
    """The first kind of text falls from 80% to 20%. ``later`` are its shares in period 2."""
    shares = {("1", "a"): (0.9, 0.1, 0), ("2", "a"): later}
    rows = [
        (period, kind, make_document(rng, {"crane": shares.get((period, kind), (0.1, 0.9, 0))}, 2))
        for period, kinds in (("1", "aaaab"), ("2", "abbbb"))
        for kind in kinds * 20
    ]
    return make_table(rows, column)


def test_genre_mix_shift_is_not_a_change(run, rng):
    result = run(make_mixed_corpus(rng, "genre"), words="crane", max_uses=0)
    row = get_single_row(result)
    assert (row["changed"], row["reason"], row["explained_by"]) == (False, "mix", "genre")
    assert row["effect"] < 0.1 < 0.35 < row["raw_effect"]
    rising = result.senses[result.senses["sense"] == row["rising"]]
    assert np.ptp(rising["standardised"]) < 0.1 < 0.4 < np.ptp(rising["share"])
    assert "a different mix of genre accounts" in result.report()


def test_a_change_within_a_genre_is_still_found(run, rng):
    assert get_single_row(
        run(make_mixed_corpus(rng, "genre", later=(0.1, 0.1, 0.8)), words="crane")
    )["changed"]


def test_party_is_controlled_for_only_on_request(run, rng):
    texts = make_mixed_corpus(rng, "party")
    assert get_single_row(run(texts, words="crane"))["changed"]
    assert get_single_row(run(texts, words="crane", control_for="Party"))["explained_by"] == "party"
    with pytest.raises(sensedrift.InputError, match="'region', which --control-for names"):
        run(texts, words="crane", control_for="region")


def test_genres_that_no_two_periods_share_give_no_verdict(run, rng):
    rows = [(1800, "verse", make_sentence(rng, "crane", 0)) for _ in range(20)]
    rows += [(1950, "news", make_sentence(rng, "crane", 1)) for _ in range(20)]
    texts = pd.DataFrame(rows, columns=["year", "genre", "text"])
    row = get_single_row(run(texts, words="crane", split=1900))
    assert row["changed"] is None and "no genre has it in both" in row["note"]
    assert get_single_row(run(texts, words="crane", split=1900, control_for="none"))["changed"]
    assert get_single_row(run(texts, words="crane", group_column="genre"))["changed"]


def test_a_metadata_table_names_the_authors_of_files(run, rng, tmp_path):
    rows = [(f"{n}.txt", 1800 + n // 12 * 100, f"Author {n // 3}") for n in range(24)]
    for name, _, _ in rows:
        (tmp_path / name).write_text(make_document(rng, {"crane": OLD}, 3))
    pd.DataFrame(rows, columns=["file", "year", "author"]).to_csv(tmp_path / "metadata.csv")
    assert get_single_row(run(tmp_path, words="crane"))["units_from"] == 4


@pytest.mark.parametrize("repeats", [1, 2])
def test_change_in_only_two_documents_is_unsupported(run, rng, repeats):
    old = [make_sentence(rng, "crane", 0) for _ in range(100)]
    new = [
        make_document(rng, {"crane": sense_shares}, repeats)
        for sense_shares in (OLD, OLD, OLD, NEW, NEW)
    ]
    third = [make_sentence(rng, "crane", 1) for _ in range(9)]  # Enough to form a sense.
    row = run(old, new, third, words="crane").changes.set_index("from").loc["1"]
    assert row["effect"] > 0.35 and row["reason"] == "unsupported" and row["changed"] is pd.NA


def test_gradual_genre_mix_shift_is_reported(run, rng):
    rows = [
        (
            1800 + 10 * period,
            genre,
            make_document(rng, {"crane": NEW if genre == "news" else OLD}, 2),
        )
        for period in range(5)
        for n in range(40)
        for genre in ["news" if n < 8 + 6 * period else "fiction"]
    ]
    series = run(
        pd.DataFrame(rows, columns=["year", "genre", "text"]), words="crane", every=10
    ).series
    assert series[["reason", "explained_by"]].iloc[0].tolist() == ["mix", "genre"]
    assert series["raw_effect"][0] > 0.4
