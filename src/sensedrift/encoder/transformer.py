"""Vectors for spans of text from any Hugging Face encoder, on any backend."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np

from sensedrift.encoder.batch import Batch, Network
from sensedrift.encoder.checkpoint import Checkpoint
from sensedrift.encoder.parameters import BertParameters
from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.weights import Weights
from sensedrift.encoder.windows import Window, Windower, split_batches

CHUNK_SIZE = 8192
"""Spans tokenized and sorted at a time, which bounds memory on any amount of text."""
EncodedBatch = tuple[list[int], Vectors]
"""Indices of spans, and their vectors."""


class Transformer:
    """The sum of ``layers`` (counted from 1), averaged over each span's subwords."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: Sequence[int],
        window: int,
        runtime: Runtime,
        weights: Weights | None = None,
    ) -> None:
        max_window = checkpoint.config.get("max_position_embeddings", 512) - 4
        tokenizer = checkpoint.load_tokenizer()
        self.windower = Windower(tokenizer, min(window, max_window), checkpoint.markers)
        self.network: Network
        if runtime.backend == "onnx":
            from sensedrift.encoder.onnx_network import OnnxNetwork

            parameters = BertParameters(checkpoint, layers, weights)
            self.network = OnnxNetwork(parameters, runtime.precision, tokenizer)
        elif runtime.backend == "torch":
            from sensedrift.encoder.torch_network import TorchNetwork

            self.network = TorchNetwork(BertParameters(checkpoint, layers, weights), runtime)
        else:
            from sensedrift.encoder.transformers_network import TransformersNetwork

            self.network = TransformersNetwork(checkpoint, layers, runtime)

    def encode_batches(self, spans: Sequence[Span]) -> Iterator[EncodedBatch]:
        order = sorted(range(len(spans)), key=lambda i: (len(spans[i].text), spans[i].text))
        network = self.network
        executor = ThreadPoolExecutor(network.thread_count)
        try:
            for chunk in batched(order, CHUNK_SIZE):
                windows = self.windower([spans[index] for index in chunk])
                batches = split_batches(windows, network.batch_tokens)
                for indices, vectors in executor.map(self._encode_windows, batches):
                    yield [chunk[index] for index in indices], vectors
        finally:
            executor.shutdown(cancel_futures=True)

    def _encode_windows(self, windows: Sequence[Window]) -> EncodedBatch:
        batch = Batch.from_windows(windows)
        return batch.span_indices, batch.pool_spans(self.network.compute_states(batch))

    def encode(self, spans: Sequence[Span]) -> Vectors:
        indices, vectors = zip(*self.encode_batches(spans), strict=True)
        return np.asarray(np.concatenate(vectors)[np.argsort(np.concatenate(indices))])
