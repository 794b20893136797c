"""The file format of a sense encoder. ``data/encoder/README.md`` describes its tensors."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from sensedrift.encoder import shipped
from sensedrift.encoder.compression import COMPRESSED_PARTS, decompress_affine
from sensedrift.encoder.protocol import Affine, Vectors, normalize_rows
from sensedrift.errors import InputError

FORMAT = 3
# For 16 uniform levels, this step in standard deviations minimizes error on normal values.
_LEVEL_STEP = 0.335
STATE_SHARE = 0.35
"""The share of a cosine from the state before the head, which learned only the training senses."""
_SHARED_PREFIXES = "head.synsets", "head.seen", "definitions.", "gloss."
# Format 1 has no base model name or calibration, and other names for a layer's projections.
_FORMAT_1_BASE = ("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
_FORMAT_1_CALIBRATION = {"different": 0.36, "same": 0.76, "fit": 24.0, "prior": 1.0, "none": 14.4}
_FORMAT_1_NAMES = {"attend": "qkv", "mix": "attention_out", "widen": "ff_in", "narrow": "ff_out"}


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, NDArray[Any]]
    base: tuple[str, str]
    """The name and revision of the model that the adapter is merged into."""
    rounds: list[dict[str, Any]]
    """The settings and development scores of each round of training."""
    calibration: dict[str, float]
    """The scale of its cosines and the coefficients of its fits, measured on held-out words."""
    digest: str

    @property
    def layers(self) -> int:
        return int(self.rounds[-1]["layers"])

    @property
    def context_depth(self) -> int:
        """The number of layers that tokens other than the targets pass through."""
        return int(self.rounds[-1].get("context_depth", self.layers - 1))

    @property
    def layer_tensors(self) -> dict[str, NDArray[Any]]:
        """Low-rank updates to the base model's layers, or layers that replace them."""
        return {name: self.tensors[name] for name in sorted(self.tensors) if name[0].isdigit()}

    @cached_property
    def layer_digest(self) -> str:
        """Calibration rewrites the file but not the layers, so cached states stay valid."""
        return hash_tensors(self.layer_tensors)

    @property
    def has_layers(self) -> bool:
        return "1.qkv.levels" in self.tensors

    def read_affine(self, name: str) -> Affine:
        if f"{name}.levels" in self.tensors:
            return decompress_affine(
                {part: self.tensors[f"{name}.{part}"] for part in COMPRESSED_PARTS}
            )
        return Affine(self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"])

    @cached_property
    def profile_matrix(self) -> Vectors:
        """A map after which two usages' cosine is the correlation of their fits to all synsets.

        It suppresses the directions in which no senses differ, which carry much of the effect of
        another language or a historical spelling.
        """
        sample = self.get_synset_vectors(range(0, len(self.synset_counts), 8))
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        return np.asarray(axes * np.sqrt(variances), np.float32)

    @property
    def shared_tensors(self) -> dict[str, NDArray[Any]]:
        """The tensors that define the sense space, which a student loads from its teacher."""
        return {
            name: self.tensors[name]
            for name in sorted(self.tensors)
            if name.startswith(_SHARED_PREFIXES)
        }

    @cached_property
    def synset_counts(self) -> NDArray[Any]:
        """The number of training usages of each synset."""
        return self.tensors.get("head.seen", np.zeros(len(self.tensors["head.synsets"])))

    def get_synset_vectors(self, rows: Sequence[int]) -> Vectors:
        """Unit vectors of WordNet 3.0's synsets."""
        return _unpack_vectors(self.tensors["head.synsets"][np.asarray(rows, np.intp)])

    def get_definition_vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        """Unit vectors of those ``texts`` that define the bundled dictionary's newer senses."""
        packed = self._packed_definitions
        return {
            text: _unpack_vectors(packed[key])
            for text in texts
            if (key := hash_text(text)) in packed
        }

    @cached_property
    def _packed_definitions(self) -> dict[int, NDArray[np.uint8]]:
        if "definitions.keys" not in self.tensors:
            return {}
        keys, vectors = self.tensors["definitions.keys"], self.tensors["definitions.vectors"]
        return dict(zip(keys.tolist(), vectors, strict=True))


def hash_tensors(tensors: dict[str, NDArray[Any]]) -> str:
    return hashlib.sha256(b"".join(value.tobytes() for value in tensors.values())).hexdigest()


def hash_text(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def pack_vectors(vectors: Vectors) -> NDArray[np.uint8]:
    """Quantize unit vectors to four bits per component."""
    levels = np.floor(vectors * vectors.shape[1] ** 0.5 / _LEVEL_STEP + 8).clip(0, 15)
    high, low = np.split(levels.astype(np.uint8), 2, axis=1)
    return np.asarray(high << 4 | low, np.uint8)


def _unpack_vectors(packed: NDArray[np.uint8]) -> Vectors:
    return normalize_rows(np.hstack([packed >> 4, packed & 15]).astype(np.float32) - 7.5)


def read_weights(path: Path) -> Weights:
    error_message = f"{path} isn't a sense encoder's weights. Name the model's folder."
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            if not {"recipe", "rounds"} & metadata.keys():
                raise InputError(error_message)
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(error_message) from error
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    if metadata["format"] == "1":
        tensors = {
            ".".join(_FORMAT_1_NAMES.get(part, part) for part in name.split(".")): value
            for name, value in tensors.items()
        }
        return Weights(
            tensors, _FORMAT_1_BASE, [json.loads(metadata["recipe"])], _FORMAT_1_CALIBRATION, digest
        )
    if metadata["format"] not in ("2", str(FORMAT)):
        raise InputError(f"{path} is in format {metadata['format']}, from a later sensedrift.")
    if "teacher" in metadata:
        tensors = _load_teacher_tensors(path, metadata["teacher"]) | tensors
    name, revision = json.loads(metadata["base"])
    rounds, calibration = (
        json.loads(metadata["rounds"]),
        json.loads(metadata.get("calibration", "{}")),
    )
    return Weights(tensors, (name, revision), rounds, calibration, digest)


def _load_teacher_tensors(path: Path, digest: str) -> dict[str, NDArray[Any]]:
    shared = read_weights(shipped.WEIGHTS).shared_tensors
    if hash_tensors(shared) != digest:
        raise InputError(f"{path} was distilled from another release's sense encoder.")
    return shared
