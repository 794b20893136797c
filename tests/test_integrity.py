"""Damaged, edited and half-written run directories, and errors of the cache."""

import errno
import json
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sensedrift
from samples import TopicEncoder, make_texts, read_files
from sensedrift import InputError, SensedriftError
from sensedrift.app.open_run import OpenRun
from sensedrift.report import page as rendering
from sensedrift.results.data import RunData
from sensedrift.runtime.cache import Cache


@pytest.fixture(scope="module")
def result():
    rows = [
        (year, "ab"[index % 2], text)
        for year, counts in ((1800, [12, 2]), (1850, [10, 4]), (1900, [1, 13]))
        for index, text in enumerate(
            make_texts("crane", counts, year) + make_texts("lamp", [8], year)
        )
    ]
    texts = pd.DataFrame(rows, columns=["year", "shelf", "text"])
    return sensedrift.compare(
        texts, words="crane,lamp", by="shelf", model=TopicEncoder(), lang="xx", force_lang=True
    )


@pytest.fixture(scope="module")
def saved_directory(result, tmp_path_factory):
    result.save(directory := tmp_path_factory.mktemp("saved"))
    return directory


@pytest.fixture
def run_directory(saved_directory, tmp_path):
    return shutil.copytree(saved_directory, tmp_path / "run")


def remove_manifest(run_directory):
    """Make the run like one saved by a release that wrote no manifest."""
    record = json.loads((run_directory / "run.json").read_bytes())
    del record["manifest"]
    (run_directory / "run.json").write_text(json.dumps(record))


def remove_last_line(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


def assert_tables_equal(actual, expected):
    assert actual.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        assert_frame_equal(actual.tables[name], table, obj=name)


def raise_disk_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_damaged_tables_are_named_and_rebuilt_with_their_corrections(run_directory, caplog):
    expected = sensedrift.correct(run_directory, word="crane", coarser=True)
    before = read_files(run_directory)
    for file_name in "changes.csv", "usages.parquet":
        remove_last_line(run_directory / file_name)
    (run_directory / "senses.csv").write_bytes(before["senses.csv"][:-3])
    (run_directory / "series.csv").write_bytes(before["series.csv"].replace(b"0.", b"9."))
    (run_directory / "group_shares.csv").write_bytes(b"")
    (run_directory / "pairs.parquet").unlink()
    loaded = sensedrift.load(run_directory)
    assert_tables_equal(loaded, expected)
    assert {Path(record.args[0]).stem for record in caplog.records} == {
        "changes", "usages", "senses", "series", "group_shares", "pairs",
    }  # fmt: skip
    loaded.save(run_directory)
    assert (run_directory / "changes.csv").read_bytes() == before["changes.csv"]


def test_truncation_is_detected_without_a_manifest(result, run_directory):
    remove_manifest(run_directory)
    assert not RunData.load(run_directory).invalid_tables
    for file_name in "changes.csv", "senses.csv", "series.csv":
        remove_last_line(run_directory / file_name)
    assert_tables_equal(sensedrift.load(run_directory), result)


@pytest.mark.parametrize(
    "file_name", ["findings.csv", "model-words.parquet", "model-vectors.npy", "run.json"]
)
def test_a_file_that_cannot_be_rebuilt_is_named(run_directory, file_name):
    remove_last_line(run_directory / file_name)
    with pytest.raises(InputError, match=f"{file_name} is .*damaged"):
        sensedrift.load(run_directory)


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_user_column_is_backed_up(run_directory, has_manifest):
    if not has_manifest:
        remove_manifest(run_directory)
    path = run_directory / "findings.csv"
    pd.read_csv(path).assign(my_notes="check this").to_csv(path, index=False)
    edited = path.read_bytes()
    sensedrift.load(run_directory).save(run_directory)
    assert [backup.read_bytes() for backup in run_directory.glob("*-edited-*")] == [edited]


def test_a_correction_that_fails_changes_nothing(run_directory, monkeypatch):
    before = read_files(run_directory)
    with monkeypatch.context() as patch, pytest.raises(SensedriftError, match="No space"):
        patch.setattr(pd.DataFrame, "to_parquet", raise_disk_full)
        sensedrift.correct(run_directory, word="crane", finer=True)
    assert read_files(run_directory) == before


def test_a_committed_correction_is_reported_as_saved(run_directory, monkeypatch):
    move = Path.replace

    def move_all_but_tables(source, target):
        return raise_disk_full() if source.suffix == ".csv" else move(source, target)

    with monkeypatch.context() as patch, pytest.raises(SensedriftError, match="run is saved"):
        patch.setattr(Path, "replace", move_all_but_tables)
        sensedrift.correct(run_directory, word="crane", finer=True)
    loaded = sensedrift.load(run_directory)
    assert len(loaded.corrections.entries) == 1 and not loaded.revised


def test_tables_are_saved_before_the_report_is_rendered(result, run_directory, monkeypatch, caplog):
    thresholds = []

    def fail_rendering(*_):
        thresholds.append(sensedrift.load(run_directory).run["settings"]["threshold"])
        raise MemoryError

    monkeypatch.setattr(rendering, "render_page", fail_rendering)
    result.rethreshold(2).save(run_directory)
    assert thresholds == [2] and "report.html couldn't be written" in caplog.text
    assert not (run_directory / "report.html").exists()


def test_the_app_reports_a_failed_write_and_retries(run_directory, monkeypatch, caplog):
    run = OpenRun(run_directory)
    with monkeypatch.context() as patch:
        patch.setattr(pd.DataFrame, "to_parquet", raise_disk_full)
        run.correct(
            "crane",
            run.get_version("crane"),
            lambda result: sensedrift.correct(result, word="crane", rename={"crane#1": "heron"}),
        )
        run.flush()
    assert "No space" in run.write_error and "No space" in caplog.text
    run.close()
    assert not run.write_error and "heron" in (run_directory / "senses.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("error_code", "failure_count"),
    [(sqlite3.SQLITE_ERROR, 1), (sqlite3.SQLITE_ERROR, 2), (sqlite3.SQLITE_CORRUPT, 1)],
)
def test_a_transient_sqlite_error_keeps_the_cache(
    empty_cache, monkeypatch, error_code, failure_count
):
    cache, connect, error = Cache("test"), sqlite3.connect, sqlite3.DatabaseError("transient")
    cache.put({b"key": b"value"})
    error.sqlite_errorcode, errors = error_code, [error] * failure_count

    def connect_or_fail(*arguments, **keywords):
        if errors:
            raise errors.pop()
        return connect(*arguments, **keywords)

    monkeypatch.setattr(sqlite3, "connect", connect_or_fail)
    if failure_count > 1:
        with pytest.raises(SensedriftError, match="transient"):
            cache.get([b"key"])
    assert cache.get([b"key"]) == {b"key": b"value"}
