"""Index the sources that a store lacks, on local cores or on a cluster."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distributions
from math import inf
from pathlib import Path

from sensedrift.corpus.files import File
from sensedrift.corpus.source import Source
from sensedrift.errors import SensedriftError
from sensedrift.indexing.batches import Batch, read_batches
from sensedrift.indexing.store import (
    EncodedShard,
    Store,
    StoredSource,
    encode_shard,
    get_shard_name,
)
from sensedrift.indexing.tables import IndexSettings, build_tables
from sensedrift.languages.language import language
from sensedrift.languages.tagging import identify_pipeline
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.progress import track_step
from sensedrift.runtime.workers import Workers

SHARD_SIZE = 12 << 20
"""Characters in a shard, roughly. Smaller sources share a shard, and larger ones are split."""
MIN_PARALLEL_SIZE = 8 << 20
"""Fewer bytes are indexed before other processes would have started."""
COMPRESSION_RATIO = 5
_READER_LIBRARIES = (
    "simplemma", "sentencex", "rjieba", "janome", "kiwipiepy", "pythainlp", "opencc", "pypdf",
    "ftfy", "pysubs2", "striprtf", "chardet",
)  # fmt: skip
_Task = Batch | dict[str, Source]


@cache
def hash_implementation() -> str:
    """Hash the code and library versions that shards and cached queries depend on."""
    root = Path(__file__).parents[1]
    packages = "corpus", "languages", "indexing", "usages"
    paths = [path for name in packages for path in (root / name).rglob("*.py")]
    versions = [found.version for name in _READER_LIBRARIES for found in distributions(name=name)]
    return compute_digest([path.read_text("utf-8") for path in sorted(paths)], versions).hex()


def hash_settings(settings: IndexSettings) -> str:
    lang, pipeline = settings.lang, settings.lemmatiser
    reading = replace(settings.reading, speakers=(), kinds=())
    pipeline_identity = pipeline and identify_pipeline(pipeline, language(lang))
    return compute_digest(
        hash_implementation(),
        SHARD_SIZE,
        lang,
        language(lang).rules_hash,
        reading,
        pipeline_identity,
    ).hex()


def get_fingerprint(source: Source) -> object:
    """Return what determines the documents of ``source``, whichever period they are in."""
    unassigned = copy.copy(source)
    unassigned.sha256, unassigned.period = source.sha256, None
    return unassigned.compute_fingerprint()


def index_sources(
    sources: Sequence[Source], settings: IndexSettings, store: Store, workers: Workers
) -> list[tuple[str, StoredSource]]:
    """Return the key and the shards of each source, building those that ``store`` lacks."""
    settings_hash = hash_settings(settings)
    keys = [compute_digest(settings_hash, get_fingerprint(source)).hex() for source in sources]
    stored = store.find_sources(keys)
    missing = {key: source for key, source in zip(keys, sources, strict=True) if key not in stored}
    if missing:
        _build_shards(missing, settings, store, workers)
        stored |= store.find_sources(missing)
    if not stored.keys() >= missing.keys():
        raise SensedriftError(f"{store.directory} was cleared during indexing. Try again.")
    return [(key, stored[key]) for key in keys]


def _build_shards(
    sources: dict[str, Source], settings: IndexSettings, store: Store, workers: Workers
) -> None:
    total_size = sum(map(_estimate_size, sources.values()))
    is_parallel = total_size > MIN_PARALLEL_SIZE
    tasks = _plan_tasks(sources, settings, store, min(SHARD_SIZE, total_size / (1 + is_parallel)))
    remaining = total_count = total_size // SHARD_SIZE + 1
    with track_step("Indexing", total_count) as advance:
        for shard in workers.map(partial(_build_shard, settings), tasks, is_parallel):
            store.write_shard(shard)
            if remaining > 1:
                remaining -= 1
                advance(1)
        advance(remaining)


def _estimate_size(source: Source) -> int:
    file = source.content
    is_compressed = isinstance(file, File) and (
        str(file.uncompressed_name) != file.name or file.suffix in {".parquet", ".xlsx"}
    )
    return source.size * (COMPRESSION_RATIO if is_compressed else 1)


def _read_batches(
    sources: dict[str, Source], settings: IndexSettings, max_characters: float
) -> Iterator[Batch]:
    # Whether dates are needed depends on the query, which checks them itself.
    sources = {key: replace(source, requires_dates=False) for key, source in sources.items()}
    return read_batches(sources, replace(settings.reading, lang=settings.lang), max_characters)


def _plan_tasks(
    sources: dict[str, Source], settings: IndexSettings, store: Store, group_size: float
) -> Iterator[_Task]:
    """Yield groups of small sources for workers to read, and the batches of large sources."""
    group, size = dict[str, Source](), 0
    for key, source in sources.items():
        if (source_size := _estimate_size(source)) > SHARD_SIZE:
            for batch in _read_batches({key: source}, settings, SHARD_SIZE):
                if not store.has_shard(get_shard_name(batch.source_keys, batch.number)):
                    yield batch
            continue
        group[key] = source
        if (size := size + source_size) >= group_size:
            yield group
            group, size = {}, 0
    if group:
        yield group


def _build_shard(settings: IndexSettings, task: _Task) -> EncodedShard:
    batch = task if isinstance(task, Batch) else next(_read_batches(task, settings, inf))
    return encode_shard(batch, build_tables(batch, settings))
