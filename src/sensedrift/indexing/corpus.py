"""Open inputs as an index: files and tables are indexed in the cache, unless they already are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.layouts import READERS_BY_SUFFIX
from sensedrift.corpus.loading import Input, convert_to_pandas, name_inputs, open_corpus
from sensedrift.corpus.metadata import GENRE_COLUMNS, SPEAKER_COLUMNS
from sensedrift.corpus.periods import Period
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.source import Source
from sensedrift.corpus.word_lists import read_targets
from sensedrift.errors import InputError
from sensedrift.indexing.build import hash_settings, index_sources
from sensedrift.indexing.language import detect_language
from sensedrift.indexing.manifest import (
    InputRecord,
    Manifest,
    SourceRecord,
    is_index_directory,
    read_manifest,
)
from sensedrift.indexing.store import Store, StoredSource
from sensedrift.indexing.tables import IndexSettings
from sensedrift.languages.detection import parse_language_code
from sensedrift.runtime.cache import compute_digest, get_cache_dir, make_cache_error
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings

type Inputs = Input | Manifest | Sequence[Input] | Mapping[str, Input]
"""One input, or all of them in a list, or in a dict that names their periods."""
MAX_PATH_LENGTH = 4096


class IndexedSource(NamedTuple):
    record: SourceRecord
    stored: StoredSource
    period: Period | None
    """Set when each input is a period."""
    reading: ReadOptions
    """The options with which it was read."""


@dataclass(frozen=True)
class Index:
    settings: IndexSettings
    sources: list[IndexedSource]
    periods: list[Period]
    """The inputs' names, when each is a period."""
    dropped: DropCounter
    """The files that aren't sources."""
    targets: list[str] | None
    given: Mapping[str, Input | None]
    """The inputs by name. None is a table or list that was in the memory of an earlier process."""

    @property
    def given_paths(self) -> dict[str, str | None]:
        return {name: get_absolute_path(given) for name, given in self.given.items()}

    def collect_dropped(self) -> DropCounter:
        """Return ``dropped`` together with what each source's reader dropped."""
        total = DropCounter()
        for dropped in (self.dropped, *(source.stored.dropped for source in self.sources)):
            total.update(dropped)
        return total

    def hash_descriptions(self) -> str:
        """Hash the dates and metadata that the files have from their paths or from tables."""
        return compute_digest(
            sorted((s.record.sha256, s.record.description_hash) for s in self.sources)
        ).hex()

    def to_manifest(self) -> Manifest:
        records: dict[str, InputRecord] = {}
        periods: Sequence[Period | None] = sorted(self.periods, key=lambda p: p.rank or ())
        for period in periods or [None]:
            sources = [source.record for source in self.sources if source.period == period]
            dropped = DropCounter() if records else self.dropped
            records[period.label if period else ""] = InputRecord(sources, dropped, self.targets)
        stores = {str(s.stored.shards[0].directory.parent) for s in self.sources}
        # A stored index may have been read with other columns than this run asks for.
        readings = (s.reading for s in self.sources if s.reading != self.settings.reading)
        settings = replace(self.settings, reading=next(readings, self.settings.reading))
        return Manifest(settings, records, sorted(stores), self.given_paths)


def get_absolute_path(given: object) -> str | None:
    if isinstance(given, str | os.PathLike):
        return os.path.abspath(Path(given).expanduser())
    return None


def get_cache_directory() -> Path:
    """It holds the users' texts, so only they can read it."""
    directory = get_cache_dir().absolute() / "index.sensedrift-cache"
    try:
        directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        directory.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise make_cache_error(error) from error
    return directory


def get_reading(settings: Settings) -> ReadOptions:
    return ReadOptions(
        settings.text_column,
        settings.date_column,
        settings.group_column,
        settings.encoding,
        speakers=(*SPEAKER_COLUMNS, *map(normalize_column_name, filter(None, [settings.unit]))),
        kinds=(*GENRE_COLUMNS, *map(normalize_column_name, settings.control_for)),
        prefers_groups=settings.groups,
    )


def open_index(inputs: Sequence[Inputs], settings: Settings, workers: Workers) -> Index:
    reading, unpacked = get_reading(settings), unpack_inputs(inputs)
    by_date = bool(settings.split or settings.every or settings.group_column)
    values = list(unpacked.values() if isinstance(unpacked, Mapping) else unpacked)
    opened: Any = unpacked
    given: Mapping[str, Input | None] | None = None
    # An empty table stands in for each input that is indexed already, and is given its period.
    placeholders: dict[int, tuple[Manifest, list[InputRecord]]] = {}
    if any(isinstance(value, Manifest) or is_index_directory(value) for value in values):
        named = dict(unpacked) if isinstance(unpacked, Mapping) else name_inputs(unpacked)
        opened, given = {}, named
        for name, value in named.items():
            if not (manifest := _open_manifest(value)):
                opened[name] = value
                continue
            groups = {name: list(manifest.inputs.values())}
            if len(named) == 1:
                groups = {own_name: [record] for own_name, record in manifest.inputs.items()}
                given = manifest.given_paths if value is manifest else given
            for own_name, records in groups.items():
                opened[own_name] = pd.DataFrame()
                placeholders[id(opened[own_name])] = manifest, records
    corpus = open_corpus(_make_absolute(opened) if settings.cluster else opened, reading, by_date)
    unindexed = [source for source in corpus.sources if id(source.content) not in placeholders]
    manifests = list({id(manifest): manifest for manifest, _ in placeholders.values()}.values())
    index_settings = choose_settings(settings, unindexed, manifests)
    stored = {key: s for manifest in manifests for key, s in manifest.find_sources().items()}
    built: list[tuple[str, StoredSource]] = []
    if unindexed:
        store = Store(get_cache_directory() / hash_settings(index_settings))
        built = index_sources(unindexed, index_settings, store, workers)
    targets = read_targets(corpus.targets) if corpus.targets else None
    sources, remaining = [], iter(built)
    for source in corpus.sources:
        if id(source.content) not in placeholders:
            key, own = next(remaining)
            sources.append(IndexedSource(describe_source(source, key), own, source.period, reading))
            continue
        manifest, records = placeholders[id(source.content)]
        for record in records:
            corpus.dropped.update(record.dropped)
            targets = record.targets or targets
            sources += [
                IndexedSource(own, stored[own.key], source.period, manifest.settings.reading)
                for own in record.sources
            ]
    return Index(
        index_settings, sources, corpus.periods, corpus.dropped, targets, given or corpus.given
    )


