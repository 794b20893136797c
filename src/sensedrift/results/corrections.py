"""A run's corrections, stored apart from the model's output.

``corrections.json`` is authoritative. ``run.json`` records which corrections the tables show, and
``load`` replays any others, so a correction is durable as soon as this one file is written.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from sensedrift.encoder.protocol import Span
from sensedrift.errors import InputError, SensedriftError
from sensedrift.runtime.cache import compute_digest
from sensedrift.senses.steps import (
    Label,
    Rename,
    Snapshot,
    Step,
    collect_usage_ids,
    step_from_json,
    step_to_json,
)

FILE = "corrections.json"
VERSION = 1


@dataclass(frozen=True)
class Correction:
    """The steps of one command or click, which one undo reverts."""

    time: str
    blind: bool
    """Whether it was made without seeing the usages' periods."""
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class CorrectedWord:
    """A summary of one word's corrections, as ``run.json`` records it."""

    digest: str
    labels: int
    labels_in_view: int
    """The number of labels given with the periods visible."""
    changes_in_view: int
    """The number of merges and splits made with the periods visible. Renames change no figure."""


@dataclass(frozen=True)
class Corrections:
    entries: tuple[Correction, ...] = ()
    passages: Mapping[str, Span] = field(default_factory=dict)
    """By id: the labelled usages and examples of each sense, for runs that didn't sample them."""

    def get_steps(self, word: str) -> list[Step]:
        return [step for entry in self.entries for step in entry.steps if step.word == word]

    def summarize_words(self) -> dict[str, CorrectedWord]:
        steps: dict[str, list[tuple[Step, bool]]] = {}
        for entry in self.entries:
            for step in entry.steps:
                steps.setdefault(step.word, []).append((step, entry.blind))
        return {word: _summarize_steps(word_steps) for word, word_steps in steps.items()}

    def with_entry(self, entry: Correction, passages: Mapping[str, Span]) -> Self:
        return type(self)((*self.entries, entry), {**self.passages, **passages})

    def without_last(self, word: str | None = None) -> Self:
        """Return a copy without the last correction, or the last one's steps on ``word``."""
        entries = list(self.entries)
        indices = [n for n, e in enumerate(entries) if any(word in (None, s.word) for s in e.steps)]
        if not indices:
            raise InputError(f"There is no correction{f' of {word!r}' if word else ''} to undo.")
        last = entries[indices[-1]]
        remaining = tuple(step for step in last.steps if word not in (None, step.word))
        entries[indices[-1] : indices[-1] + 1] = (
            [replace(last, steps=remaining)] if remaining else []
        )
        referenced_ids = collect_usage_ids(step for entry in entries for step in entry.steps)
        return type(self)(
            tuple(entries), {k: v for k, v in self.passages.items() if k in referenced_ids}
        )

    @classmethod
    def read(cls, directory: Path) -> Self:
        if not (path := directory / FILE).exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["corrections_version"] > VERSION:
                raise InputError(f"{path} was written by a newer sensedrift. Upgrade to open it.")
            entries = (
                Correction(
                    entry["time"], entry["blind"], tuple(map(step_from_json, entry["steps"]))
                )
                for entry in stored["corrections"]
            )
            return cls(tuple(entries), {id_: Span(*s) for id_, s in stored["usages"].items()})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or isn't sensedrift's: {error!r}") from error

    def write(self, directory: Path) -> None:
        """Write ``corrections.json`` atomically."""
        stored: dict[str, Any] = {
            "corrections_version": VERSION,
            "corrections": [
                {"time": e.time, "blind": e.blind, "steps": [*map(step_to_json, e.steps)]}
                for e in self.entries
            ],
            "usages": dict(self.passages),
        }
        temporary_path = directory / f".{FILE}"
        try:
            with temporary_path.open("w", encoding="utf-8") as file:
                file.write(json.dumps(stored))
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(directory / FILE)
        except OSError as error:
            with suppress(OSError):
                temporary_path.unlink()
            raise SensedriftError(f"Can't write to {directory}: {error.strerror}.") from error

    def back_up(self, directory: Path) -> None:
        """Copy the file in ``directory``, which these were read from, to a backup name."""
        name = f"corrections-replaced-{compute_digest(self.entries).hex()[:8]}.json"
        (directory / name).write_bytes((directory / FILE).read_bytes())


def _summarize_steps(steps: list[tuple[Step, bool]]) -> CorrectedWord:
    labels = {i: blind for step, blind in steps if isinstance(step, Label) for i in step.senses}
    change_count = sum(
        not blind for step, blind in steps if not isinstance(step, Snapshot | Rename | Label)
    )
    unblinded_count = sum(not blind for blind in labels.values())
    return CorrectedWord(
        compute_digest([step for step, _ in steps]).hex(),
        len(labels),
        unblinded_count,
        change_count,
    )
