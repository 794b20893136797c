"""A transformer encoder with a persistent vector cache, run locally or on a cluster."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.transformer import EncodedBatch, Transformer
from sensedrift.encoder.weights import read_weights
from sensedrift.runtime.cache import Cache, compute_digest
from sensedrift.runtime.memory import release_memory
from sensedrift.runtime.progress import track_step
from sensedrift.runtime.workers import Workers

VECTOR_VERSION = 2
"""Increment when a change to windows, pooling or quantization invalidates cached vectors."""
TEXTS_PER_SHARD = 256
SAVE_INTERVAL_SECONDS = 3
_load_lock = threading.Lock()


@dataclass(frozen=True)
class EncoderConfig:
    """Everything that a worker needs to load the same network."""

    model: str
    revision: str
    layers: tuple[int, ...]
    window: int
    runtime: Runtime
    weights_path: Path | None = None
    layer_digest: str = ""


class CachedEncoder:
    def __init__(self, setup: EncoderConfig, workers: Workers | None = None) -> None:
        self.setup, self.workers = setup, workers or Workers()
        self.checkpoint = find_checkpoint(setup.model, setup.revision)
        self.cache = Cache("vectors")
        self.encoded = 0
        """How many spans weren't in the cache."""

    @cached_property
    def identity(self) -> str:
        setup = self.setup
        return compute_digest(
            VECTOR_VERSION, self.checkpoint.revision, self.checkpoint.markers, setup.layers,
            setup.window, astuple(setup.runtime), setup.layer_digest,
        ).hex()  # fmt: skip

    def encode(self, spans: Sequence[Span], name: str = "Encoding") -> NDArray[np.float16]:
        """Return float16 vectors, as the cache stores them, so that a rerun is bit-identical."""
        keys = [
            compute_digest(self.identity, span.text, int(span.start), int(span.end))
            for span in spans
        ]
        cached = self.cache.get(set(keys))
        missing = {key: span for key, span in zip(keys, spans, strict=True) if key not in cached}
        missing_keys, unsaved, last_save_time = list(missing), {}, time.monotonic()
        with track_step(name, len(missing)) as advance:
            for indices, vectors in self._encode_batches(list(missing.values())):
                for index, vector in zip(indices, vectors.astype(np.float16), strict=True):
                    cached[missing_keys[index]] = unsaved[missing_keys[index]] = vector.tobytes()
                advance(len(indices))
                if time.monotonic() - last_save_time > SAVE_INTERVAL_SECONDS:
                    self.cache.put(unsaved)
                    release_memory()
                    unsaved, last_save_time = {}, time.monotonic()
        self.cache.put(unsaved)
        self.encoded += len(missing)
        values = np.frombuffer(b"".join(cached[key] for key in keys), np.float16)
        return values.reshape(len(keys), self.checkpoint.width)

    def _encode_batches(self, spans: list[Span]) -> Iterator[EncodedBatch]:
        if not spans:
            return
        if self.workers.cluster is None:
            # The network needs their memory, and has its own threads.
            self.workers.cores.stop_if_idle()
            yield from load_transformer(self.setup).encode_batches(spans)
            return
        indices_by_text: dict[str, list[int]] = {}
        for index, span in enumerate(spans):
            indices_by_text.setdefault(span.text, []).append(index)
        texts = sorted(indices_by_text, key=len)
        shards = [
            [
                index
                for text in texts[start : start + TEXTS_PER_SHARD]
                for index in indices_by_text[text]
            ]
            for start in range(0, len(texts), TEXTS_PER_SHARD)
        ]
        tasks = ([spans[index] for index in shard] for shard in shards)
        yield from zip(
            shards, self.workers.map(partial(_encode_shard, self.setup), tasks), strict=True
        )


def _encode_shard(setup: EncoderConfig, spans: list[Span]) -> Vectors:
    return load_transformer(setup).encode(spans)


def load_transformer(setup: EncoderConfig) -> Transformer:
    with _load_lock:
        return _load_cached(setup)


def unload_transformer() -> None:
    """Free the network's memory. The next ``load_transformer`` call loads it again."""
    _load_cached.cache_clear()
    release_memory()


@lru_cache(maxsize=1)
def _load_cached(setup: EncoderConfig) -> Transformer:
    """Load the network, unloading the previous one first so that only one is in memory."""
    unload_transformer()
    weights = read_weights(setup.weights_path) if setup.weights_path else None
    checkpoint = find_checkpoint(setup.model, setup.revision)
    transformer = Transformer(checkpoint, setup.layers, setup.window, setup.runtime, weights)
    release_memory()
    return transformer
