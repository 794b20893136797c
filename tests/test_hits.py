"""Tags, concordances, collocations and attestations."""

from math import log2

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sensedrift
from samples import AIRCRAFT, NEW, OLD, SURFACES, TOPICS, TopicEncoder, make_texts
from sensedrift import InputError
from sensedrift.usages import hits

COLUMNS = [
    "id",
    "word",
    "period",
    "document",
    "date",
    "text",
    "start",
    "end",
    "sense",
    "label",
    "probability",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The engine sense occurs once in 1810, and regularly from 1900."""
    rows = [
        (
            f"d{year}-{n}",
            year,
            f"Author {n}",
            "=1+1",
            " ".join(make_texts("crane", counts, (year, n))),
        )
        for year in range(1800, 2000, 10)
        for n in range(3)
        for counts in [[6, int((year, n) == (1810, 0))] if year < 1900 else [2, 4]]
    ]
    path = tmp_path_factory.mktemp("corpus") / "texts.csv"
    pd.DataFrame(rows, columns=["id", "year", "Author", "score", "text"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(corpus):
    result = sensedrift.compare(
        corpus, words="crane", split=1900, max_uses=30, model=TopicEncoder()
    )
    names = {
        usages["sense"].iloc[0]: t
        for t in TOPICS[:2]
        for usages in [result.usages[result.usages["text"].str.contains(t)]]
    }
    return sensedrift.correct(result, word="crane", rename=names)


def extract_topics(table):
    return table["text"].str.extract(f"({'|'.join(TOPICS)})")[0]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_every_hit_is_tagged_with_its_source(run, tmp_path, monkeypatch, empty_cache, suffix):
    monkeypatch.setattr(hits, "CHUNK_SIZE", 100)
    path = tmp_path / f"tagged.{suffix}"
    counts = sensedrift.tag(run, out=path).counts
    table = getattr(pd, {"xlsx": "read_excel"}.get(suffix, f"read_{suffix}"))(path)
    assert list(table)[:11] == COLUMNS and len(table) == counts.to_numpy().sum() == 361
    assert table["id"].is_unique and set(run.usages["id"]) <= set(table["id"])
    assert (table["label"] == extract_topics(table)).all() and table["probability"].between(
        0.5, 1
    ).all()
    assert {text[start:end] for text, start, end in table[["text", "start", "end"]].to_numpy()} == {
        "crane"
    }
    assert table["date"].astype(int).is_monotonic_increasing and table["author"][0] == "Author 0"
    assert table["document_score"][0] == ("'=1+1" if suffix == "csv" else "=1+1")


def test_correct_reads_only_the_edited_rows_of_a_tagged_file(run, tmp_path):
    sensedrift.tag(run, out=(path := tmp_path / "tagged.xlsx"))
    workbook = openpyxl.load_workbook(path)
    header, *rows = ([*row] for row in workbook.active.iter_rows())
    column_indices = {cell.value: number for number, cell in enumerate(header)}
    unseen = [
        r
        for r in rows
        if r[0].value not in set(run.usages["id"]) and "meadow" in r[column_indices["text"]].value
    ]
    unseen[0][column_indices["sense"]].value = "not this word"
    unseen[1][column_indices["label"]].value = "Engine"
    unseen[2][column_indices["confirmed"]].value = "x"
    workbook.save(path)
    result = sensedrift.correct(run, path)
    assert result.record.corrected["crane"].labels == 3
    assert result.notes == ["Passed over: 358 × a row as it was tagged"]
    pd.testing.assert_series_equal(result.senses["share"], run.senses["share"])
    retagged = sensedrift.tag(result).hits.set_index("id")
    edited = retagged.loc[[row[0].value for row in unseen[:3]]]
    assert list(edited["label"]) == ["not this word", "engine", "meadow"] and set(
        edited["probability"]
    ) == {1}
    assert (retagged["label"] != extract_topics(retagged)).sum() == 2


def test_other_texts_need_no_dates_and_a_sense_that_is_new_fits_none(run):
    rows = sensedrift.tag(run, make_texts("crane", [4, 4, 4], 9)).hits
    assert dict(zip(extract_topics(rows), rows["label"], strict=True)) == {
        "meadow": "meadow", "engine": "engine", "kitchen": "fits no sense",
    }  # fmt: skip
    assert set(rows["period"]) == {"undated"} and rows["probability"].isna().sum() == 4


def test_real_usages_are_tagged_in_another_corpus(tmp_path, command):
    sensedrift.compare({"old": OLD, "new": NEW}, words="plane", out=tmp_path / "run")
    texts = [
        "Their plane flew low over the sea.",
        "The two circles lie in one plane.",
        "We met Mr. Plane.",
    ]
    (tmp_path / "other.txt").write_text("\n".join(texts))
    assert command("tag", "run", "other.txt", "--out", "t.csv").returncode == 0
    senses = sensedrift.load(tmp_path / "run").usages.set_index("text")["sense"]
    expected = [senses[AIRCRAFT[0]], senses[SURFACES[0]], "not this word"]
    assert list(pd.read_csv(tmp_path / "t.csv")["sense"]) == expected
    assert command("tag", "run", "--out", "t.csv").returncode == 0
    assert len(pd.read_csv(tmp_path / "t.csv")) == 24


def test_an_isolated_early_hit_is_a_candidate_until_it_is_confirmed(run):
    def get_earliest(result):
        return sensedrift.attestations(result).query(
            "label == 'engine' and attestation == 'earliest'"
        )

    rows = get_earliest(run)
    assert list(rows["date"][:2]) == ["1810", "1900"] and list(rows["best"][:2]) == [False, True]
    assert rows["credibility"].iloc[0] < 0.7
    confirmed = get_earliest(sensedrift.correct(run, rows[:1].assign(confirmed="x")))
    assert list(confirmed["date"][confirmed["best"]]) == ["1810"]


def test_frequencies_come_from_all_hits(run):
    rows = sensedrift.frequencies(run).set_index(["label", "period"])
    assert list(rows["hits"]["engine"]) == [1, 120] and list(rows["hits"]["meadow"]) == [180, 60]
    words = run.record.texts.periods[1].words
    assert rows["per_million"]["engine", "from 1900"] == pytest.approx(120e6 / words, abs=0.01)


LETTERS = pd.DataFrame(
    {
        "year": [1900, 1850, 1875],
        "author": ["Bo", "Al", "Cy"],
        "text": [
            "It rained. We had a zinc lamp burning. Then we slept. It was late.",
            "Her old lamp cracked.",
            "The brass lamps and a candle were lit.",
        ],
    }
)


@pytest.mark.parametrize(
    ("options", "authors"),
    [
        ({}, "Al Cy Bo"),
        ({"sort": "corpus"}, "Bo Al Cy"),
        ({"sort": "left"}, "Cy Al Bo"),
        ({"sort": "right"}, "Cy Bo Al"),
        ({"where": "Author=al,BO"}, "Al Bo"),
        ({"where": {"date": "1860.."}}, "Cy Bo"),
        ({"where": "author!=Al"}, "Cy Bo"),
        ({"contains": "ZINC"}, "Bo"),
        ({"near": "candles"}, "Cy"),
        ({"near": "candle", "window": 2}, ""),
    ],
    ids=str,
)
def test_a_concordance_sorts_and_filters(options, authors):
    lines = sensedrift.concordance(LETTERS, "lamp", lang="en", **options)
    assert list(lines["author"]) == authors.split()


def test_a_line_has_context_sentences_and_a_citation(tmp_path):
    options = {"lang": "en", "where": "author=Bo", "out": tmp_path / "lines.xlsx"}
    sensedrift.concordance(LETTERS, "lamp", context=1, **options)
    line = pd.read_excel(tmp_path / "lines.xlsx").iloc[0]
    assert (line["left"], line["right"]) == (
        "It rained. We had a zinc ",
        " burning. Then we slept.",
    )
    assert line["citation"] == "table row 1, 1900; author: Bo"
    with pytest.raises(InputError, match=r"no column 'genre'.*author"):
        sensedrift.concordance(LETTERS, "lamp", lang="en", where="genre=x")


def test_a_concordance_of_a_sense_and_of_a_word_that_the_run_lacks(run):
    lines = sensedrift.concordance(run, "crane", sense="eng", sort="probability")
    assert len(lines) == 121 and lines["probability"].is_monotonic_decreasing
    known = sensedrift.concordance(run, "crane").query("sense != ''")
    assert set(known["text"]) == set(run.usages["text"])
    assert len(sensedrift.concordance(run, "engine")) == 121


def test_collocations_have_their_counts_and_scores():
    texts = ["The armed intervention failed."] * 20 + ["An armed man left."] * 10
    later = ["A humanitarian intervention began."] * 15 + ["The armed intervention failed."]
    source = {"old": texts, "new": later}
    rows = sensedrift.collocations(source, "intervention", lang="en").set_index(
        ["collocate", "period"]
    )
    row = rows.loc[("arm", "old")]
    assert (row["together"], row["hits"], row["in_corpus"], row["trend"]) == (20, 20, 30, "fell")
    assert row["log_dice"] == pytest.approx(14 + log2(2 * 20 / 50), abs=0.01)
    assert rows.loc[("humanitarian", "new"), "trend"] == "rose"
    assert np.isnan(rows.loc[("humanitarian", "old"), "log_dice"])
    assert len(sensedrift.concordance(source, "intervention", lang="en", near="humanitarian")) == 15


def test_collocations_of_one_sense(run):
    rows = sensedrift.collocations(run, "crane", sense="engine")
    assert "meadow" not in set(rows["collocate"]) and rows["together"].max() == 120


def test_the_commands_read_texts_that_moved_with_their_run(run, corpus, tmp_path, command):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/texts.csv").write_bytes(corpus.read_bytes())
    sensedrift.compare(
        tmp_path / "study/texts.csv",
        words="crane",
        split=1900,
        model=TopicEncoder(),
        out=tmp_path / "study/run",
    )
    (tmp_path / "study").rename(tmp_path / "moved")
    assert "361 lines" in command("concordance", "moved/run", "crane", "--sort", "left").stdout
    assert "rose" in command("collocations", "moved/run", "crane").stdout
    assert "model of your own" in command("tag", "moved/run", "--out", "t.csv").stderr


def test_no_output_overwrites_an_input(run, corpus):
    original_bytes = corpus.read_bytes()
    for function, *arguments in [
        (sensedrift.tag, run), (sensedrift.offer, run), (sensedrift.frequencies, run),
        (sensedrift.attestations, run), (sensedrift.concordance, corpus, "crane"),
        (sensedrift.collocations, run, "crane"),
    ]:  # fmt: skip
        with pytest.raises(InputError, match="Choose another --out"):
            function(*arguments, out=corpus)
    assert corpus.read_bytes() == original_bytes


def test_a_hit_has_the_date_that_gave_it_its_period():
    table = LETTERS.assign(year=["NA", "1850", "1875"], decade="1900s")
    assert list(sensedrift.concordance(table, "lamp", lang="en")["date"]) == [
        "1850",
        "1875",
        "1900s",
    ]
