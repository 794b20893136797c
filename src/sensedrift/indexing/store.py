"""A directory of immutable shards, each of which appears completely or not at all."""

import io
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sensedrift.errors import SensedriftError
from sensedrift.indexing.batches import Batch
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.drop_counter import DropCounter

SHARD_MANIFEST = "shard.manifest"
TABLE_SUFFIX = ".pq"
"""Not ``.parquet``, which would make an index inside a corpus's directory part of the corpus."""
ROW_GROUP_SIZES = {"tokens": 1 << 16, "sentences": 1 << 14}
"""Small groups let a query skip tokens, and decompress sentences on several cores."""
_COMPLETED_KEYS: dict[str, frozenset[str]] = {}
"""The sources that end in each shard that was opened. Its name determines them."""


@dataclass(frozen=True)
class Shard:
    directory: Path
    manifest: Mapping[str, Any] = field(compare=False, repr=False)

    def get_path(self, table: str) -> Path:
        return self.directory / (table + TABLE_SUFFIX)

    def scan_table(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.get_path(table), glob=False, hive_partitioning=False)

    def read_table(self, table: str, columns: Sequence[str] = ("*",)) -> pl.DataFrame:
        return self.scan_table(table).select(columns).collect(engine="in-memory").rechunk()

    def is_intact(self) -> bool:
        """Compare checksums, unless a file's size and modification time are as written."""
        try:
            for table, (written, checksum) in self.manifest["tables"].items():
                path = self.get_path(table)
                if (signature := _get_signature(path)) != tuple(written) and (
                    _compute_checksum(path, signature) != checksum
                ):
                    return False
        except OSError:
            return False
        return True


def _get_signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(1 << 14)
def _compute_checksum(path: Path, _signature: tuple[int, int]) -> int:
    return zlib.crc32(path.read_bytes())


class EncodedShard(NamedTuple):
    """A shard as a worker returns it, so that workers need no access to the store."""

    name: str
    manifest: dict[str, Any]
    tables: dict[str, bytes]


def get_shard_name(source_keys: Sequence[str], number: int) -> str:
    return compute_digest(source_keys, number).hex()


def encode_shard(batch: Batch, tables: Mapping[str, pl.DataFrame]) -> EncodedShard:
    encoded = {}
    for name, table in tables.items():
        row_group_size = ROW_GROUP_SIZES.get(name)
        table.write_parquet(
            stream := io.BytesIO(), compression="lz4", row_group_size=row_group_size
        )
        encoded[name] = stream.getvalue()
    completed = {key: [t.entries for t in tallies] for key, tallies in batch.completed.items()}
    manifest = {"number": batch.number, "completed": completed}
    return EncodedShard(get_shard_name(batch.source_keys, batch.number), manifest, encoded)


class StoredSource(NamedTuple):
    shards: list[Shard]
    dropped: DropCounter
    mended: DropCounter


class Store:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def open_shard(self, name: str) -> Shard | None:
        try:
            directory = self.directory / name
            return Shard(directory, json.loads((directory / SHARD_MANIFEST).read_bytes()))
        except OSError, ValueError:
            return None

    def has_shard(self, name: str) -> bool:
        return bool((shard := self.open_shard(name)) and shard.is_intact())

    def find_sources(self, keys: Iterable[str]) -> dict[str, StoredSource]:
        """Return those of the sources whose shards are all present and intact."""
        missing_keys, sources = set(keys), dict[str, StoredSource]()
        for name in self._list_names():
            if name not in _COMPLETED_KEYS and (shard := self.open_shard(name)):
                _COMPLETED_KEYS[name] = frozenset(shard.manifest["completed"])
            own_keys = missing_keys & _COMPLETED_KEYS.get(name, frozenset())
            if not own_keys or not (last := self.open_shard(name)):
                continue
            completed = last.manifest["completed"]
            names = (get_shard_name(list(completed), n) for n in range(last.manifest["number"]))
            shards = [*map(self.open_shard, names), last]
            if len(intact := [s for s in shards if s and s.is_intact()]) == len(shards):
                sources |= {
                    key: StoredSource(intact, *map(DropCounter, completed[key])) for key in own_keys
                }
                missing_keys -= own_keys
        return sources

    def write_shard(self, shard: EncodedShard) -> None:
        destination = self.directory / shard.name
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self.directory) as scratch:
                (staging := Path(scratch, shard.name)).mkdir()
                tables = {}
                for table, content in shard.tables.items():
                    (path := Shard(staging, {}).get_path(table)).write_bytes(content)
                    tables[table] = _get_signature(path), zlib.crc32(content)
                manifest = json.dumps(shard.manifest | {"tables": tables})
                (staging / SHARD_MANIFEST).write_text(manifest, "utf-8")
                if destination.exists() and not self.has_shard(shard.name):
                    with suppress(FileNotFoundError):
                        destination.rename(Path(scratch, "damaged"))
                staging.rename(destination)
        except OSError as error:
            # Another process may have written the same shard first.
            if not self.has_shard(shard.name):
                cause = error.strerror or error
                raise SensedriftError(f"Can't write to {self.directory}: {cause}.") from error

    def copy_shard(self, shard: Shard) -> None:
        if not self.has_shard(name := shard.directory.name):
            tables = {
                table: shard.get_path(table).read_bytes() for table in shard.manifest["tables"]
            }
            self.write_shard(EncodedShard(name, dict(shard.manifest), tables))

    def delete_other_shards(self, kept: Iterable[Shard]) -> None:
        """Also delete what killed builds left. No other process may be writing."""
        for name in set(self._list_names()).difference(shard.directory.name for shard in kept):
            shutil.rmtree(self.directory / name, ignore_errors=True)

    def _list_names(self) -> list[str]:
        return sorted(os.listdir(self.directory)) if self.directory.is_dir() else []
