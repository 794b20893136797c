"""A run's concordance, tags and repetition come from the texts that it was made from."""

import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sensedrift
from samples import TopicEncoder, make_texts
from sensedrift import InputError

OPTIONS = {"words": "crane", "model": TopicEncoder(), "max_uses": 10}


@pytest.fixture
def study(tmp_path, empty_cache):
    """A directory with ``data/texts``, which has 24 hits, and their run in ``results/run``."""
    (texts := tmp_path / "study/data/texts").mkdir(parents=True)
    for name in "abcd":
        (texts / f"{name}.txt").write_text(" ".join(make_texts("crane", [3, 3], name)))
    (texts / "metadata.csv").write_text("file,year\na.txt,1800\nb.txt,1800\nc.txt,1900\nd.txt,1900")
    sensedrift.compare(texts, out=tmp_path / "study/results/run", **OPTIONS)
    return tmp_path / "study"


def count_hits(run):
    lines, tags = (
        sensedrift.concordance(run, "crane"),
        sensedrift.tag(run, model=TopicEncoder()).hits,
    )
    assert set(lines["id"]) == set(tags["id"])
    return len(lines)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.txt", None, r"Changed or deleted .*b\.txt"),
        ("b.txt", "A crane stood by the meadow.", r"Changed or deleted .*b\.txt"),
        ("metadata.csv", "file,year\na.txt,1800\nb.txt,1900\nc.txt,1900\nd.txt,1900", "dates"),
    ],
)
def test_changed_files_give_the_indexed_text_or_an_error(
    study, empty_cache, name, content, message
):
    expected = sensedrift.concordance(run := study / "results/run", "crane")
    path = study / "data/texts" / name
    path.write_text(content) if content else path.unlink()
    assert_frame_equal(sensedrift.concordance(run, "crane"), expected)
    assert count_hits(run) == 24
    shutil.rmtree(empty_cache)
    with pytest.raises(InputError, match=message):
        count_hits(run)


def test_a_moved_study_finds_its_texts_and_ignores_added_ones(study, empty_cache):
    moved = study.rename(study.with_name("moved"))
    shutil.rmtree(empty_cache)
    run = moved / "results/run"
    assert (
        sensedrift.repeat(run, model=TopicEncoder())
        .usages["id"]
        .equals(sensedrift.load(run).usages["id"])
    )
    shutil.rmtree(empty_cache)
    (moved / "data/texts/1900.txt").write_text("A crane stood by the meadow.")
    assert count_hits(run) == 24


def test_another_file_of_the_same_name_is_not_used(tmp_path, empty_cache, monkeypatch):
    paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
    for path in paths:
        path.write_text(" ".join(make_texts("crane", [6], path.name)))
    sensedrift.compare(paths, out=(run := tmp_path / "run"), **OPTIONS)
    original = paths[0].rename(tmp_path / "renamed.txt")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/old.txt").write_text("A crane stood by the meadow.")
    assert count_hits(run) == len(sensedrift.repeat(run, model=TopicEncoder()).usages) == 12
    shutil.rmtree(empty_cache)
    for function in sensedrift.tag, sensedrift.repeat:
        with pytest.raises(InputError, match=r"elsewhere/old\.txt has other content"):
            function(run, model=TopicEncoder())
    original.replace("old.txt")
    assert count_hits(run) == 12


def test_a_run_of_a_data_frame_keeps_its_texts(tmp_path, empty_cache):
    table = pd.DataFrame({"year": [1800, 1850, 1900] * 8, "text": make_texts("crane", [12, 12])})
    result = sensedrift.compare(table, split=1900, out=tmp_path / "run", **OPTIONS)
    table["text"] = "The crane left."
    assert count_hits(result) == 24 and "The crane left." not in set(
        sensedrift.tag(result).hits["text"]
    )
    shutil.rmtree(empty_cache)
    run = (tmp_path / "run").rename(tmp_path / "moved")
    assert count_hits(run) == 24
    repeated = sensedrift.repeat(run, split=1850, max_uses=0, model=TopicEncoder(), out=run)
    assert repeated.usages["period"].value_counts(sort=False).tolist() == [8, 16]
    shutil.rmtree(empty_cache)
    assert count_hits(run) == 24


def test_a_run_of_an_index_ignores_what_is_added_to_it(study, empty_cache):
    index = sensedrift.index(study / "data/texts", out=study / "index")
    sensedrift.compare(index, out=(run := study / "run"), **OPTIONS)
    shutil.rmtree(study / "data")
    sensedrift.index(pd.DataFrame({"year": [1900], "text": ["A crane left."]}), out=index)
    assert count_hits(run) == 24
    shutil.rmtree(empty_cache)
    assert count_hits(run) == 24


def test_a_run_of_an_index_keeps_the_column_of_its_periods(tmp_path):
    table = pd.DataFrame(
        {"year": 1900, "party": ["left", "right"] * 6, "text": make_texts("crane", [12])}
    )
    index = sensedrift.index(table, out=tmp_path / "index")
    result = sensedrift.compare(index, group_column="party", **OPTIONS)
    lines = sensedrift.concordance(result, "crane")
    assert len(lines) == 12 and list(lines["period"]) == list(lines["party"])


@pytest.mark.parametrize("names", [["old.txt", "nwe.txt"], ["odl.txt", "nwe.txt"], ["old", "nwe"]])
def test_a_mistyped_path_in_a_list_is_named(tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    for name in "old.txt", "old/a.txt":
        (tmp_path / name).write_text("A crane stood by the meadow.")
    with pytest.raises(InputError, match=r"no file or folder (nwe|odl)"):
        sensedrift.inspect(names, words="crane")
    with pytest.raises(InputError, match="holds texts, not paths"):
        sensedrift.inspect(names, ["A crane left."], words="crane")


def test_texts_that_mention_files_are_texts():
    texts = ["The crane is in notes.txt", "A crane is in data.csv"]
    assert sensedrift.inspect(texts, words="crane", lang="en", groups=True).counts.shape[0] == 1
