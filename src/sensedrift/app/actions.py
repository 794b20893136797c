"""The actions that the page can request.

An action's function name is its route, and its parameters after the first are the request's fields.
"""

import json
import shutil
import threading
from collections.abc import Callable
from dataclasses import asdict
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

import sensedrift
from sensedrift.analysis.attestations import compute_sense_frequencies
from sensedrift.analysis.attestations import find_attestations as candidates
from sensedrift.api.concordance import compute_collocations, to_concordance_lines
from sensedrift.api.preview import estimate_encoding_seconds
from sensedrift.api.recompute import require_basis
from sensedrift.app import earlier_runs, planning
from sensedrift.app.errors import StaleError, reword_message
from sensedrift.app.jobs import Job
from sensedrift.app.lines import Selection, serialize_lines
from sensedrift.app.open_run import OpenRun
from sensedrift.app.planning import Options
from sensedrift.app.study import Study, sanitize_file_name
from sensedrift.app.workspace import Workspace
from sensedrift.corpus.targets import clean_targets, split_words
from sensedrift.errors import InputError
from sensedrift.report.overview import build_group_tables, build_overview, build_word_rows
from sensedrift.results.schema import get_metadata_columns, to_records
from sensedrift.results.spreadsheet import write_table
from sensedrift.usages.neighbours import WINDOW

Payload = dict[str, Any]
MAX_STRONG_COLLOCATES, MAX_TRENDING_COLLOCATES, OFFER_COUNT = 12, 15, 10
_CORRECTION_KEYS = {
    "labels",
    "rename",
    "gloss",
    "merge",
    "split",
    "finer",
    "coarser",
    "not_this_word",
    "spread",
}


def dispatch_action(workspace: Workspace, action: str, body: bytes) -> Any:
    if action not in _ACTIONS:
        raise InputError("There is no such action.")
    return _call_action(workspace, _ACTIONS[action], body)


def _call_action(
    workspace: Workspace, function: Callable[..., Any], body: bytes | str, **overrides: Any
) -> Any:
    """Call ``function``. Its first parameter's name selects the workspace, a study or its run."""
    try:
        fields, first_parameter = (
            dict(json.loads(body)) | overrides,
            next(iter(signature(function).parameters)),
        )
        target: object = workspace
        study_directory = None
        if first_parameter != "workspace":
            target = study = workspace.get_study(fields.pop("study"))
            study_directory = study.directory
        signature(function).bind(target, **fields)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("The request makes no sense. Reload the page.") from error
    try:
        return function(
            get_open_run(workspace, study) if first_parameter == "run" else target, **fields
        )
    except InputError as error:
        error_type = StaleError if isinstance(error, StaleError) else InputError
        raise error_type(reword_message(str(error), study_directory)) from error


def get_open_run(workspace: Workspace, study: Study) -> OpenRun:
    with study.lock:
        if not study.open_run:
            study.open_run = OpenRun(study.run, workspace.judged_words)
            threading.Timer(1, study.open_run.warm_up).start()
        return study.open_run


def create(workspace: Workspace, title: str, demo: bool = False) -> Payload:
    name = workspace.create(title)
    if demo:
        planning.fill_with_demo(workspace.get_study(name))
    return {"study": name}


def rename_study(workspace: Workspace, study: str, title: str) -> Payload:
    workspace.rename(study, title)
    return {}


def delete_study(workspace: Workspace, study: str) -> Payload:
    workspace.delete(study)
    return {}


def status(study: Study) -> Payload:
    stored, job = study.read_state(), study.job and study.job.get_progress()
    return {
        "own": study.is_managed,
        "title": stored["title"],
        "finished": study.has_run,
        "begun": stored["begun"] or bool(stored["pending_words"]),
        "pending_words": stored["pending_words"],
        "code": stored.get("code"),
        "options": asdict(Options(**stored["options"])),
        "job": job and job | {"error": reword_message(job["error"], study.directory)},
        "write_error": study.open_run and study.open_run.write_error,
    }


def plan(study: Study, options: dict[str, Any]) -> Payload:
    study.check_editable()
    return planning.build_plan(study, Options(**options)) | {
        "removed": [[number, path.name] for number, path in study.list_removed().items()],
        "earlier_runs": earlier_runs.list_snapshots(study),
    }


def remove(study: Study, name: str, table: bool = False) -> Payload:
    study.remove(name, "table" if table else "texts")
    return {}


def restore_removed(study: Study, number: str) -> Payload:
    options = Options(**study.restore_removed(number))
    return {"options": planning.select_restorable_options(study, options)}


def delete_removed(study: Study) -> Payload:
    study.check_editable()
    for path in study.list_removed().values():
        shutil.rmtree(path.parents[1])
    return {}


