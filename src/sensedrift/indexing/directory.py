"""Write an index to a directory of the user's, or keep the one that a run was made from."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from filelock import FileLock

from sensedrift.corpus.loading import name_inputs, open_corpus
from sensedrift.corpus.word_lists import read_targets
from sensedrift.errors import InputError, SensedriftError
from sensedrift.indexing.build import index_sources
from sensedrift.indexing.corpus import (
    Index,
    Inputs,
    choose_settings,
    describe_source,
    get_absolute_path,
    get_cache_directory,
    get_reading,
    unpack_inputs,
)
from sensedrift.indexing.manifest import (
    SHARD_DIRECTORY,
    InputRecord,
    Manifest,
    is_index_directory,
    read_manifest,
    write_manifest,
)
from sensedrift.indexing.store import Store
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings

RUN_INDEX_DIRECTORY = "texts.index"
"""In a run's directory: the texts of a run whose inputs were in memory."""
_INHERITED_OPTIONS = ("text_column", "date_column", "group_column", "encoding")


def update_directory(
    directory: Path, inputs: Sequence[Inputs], settings: Settings, workers: Workers
) -> None:
    """Add ``inputs`` to the index in ``directory``, replacing those that it has already."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not is_index_directory(directory) and any(directory.glob("[!.]*")):
            raise InputError(f"{directory} is neither empty nor an index. Choose another --out.")
        with FileLock(directory / ".lock"):
            _update_locked(directory, inputs, settings, workers)
    except OSError as error:
        raise SensedriftError(f"Can't write to {directory}: {error.strerror or error}.") from error


def _update_locked(
    directory: Path, inputs: Sequence[Inputs], settings: Settings, workers: Workers
) -> None:
    previous = read_manifest(directory) if is_index_directory(directory) else None
    previous = previous if previous and previous.inputs else None
    if previous:
        settings = _inherit_options(settings, previous)
    unpacked, reading = unpack_inputs(inputs), get_reading(settings)
    is_named = isinstance(unpacked, Mapping)
    named = dict(unpacked) if isinstance(unpacked, Mapping) else dict(enumerate(unpacked))
    if not named or any(map(is_index_directory, named.values())):
        raise InputError("Give the files, directories or tables to index, and not an index.")
    corpora = [open_corpus([get_absolute_path(v) or v], reading) for v in named.values()]
    sources = [source for corpus in corpora for source in corpus.sources]
    index_settings = choose_settings(settings, sources, [previous] if previous else [])
    if not previous:
        write_manifest(Manifest(index_settings, {}, [SHARD_DIRECTORY]), directory)
    store = Store(directory / SHARD_DIRECTORY)
    keys = (key for key, _ in index_sources(sources, index_settings, store, workers))
    added = [
        InputRecord(
            list(
                map(describe_source, corpus.sources, islice(keys, len(corpus.sources)), strict=True)
            ),
            corpus.dropped,
            read_targets(corpus.targets) if corpus.targets else None,
            get_absolute_path(given),
        )
        for corpus, given in zip(corpora, named.values(), strict=True)
    ]
    records = _remove_replaced(previous.inputs, added) if previous else {}
    names = list(map(str, named)) if is_named else _choose_names(records, added)
    manifest = Manifest(
        index_settings, records | dict(zip(names, added, strict=True)), [SHARD_DIRECTORY]
    )
    write_manifest(manifest, directory)
    stored = read_manifest(directory).find_sources().values()
    store.delete_other_shards(shard for source in stored for shard in source.shards)


def _inherit_options(settings: Settings, previous: Manifest) -> Settings:
    reading = previous.settings.reading
    inherited = {name: getattr(reading, name) for name in _INHERITED_OPTIONS}
    for name, value in inherited.items():
        if (requested := getattr(settings, name)) and requested != value:
            raise InputError(
                f"The index wasn't built with --{name.replace('_', '-')} {requested}. "
                "Choose another --out."
            )
    return replace(settings, **inherited)


def _remove_replaced(
    records: Mapping[str, InputRecord], added: Sequence[InputRecord]
) -> dict[str, InputRecord]:
    """Remove the inputs within the ``added`` paths, and the sources that were added again."""
    paths = [record.path for record in added if record.path]
    sources = [source for record in added for source in record.sources]
    # A source that moved has the same file name and hash, and an edited one the same path.
    contents = {(os.path.basename(source.name), source.sha256) for source in sources}
    names = {source.name for record in added if record.path for source in record.sources}
    kept: dict[str, InputRecord] = {}
    for name, record in records.items():
        if not (record.path and any(map(Path(record.path).is_relative_to, paths))):
            remaining = [
                source
                for source in record.sources
                if source.name not in names
                and (os.path.basename(source.name), source.sha256) not in contents
            ]
            kept |= {name: replace(record, sources=remaining)} if remaining else {}
    return kept


def _choose_names(records: Mapping[str, InputRecord], added: Sequence[InputRecord]) -> list[str]:
    givens = [record.path or [""] for record in (*records.values(), *added)]
    names = list(name_inputs(givens))[len(records) :]
    return [f"{name} ({len(records) + 1})" if name in records else name for name in names]


def save_snapshot(index: Index) -> str:
    """Keep the manifest of a run's texts in the cache, and return its id."""
    manifest = index.to_manifest()
    snapshot_id = _hash_manifest(manifest)
    write_manifest(manifest, get_cache_directory() / snapshot_id)
    return snapshot_id


def update_run_index(manifest: Manifest | None, run_directory: Path) -> None:
    """Copy a run's texts into it if some are in no file, or else remove an earlier run's copy."""
    store = Store(run_directory / RUN_INDEX_DIRECTORY / SHARD_DIRECTORY)
    if not manifest or None not in (manifest.given_paths or {}).values():
        if is_index_directory(store.directory.parent):
            shutil.rmtree(store.directory.parent)
        return
    shards = {shard for source in manifest.find_sources().values() for shard in source.shards}
    for shard in shards:
        store.copy_shard(shard)
    write_manifest(replace(manifest, store_directories=[SHARD_DIRECTORY]), store.directory.parent)
    store.delete_other_shards(shards)


def open_snapshot(snapshot_id: str, run_directory: Path | None) -> Manifest | None:
    """Return the manifest of a run's texts, if their shards are in the run or the cache."""
    directories = [run_directory / RUN_INDEX_DIRECTORY] if run_directory else []
    for directory in (*directories, get_cache_directory() / snapshot_id):
        try:
            if _hash_manifest(manifest := read_manifest(directory)) == snapshot_id:
                manifest.find_sources()
                return manifest
        except InputError:
            continue
    return None


def _hash_manifest(manifest: Manifest) -> str:
    return compute_digest(replace(manifest, store_directories=[]).to_json()).hex()
