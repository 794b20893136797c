"""Encoders without a sense inventory: a Hugging Face model, or a user-supplied one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensedrift.encoder.cached import CachedEncoder, EncoderConfig
from sensedrift.encoder.protocol import Encoder, Span
from sensedrift.errors import InputError
from sensedrift.runtime.workers import Workers

Rows = NDArray[np.floating[Any]]


class Model:
    """Wraps any object that has ``encode(spans)``. Its vectors aren't cached."""

    identity: str | None = None
    """Changes whenever the vectors would."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def encode(self, spans: Sequence[Span], name: str = "Encoding") -> Rows:
        return _validate_vectors(
            self.encoder.encode(spans), len(spans), "model's encode() must give"
        )

    def describe(self) -> dict[str, Any]:
        return {"name": type(self.encoder).__name__, "revision": None}


class PrecomputedVectors(Model):
    """Vectors that were computed externally, keyed by usage id."""

    def __init__(self, vectors: Mapping[str, ArrayLike]) -> None:
        self.vectors = vectors

    def get_vectors(self, ids: Sequence[str]) -> Rows:
        if missing := [id_ for id_ in ids if id_ not in self.vectors]:
            raise InputError(
                f"No vector was given for {len(missing):,} usages, such as {missing[0]}. "
                "inspect, with the same options, lists the usages that a run needs."
            )
        return _validate_vectors([self.vectors[id_] for id_ in ids], len(ids), "vectors must have")

    def describe(self) -> dict[str, Any]:
        return {"name": "vectors computed elsewhere", "revision": None}


def _validate_vectors(rows: Any, row_count: int, requirement: str) -> Rows:
    try:
        vectors = np.asarray(rows, np.float32)
    except ValueError:
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or len(vectors) != row_count or not np.isfinite(vectors).all():
        raise InputError(f"The {requirement} a row of finite numbers per span.")
    return vectors


class HubModel(Model):
    """The sum of a model's last four layers, as in Tang et al.; XL-LEXEME's last alone."""

    def __init__(self, setup: EncoderConfig, workers: Workers | None = None) -> None:
        self.network = CachedEncoder(setup, workers)
        self.identity = self.network.identity

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the configuration: another process loads the model itself."""
        return HubModel, (self.network.setup,)

    def encode(self, spans: Sequence[Span], name: str = "Encoding") -> Rows:
        return self.network.encode(spans, name)

    def describe(self) -> dict[str, Any]:
        setup = self.network.setup
        return {"name": setup.model, "revision": setup.revision, "layers": list(setup.layers)}