def describe_source(source: Source, key: str) -> SourceRecord:
    twin_hash = source.twin and source.twin.get_sha256()
    description = compute_digest(source.described, source.folder, source.date_in_name, twin_hash)
    return SourceRecord(
        source.name, source.sha256, source.layout, source.is_table, description.hex(), key
    )


def choose_settings(
    settings: Settings, sources: Sequence[Source], manifests: Sequence[Manifest]
) -> IndexSettings:
    """Return the settings for ``sources``. Raise if they contradict those of ``manifests``."""
    reading, lemmatiser = get_reading(settings), settings.lemmatiser
    lang = settings.lang and parse_language_code(settings.lang)
    for indexed in (manifest.settings for manifest in manifests):
        options = {
            "lang": (lang, indexed.lang),
            "lemmatiser": (lemmatiser, indexed.lemmatiser),
            "text-column": (None if sources else reading.text_column, indexed.reading.text_column),
        }
        for option, (requested, actual) in options.items():
            if requested and requested != actual:
                built = f"with --{option} {actual}" if actual else f"without --{option}"
                raise InputError(
                    f"The index was built {built}, not with '{requested}'. Build another with it."
                )
        lang, lemmatiser = indexed.lang, indexed.lemmatiser
    if not lang or (sources and not settings.force_lang):
        lang = detect_language(sources, reading, lang)
    return IndexSettings(lang, reading, lemmatiser)


def _open_manifest(given: Any) -> Manifest | None:
    if isinstance(given, Manifest):
        return given
    if not is_index_directory(given):
        return None
    if not (manifest := read_manifest(Path(given).expanduser())).inputs:
        raise InputError(f"The index {given} is unfinished. Run sensedrift index again to resume.")
    return manifest


def _make_absolute(inputs: Sequence[Input] | Mapping[str, Input]) -> Any:
    """The workers of a cluster start in directories of their own."""
    if isinstance(inputs, Mapping):
        return {name: get_absolute_path(given) or given for name, given in inputs.items()}
    return [get_absolute_path(given) or given for given in inputs]


def unpack_inputs(inputs: Sequence[Any]) -> Sequence[Any] | Mapping[str, Any]:
    """Accept one dict of inputs or one list of them in place of the inputs one by one."""
    if len(inputs) == 1 and isinstance(inputs[0], Manifest):
        return {"": inputs[0]}
    if len(inputs) == 1 and isinstance(inputs[0], Mapping):
        return {name: _convert_input(given) for name, given in inputs[0].items()}
    if len(inputs) == 1 and isinstance(inputs[0], list | tuple) and not _is_texts(inputs[0]):
        inputs = inputs[0]
    return list(map(_convert_input, inputs))


def _convert_input(given: Any) -> Any:
    is_list = isinstance(given, list | tuple)
    if (
        is_list
        and any(isinstance(item, str | os.PathLike) for item in given)
        and not _is_texts(given)
    ):
        raise InputError(
            f"A list that is one of several inputs holds texts, not paths such as {given[0]}. "
            "Give their directory instead."
        )
    return convert_to_pandas(given)


def _is_texts(items: Sequence[Any]) -> bool:
    """Return whether ``items`` are texts. Paths aren't, even if some or all are mistyped."""
    if any(isinstance(item, os.PathLike) for item in items):
        return False
    strings = [item for item in items if isinstance(item, str)]
    if not strings or any(len(item) > MAX_PATH_LENGTH or "\n" in item for item in strings):
        return bool(strings)
    # A word such as "data" or "." may be the name of a directory by chance.
    return not (
        all(
            (_has_file_suffix(item) and " " not in item) or os.path.exists(item) for item in strings
        )
        or any(_has_file_suffix(item) and os.path.exists(item) for item in strings)
        or 2 * sum(map(os.path.exists, strings)) >= len(strings)
    )


def _has_file_suffix(name: str) -> bool:
    suffix = File(Path(name), name).suffix if name.strip("./") else ""
    return bool(suffix) and suffix in {*READERS_BY_SUFFIX, ".zip"}
