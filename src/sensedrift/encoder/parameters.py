"""The parameters of a BERT or RoBERTa network, in the one form that every backend builds from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.checkpoint import Checkpoint
from sensedrift.encoder.protocol import Affine, Vectors
from sensedrift.encoder.weights import Weights

PROJECTIONS = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_out": ("attention.output.dense",),
    "ff_in": ("intermediate.dense",),
    "ff_out": ("output.dense",),
}
NORMS = {"attention_norm": ("attention.output.LayerNorm",), "ff_norm": ("output.LayerNorm",)}
"""For each role in a layer, the checkpoint's modules whose rows it concatenates."""


def is_bert_architecture(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in {"bert", "roberta", "xlm-roberta", "camembert"}
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


class BertParameters:
    """Reads one matrix at a time, so that the fp32 network is never in memory as a whole.

    All tokens pass through the first ``context_depth`` layers. The layers above update target
    tokens only, and compute their keys and values from the output of layer ``context_depth``.
    That is exact for the last layer of any network; a student is trained for more such layers.

    Args:
        checkpoint: The model that supplies the embeddings, and the layers unless ``weights`` does.
        output_layers: The layers, counted from 1, whose outputs are summed.
        weights: A sense encoder, with low-rank updates to merge or with its own layers.
    """

    def __init__(
        self, checkpoint: Checkpoint, output_layers: Sequence[int], weights: Weights | None = None
    ) -> None:
        config = checkpoint.config
        self.tensors, self.weights = checkpoint.open_tensors(), weights
        self.output_layers, self.depth = frozenset(output_layers), max(output_layers)
        self.context_depth = weights.context_depth if weights else self.depth - 1
        self.identity = checkpoint.revision, sorted(output_layers), weights and weights.layer_digest
        self.width = checkpoint.width
        self.head_size: int = self.width // config["num_attention_heads"]
        self.epsilon: float = config.get("layer_norm_eps", 1e-12)
        first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self.position_embeddings = (
            self.tensors.read("embeddings.position_embeddings.weight")[first_position:]
            + self.tensors.read("embeddings.token_type_embeddings.weight")[0]
        )

    def embed_tokens(self, token_ids: NDArray[np.int64]) -> Vectors:
        """Word plus position embeddings for a batch of sequences, before the layer norm."""
        unique_ids, inverse = np.unique(token_ids, return_inverse=True)
        rows = self.tensors.read_rows("embeddings.word_embeddings.weight", unique_ids.tolist())
        return np.asarray(rows[inverse] + self.position_embeddings[: token_ids.shape[1]])

    def read_embedding_norm(self) -> Affine:
        return self._read_modules(["embeddings.LayerNorm"])

    def read_affine(self, layer: int, role: str) -> Affine:
        """The projection or norm ``role`` of ``layer``, which is counted from 1."""
        name = f"{layer}.{role}"
        if self.weights and self.weights.has_layers:
            return self.weights.read_affine(name)
        modules = (PROJECTIONS | NORMS)[role]
        weight, bias = self._read_modules([f"encoder.layer.{layer - 1}.{m}" for m in modules])
        if self.weights and f"{name}.up" in self.weights.tensors:
            up, down = (self.weights.tensors[f"{name}.{part}"] for part in ("up", "down"))
            weight += up.astype(np.float32) @ down.astype(np.float32)
        return Affine(weight, bias)

    def _read_modules(self, modules: Sequence[str]) -> Affine:
        weight, bias = (
            np.concatenate([self.tensors.read(f"{module}.{part}") for module in modules])
            for part in ("weight", "bias")
        )
        return Affine(weight, bias)
