"""Snapshots of a study's run, taken before another run replaces it."""

import time
from typing import Any

from sensedrift.api.result import Result
from sensedrift.app.study import Study
from sensedrift.errors import InputError
from sensedrift.results.corrections import Corrections
from sensedrift.results.run_directory import lock_corrections, read_record
from sensedrift.runtime.cache import compute_digest

SNAPSHOT_DIRECTORY = "earlier-runs"
MAX_LISTED_WORDS = 5


def _get_run_id(record: dict[str, Any]) -> str:
    """Runs with the same inputs, words and settings have the same id."""
    return compute_digest(
        [record.get(key) for key in ("inputs", "given", "settings", "model")]
    ).hex()[:12]


def save_snapshot(study: Study) -> None:
    """Save a snapshot of the study's run, unless it has none that can be loaded."""
    try:
        result = Result.load(study.run)
    except InputError:
        return
    run_id, state = _get_run_id(result.run), study.read_state()
    with lock_corrections(directory := study.directory / SNAPSHOT_DIRECTORY / run_id):
        result.write(directory)
    words = ", ".join(result.words[:MAX_LISTED_WORDS])
    if len(result.words) > MAX_LISTED_WORDS:
        words += f" and {len(result.words) - MAX_LISTED_WORDS:,} more"
    summary = f"{words} ({', '.join(result.periods)})"
    snapshot = {"options": state["run_options"], "summary": summary, "time": time.time()}
    study.update_state(earlier_runs=state["earlier_runs"] | {run_id: snapshot})


def list_snapshots(study: Study) -> list[dict[str, Any]]:
    """Return the snapshots that differ from the study's current run."""
    snapshots = study.read_state()["earlier_runs"]
    try:
        current_id = snapshots and _get_run_id(read_record(study.run))
    except InputError:
        current_id = None
    return [
        {"id": run_id, "summary": snapshot["summary"], "time": snapshot["time"]}
        for run_id, snapshot in snapshots.items()
        if run_id != current_id and (study.directory / SNAPSHOT_DIRECTORY / run_id).is_dir()
    ]


def restore_snapshot(study: Study, run_id: str) -> None:
    """Restore a snapshot, with the latest corrections. The run it replaces gets a snapshot."""
    study.check_editable()
    if not (snapshot := study.read_state()["earlier_runs"].get(run_id)):
        raise InputError("The study has no such earlier findings.")
    with lock_corrections(study.run):
        restored = Result.load(study.directory / SNAPSHOT_DIRECTORY / run_id).with_corrections(
            Corrections.read(study.run)
        )
        save_snapshot(study)
        restored.write_to(study.run)
    options = snapshot["options"]
    study.update_state(run_options=options, begun=False, pending_words=[])
    if options:
        study.update_state(options=options)
