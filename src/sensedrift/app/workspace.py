"""The studies that the app may read: those in its directory, and the run that it was given."""

import itertools
import shutil
import threading
from pathlib import Path
from typing import Any

from sensedrift.app.study import RECORD_FILE, STATE_FILE, Study, sanitize_file_name
from sensedrift.errors import InputError

DEFAULT_DIRECTORY = Path("sensedrift-studies")
MAX_TITLE_LENGTH = 60


class Workspace:
    def __init__(self, path: Path | None = None, judged_words: list[str] | None = None) -> None:
        """``path`` is a run or a study to open, or the directory that contains the studies."""
        if path and path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Name a folder, or drop the file into the app.")
        study_directory = path if path and _is_study(path) else None
        self.directory, self.judged_words = (
            (DEFAULT_DIRECTORY if study_directory else path or DEFAULT_DIRECTORY),
            judged_words,
        )
        self.location, self.lock = study_directory or self.directory, threading.Lock()
        self.first = study_directory.resolve().name if study_directory else ""
        self._explicit_studies = {self.first: study_directory.resolve()} if study_directory else {}
        self._studies: dict[Path, Study] = {}

    def list_directories(self) -> dict[str, Path]:
        """Return each study's directory, keyed by the name that the page uses."""
        directories = filter(_is_study, sorted(self.directory.glob("[!.]*")))
        others = [
            path.resolve()
            for path in directories
            if path.resolve() not in self._explicit_studies.values()
        ]
        return self._explicit_studies | {
            path.name + "/" * (path.name in self._explicit_studies): path for path in others
        }

    def get_study(self, name: str) -> Study:
        if not (directory := self.list_directories().get(name)):
            raise InputError(f"There is no study called '{name}'.")
        with self.lock:
            return self._studies.get(directory) or self._studies.setdefault(
                directory, Study(directory)
            )

    def create(self, title: str) -> str:
        """Return the new study's name. Studies left behind by an unusable upload are deleted."""
        for name, description in self._describe_studies().items():
            if description["state"] == "unusable":
                self.delete(name)
        stem = sanitize_file_name(title[:MAX_TITLE_LENGTH]).lstrip(".") or "study"
        with self.lock:
            names = (f"{stem} {number}" if number > 1 else stem for number in itertools.count(1))
            name = next(
                n
                for n in names
                if not (self.directory / n).exists() and n not in self._explicit_studies
            )
            Study.create(self.directory / name)
        return name

    def rename(self, name: str, title: str) -> None:
        """The directory keeps its name, since the run records the paths of its texts."""
        if not 0 < len(title := " ".join(title.split())) <= MAX_TITLE_LENGTH:
            raise InputError(f"A study's name has 1 to {MAX_TITLE_LENGTH} characters.")
        self.get_study(name).update_state(title=title)

    def delete(self, name: str) -> None:
        if not (study := self.get_study(name)).is_managed:
            raise InputError("This run was made outside the app, so it can't be deleted here.")
        study.close()
        with self.lock:
            shutil.rmtree(study.directory)
            del self._studies[study.directory]
            self._explicit_studies.pop(name, None)

    def list_studies(self) -> list[dict[str, Any]]:
        """Return the usable studies, most recently modified first."""
        usable = [
            description
            for description in self._describe_studies().values()
            if description["state"] != "unusable"
        ]
        return sorted(usable, key=lambda description: -description["time"])

    def _describe_studies(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"name": name} | _describe_study(self.get_study(name))
            for name in self.list_directories()
        }

    def close(self) -> None:
        for study in list(self._studies.values()):
            study.close()


def _describe_study(study: Study) -> dict[str, Any]:
    description = {"time": study.directory.stat().st_mtime, "own": study.is_managed}
    try:
        stored = study.read_state()
    except InputError:
        return description | {"title": "", "state": "can't be opened"}
    conditions = {
        "running": study.is_running,
        "stopped part-way": stored["begun"] or stored["pending_words"],
        "finished": study.has_run,
        "unusable": stored["is_unusable"] and not stored["title"] and not stored["earlier_runs"],
        "being set up": True,
    }
    state = next(name for name, applies in conditions.items() if applies)
    return description | {"title": stored["title"], "state": state}


def _is_study(directory: Path) -> bool:
    return any(
        (directory / name).exists() for name in (STATE_FILE, RECORD_FILE, ".sensedrift-committed")
    )