def restore_run(study: Study, run_id: str) -> Payload:
    earlier_runs.restore_snapshot(study, run_id)
    return {}


def _start_job(
    study: Study,
    function: str,
    inputs: list[str],
    keywords: Payload,
    on_success: Callable[[], None],
    **state: Any,
) -> Payload:
    """Store the keys in ``state``, so that the job can be resumed, and then start it."""
    with study.lock:
        if study.is_running:
            raise InputError("This study is busy. Wait for it, or stop it.")
        if state:
            study.update_state(**state)
        study.job = Job(function, inputs, keywords, on_success)
    return status(study)


def start(study: Study) -> Payload:
    study.check_editable()
    options = study.read_state()["options"]
    inputs, keywords = Options(**options).build_compare_arguments(study)
    earlier_runs.save_snapshot(study)

    def on_success() -> None:
        study.update_state(begun=False, run_options=options)

    code = planning.generate_code(inputs, keywords)
    return _start_job(
        study, "compare", inputs, keywords, on_success, begun=True, pending_words=[], code=code
    )


def add_words(study: Study, words: str) -> Payload:
    return _add_words(study, clean_targets(split_words(words)))


def _add_words(study: Study, words: list[str]) -> Payload:
    """Add ``words``, and any that are pending from an addition that was stopped."""
    stored = study.read_state()
    has_failed = study.job and study.job.state == "failed"
    added = list(
        dict.fromkeys([*([] if has_failed and words else stored["pending_words"]), *words])
    )

    def on_success() -> None:
        stored = study.read_state()
        extended = {
            key: options | {"words": ", ".join([options["words"], *added])}
            for key in ("options", "run_options")
            if (options := stored[key])
        }
        study.update_state(pending_words=[], **extended)

    keywords = {"add": added, "out": str(study.run)}
    return _start_job(study, "repeat", [str(study.run)], keywords, on_success, pending_words=added)


def resume(study: Study) -> Payload:
    return _add_words(study, []) if study.read_state()["pending_words"] else start(study)


def discard_job(study: Study) -> Payload:
    """Discard a stopped or failed job. The study's finished run is unchanged."""
    if study.is_running:
        raise InputError("This study is running. Stop it first.")
    study.job = None
    study.update_state(begun=False, pending_words=[])
    return {}


def tag(study: Study, word: str) -> Payload:
    """Start a job that caches the vector of every hit, for this process to read."""

    def on_success() -> None:
        if study.open_run:
            study.open_run.mark_tagged(word)

    return _start_job(study, "tag", [str(study.run)], {"words": [word]}, on_success)


def stop(study: Study) -> Payload:
    if study.job:
        study.job.stop()
    return status(study)


def summary(run: OpenRun) -> Payload:
    result = run.result
    try:
        require_basis(result)
        obstacle = ""
    except InputError as error:
        obstacle = str(error)
    given = result.record.given
    overview_data = build_overview(result, result.read_human_verdicts(run.directory))
    return overview_data | {
        "accounts": planning.reword_accounts(overview_data["accounts"], run.directory.parent),
        "obstacle": obstacle,
        "can_add": bool(given and (given.words or result.record.texts.searched_vocabulary)),
        "columns": get_metadata_columns(result.usages),
        "grouped_by": result.record.grouped_by,
    }


def word(run: OpenRun, word: str) -> Payload:
    with run.lock:
        result, name = run.result, run.result.resolve_word(word)
        evidence, history = run.evidence(name), run.describe_history(name)
    usages = result.usages[result.usages["word"] == name]
    evidence["usages"]["id"] = usages.get("id", usages["number"].astype(str)).tolist()
    evidence["usages"]["labelled"] = [mark == "labelled" for mark in usages.get("corrected", ())]
    return evidence | {
        "history": history,
        "tagged": run.is_tagged(name),
        "seconds": estimate_encoding_seconds(sum(filter(None, evidence["counts"])) - len(usages)),
    }


def correct(
    run: OpenRun, word: str, version: str, change: Payload, offered: bool = False
) -> Payload:
    """Apply ``change``. ``offered`` marks labels from the page's blind labelling."""
    if not change.keys() <= _CORRECTION_KEYS or not isinstance(
        labels := change.get("labels", {}), dict
    ):
        raise InputError("That is no correction.")
    if labels:
        table = pd.DataFrame(list(labels.items()), columns=["id", "sense"])
        change["labels"] = table.assign(offered="blind") if offered else table
    name = run.result.resolve_word(word)
    run.correct(name, version, lambda result: sensedrift.correct(result, word=name, **change))
    return run.describe_history(name)


def undo(run: OpenRun, word: str, version: str) -> Payload:
    run.undo(name := run.result.resolve_word(word), version)
    return run.describe_history(name)


