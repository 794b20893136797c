"""The sense encoder, which embeds usages and definitions in one vector space."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from sensedrift.encoder import shipped
from sensedrift.encoder.cached import CachedEncoder, EncoderConfig
from sensedrift.encoder.models import HubModel, Rows
from sensedrift.encoder.protocol import Span, Vectors, normalize_rows
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.weights import STATE_SHARE, read_weights
from sensedrift.runtime.workers import Workers

CHUNK_SIZE = 10_000
"""The maximum number of spans whose vectors are in memory in full precision."""


class SenseModel(HubModel):
    def __init__(
        self, path: Path, window: int, runtime: Runtime, workers: Workers | None = None
    ) -> None:
        self.weights = weights = read_weights(path)
        # States are cached before the head, so the cache key depends only on the layers.
        setup = EncoderConfig(
            *weights.base, (weights.layers,), window, runtime, path, weights.layer_digest
        )
        super().__init__(setup, workers)

    def __reduce__(self) -> tuple[Any, ...]:
        setup = self.network.setup
        return _open_cached, (setup.weights_path, setup.window, setup.runtime)

    def encode(self, spans: Sequence[Span], name: str = "Encoding") -> Rows:
        width = self.project_states(np.zeros((1, self.network.checkpoint.width), np.float32)).shape[
            1
        ]
        vectors = np.empty((len(spans), width), np.float16)
        order = sorted(range(len(spans)), key=lambda index: spans[index].text)
        chunk_starts = range(0, len(spans), CHUNK_SIZE)
        for number, start in enumerate(chunk_starts, 1):
            indices = order[start : start + CHUNK_SIZE]
            label = name if len(chunk_starts) == 1 else f"{name} {number}/{len(chunk_starts)}"
            vectors[indices] = self.project_states(
                self.network.encode([spans[i] for i in indices], label)
            )
        return vectors

    def project_states(self, states: Rows) -> Vectors:
        """Return unit vectors that concatenate the head's profile and the state before the head."""
        tensors, states = self.weights.tensors, states.astype(np.float32)
        profiles = normalize_rows(self._apply_linear("head", states) @ self.weights.profile_matrix)
        if "state.weight" in tensors:
            standardized = self._apply_linear("state", states)
        else:
            standardized = (states - tensors["head.centre"]) / tensors["head.spread"]
        return np.hstack(
            [profiles * (1 - STATE_SHARE) ** 0.5, normalize_rows(standardized) * STATE_SHARE**0.5]
        )

    def recover_meanings(self, vectors: Rows) -> Vectors:
        """Recover the head's output from ``vectors``, in the space of definitions and synsets."""
        profile = self.weights.profile_matrix
        return normalize_rows((vectors[:, : len(profile)] / (profile**2).sum(0)) @ profile.T)

    def predict_parts_of_speech(self, vectors: Rows) -> Vectors | None:
        """Return per-usage probabilities of ``PARTS_OF_SPEECH``, or None for format 1 weights."""
        if "pos.weight" not in self.weights.tensors:
            return None
        states = normalize_rows(vectors[:, len(self.weights.profile_matrix) :])
        return np.asarray(
            softmax(self._apply_linear("pos", states * states.shape[1] ** 0.5), axis=1)
        )

    def compute_min_fits(self, meanings: Vectors) -> Vectors:
        """Return the "none of these" output: the cosine that a usage's true sense should reach."""
        if "none.weight" not in self.weights.tensors:
            return np.zeros(len(meanings), np.float32)
        return self._apply_linear("none", meanings)[:, 0]

    def encode_definitions(self, texts: Sequence[str]) -> Vectors:
        """Return unit vectors of definitions, in English or any of some fifty other languages."""
        vectors_by_text = self.weights.get_definition_vectors(texts)
        if missing := [text for text in texts if text not in vectors_by_text]:
            vectors = normalize_rows(
                self._gloss_encoder.encode(list(map(Span.from_text, missing)), "Definitions")
            )
            vectors_by_text.update(
                zip(missing, normalize_rows(self._apply_linear("gloss", vectors)), strict=True)
            )
        return np.array([vectors_by_text[text] for text in texts])

    def _apply_linear(self, name: str, rows: Vectors) -> Vectors:
        tensors = self.weights.tensors
        return np.asarray(rows @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"])

    @cached_property
    def _gloss_encoder(self) -> CachedEncoder:
        layers, window = (shipped.GLOSS_LAYER,), shipped.GLOSS_WINDOW
        setup = EncoderConfig(*shipped.GLOSS, layers, window, self.network.setup.runtime)
        return CachedEncoder(setup, self.network.workers)

    def describe(self) -> dict[str, Any]:
        return {
            "name": shipped.FAST if "state.weight" in self.weights.tensors else shipped.NAME,
            "revision": self.weights.digest,
            "base": super().describe(),
            "glosses": dict(zip(("name", "revision"), shipped.GLOSS, strict=True)),
        }


@lru_cache(maxsize=2)
def _open_cached(path: Path, window: int, runtime: Runtime) -> SenseModel:
    return SenseModel(path, window, runtime)
