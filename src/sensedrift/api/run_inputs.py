"""Find the texts that a run was made from, and verify that they are the same."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sensedrift.corpus.files import File, list_files
from sensedrift.corpus.loading import Input
from sensedrift.errors import InputError
from sensedrift.indexing.corpus import Index
from sensedrift.indexing.directory import open_snapshot
from sensedrift.indexing.manifest import Manifest, is_index_directory, read_manifest
from sensedrift.results.data import RunData
from sensedrift.results.record import RunRecord, get_release

MAX_ANCESTORS = 3
"""How many ancestors of a run's directory are searched for a moved input."""
MAX_NAMED_FILES = 3


def open_run_index(run: RunData) -> Manifest | None:
    """Return the run's texts as they were indexed, if the cache or its directory has them."""
    given = run.record.given
    return open_snapshot(given.snapshot, run.live.folder) if given and given.snapshot else None


def locate_inputs(run: RunData) -> Mapping[str, Input]:
    """Return the run's inputs where they are now. They may have been edited."""
    if not run.record.given:
        raise InputError(
            "This run doesn't say where its texts are: it is from 0.1.0. Compare them again."
        )
    inputs, in_memory = dict[str, Input](), run.live.inputs or {}
    for name, path in run.record.given.inputs.items():
        if path is None and name not in in_memory:
            raise InputError(
                "This run's texts were in memory, and their index is no longer in the cache. "
                "Compare them again."
            )
        inputs[name] = in_memory[name] if path is None else locate_path(path, run)
    return inputs


def locate_path(path: str, run: RunData) -> str:
    """Return where ``path`` is now. Another location counts only if it has the run's content."""
    candidates = list(filter(os.path.exists, _list_locations(Path(path), run.live.folder)))
    if candidates == [Path(path)]:
        return path
    expected = {_get_file_key(source.name, source.sha256) for source in run.record.inputs}
    matches = {c: len(expected.intersection(_list_file_keys(c))) for c in candidates}
    if usable := [c for c in candidates if matches[c] or c == Path(path)]:
        return str(max(usable, key=matches.__getitem__))
    advice = f"{candidates[0]} has other content. " if candidates else ""
    raise InputError(
        f"The run was made from {path}, which is gone. {advice}"
        f"Put the original {Path(path).name} beside the run."
    )


def locate_file(path: str, run: RunData) -> str:
    """Like ``locate_path`` for a file that a setting names. Raise if it was edited."""
    located = locate_path(path, run)
    if File(Path(located), "").get_sha256() not in {source.sha256 for source in run.record.inputs}:
        raise InputError(f"{located} was changed after this run. Restore it, or repeat the run.")
    return located


def _list_locations(path: Path, run_directory: Path | None) -> Iterator[Path]:
    """A study may have been moved as a whole, with the run and its texts inside."""
    ancestors = run_directory.resolve().parents[:MAX_ANCESTORS] if run_directory else ()
    tails = [Path(*path.parts[-count:]) for count in range(1, len(path.parts))]
    moved = [ancestor / tail for ancestor in ancestors for tail in tails]
    return iter(dict.fromkeys([path, *moved, Path(path.name).absolute()]))


def _get_file_key(name: str, sha256: str) -> tuple[str, str]:
    return os.path.basename(name), sha256


def _list_file_keys(path: Path) -> set[tuple[str, str]]:
    try:
        if is_index_directory(path):
            records = read_manifest(path).inputs.values()
            return {_get_file_key(s.name, s.sha256) for record in records for s in record.sources}
        return {_get_file_key(str(file), file.get_sha256()) for file in list_files(path)}
    except InputError:
        return set()


def verify_sources(index: Index, record: RunRecord) -> Index:
    """Return ``index`` without sources added since the run. Raise if one is missing or changed."""
    other_files = {str(Path(name)) for name in record.settings.files}
    recorded = [source for source in record.inputs if source.name not in other_files]
    remaining = Counter(_get_file_key(source.name, source.sha256) for source in recorded)
    kept = []
    for source in index.sources:
        if remaining[key := _get_file_key(source.record.name, source.record.sha256)] > 0:
            remaining[key] -= 1
            kept.append(source)
    if changed := [s.name for s in recorded if remaining[_get_file_key(s.name, s.sha256)]]:
        more = len(changed) - MAX_NAMED_FILES
        names = ", ".join(changed[:MAX_NAMED_FILES]) + (f" and {more} more" if more > 0 else "")
        raise InputError(
            f"Changed or deleted since this run was made: {names}. Restore the texts, or repeat "
            "the run on them as they are."
        )
    index, given = replace(index, sources=kept), record.given
    # Another release may read the same description differently.
    expected = given.descriptions if given and record.release == get_release() else None
    if expected and expected != index.hash_descriptions():
        raise InputError(
            f"The dates or metadata of the files in {', '.join(index.given)} changed since this "
            "run was made. Restore the table that describes them, or repeat the run."
        )
    return index
