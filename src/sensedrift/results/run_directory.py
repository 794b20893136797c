"""Replace a run directory's files atomically.

New files are written to a hidden staging directory inside it. Renaming that directory commits them;
if moving them into place is interrupted, the next process to open the run finishes it. ``run.json``
is removed first and restored last, so a directory that has it is complete. The report is not part
of the transaction: it is derived from the tables, and is written after them.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from sensedrift.errors import InputError, SensedriftError
from sensedrift.results import basis_files, corrections
from sensedrift.results.integrity import back_up_edited_tables
from sensedrift.results.schema import FORMAT_VERSION, TABLES
from sensedrift.results.spreadsheet import write_atomically

RECORD_FILE = "run.json"
REPORT_FILE = "report.html"
RUN_FILES = (
    *(table.file for table in TABLES.values()),
    *basis_files.FILES,
    REPORT_FILE,
    RECORD_FILE,
)
_STAGING_DIRECTORY, _COMMITTED_DIRECTORY, _WRITE_LOCK_FILE = (
    ".sensedrift-writing",
    ".sensedrift-committed",
    ".sensedrift-lock",
)
_CORRECTIONS_LOCK_FILE = ".sensedrift-correcting"


@contextmanager
def lock_corrections(directory: Path) -> Iterator[None]:
    """Lock the corrections from reading to writing them, so that no concurrent update is lost."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory.resolve() / _CORRECTIONS_LOCK_FILE, is_singleton=True)
        lock.acquire()
    except OSError as error:
        raise SensedriftError(f"Can't write to {directory}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()


def read_record(directory: Path, name: str = RECORD_FILE) -> dict[str, Any]:
    if (directory / _COMMITTED_DIRECTORY).exists():
        with FileLock(directory / _WRITE_LOCK_FILE):
            _finish_commit(directory)
    record = _try_read_record(directory, name)
    if record is None and (directory / name).exists():
        raise InputError(f"{directory / name} is damaged, or isn't a run's record.")
    if record is None:
        raise InputError(
            f"{directory} isn't a finished run: it has no {RECORD_FILE} of sensedrift's."
        )
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"{directory} was written by a newer sensedrift. Upgrade to open it.")
    return record


def check_writable(directory: Path, command: str = "compare") -> None:
    """Raise InputError if saving to ``directory`` would fail or overwrite a user's own files.

    A run of human judgments may not replace a model's run either, since it annotates that run.
    """
    ancestor = next(
        path for path in (directory, *directory.absolute().parents) if os.path.exists(path)
    )
    if not ancestor.is_dir() or not os.access(ancestor, os.W_OK):
        raise InputError(f"Can't write to {directory}: {ancestor} isn't a writable folder.")
    if (directory / _COMMITTED_DIRECTORY).exists():
        read_record(directory)
    record = _try_read_record(directory) or {}
    if command == "judgments" and record.get("command") == "compare":
        raise InputError(
            f"{directory} holds a model's run, which this would replace. Choose another --out."
        )
    recorded_files = record.get("files", ())
    if foreign_files := [
        name
        for name in RUN_FILES
        if os.path.lexists(directory / name) and name not in recorded_files
    ]:
        raise InputError(
            f"{directory} has a {foreign_files[0]} that no run of sensedrift wrote. "
            "Choose another --out."
        )


def replace_run(directory: Path, command: str, write: Callable[[Path], None]) -> None:
    """Replace the run with the files that ``write`` stages. Their record must list them."""
    check_writable(directory, command)
    staging = directory / _STAGING_DIRECTORY
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / _WRITE_LOCK_FILE):
            _finish_commit(directory)
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            try:
                write(staging)
                for path in staging.iterdir():
                    with path.open("r+b") as file:
                        os.fsync(file.fileno())
                back_up_edited_tables(directory, _try_read_record(directory) or {}, staging)
                staging.rename(directory / _COMMITTED_DIRECTORY)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            _finish_commit(directory)
    except OSError as error:
        raise SensedriftError(f"Can't write to {directory}: {error.strerror or error}.") from error


def replace_report(directory: Path, record: dict[str, Any], page: str) -> None:
    """Write ``page`` as the report, unless another run has replaced that of ``record``."""
    with FileLock(directory / _WRITE_LOCK_FILE):
        current = _try_read_record(directory) or {}
        if all(current.get(key) == value for key, value in record.items()):
            with write_atomically(directory / REPORT_FILE) as temporary_path:
                temporary_path.write_text(page, "utf-8")


def _finish_commit(directory: Path) -> None:
    committed = directory / _COMMITTED_DIRECTORY
    try:
        if new_record := _try_read_record(committed):
            old_files = set((_try_read_record(directory) or {}).get("files", ()))
            for name in (old_files - set(new_record["files"]) | {REPORT_FILE, RECORD_FILE}) & set(
                RUN_FILES
            ):
                (directory / name).unlink(missing_ok=True)
            for name in (corrections.FILE, *RUN_FILES):
                if (committed / name).exists():
                    (committed / name).replace(directory / name)
    except OSError as error:
        raise SensedriftError(
            f"The run is saved, but its files can't be moved into {directory}: "
            f"{error.strerror or error}. Don't repeat the change: opening the run completes it."
        ) from error
    shutil.rmtree(committed, ignore_errors=True)


def _try_read_record(directory: Path, name: str = RECORD_FILE) -> dict[str, Any] | None:
    try:
        record = json.loads((directory / name).read_bytes())
    except OSError, ValueError:
        return None
    is_run_record = isinstance(record, dict) and {"sensedrift", "format_version"} <= record.keys()
    return dict(record) if is_run_record else None
