"""The teacher and its trainable students, as maps from a batch to its words' vectors."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pruning import fit_linear, prune_stack
from recipes import StudentRecipe
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.compression import compress_affine
from sensedrift.encoder.parameters import NORMS, PROJECTIONS, BertParameters
from sensedrift.encoder.protocol import Affine
from sensedrift.encoder.torch_layers import BertStack, build_linear
from sensedrift.encoder.weights import STATE_SHARE, Weights
from token_batches import TokenBatch


def to_array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.detach().float().cpu().numpy())


class WordEncoder(nn.Module):
    """Frozen embeddings, a stack of layers, and a linear map to a profile and a state."""

    def __init__(self, parameters: BertParameters, profile_size: int) -> None:
        super().__init__()
        self.stack, self.profile_size = BertStack(parameters), profile_size
        self.stack.embedding_norm.requires_grad_(False)
        words = parameters.tensors.read("embeddings.word_embeddings.weight")
        for name, table in (("words", words), ("positions", parameters.position_embeddings)):
            self.register_buffer(name, torch.from_numpy(table), persistent=False)
        self.register_buffer("centre", torch.zeros(parameters.width))
        self.register_buffer("spread", torch.ones(parameters.width))

    def embed_batch(self, batch: TokenBatch) -> Tensor:
        return self.words[batch.token_ids] + self.positions[batch.positions]

    def compute_states(self, batch: TokenBatch) -> Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=batch.mask.is_cuda):
            states = self.stack(self.embed_batch(batch), batch.mask)
        return batch.pool_words(states)

    def compute_outputs(self, batch: TokenBatch) -> tuple[Tensor, ...]:
        outputs = self.output((self.compute_states(batch) - self.centre) / self.spread)
        return outputs.tensor_split([self.profile_size], 1)

    def forward(self, batch: TokenBatch) -> Tensor:
        """Unit vectors, as ``SenseModel.vectors`` gives them."""
        parts = zip(self.compute_outputs(batch), (1 - STATE_SHARE, STATE_SHARE), strict=True)
        return torch.hstack([functional.normalize(part) * share**0.5 for part, share in parts])


class Teacher(WordEncoder):
    def __init__(self, weights: Weights) -> None:
        parameters = BertParameters(find_checkpoint(*weights.base), [weights.layers], weights)
        super().__init__(parameters, len(weights.profile_matrix))
        self.weights, profile = weights, torch.tensor(weights.profile_matrix)
        self.centre, self.spread, weight, bias = (
            torch.tensor(weights.tensors[f"head.{name}"])
            for name in ("centre", "spread", "weight", "bias")
        )
        self.output = build_linear(
            torch.cat([profile.T @ (weight * self.spread), torch.eye(parameters.width)]),
            torch.cat([profile.T @ (bias + weight @ self.centre), torch.zeros(parameters.width)]),
        )
        self.requires_grad_(False)


class Student(WordEncoder):
    def __init__(self, recipe: StudentRecipe, teacher: Teacher, sample: TokenBatch) -> None:
        """Prune the recipe's base model and fit the output map, both on ``sample``."""
        adapter = teacher.weights if recipe.base == teacher.weights.base else None
        parameters = BertParameters(find_checkpoint(*recipe.base), [recipe.source_depth], adapter)
        super().__init__(parameters, teacher.profile_size)
        self.recipe = recipe
        self.to(sample.mask.device)
        with torch.no_grad():
            self.stack = prune_stack(self.stack, recipe, self.embed_batch(sample), sample.mask)
            states, expected = self.compute_states(sample), teacher(sample)
            self.centre, self.spread = states.mean(0), states.std(0)
            scale = expected.shape[1] ** 0.5
            self.output = fit_linear((states - self.centre) / self.spread, expected * scale)

    @torch.no_grad()
    def export_layers(self, sample: TokenBatch) -> dict[str, np.ndarray]:
        """Compressed for the inputs that each projection gets from ``sample``."""
        tensors, states = {}, self.stack.embedding_norm(self.embed_batch(sample))
        context = states
        for number, layer in enumerate(self.stack.layers, 1):
            heads = layer.attend(states, context, sample.mask)
            attended = layer.attention_norm(states + layer.attention_out(heads))
            units = functional.gelu(layer.ff_in(attended))
            inputs = torch.cat([states, context]), heads, attended, units
            for role, rows in zip(PROJECTIONS, inputs, strict=True):
                affine = Affine(*map(to_array, layer.get_submodule(role).parameters()))
                mean, std = to_array(rows.mean((0, 1))), to_array(rows.std((0, 1)))
                parts = compress_affine(affine, mean, std, self.recipe.quantization_step)
                tensors |= {f"{number}.{role}.{name}": part for name, part in parts.items()}
            for role in NORMS:
                for name, values in layer.get_submodule(role).named_parameters():
                    tensors[f"{number}.{role}.{name}"] = to_array(values)
            states = layer.ff_norm(attended + layer.ff_out(units))
            context = states if number <= self.stack.context_depth else context
        return tensors

    @torch.no_grad()
    def export_outputs(self, teacher: Teacher, sample: TokenBatch) -> dict[str, np.ndarray]:
        """The head gives meanings, from which profiles follow; the state keeps its main axes."""
        weight = self.output.weight / self.spread
        bias, cut = self.output.bias - weight @ self.centre, self.profile_size
        states = functional.normalize(self.compute_outputs(sample)[1]).double()
        axes = torch.linalg.eigh(states.T @ states)[1][:, -self.recipe.state_size :].float()
        weight, bias, axes = map(to_array, (weight, bias, axes))
        to_meaning, taught = (
            np.linalg.inv(teacher.weights.profile_matrix.T),
            teacher.weights.tensors,
        )
        tensors = {
            "head.weight": to_meaning @ weight[:cut],
            "head.bias": to_meaning @ bias[:cut],
            "state.weight": axes.T @ weight[cut:],
            "state.bias": axes.T @ bias[cut:],
            "pos.weight": taught["pos.weight"] @ axes * (axes.shape[0] / axes.shape[1]) ** 0.5,
        }
        return tensors | {name: taught[name] for name in ("pos.bias", "none.weight", "none.bias")}
