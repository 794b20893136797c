"""The findings on contexts and on frequency."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import WORDS, make_sentence
from sensedrift.analysis import frequencies
from sensedrift.analysis.origins import Origins
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.documents import select_documents
from sensedrift.usages.inputs import open_inputs

YEARS = range(1950, 2010, 10)


def make_corpus(rng, rates, documents=10, genres=None):
    """``rates`` maps each word to a function of year and genre: its mean hits per document."""
    rows = []
    for year in YEARS:
        for number in range(documents):
            genre = genres(year, number) if genres else ""
            # Each document has its own topic, so the rates are overdispersed.
            counts = {
                w: rng.poisson(rate(year, genre) * rng.gamma(4, 0.25)) for w, rate in rates.items()
            }
            texts = [
                make_sentence(rng, word, 0) for word, count in counts.items() for _ in range(count)
            ]
            texts += ["It was so."] * (600 - 4 * len(texts))
            rows.append((year, genre, " ".join(rng.permutation(texts))))
    return pd.DataFrame(rows, columns=["year", "genre", "text"])


def test_frequency_change_is_classified_and_dated(quick):
    rates = {
        "anchor": lambda year, _: 6 * (year >= 1980),
        "apple": lambda year, _: 6 * (year < 1970),
        "arrow": lambda year, _: 9 if year >= 1990 else 2,
        "axle": lambda year, _: 16 if year == 1970 else 2,
        "badge": lambda *_: 5,
    }
    findings = quick(make_corpus(np.random.default_rng(0), rates, 16), words=list(rates)).findings
    assert findings[["frequency", "frequency_when"]][:4].to_numpy().tolist() == [
        ["arrived", "1980"], ["vanished", "1970"], ["rose", "1990"], ["peaked", "1970"],
    ]  # fmt: skip
    assert list(findings["summary"][[0, 4]]) == ["arrived", "no change shown"]
    assert findings["summary"][2].endswith("more frequent")
    assert findings["frequency_ratio"][2] == pytest.approx(4.5, rel=0.3)


def test_genre_mix_shift_is_not_a_frequency_change(quick):
    rates = {"anchor": lambda _, genre: 12 if genre == "sea" else 1}
    table = make_corpus(
        np.random.default_rng(0),
        rates,
        20,
        lambda y, n: "sea" if n < (16 if y >= 1980 else 3) else "land",
    )
    assert quick(table, words="anchor", split=1980).findings["frequency"][0] == "no change shown"
    assert (
        quick(table, words="anchor", split=1980, control_for="none").findings["frequency"][0]
        == "rose"
    )


@pytest.mark.parametrize("joined", [False, True], ids=["documents", "one file a period"])
def test_bursty_words_rarely_cause_false_positives(quick, joined):
    rates = dict.fromkeys(WORDS[:30], lambda *_: 2)
    table = make_corpus(np.random.default_rng(2), rates, 6)
    table = (
        table.groupby(table["year"] >= 1980).agg({"year": "min", "text": " ".join})
        if joined
        else table
    )
    findings = quick(table, words=list(rates), split=1980, max_uses=20).findings
    assert (findings["frequency_p"] <= 0.05).sum() <= 3 and findings["frequency_p"].notna().all()
    assert set(findings["summary"]) == {"no change shown"}


def test_the_same_sense_in_new_contexts(quick):
    rng = np.random.default_rng(0)

    def make_texts(share):
        modifiers = rng.choice(
            ["humanitarian", "foreign", "sudden"], 80, p=[share, 0.6 - share, 0.4]
        )
        return [make_sentence(rng, f"{word} intervention", 0) for word in modifiers]

    result = quick(make_texts(0.02), make_texts(0.35), words="intervention")
    row = result.findings.iloc[0]
    assert row["summary"] == "same sense, new contexts" and not result.changes["changed"][0]
    assert (
        row["rising_collocates"].startswith("humanitarian")
        and "sudden" not in row["falling_collocates"]
    )


@settings(max_examples=8)
@given(st.permutations(range(90)))
def test_pools_are_bounded_and_the_same_in_any_order_of_documents(order):
    def get_pools(names):
        rows = [(f"d{name}", f"a{name % 7}", 1900, "The lamp was lit.") for name in names]
        table = pd.DataFrame(rows, columns=["id", "author", "year", "text"])
        index, query, _ = open_inputs([table], None, Settings(lang="en"), Workers())
        pooled = frequencies.pool_documents(select_documents(index, query), Origins("author"))
        return dict(pooled.documents.select("name", "pool").iter_rows())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frequencies, "MAX_POOLS", 60)
        pools = get_pools(order)
        assert pools == get_pools(range(90)) and len(pools) == 90
        assert 8 < len(set(pools.values())) <= 60