def redo(run: OpenRun, word: str, version: str) -> Payload:
    run.redo(name := run.result.resolve_word(word), version)
    return run.describe_history(name)


def word_row(run: OpenRun, word: str) -> Payload:
    """The word's row of the summary, which a correction changes."""
    result = run.result
    return build_word_rows(
        result, result.read_human_verdicts(run.directory), result.resolve_word(word)
    )[0]


def lines(run: OpenRun, word: str, selection: Payload, offset: int = 0) -> Payload:
    return run.get_lines(run.result.resolve_word(word)).get_page(
        Selection(**selection), max(offset, 0)
    )


def collocations(run: OpenRun, word: str, senses: list[str] | None = None) -> Payload:
    word_lines = run.get_lines(run.result.resolve_word(word))
    rows = word_lines.select_rows(Selection(senses, sort="corpus"))
    table = compute_collocations(
        word_lines.hits,
        word_lines.hits.table.iloc[rows],
        WINDOW,
        3,
        [word_lines.context_words[r] for r in rows],
    )
    strong = table[table["together"] > 1].sort_values("log_dice", ascending=False, kind="stable")
    trending = table[table["trend"] != ""]
    shares = trending.groupby(["trend", "collocate"])["share"]
    top_trends = (
        (shares.max() - shares.min())
        .sort_values(ascending=False)
        .groupby("trend")
        .head(MAX_TRENDING_COLLOCATES)
    )
    rows_by_collocate = dict(iter(trending.groupby("collocate")))
    return {
        "periods": to_records(table[["period", "hits"]].drop_duplicates()),
        "strongest": to_records(strong.groupby("period").head(MAX_STRONG_COLLOCATES)),
        "moved": [
            [trend, name, rows_by_collocate[name]["together"].tolist()]
            for trend, name in top_trends.index
        ],
    }


def attestations(run: OpenRun, word: str) -> Payload:
    if not run.is_tagged(name := run.result.resolve_word(word)):
        raise InputError("Tag all its hits first.")
    hits = run.get_lines(name).hits
    return {
        "candidates": serialize_lines(candidates(hits.table, hits.hits.periods, 3)),
        "frequencies": to_records(compute_sense_frequencies(hits.table, hits.sizes).fillna(0)),
    }


def groups(run: OpenRun, word: str, column: str) -> Payload:
    result = run.result
    return {
        "groups": build_group_tables(result.by(column, [word])).get(result.resolve_word(word), [])
    }


def offer(run: OpenRun, word: str) -> Payload:
    """Offer usages to label blind, except the senses' examples, whose dates the page shows."""
    result, name = run.result, run.result.resolve_word(word)
    examples = [row for rows in run.evidence(name)["typical"] for row in rows]
    offered = sensedrift.offer(result, [name], count=OFFER_COUNT + len(examples))
    example_ids = result.usages["id"][result.usages["word"] == name].iloc[examples]
    return {
        "rows": to_records(
            offered[~offered["id"].isin(example_ids)][["id", "left", "hit", "right"]][:OFFER_COUNT]
        )
    }


def judging(
    run: OpenRun, annotator: str = "", word: str | None = None, do: str = "", **judgment: Any
) -> Payload:
    with run.lock:
        session = run.get_session()
        if do == "check":
            return {"word": session.open_word(word or "")}
        name = session.resolve_annotator(annotator)
        if do == "watch":
            return session.get_shared_state(name)
        if do not in ("judge", "undo"):
            return session.get_state(name, word)
        state = session.judge(name, **judgment) if do == "judge" else session.undo(name, word or "")
        run.schedule_write()
        return state


def write_export(
    run: OpenRun, folder: Path, name: str, selection: Payload | None = None, **options: Any
) -> Path:
    """Write the file ``name`` in the format of its suffix.

    With a ``selection``, the file has those concordance lines of the first word.
    """
    path = folder / sanitize_file_name(name[-100:])
    if selection is None:
        sensedrift.export(run.result, path, **options)
    else:
        word_lines = run.get_lines(run.result.resolve_word(options["words"][0]))
        hits = word_lines.hits.table.iloc[word_lines.select_rows(Selection(**selection))]
        write_table([to_concordance_lines(hits.drop(columns=["before", "after"]))], path)
    return path


def handle_export(workspace: Workspace, request: str, folder: Path) -> Path:
    return Path(_call_action(workspace, write_export, request, folder=folder))


_ACTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        create, status, plan, remove, start, add_words, tag, stop, summary, word, correct, lines,
        collocations, attestations, groups, offer, judging, rename_study, delete_study, resume,
        restore_removed, delete_removed, restore_run, discard_job, undo, redo, word_row,
    )
}  # fmt: skip
