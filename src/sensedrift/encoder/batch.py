"""A batch of windows as arrays, and the pooling of its targets, for every backend."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sensedrift.encoder.protocol import Vectors
from sensedrift.encoder.windows import Window


class Batch(NamedTuple):
    token_ids: NDArray[np.int64]
    """A row for each window, padded with 0."""
    token_mask: NDArray[np.bool_]
    """False at the padding."""
    target_mask: NDArray[np.bool_]
    """True at the tokens whose states a network returns, in row-major order."""
    span_rows: list[int]
    """The rows of those states that make up the first span, then the second, and so on."""
    span_sizes: list[int]
    span_indices: list[int]
    """Each span's key in ``Window.targets``."""

    @classmethod
    def from_windows(cls, windows: Sequence[Window]) -> Self:
        lengths = np.array([len(window.ids) for window in windows])
        token_mask = np.arange(width := lengths.max()) < lengths[:, None]
        token_ids = np.zeros(token_mask.shape, np.int64)
        token_ids[token_mask] = [token for window in windows for token in window.ids]
        spans = [(row, *item) for row, w in enumerate(windows) for item in w.targets.items()]
        cells = [row * width + column for row, _, columns in spans for column in columns]
        target_cells, span_rows = np.unique(cells, return_inverse=True)
        target_mask = np.zeros_like(token_mask)
        target_mask.flat[target_cells] = True
        sizes, indices = [len(columns) for *_, columns in spans], [span[1] for span in spans]
        return cls(token_ids, token_mask, target_mask, span_rows.tolist(), sizes, indices)

    def pool_spans(self, target_states: Vectors) -> Vectors:
        """The mean state of each span's tokens."""
        sizes = np.array(self.span_sizes)
        sums = np.add.reduceat(target_states[self.span_rows], sizes.cumsum() - sizes)
        return np.asarray(sums / sizes[:, None], np.float32)


class Network(Protocol):
    batch_tokens: int
    thread_count: int
    """The number of batches that it can run concurrently."""

    def compute_states(self, batch: Batch) -> Vectors:
        """The sum of the output layers, with a row for each target token."""
        ...
