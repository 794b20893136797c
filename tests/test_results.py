import csv
import errno
import hashlib
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import sensedrift
from samples import make_texts, read_files
from sensedrift import InputError, SensedriftError
from sensedrift.corpus import datasets
from sensedrift.report.summary_text import Summarizer
from sensedrift.results.spreadsheet import read_csv, write_csv


def test_save_and_load_round_trip(planes, tmp_path):
    planes.save(tmp_path)
    loaded = sensedrift.load(tmp_path)
    for name in ("changes", "senses", "usages", "pairs"):
        assert_frame_equal(getattr(loaded, name), getattr(planes, name))
    assert loaded.run == planes.run and len(loaded.run["model"]["revision"]) == 64
    rows = list(csv.DictReader((tmp_path / "changes.csv").open(encoding="utf-8-sig")))
    assert [(row["changed"], row["score"] == "") for row in rows] == [
        ("true", False),
        ("false", False),
        ("", True),
    ]


def test_doubtful_column_matches_the_displayed_labels(quick, tmp_path):
    result = quick(make_texts("crane", [9, 9, 9]), make_texts("crane", [9, 9, 9], 1), words="crane")
    senses = result.senses.drop(columns="doubtful")
    confidences = pd.factorize(senses["sense"])[0].choose([0.49, 0.5, float("nan")])
    senses = senses.assign(confidence=confidences, listed=True)
    expected = (confidences == 0.49).tolist()
    for directory, has_column in (tmp_path / "new", True), (tmp_path / "old", False):
        run = result.copy_with(tables=result.tables | {"senses": senses})
        if not has_column:
            del run.tables["senses"]["doubtful"]
        run.save(directory)
        assert ("doubtful" in read_csv(directory / "senses.csv")) == has_column
        loaded = sensedrift.load(directory)
        labels = Summarizer(loaded).labels
        assert loaded.senses["doubtful"].tolist() == expected
        assert [labels["crane", s].endswith("(doubtful)") for s in senses["sense"]] == expected


def test_a_run_stored_in_format_1_opens():
    result = sensedrift.load(Path(__file__).parent / "stored/format-1")
    assert result.changes["changed"].tolist() == [True, False, pd.NA]
    assert result.changes["reason"].tolist() == ["changed", "chance", "no_score"]
    assert len(result.usages) == 36 and "airplane" in result.report()


def test_formulas_are_escaped_in_csv(quick, tmp_path):
    texts = [f"=1+1 {text}" for text in make_texts("crane", [9])]
    result = quick({"-old": texts, "@new": texts}, words=["crane", "=cmd", "null"], out=tmp_path)
    for name in ("changes.csv", "senses.csv"):
        cells = [
            cell for row in csv.reader((tmp_path / name).open(encoding="utf-8-sig")) for cell in row
        ]
        assert "'@new" in cells and not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert_frame_equal(sensedrift.load(tmp_path).changes, result.changes)


@given(st.lists(st.text("=+-@'\" \t\r\n,a1", max_size=5), min_size=1, max_size=5))
def test_csv_round_trips_any_text(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "t.csv"
    write_csv(pd.DataFrame({"word": texts, "score": -0.1}), path)
    assert read_csv(path).to_dict("list") == {"word": texts, "score": [-0.1] * len(texts)}


def test_rethreshold_recomputes_verdicts(planes):
    assert planes.rethreshold(2).changes["changed"].tolist() == [False, False, pd.NA]
    assert planes.rethreshold(0, significance=1).changes["changed"].tolist() == [True, True, pd.NA]
    assert planes.rethreshold(2).rethreshold(None).changes.equals(planes.changes)


def test_save_preserves_unrelated_files(planes, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "turnover.txt").write_text("mine")
    planes.save(tmp_path)
    planes.rethreshold(2).save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (tmp_path / "other").mkdir()
    (tmp_path / "other/changes.csv").write_text("mine")
    with pytest.raises(InputError, match="no run of sensedrift wrote"):
        planes.save(tmp_path / "other")
    assert read_files(tmp_path / "other") == {"changes.csv": b"mine"}


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_failed_save_keeps_the_previous_run(planes, tmp_path, monkeypatch, fault):
    planes.save(tmp_path / "run")
    before = read_files(tmp_path / "run")

    def raise_fault(*_, **__):
        raise fault

    monkeypatch.setattr(pd.DataFrame, "to_parquet", raise_fault)
    for name in ("run", "fresh"):
        with pytest.raises((SensedriftError, KeyboardInterrupt)):
            planes.rethreshold(2).save(tmp_path / name)
    assert (read_files(tmp_path / "run"), read_files(tmp_path / "fresh")) == (before, {})


def test_interrupted_commit_is_finished_on_load(planes, tmp_path, monkeypatch):
    planes.save(tmp_path)
    move = Path.replace

    def move_one(source, target):
        move(source, target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", move_one)
        planes.rethreshold(2).save(tmp_path)
    assert not (tmp_path / "run.json").exists()
    assert sensedrift.load(tmp_path).run["settings"]["threshold"] == 2


def test_newer_format_is_rejected(planes, tmp_path):
    planes.save(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps(planes.run | {"format_version": 99}))
    with pytest.raises(InputError, match="newer"):
        sensedrift.load(tmp_path)


def test_fetch_validates_downloads(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "dwug_en.zip", "w") as archive:
        archive.writestr("data/a/uses.csv", "identifier")
    (tmp_path / "durel.zip").write_text("<html>Sign in</html>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = partial(
            sensedrift.fetch,
            folder=tmp_path / "got",
            mirror=f"http://127.0.0.1:{server.server_port}",
        )
        for name, message in [
            ("dwug_en", "checksum"),
            ("durel", "isn't a zip"),
            ("surel", "Can't download"),
        ]:
            with pytest.raises(SensedriftError, match=message):
                fetch(name)
        assert not list((tmp_path / "got").iterdir())
        served = (tmp_path / "dwug_en.zip").read_bytes()
        monkeypatch.setitem(
            datasets.DATASETS, "dwug_en", datasets.Dataset("", hashlib.sha256(served).hexdigest())
        )
        assert fetch("dwug_en").read_bytes() == served
        server.shutdown()
    assert fetch("dwug_en").read_bytes() == served
