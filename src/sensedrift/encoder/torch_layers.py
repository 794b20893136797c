"""BERT's layers as torch modules, for inference on a GPU and for training."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from sensedrift.encoder.parameters import NORMS, PROJECTIONS, BertParameters
from sensedrift.encoder.protocol import Affine


def build_linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], len(weight), device="meta")
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    return linear


def build_norm(affine: Affine, epsilon: float) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(affine.weight), epsilon)
    norm.weight, norm.bias = (nn.Parameter(torch.tensor(values)) for values in affine)
    return norm


class BertLayer(nn.Module):
    qkv: nn.Linear
    attention_out: nn.Linear
    ff_in: nn.Linear
    ff_out: nn.Linear
    attention_norm: nn.LayerNorm
    ff_norm: nn.LayerNorm

    def __init__(
        self, affines: Mapping[str, Affine], head_size: int, epsilon: float, dtype: torch.dtype
    ) -> None:
        """The projections are stored in ``dtype``; the norms and the residual stream in fp32."""
        super().__init__()
        self.head_size = head_size
        for role in PROJECTIONS:
            weight, bias = (torch.tensor(values, dtype=dtype) for values in affines[role])
            self.add_module(role, build_linear(weight, bias))
        for role in NORMS:
            self.add_module(role, build_norm(affines[role], epsilon))

    def attend(self, states: Tensor, context: Tensor | None, mask: Tensor) -> Tensor:
        """The concatenated heads. Keys and values come from ``context``, or else ``states``."""
        if context is None:
            projected = self.qkv(states).chunk(3, -1)
        else:
            inputs = states, context, context
            parts = zip(inputs, self.qkv.weight.chunk(3), self.qkv.bias.chunk(3), strict=True)
            projected = tuple(functional.linear(*part) for part in parts)
        query, key, value = (
            p.unflatten(-1, (-1, self.head_size)).transpose(1, 2) for p in projected
        )
        heads = functional.scaled_dot_product_attention(query, key, value, mask)
        return heads.transpose(1, 2).flatten(2)

    def forward(self, states: Tensor, context: Tensor | None, mask: Tensor) -> Tensor:
        states = self.attention_norm(
            states + self.attention_out(self.attend(states, context, mask))
        )
        output: Tensor = self.ff_norm(states + self.ff_out(functional.gelu(self.ff_in(states))))
        return output


class BertStack(nn.Module):
    """The network of ``parameters``. It computes every token as a target."""

    def __init__(self, parameters: BertParameters, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.context_depth, self.output_layers = parameters.context_depth, parameters.output_layers
        self.embedding_norm = build_norm(parameters.read_embedding_norm(), parameters.epsilon)
        self.layers = nn.ModuleList()
        for layer in range(1, parameters.depth + 1):
            affines = {role: parameters.read_affine(layer, role) for role in PROJECTIONS | NORMS}
            self.layers.append(BertLayer(affines, parameters.head_size, parameters.epsilon, dtype))

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        """``mask`` is true where a query may attend to a key: [batch, 1, query or 1, key]."""
        states = context = self.embedding_norm(embeddings)
        outputs: list[Tensor] = []
        for number, layer in enumerate(self.layers, 1):
            states = layer(states, None if context is states else context, mask)
            if number <= self.context_depth:
                context = states
            if number in self.output_layers:
                outputs.append(states)
        return sum(outputs[1:], outputs[0])
