"""A study's directory: its uploaded files, its stored state and its run."""

import itertools
import json
import os
import re
import shutil
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, TYPE_CHECKING, Any

from sensedrift.app.jobs import Job
from sensedrift.errors import InputError

if TYPE_CHECKING:
    # Both import pandas, which the first screen doesn't wait for.
    from sensedrift.api.preview import Preview
    from sensedrift.app.open_run import OpenRun

MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES = 4 << 30, 100_000
"""Limits on the total of one study's uploads."""
VERSION = 2
STATE_FILE, RECORD_FILE = "study.json", "run.json"
_OPTIONS_FILE = "options.json"
_EXTERNAL_STATE_FILE = ".sensedrift-study.json"
"""Holds the state of a run that was made outside the app."""
_DEFAULT_STATE: dict[str, Any] = {
    "options": {},
    # Whether a run with ``options`` was started and hasn't finished.
    "begun": False,
    # Version 2 added the keys below, so a state of version 1 is migrated by these defaults.
    "title": "",
    # Words whose addition to the run was started and hasn't finished.
    "pending_words": [],
    # The options of the finished run, if they are known.
    "run_options": None,
    # By the name of each directory in ``earlier-runs``: its ``options``, ``summary`` and ``time``.
    "earlier_runs": {},
    # Whether nothing was ever read from the uploads, nor any option chosen. None until it is known.
    "is_unusable": None,
}


class Study:
    """A directory with ``texts``, their ``run`` and the chosen options, or just a run."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.is_managed = directory, (directory / STATE_FILE).is_file()
        self.run, self.texts = (
            directory / "run" if self.is_managed else directory,
            directory / "texts",
        )
        self._state_path = directory / (STATE_FILE if self.is_managed else _EXTERNAL_STATE_FILE)
        self.lock = threading.RLock()
        self.job: Job | None = None
        self.open_run: OpenRun | None = None
        self.preview: tuple[object, Preview] | None = None
        self.outlier_sources: list[str] | None = None
        """The rows and files of ``preview`` that have an outlying year, once they are known."""
        self._sizes: dict[Path, int] | None = None

    @classmethod
    def create(cls, directory: Path) -> None:
        directory.mkdir(parents=True)
        with _replace_atomically(directory / STATE_FILE, directory) as file:
            file.write(json.dumps({"study_version": VERSION}).encode())

    @property
    def has_run(self) -> bool:
        return (self.run / RECORD_FILE).is_file() or (self.run / ".sensedrift-committed").exists()

    @property
    def is_running(self) -> bool:
        return bool(self.job and self.job.state == "running")

    def read_state(self) -> dict[str, Any]:
        """Return the stored state, with the keys of ``_DEFAULT_STATE``."""
        if not self._state_path.exists():
            return dict(_DEFAULT_STATE)
        try:
            stored = dict(json.loads(self._state_path.read_bytes()))
            if stored["study_version"] > VERSION:
                raise InputError(f"{self.directory.name} was made by a newer sensedrift. Upgrade.")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._state_path} is damaged.") from error
        return _DEFAULT_STATE | stored

    def update_state(self, **changes: Any) -> None:
        with self.lock, _replace_atomically(self._state_path, self.directory) as file:
            state = self.read_state() | changes | {"study_version": VERSION}
            file.write(json.dumps(state, indent=2).encode())

    def list_uploads(self, subdirectory: str = "texts") -> list[Path]:
        """Return the uploaded files and directories."""
        paths = (self.directory / subdirectory).glob("[!.]*") if self.is_managed else ()
        return sorted(paths)

    def get_file_sizes(self) -> dict[Path, int]:
        if self._sizes is None:
            paths = (
                path for name in ("texts", "table") for path in (self.directory / name).rglob("*")
            )
            self._sizes = {path: path.stat().st_size for path in paths if path.is_file()}
        return self._sizes

    @contextmanager
    def open_upload(self, name: str, size: int, is_table: bool) -> Iterator[IO[bytes]]:
        """Yield a file to write an upload to. A metadata table replaces the previous one."""
        self.check_editable()
        parts = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts
        if not parts or parts[0] == "/" or ".." in parts or "\0" in name:
            raise InputError(f"A file can't be called '{name}'.")
        parts = tuple(map(sanitize_file_name, parts[-1:] if is_table else parts))
        path, sizes = (
            self.directory.joinpath("table" if is_table else "texts", *parts),
            self.get_file_sizes(),
        )
        if path.exists() and not is_table:
            raise InputError(
                f"The study has a {name} already. Remove it first, or rename this one."
            )
        if sum(sizes.values()) + size > MAX_UPLOAD_BYTES or len(sizes) >= MAX_UPLOAD_FILES:
            raise InputError(
                f"A study takes up to {MAX_UPLOAD_BYTES >> 30} GB in {MAX_UPLOAD_FILES:,} files. "
                "For more, use the command sensedrift compare, and open its run here."
            )
        with _replace_atomically(path, self.directory) as file:
            yield file
            for previous in self.list_uploads("table") if is_table else ():
                self.remove(previous.name, "table")
        sizes[path], self.preview = size, None

    def remove(self, name: str, subdirectory: str) -> None:
        """Move an upload to ``removed/<number>/<subdirectory>``, from where it can be restored."""
        self.check_editable()
        for path in self.list_uploads(subdirectory):
            if path.name == name:
                numbered = (
                    self.directory / "removed" / str(number) for number in itertools.count(1)
                )
                directory = (
                    next(candidate for candidate in numbered if not candidate.exists())
                    / subdirectory
                )
                directory.mkdir(parents=True)
                (directory.parent / _OPTIONS_FILE).write_text(
                    json.dumps(self.read_state()["options"])
                )
                path.rename(directory / name)
        self._sizes = self.preview = None

    def list_removed(self) -> dict[str, Path]:
        """Return each removed upload by its number."""
        return {path.parts[-3]: path for path in sorted(self.directory.glob("removed/*/*/[!.]*"))}

    def restore_removed(self, number: str) -> dict[str, Any]:
        """Move an upload back, and return the options that the study had when it was removed."""
        self.check_editable()
        if not (path := self.list_removed().get(number)):
            raise InputError("That file was put back or deleted already.")
        for current in self.list_uploads("table") if path.parent.name == "table" else ():
            self.remove(current.name, "table")
        if (target := self.directory / path.parent.name / path.name).exists():
            raise InputError(f"The study has another {path.name} now. Remove that one first.")
        options = dict(json.loads((path.parents[1] / _OPTIONS_FILE).read_bytes()))
        path.rename(target)
        shutil.rmtree(path.parents[1])
        self._sizes = self.preview = None
        return options

    def check_editable(self) -> None:
        if not self.is_managed:
            raise InputError(
                "This run was made outside the app, so its texts can't be changed here."
            )
        if self.is_running:
            raise InputError("This study is running. Stop it first.")

    def close(self) -> None:
        if self.job:
            self.job.stop()
        if self.open_run:
            self.open_run.close()


def sanitize_file_name(name: str) -> str:
    """Replace what any operating system forbids in a file name, or reads as a path."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).rstrip(" .") or "_"


@contextmanager
def _replace_atomically(path: Path, temporary_directory: Path) -> Iterator[IO[bytes]]:
    with NamedTemporaryFile(dir=temporary_directory, prefix=".partial-", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            path.parent.mkdir(parents=True, exist_ok=True)
            os.replace(file.name, path)
        finally:
            file.close()
            Path(file.name).unlink(missing_ok=True)
