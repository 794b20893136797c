"""Start a student from a larger network: drop heads and units, and refit by least squares."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from recipes import StudentRecipe
from sensedrift.encoder.torch_layers import BertLayer, BertStack, build_linear

RIDGE = 1e-3
"""Relative to the inputs' median variance."""


def compute_moments(inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """The regularized covariance of ``inputs``, and their covariance with ``outputs``."""
    centred = (inputs - inputs.mean(0)).double()
    covariance = centred.T @ centred
    covariance.diagonal().add_(RIDGE * covariance.diagonal().median())
    return covariance, centred.T @ outputs.double()


def fit_linear(inputs: Tensor, outputs: Tensor) -> nn.Linear:
    inputs, outputs = inputs.flatten(0, -2), outputs.flatten(0, -2)
    weight = torch.linalg.solve(*compute_moments(inputs, outputs)).T.float()
    return build_linear(weight, outputs.mean(0) - weight @ inputs.mean(0))


def select_columns(inputs: Tensor, outputs: Tensor, group_size: int, group_count: int) -> Tensor:
    """Backward elimination of groups of columns, by the error that remains after refitting."""
    inputs, outputs = inputs.flatten(0, -2), outputs.flatten(0, -2)
    covariance, cross = compute_moments(inputs, outputs / outputs.std(0))
    groups = torch.arange(len(covariance), device=inputs.device).view(-1, group_size)
    while (excess := len(groups) - group_count) > 0:
        columns, shape = groups.flatten(), (len(groups), group_size)
        inverse = torch.linalg.inv(covariance[columns][:, columns])
        weights = (inverse @ cross[columns]).view(*shape, -1)
        blocks = inverse.reshape(*shape, *shape).diagonal(dim1=0, dim2=2).permute(2, 0, 1)
        costs = (weights * (torch.linalg.inv(blocks) @ weights)).sum((1, 2))
        groups = groups[costs.argsort()[min(excess, len(groups) // 10 + 1) :].sort().values]
    return groups.flatten()


def select_rows(linear: nn.Linear, rows: Tensor) -> nn.Linear:
    return build_linear(linear.weight[rows], linear.bias[rows])


def build_identity_layer(template: BertLayer, unit_count: int) -> BertLayer:
    """A new layer whose two residual branches start at zero."""
    layer, width = deepcopy(template), template.ff_out.out_features
    layer.ff_in, layer.ff_out = nn.Linear(width, unit_count), nn.Linear(unit_count, width)
    for module in (layer.attention_norm, layer.ff_norm):
        module.reset_parameters()
    for parameter in (*layer.attention_out.parameters(), *layer.ff_out.parameters()):
        nn.init.zeros_(parameter)
    return layer.to(template.qkv.weight.device)


@torch.no_grad()
def prune_stack(
    source: BertStack, recipe: StudentRecipe, embeddings: Tensor, mask: Tensor
) -> BertStack:
    """Each layer is fitted to the source's states, given the student's own imperfect input."""
    student = deepcopy(source)
    expected = states = context = source.embedding_norm(embeddings)
    layers = []
    for number, original in enumerate(source.layers, 1):
        layer_input = expected
        expected_attention = expected + original.attention_out(
            original.attend(expected, None, mask)
        )
        expected = original.attention_norm(expected_attention)
        expected_ff = expected + original.ff_out(functional.gelu(original.ff_in(expected)))
        expected = original.ff_norm(expected_ff)
        if number in recipe.dropped_layers:
            continue
        is_context_layer = len(layers) < recipe.context_depth
        head_count, unit_count = recipe.context_size if is_context_layer else recipe.target_size
        layer = deepcopy(original)
        if context is not states or number - 1 in recipe.dropped_layers:
            projections = original.qkv(layer_input).chunk(3, -1)
            fits = list(map(fit_linear, (states, context, context), projections))
            layer.qkv = build_linear(
                torch.cat([fit.weight for fit in fits]), torch.cat([fit.bias for fit in fits])
            )

        heads = layer.attend(states, context, mask)
        columns = select_columns(heads, expected_attention - states, layer.head_size, head_count)
        layer.qkv = select_rows(
            layer.qkv, torch.cat([columns + i * heads.shape[-1] for i in range(3)])
        )
        layer.attention_out = fit_linear(heads[..., columns], expected_attention - states)
        states = layer.attention_norm(states + layer.attention_out(heads[..., columns]))

        units = functional.gelu(layer.ff_in(states))
        columns = select_columns(units, expected_ff - states, 1, unit_count)
        layer.ff_in = select_rows(layer.ff_in, columns)
        layer.ff_out = fit_linear(units[..., columns], expected_ff - states)
        states = layer.ff_norm(states + layer.ff_out(units[..., columns]))
        context = states if is_context_layer else context
        layers.append(layer)
    layers += [build_identity_layer(layers[-1], units) for units in recipe.added_layers]
    student.layers = nn.ModuleList(layers)
    student.context_depth, student.output_layers = recipe.context_depth, frozenset([len(layers)])
    return student
