"""Read and write the model's uncorrected output."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib.format import write_array_header_1_0

from sensedrift.analysis.basis import USAGE_SCHEMA, Basis, StoredWord
from sensedrift.results.integrity import make_damage_error

FILES = WORDS_FILE, USAGES_FILE, VECTORS_FILE = (
    "model-words.parquet",
    "model-usages.parquet",
    "model-vectors.npy",
)
_ROW_GROUP_SIZE = 20_000


def write_basis(basis: Basis, directory: Path) -> None:
    """Write ``basis`` a few words at a time, since all of it may not fit in memory."""
    names, words, counts = list(basis.words | basis.peers), basis.words, dict[str, int]()
    with pq.ParquetWriter(directory / USAGES_FILE, USAGE_SCHEMA, compression="zstd") as writer:
        pending: list[pa.Table] = []
        for name, word in words.items():
            pending.append(word.rows)
            counts[name] = len(pending[-1])
            if sum(map(len, pending)) >= _ROW_GROUP_SIZE or len(counts) == len(words):
                writer.write_table(pa.concat_tables(pending).combine_chunks())
                pending.clear()
    columns = {
        "word": names,
        "facts": [words[name].facts if name in words else None for name in names],
        "usages": [counts.get(name, 0) for name in names],
        "peer": [basis.peers.get(name) for name in names],
    }
    metadata = {"constants": json.dumps(basis.constants)}
    pq.write_table(pa.table(columns, metadata=metadata), directory / WORDS_FILE, compression="zstd")
    width = next((vectors.shape[1] for word in words.values() if len(vectors := word.vectors)), 0)
    shape = sum(counts.values()) if width else 0, width
    with (directory / VECTORS_FILE).open("wb") as file:
        write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
        file.writelines(word.vectors.tobytes() for word in words.values())


def _read_file[T](path: Path, read: Callable[[Path], T]) -> T:
    try:
        return read(path)
    except (OSError, ValueError, KeyError, EOFError, TypeError) as error:
        raise make_damage_error(path, getattr(error, "strerror", None) or str(error)) from error


def read_basis(directory: Path) -> Basis:
    table, rows = (
        _read_file(directory / name, lambda path: pq.ParquetFile(path).read())
        for name in (WORDS_FILE, USAGES_FILE)
    )
    vectors = _read_file(directory / VECTORS_FILE, np.load)
    constants = _read_file(
        directory / WORDS_FILE, lambda _: json.loads(table.schema.metadata[b"constants"])
    )
    usage_count = sum(table["usages"].to_pylist())
    for name, row_count in (USAGES_FILE, len(rows)), (VECTORS_FILE, len(vectors) or usage_count):
        if row_count != usage_count:
            raise make_damage_error(directory / name, f"its row count isn't that in {WORDS_FILE}")
    basis, offset = Basis(constants), 0
    for name, facts, count, peer in zip(*table.to_pydict().values(), strict=True):
        if facts:
            row_slice = slice(offset, offset := offset + count)
            basis.words[name] = StoredWord(facts, rows[row_slice], vectors[row_slice])
        if peer:
            basis.peers[name] = peer
    return basis


def stat_basis(directory: Path) -> tuple[int, ...] | None:
    """Return a key that changes when the model's files are replaced, or None if they are absent."""
    try:
        stat = (directory / WORDS_FILE).stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def link_basis(source: Path, destination: Path) -> bool:
    """Hard-link the model's files into ``destination``. Return False if that fails."""
    try:
        for name in FILES:
            (destination / name).hardlink_to(source / name)
    except OSError:
        for name in FILES:
            (destination / name).unlink(missing_ok=True)
        return False
    return True
