"""The encoder interface and the types that it shares with the rest of the package."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]
PARTS_OF_SPEECH = ("n", "v", "a", "r")
"""Noun, verb, adjective and adverb, by WordNet's letters."""


class Affine(NamedTuple):
    """A projection's matrix (outputs by inputs) or a layer norm's gains, with the bias."""

    weight: Vectors
    bias: Vectors


class Span(NamedTuple):
    """A target to encode, ``text[start:end]``, in its context.

    Args:
        text: The target with its context.
        start: The character offset of the target's start.
        end: The character offset of its end, exclusive.

    Example:
        >>> span = Span("The plane landed.", 4, 9)
        >>> span.text[span.start : span.end]
        'plane'
    """

    text: str
    start: int
    end: int

    @classmethod
    def from_text(cls, text: str) -> "Span":
        return cls(text, 0, len(text))


class Encoder(Protocol):
    """Pass any object with this method as ``model`` to use vectors of your own."""

    def encode(self, spans: Sequence[Span]) -> ArrayLike:
        """Encode targets in context.

        Args:
            spans: The targets, each with its text.

        Returns:
            A two-dimensional array of finite numbers, with one row per span.
        """
        ...


def normalize_rows(vectors: ArrayLike) -> Vectors:
    """Scale each row to unit L2 norm. A row of zeros is unchanged."""
    rows = np.asarray(vectors, np.float32)
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
    return scaled
