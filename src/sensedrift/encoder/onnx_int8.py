"""Projections in 8-bit integers, as ONNX nodes.

Transformers have a few channels and tokens whose activations dwarf the rest, and one scale for
a whole tensor rounds everything else away. So each channel is centred and rescaled (the weights
absorb both), and each token gets its own range. A token's result then doesn't depend on the
batch around it either.
"""

from collections.abc import Sequence

import numpy as np

from sensedrift.encoder.onnx_builder import GraphBuilder, Projection
from sensedrift.encoder.protocol import Affine, Vectors

SKEWED_ZERO_POINT = 64
"""The level for 0 where values reach further up than down. Otherwise it is the middle one."""
WEIGHT_LIMIT = 63
"""Without VNNI, x86 adds pairs of byte products in 16 bits, where full-range weights overflow."""


def add_int8_projections(
    graph: GraphBuilder, source: str, affines: Sequence[Affine], sample: Vectors, is_skewed: bool
) -> list[Projection]:
    """Apply each of ``affines`` to ``source``, whose rows resemble those of ``sample``.

    ``is_skewed`` is for GELU's outputs, which are near zero or else far above it.
    """
    spread = sample.std(0)
    spread = np.maximum(spread, np.median(spread) / 2 + 1e-6)
    column_norms = np.sqrt(sum(np.einsum("ij,ij->j", weight, weight) for weight, _ in affines))
    gain = np.sqrt(np.maximum(column_norms, 1e-6) / spread)
    centre, zero_point = sample.mean(0), SKEWED_ZERO_POINT if is_skewed else 128

    add, last_axis = graph.add_node, np.array([1])
    balanced = add("Mul", add("Sub", source, centre), gain)
    steps = add(
        "Max",
        add("Div", add("ReduceMin", balanced, last_axis), np.array(-zero_point, np.float32)),
        add("Div", add("ReduceMax", balanced, last_axis), np.array(255 - zero_point, np.float32)),
        np.array(1e-20, np.float32),
    )
    zero_level = np.array(zero_point, np.uint8)
    row_steps = add("Squeeze", steps, last_axis)
    row_zero_levels = add("Expand", zero_level, add("Shape", row_steps))
    levels = add("QuantizeLinear", balanced, row_steps, row_zero_levels, axis=0)

    projections = []
    for weight, bias in affines:
        scaled = weight / gain
        scales = np.maximum(np.maximum(scaled.max(1), -scaled.min(1)), 1e-12) / WEIGHT_LIMIT
        scaled /= scales[:, None]
        rounded = np.rint(scaled, out=scaled).astype(np.int8).T
        product = add("MatMulIntegerToFloat", levels, rounded, steps, scales, zero_level)
        projections.append(Projection(product, bias + weight @ centre))
    return projections
