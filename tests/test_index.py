"""The index: its tokens, its directory, and the queries on it."""

import json
import shutil
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import sensedrift
from samples import NEW, OLD, make_texts
from sensedrift import InputError
from sensedrift.indexing import build
from sensedrift.indexing.store import Store
from sensedrift.indexing.tokens import tokenize_sentences
from sensedrift.languages.language import language
from sensedrift.usages.matching import Matcher

FRAGMENTS = [
    " ", " ", "\n", "-\n", "\u00ad\n", ". ", "the ", "plane", "Planes", "civil", " rights", "C++",
    "C# ", "<b>", "www.plane.org", "_", "é", "😀", "leaves ", "we ", "building ", "don't",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)


@given(st.lists(TEXTS, max_size=6), st.sampled_from(["en", "zh"]))
def test_tokenizing_by_chunk_equals_tokenizing_by_sentence(texts, lang):
    forms, tokens, _ = tokenize_sentences(pl.Series(texts, dtype=pl.String), {}, language(lang))
    actual = tokens.join(forms, "form").select("sentence", "position", "start", "length", "surface")
    assert sorted(actual.rows()) == [
        (sentence, position, start, end - start, text[start:end])
        for sentence, text in enumerate(texts)
        for position, (start, end, *_) in enumerate(language(lang).tokenize(text))
    ]


@settings(max_examples=15)
@given(st.lists(TEXTS, min_size=4, max_size=8))
def test_the_index_finds_what_the_matcher_finds_in_each_sentence(texts):
    words = ["plane", "civil rights", "the plane", "C++", "leaf", "build", "pla*s"]
    options = {"lang": "en", "force_lang": True, "max_uses": 0}
    usages = sensedrift.inspect([*texts, "A plane."], words=words, **options).usages
    matcher = Matcher(words, language("en"))
    for text, rows in usages.groupby("text"):
        assert set(map(tuple, rows[["word", "start", "end"]].to_numpy())) <= {
            *matcher.find(text, None)[1]
        }
    single = [" ".join(text.replace(".", ",").split()) for text in texts]
    counts = sensedrift.inspect(OLD, [*single, "So."], words=words, **options).counts["2"]
    hits = [word for text in single for word, *_ in matcher.find(text, None)[1]]
    assert counts.to_dict() == {word: hits.count(word) for word in words}


def test_usage_ids_are_those_of_released_runs():
    """Stored corrections refer to them. A repeated sentence has an id of its own."""
    table = pd.DataFrame(
        {"id": ["a", "b"], "year": [1800, 1900], "text": [OLD[0], f"{NEW[0]} It rained. {NEW[0]}"]}
    )
    ids = [
        *sensedrift.concordance(table, "plane", lang="en")["id"],
        *sensedrift.concordance(table.drop(columns="id"), "plane", lang="en")["id"],
    ]
    assert ids == [
        "ua9519f56ea5c5e-57-62",
        "u520f9a45e13320-4-9",
        "u8ff686b8a1d6b6-4-9",
        "uef17d0c267a6b8-57-62",
        "u5756050b5d08fc-4-9",
        "uf432b653d753a7-4-9",
    ]


def write_corpus(directory, years):
    directory.mkdir(exist_ok=True)
    for year in years:
        (directory / f"{year}.txt").write_text(" ".join(make_texts("plane", [8], year)))
    return directory


def assert_same_inspection(first, second, **options):
    actual, expected = (sensedrift.inspect(given, **options) for given in (first, second))
    assert actual.record == expected.record and len(actual.usages)
    assert_frame_equal(actual.counts, expected.counts)
    assert_frame_equal(actual.usages, expected.usages)


@pytest.fixture
def built_documents(monkeypatch):
    """The names of the documents that are tokenized during the test."""
    names, build_tables = [], build.build_tables

    def record_documents(batch, index_settings):
        names.extend(fragment.document.name for fragment in batch.fragments)
        return build_tables(batch, index_settings)

    monkeypatch.setattr(build, "build_tables", record_documents)
    return names


def test_other_words_periods_and_added_files_read_nothing_twice(
    tmp_path, empty_cache, built_documents
):
    corpus = write_corpus(tmp_path / "corpus", [1800, 1850, 1900])
    sensedrift.inspect(corpus, words="plane", split=1900)
    sensedrift.inspect(corpus, min_uses=5, every=50, seed=2, where="date=1850..")
    sensedrift.concordance(corpus, "meadow")
    write_corpus(corpus, [1820])
    counts = sensedrift.inspect(corpus, words="plane", split=1850).counts
    assert counts.to_numpy().tolist() == [[16, 16]]
    assert built_documents == ["1800.txt", "1850.txt", "1900.txt", "1820.txt"]


def test_an_index_directory_stands_for_its_inputs(tmp_path, command):
    corpus = write_corpus(tmp_path / "corpus", [1800, 1850, 1900])
    assert "360" in command("index", "corpus", "--out", "index").stdout
    assert_same_inspection(tmp_path / "index", corpus, words="plane", split=1900, max_uses=5)
    files = sorted(corpus.iterdir())
    summary = sensedrift.index(files, out=tmp_path / "three")
    assert (summary.lang, summary.file_count, summary.word_count) == ("en", 3, 360)
    assert_same_inspection(summary, files, min_uses=5)
    assert_same_inspection({"a": summary, "b": NEW}, {"a": corpus, "b": NEW}, words="plane")
    shutil.rmtree(corpus)
    (tmp_path / "index").rename(tmp_path / "moved")
    assert len(sensedrift.concordance(tmp_path / "moved", "plane")) == 24


