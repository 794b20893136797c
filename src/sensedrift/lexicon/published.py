"""Sense vectors from the files that the LMMS and ARES authors publish."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensedrift.corpus.files import File
from sensedrift.errors import InputError

BABELNET_PREFIX = "bn:"


def read_sense_vectors(
    path: Path, width: int, required_keys: Collection[str] | None = None
) -> dict[str, NDArray[np.float16]]:
    """Return unit vectors by sense key or BabelNet id, for an encoder of dimension ``width``.

    Only the sense keys in ``required_keys`` are kept. BabelNet ids, which name no word, are all
    kept.
    """
    vectors, size = {}, None
    for location, key, numbers in (
        _read_npz_vectors(path) if path.suffix == ".npz" else _read_text_vectors(path)
    ):
        if (
            size is None
            or required_keys is None
            or key in required_keys
            or key.startswith(BABELNET_PREFIX)
        ):
            try:
                vector = np.array(numbers.split() if isinstance(numbers, str) else numbers, float)
            except ValueError as error:
                raise InputError(f"{location}: a key must be followed by numbers.") from error
            size = size or len(vector)
            if len(vector) != size or not np.isfinite(vector).all():
                raise InputError(
                    f"{location}: expected {size} finite numbers, as on the first line."
                )
            if size not in (width, 2 * width):
                raise InputError(
                    f"The vectors in {path} have {size} dimensions, but this model needs {width} "
                    f"or {2 * width}. Use --model with the encoder that they were built from."
                )
            vector32 = vector.astype(np.float32)
            norm = np.maximum(np.linalg.norm(vector32, axis=-1), 1e-12)
            vectors[key] = (vector32 / norm).astype(np.float16)
    if not vectors:
        raise InputError(f"{path} holds no sense vectors.")
    return vectors


def _read_text_vectors(path: Path) -> Iterator[tuple[str, str, str]]:
    for number, line in enumerate(File(path, path.name).read_lines("utf-8"), 1):
        fields = line.split(maxsplit=1)
        is_header = len(fields) == 2 and fields[0].isdigit() and fields[1].strip().isdigit()
        if fields and not is_header:
            yield f"{path} line {number}", fields[0], "".join(fields[1:])


def _read_npz_vectors(path: Path) -> Iterator[tuple[str, str, NDArray[np.float32]]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            rows = list(zip(arrays["labels"].astype(str), arrays["vectors"], strict=True))
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"Can't read labels and vectors from {path}: {error}") from error
    for key, vector in rows:
        yield f"{path}, {key}", str(key), vector
