"""A persistent cache of computed values, keyed by a hash of their inputs."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from compression import zstd
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from sensedrift.errors import SensedriftError

T = TypeVar("T")
_CORRUPTION_ERROR_CODES = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_KEYS_PER_QUERY = 500


def get_cache_dir() -> Path:
    return Path(os.environ.get("SENSEDRIFT_CACHE") or platformdirs.user_cache_dir("sensedrift"))


def make_cache_error(error: Exception) -> SensedriftError:
    return SensedriftError(
        f"Can't use the cache in {get_cache_dir()}: {error}. SENSEDRIFT_CACHE names another folder."
    )


def compute_digest(*parts: Any) -> bytes:
    return hashlib.blake2b(json.dumps(parts, default=repr).encode(), digest_size=16).digest()


class Cache:
    """Bytes by key, in one SQLite file that any number of processes can share.

    Each entry carries a checksum, and a damaged entry or file counts as missing.
    """

    def __init__(self, name: str) -> None:
        self.path = get_cache_dir() / f"{name}.sensedrift-cache"

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        keys = list(keys)

        def select(database: sqlite3.Connection) -> dict[bytes, bytes]:
            values = {}
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                batch = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                for key, value, checksum in database.execute(query, batch):
                    if isinstance(value, bytes) and zlib.crc32(key + value) == checksum:
                        values[key] = value
            return values

        return self._run_with_retry(select)

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in entries.items()]
        if rows:
            self._run_with_retry(
                lambda db: db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            )

    def find_existing_keys(self, keys: Iterable[bytes]) -> set[bytes]:
        """Return the ``keys`` that have an entry, without verifying checksums."""
        keys, query = list(keys), "SELECT 1 FROM entries WHERE key = ?"
        return self._run_with_retry(
            lambda db: {key for key in keys if db.execute(query, [key]).fetchone()}
        )

    def get_or_compute(self, key: bytes, compute: Callable[[], Any]) -> Any:
        """Return the JSON value under ``key``, computing and storing it on a miss."""
        stored = self.get([key]).get(key)
        if stored is None:
            stored = zstd.compress(json.dumps(compute()).encode(), 1)
            self.put({key: stored})
        return json.loads(zstd.decompress(stored))

    def _run_with_retry(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Retry after an error. The file is deleted only if the retry reports corruption."""
        try:
            for is_retry in False, True:
                try:
                    return self._run_transaction(action)
                except sqlite3.Error as error:
                    if (
                        is_retry
                        and getattr(error, "sqlite_errorcode", 0) & 0xFF
                        not in _CORRUPTION_ERROR_CODES
                    ):
                        raise
            self.path.unlink(missing_ok=True)
            return self._run_transaction(action)
        except (sqlite3.Error, OSError) as error:
            raise make_cache_error(error) from error

    def _run_transaction(self, action: Callable[[sqlite3.Connection], T]) -> T:
        # It holds sentences from the user's corpora, so only the owner may read it.
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value, checksum)"
            )
            return action(database)


def list_cache_files() -> list[Path]:
    return sorted(get_cache_dir().glob("*.sensedrift-cache*"))
