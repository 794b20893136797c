import json
import subprocess
import sys

import pytest

import sensedrift
from samples import NEW, OLD, SMALL_MODEL
from sensedrift.cli.commands import app


@pytest.fixture(autouse=True)
def texts(tmp_path):
    for name, lines in {"old": OLD, "new": NEW, "empty": []}.items():
        (tmp_path / f"{name}.txt").write_text(" ".join(lines))


def test_help_and_usage_errors_import_no_heavy_library():
    for arguments in (["compare", "--help"], ["compare", "a", "--out", "b", "--method", "magic"]):
        process = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "sensedrift", *arguments],
            capture_output=True,
            text=True,
        )
        loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
        assert "typer" in loaded and not {"torch", "pandas", "numpy"} & loaded


def test_compare_prints_the_ranking_and_writes_the_run(command, tmp_path):
    process = command("compare", "old.txt", "new.txt", "--words", "river,plane", "--out", "run")
    assert process.returncode == 0, process.stderr
    assert (
        process.stdout.index("plane")
        < process.stdout.index("airplane")
        < process.stdout.index("river")
    )
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert [period["name"] for period in record["periods"]] == ["old", "new"]
    assert {"changes.csv", "senses.csv", "usages.parquet", "report.html"} < set(record["files"])
    assert [len(source["sha256"]) for source in record["inputs"]] == [64, 64]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("old.txt missing.txt --words plane", "no file or folder missing.txt"),
        ("old.txt empty.txt --words plane", "'empty' is empty"),
        ("old.txt --words plane", "no usable date"),
        ("old.txt new.txt", "--words"),
        ("old.txt new.txt --words plane --split soon", "--split takes"),
        (
            "old.txt new.txt --words plane --model nobody/nothing",
            "Can't get the model nobody/nothing",
        ),
    ],
)
def test_an_input_error_prints_one_line(command, tmp_path, arguments, message):
    process = command("compare", *arguments.split(), "--out", "run", "--quiet", HF_HUB_OFFLINE="1")
    assert (process.returncode, len(process.stderr.splitlines())) == (2, 1)
    assert message in process.stderr and not (tmp_path / "run").exists()


def test_inspect_needs_no_model(command):
    process = command(
        "inspect", "old.txt", "new.txt", "--words", "plane", PYTHONPROFILEIMPORTTIME="1"
    )
    assert ["plane", "12", "12"] in [line.split() for line in process.stdout.splitlines()]
    assert "| torch" not in process.stderr


def test_judgments_evaluate_threshold_and_answers(command, wug, tmp_path):
    assert command("judgments", wug, "--out", "run").returncode == 0
    assert "Spearman           1.000" in command("evaluate", "run", "--gold", wug).stdout
    command("answers", "run", "--out", "answer")
    assert (tmp_path / "answer/task1/english.txt").read_text() == "plane_nn\t1\nriver_nn\t0\n"
    assert (
        "0 of 2 words changed" in command("threshold", "run", "--value", "2", "--out", "run").stdout
    )
    assert not sensedrift.load(tmp_path / "run").changes["changed"].any()


def test_cache_clear_deletes_only_cache_files(command, empty_cache):
    sensedrift.inspect(OLD, NEW, words="plane")
    (empty_cache / "mine.txt").write_text("mine")
    assert "index" in command("cache").stdout
    command("cache", "clear")
    assert [path.name for path in empty_cache.iterdir()] == ["mine.txt"]


def test_two_runs_share_a_cache(tmp_path, empty_cache):
    argv = [
        sys.executable,
        "-m",
        "sensedrift",
        "compare",
        "old.txt",
        "new.txt",
        "--words",
        "plane",
        "--model",
        SMALL_MODEL,
    ]
    runs = [subprocess.Popen([*argv, "--quiet", "--out", name], cwd=tmp_path) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert (tmp_path / "a/changes.csv").read_text() == (tmp_path / "b/changes.csv").read_text()


def test_a_report_is_offered_only_if_it_was_written(wug, tmp_path, monkeypatch, capsys):
    def fail_to_render(*_):
        raise OSError("No space left on device")

    arguments = ["judgments", str(wug), "--out", str(tmp_path / "run")]
    app(arguments, standalone_mode=False)
    assert "report.html" in capsys.readouterr().out
    monkeypatch.setattr(sensedrift.Result, "render_report", fail_to_render)
    app(arguments, standalone_mode=False)
    output = capsys.readouterr().out
    assert "report.html" not in output and "changes.csv" in output


def test_the_help_names_the_shipped_models(command):
    assert "accurate (the default), fast" in " ".join(command("compare", "--help").stdout.split())
