"""BERT and RoBERTa models on the CPU, with ONNX Runtime."""

import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from loky import cpu_count
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sensedrift.encoder.batch import Batch
from sensedrift.encoder.calibration import CALIBRATION_TEXTS
from sensedrift.encoder.onnx_session import create_session
from sensedrift.encoder.parameters import BertParameters
from sensedrift.encoder.protocol import Vectors
from sensedrift.encoder.windows import Window
from sensedrift.runtime.cache import compute_digest, get_cache_dir, make_cache_error

GRAPH_VERSION = 1
"""Increment this and ``VECTOR_VERSION`` when the graph's nodes or calibration change."""


class OnnxNetwork:
    batch_tokens = 768
    """A core is fastest while a batch's activations stay in its cache."""

    def __init__(self, parameters: BertParameters, precision: str, tokenizer: Tokenizer) -> None:
        self.parameters, self.thread_count = parameters, get_thread_count()

        def build_model() -> bytes:
            from sensedrift.encoder.onnx_graph import build_graph

            windows = [
                Window(tuple(tokenizer.encode(t).ids), {0: range(1)}) for t in CALIBRATION_TEXTS
            ]
            return build_graph(parameters, precision, self.make_feeds(Batch.from_windows(windows)))

        key = compute_digest(GRAPH_VERSION, parameters.identity, precision).hex()
        self.session = create_session(get_cached_graph(key, build_model))

    def make_feeds(self, batch: Batch) -> dict[str, NDArray[Any]]:
        """A ``grid`` maps each padded cell to its packed row, and ``cells`` is the inverse."""
        target_counts = batch.target_mask.sum(1, keepdims=True)
        masks = {
            "token": batch.token_mask,
            "target": np.arange(target_counts.max()) < target_counts,
        }
        return {
            "embeddings": self.parameters.embed_tokens(batch.token_ids)[batch.token_mask],
            "token_mask": batch.token_mask.astype(np.int32),
            "target_rows": np.flatnonzero(batch.target_mask[batch.token_mask]),
            **{
                f"{name}_grid": mask.cumsum().reshape(mask.shape) - 1
                for name, mask in masks.items()
            },
            **{f"{name}_cells": np.flatnonzero(mask) for name, mask in masks.items()},
        }

    def compute_states(self, batch: Batch) -> Vectors:
        states: Vectors = self.session.run(None, self.make_feeds(batch))[0]
        return states


def get_thread_count() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() and int(limit) else int(cpu_count())


def get_cached_graph(key: str, build_model: Callable[[], bytes]) -> Path:
    """The file's name has its checksum, so a damaged or partly written one is built again."""
    directory = get_cache_dir()

    def make_path(model: bytes) -> Path:
        return directory / f"network-{key}-{zlib.crc32(model):08x}.sensedrift-cache"

    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(directory / "network.sensedrift-cache-lock"):
            for path in directory.glob(f"network-{key}-*"):
                if path == make_path(path.read_bytes()):
                    return path
                path.unlink()
            model = build_model()
            (path := make_path(model)).write_bytes(model)
            return path
    except OSError as error:
        raise make_cache_error(error) from error
