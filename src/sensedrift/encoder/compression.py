"""Lossy storage of a student's matrices: uniform quantization, then Huffman coding."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.protocol import Affine, Vectors

COMPRESSED_PARTS = ("levels", "row_steps", "column_steps", "bias")


def compress_affine(
    affine: Affine, input_mean: Vectors, input_std: Vectors, step: float
) -> dict[str, NDArray[Any]]:
    """Round to multiples of ``step`` times a row's RMS; 0.2 takes about 4.4 bits a weight.

    Columns with larger inputs get finer steps, and the bias absorbs the mean error.
    """
    column_steps = 1 / np.maximum(input_std, np.median(input_std) / 2)
    scaled = affine.weight / column_steps
    row_steps = np.maximum(step * np.sqrt((scaled**2).mean(1)), abs(scaled).max(1) / 127) + 1e-20
    levels = np.rint(scaled / row_steps[:, None]).astype(np.int8)
    error = affine.weight - levels * row_steps[:, None] * column_steps
    compressor = zlib.compressobj(9, strategy=zlib.Z_HUFFMAN_ONLY, memLevel=9)
    coded = np.frombuffer(compressor.compress(levels.tobytes()) + compressor.flush(), np.uint8)
    values = coded, row_steps, column_steps, affine.bias + error @ input_mean
    return dict(zip(COMPRESSED_PARTS, values, strict=True))


def decompress_affine(parts: Mapping[str, NDArray[Any]]) -> Affine:
    coded, row_steps, column_steps, bias = (parts[name] for name in COMPRESSED_PARTS)
    levels = np.frombuffer(zlib.decompress(coded.tobytes()), np.int8).reshape(len(row_steps), -1)
    return Affine(levels * row_steps[:, None] * column_steps, bias)