def test_indexing_again_reads_only_new_and_changed_files(tmp_path, built_documents):
    corpus, index = write_corpus(tmp_path / "corpus", [1800, 1850, 1900]), tmp_path / "index"
    sensedrift.index(corpus, out=index)
    built_documents.clear()
    write_corpus(corpus, [1950])
    (corpus / "1800.txt").unlink()
    (corpus / "1850.txt").write_text("The plane had left before we came to the meadow.")
    sensedrift.index(corpus, out=index)
    sensedrift.index(corpus.rename(tmp_path / "moved"), out=index)
    sensedrift.index(write_corpus(tmp_path / "more", [2000]), out=index)
    assert built_documents == ["1850.txt", "1950.txt", "2000.txt"]
    counts = sensedrift.inspect(index, words="plane", every=50).counts
    assert counts.to_numpy().tolist() == [[1, 8, 8, 8]]


def test_inputs_that_are_added_later_are_periods_in_the_order_of_time(tmp_path):
    for file in sorted(write_corpus(tmp_path / "corpus", [1800, 1900]).iterdir(), reverse=True):
        sensedrift.index(file, out=tmp_path / "index")
    assert list(sensedrift.inspect(tmp_path / "index", words="plane").counts) == ["1800", "1900"]


def test_a_killed_build_resumes_within_a_file(tmp_path, monkeypatch, built_documents):
    rows = [(f"d{n}", 1880 + n, text) for n, text in enumerate(make_texts("plane", [40]))]
    table, index = tmp_path / "texts.csv", tmp_path / "index"
    pd.DataFrame(rows, columns=["id", "year", "text"]).to_csv(table, index=False)
    monkeypatch.setattr(build, "SHARD_SIZE", 700)
    write_shard = Store.write_shard

    def write_and_interrupt(store, shard):
        write_shard(store, shard)
        if shard.manifest["number"] == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "write_shard", write_and_interrupt)
        sensedrift.index(table, out=index)
    assert 0 < len(built_documents) < 40
    with pytest.raises(InputError, match="unfinished"):
        sensedrift.inspect(index, words="plane")
    sensedrift.index(table, out=index)
    assert built_documents == [name for name, *_ in rows]
    monkeypatch.setattr(build, "SHARD_SIZE", 1 << 20)
    assert_same_inspection(index, table, words="plane", split=1900, max_uses=10)


def test_periods_of_an_index_come_from_any_column(tmp_path):
    texts = make_texts("plane", [12])
    table = pd.DataFrame({"year": [1800, 1900] * 6, "printed": range(1990, 2002), "text": texts})
    table["id"], table["region"] = range(12), ["north"] * 4 + ["south"] * 8
    index = sensedrift.index(table, out=tmp_path / "index")
    assert_same_inspection(index, table, words="plane", group_column="region")
    assert_same_inspection(index, table, words="plane", groups=True)
    assert_same_inspection(index, table, words="plane", date_column="printed", split=1993)
    for options, message in [
        ({"group_column": "genre"}, "column 'genre'"),
        ({"lang": "de"}, "built with --lang en"),
        ({"text_column": "region"}, "built without --text-column"),
    ]:
        with pytest.raises(InputError, match=message):
            sensedrift.inspect(index, words="plane", **options)


def damage_tokens(directory):
    (path,) = directory.rglob("tokens.pq")
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PAR2"))


def test_a_damaged_shard_is_rebuilt_or_named(tmp_path, empty_cache):
    corpus, index = write_corpus(tmp_path / "corpus", [1800, 1900]), tmp_path / "index"
    expected = sensedrift.inspect(corpus, words="plane").counts
    sensedrift.index(corpus, out=index)
    for directory in empty_cache, index:
        damage_tokens(directory)
    assert_frame_equal(sensedrift.inspect(corpus, words="plane").counts, expected)
    with pytest.raises(InputError, match=r"1800\.txt .* missing or damaged"):
        sensedrift.inspect(index, words="plane")
    sensedrift.index(corpus, out=index)
    assert_frame_equal(sensedrift.inspect(index, words="plane").counts, expected)


def test_a_newer_format_and_a_directory_of_other_files_are_refused(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", [1800])
    with pytest.raises(InputError, match="neither empty nor an index"):
        sensedrift.index(corpus, out=corpus)
    assert [path.name for path in corpus.iterdir()] == ["1800.txt"]
    path = Path(sensedrift.index(corpus, out=tmp_path / "index"), "index.manifest")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="newer sensedrift"):
        sensedrift.inspect(path.parent)


def test_an_index_inside_its_corpus_is_not_read_as_text(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", [1800, 1900])
    first, second = (sensedrift.index(corpus, out=corpus / "index") for _ in range(2))
    assert first.word_count == second.word_count == 240


def test_one_input_given_twice_is_two_periods():
    counts = sensedrift.inspect({"a": OLD, "b": OLD}, words="plane").counts
    assert counts.to_numpy().tolist() == [[12, 12]]


def test_a_lone_surrogate_in_json_is_indexed(tmp_path):
    row = {"year": 1900, "author": "A\ud83d", "text": "The plane \ud83d left."}
    (tmp_path / "posts.jsonl").write_text(json.dumps(row))
    lines = sensedrift.concordance(tmp_path / "posts.jsonl", "left", lang="en")
    assert list(lines["left"]) == ["The plane ? "]
