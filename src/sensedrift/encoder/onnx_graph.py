"""Build the ONNX graph of a BERT or RoBERTa network.

States are packed, a row for each token and no padding. Only attention sees them padded.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.onnx_builder import GraphBuilder, Projection
from sensedrift.encoder.onnx_int8 import add_int8_projections
from sensedrift.encoder.onnx_session import create_session
from sensedrift.encoder.parameters import NORMS, PROJECTIONS, BertParameters
from sensedrift.encoder.protocol import Affine, Vectors

Feeds = Mapping[str, NDArray[Any]]
Layer = Mapping[str, Affine]


class BertGraph(GraphBuilder):
    """With ``samples`` of a layer's inputs, its projections are in int8; without, in fp32."""

    def __init__(self, parameters: BertParameters, feeds: Feeds) -> None:
        super().__init__({name: values.dtype for name, values in feeds.items()})
        self.parameters = parameters
        self.samples: dict[str, Vectors] = {}
        self.sources: dict[str, str] = {}
        """For each key of ``samples``, the tensor that the latest layer took it from."""

    def add_projections(self, key: str, source: str, *affines: Affine) -> list[Projection]:
        self.sources[key] = source
        if self.samples:
            return add_int8_projections(self, source, affines, self.samples[key], key == "units")
        return [Projection(self.add_node("Gemm", source, w, transB=1), b) for w, b in affines]

    def add_embedding_norm(self) -> str:
        norm, epsilon = self.parameters.read_embedding_norm(), self.parameters.epsilon
        return self.add_node("LayerNormalization", "embeddings", *norm, epsilon=epsilon)

    def add_residual_norm(self, states: str, update: Projection, norm: Affine) -> str:
        """ONNX Runtime's fused SkipLayerNormalization is several times slower on a CPU."""
        total = self.add_node("Add", self.add_node("Add", *update), states)
        return self.add_node("LayerNormalization", total, *norm, epsilon=self.parameters.epsilon)

    def add_layer(self, layer: Layer, states: str, context: str, rows: str) -> str:
        """``rows`` says whether ``states`` has a row for each "token" or each "target"."""
        add = self.add_node
        parts = list(map(Affine, *(np.split(values, 3) for values in layer["qkv"])))
        if states == context:
            query, key, value = self.add_projections("context", context, *parts)
        else:
            (query,) = self.add_projections("states", states, parts[0])
            key, value = self.add_projections("context", context, *parts[1:])
        padded_heads = add(
            "MultiHeadAttention",
            add("Gather", query.product, f"{rows}_grid"),
            add("Gather", key.product, "token_grid"),
            add("Gather", value.product, "token_grid"),
            np.concatenate([query.bias, key.bias, value.bias]),
            "token_mask",
            num_heads=len(query.bias) // self.parameters.head_size,
        )
        heads = add("Gather", add("Flatten", padded_heads, axis=2), f"{rows}_cells")
        (update,) = self.add_projections("heads", heads, layer["attention_out"])
        states = self.add_residual_norm(states, update, layer["attention_norm"])
        (units,) = self.add_projections("attended", states, layer["ff_in"])
        (update,) = self.add_projections("units", add("BiasGelu", *units), layer["ff_out"])
        return self.add_residual_norm(states, update, layer["ff_norm"])


class Calibrator:
    """Runs sample text through one fp32 layer at a time, for the inputs of its projections."""

    def __init__(self, parameters: BertParameters, feeds: Feeds) -> None:
        self.parameters, self.feeds = parameters, feeds
        graph = BertGraph(parameters, feeds)
        output = graph.add_embedding_norm()
        (self.states,) = create_session(graph.serialize_model([output])).run(None, feeds)
        self.context = self.states

    def run_layer(self, number: int, layer: Layer) -> dict[str, Vectors]:
        feeds = {**self.feeds, "states": self.states, "context": self.context}
        graph = BertGraph(self.parameters, feeds)
        output = graph.add_layer(layer, "states", "context", "token")
        session = create_session(graph.serialize_model([output, *graph.sources.values()]))
        self.states, *samples = session.run(None, feeds)
        if number <= self.parameters.context_depth:
            self.context = self.states
        return dict(zip(graph.sources, samples, strict=True))


def build_graph(parameters: BertParameters, precision: str, sample_feeds: Feeds) -> bytes:
    """``sample_feeds`` gives the inputs' types, and the text that int8 is calibrated on."""
    graph = BertGraph(parameters, sample_feeds)
    calibrator = Calibrator(parameters, sample_feeds) if precision == "int8" else None
    states = context = graph.add_embedding_norm()

    def select_targets() -> str:
        return graph.add_node("Gather", states, "target_rows") if states == context else states

    outputs = []
    for number in range(1, parameters.depth + 1):
        layer = {role: parameters.read_affine(number, role) for role in PROJECTIONS | NORMS}
        if calibrator:
            graph.samples = calibrator.run_layer(number, layer)
        if number <= parameters.context_depth:
            states = context = graph.add_layer(layer, states, context, "token")
        else:
            states = graph.add_layer(layer, select_targets(), context, "target")
        if number in parameters.output_layers:
            outputs.append(select_targets())
    return graph.serialize_model([graph.add_node("Sum", *outputs)])
