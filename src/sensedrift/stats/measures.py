"""The seven measures of Tang et al., between distributions along the last axis.

>>> round(float(js([0.5, 0.5], [1.0, 0.0])), 4)
0.4645
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr

Floats = NDArray[np.floating[Any]]
Measure = Callable[[ArrayLike, ArrayLike], Floats]
KL_FLOOR = 1e-3
"""KL takes a sense that the second period lacks to have this share, and so stays finite."""


def js_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """In bits, so from 0 to 1."""
    middle = np.add(p, q) / 2
    both = rel_entr(p, middle) + rel_entr(q, middle)
    return np.asarray(np.maximum(both.sum(-1), 0) / (2 * np.log(2)))


def js(p: ArrayLike, q: ArrayLike) -> Floats:
    """The square root of the divergence in nats, as in the authors' code and in SciPy."""
    return np.asarray(np.sqrt(js_divergence(p, q) * np.log(2)))


def kl(p: ArrayLike, q: ArrayLike) -> Floats:
    floored = np.maximum(q, np.minimum(p, KL_FLOOR))
    return np.asarray(np.maximum(rel_entr(p, floored / floored.sum(-1, keepdims=True)).sum(-1), 0))


def bray_curtis(p: ArrayLike, q: ArrayLike) -> Floats:
    return np.asarray(np.abs(np.asarray(p) - np.asarray(q)).sum(-1) / np.add(p, q).sum(-1))


def canberra(p: ArrayLike, q: ArrayLike) -> Floats:
    """A sense absent from both periods adds nothing."""
    total = np.add(p, q)
    return np.asarray(
        (np.abs(np.asarray(p) - np.asarray(q)) / np.where(total > 0, total, 1)).sum(-1)
    )


def chebyshev(p: ArrayLike, q: ArrayLike) -> Floats:
    return np.asarray(np.abs(np.asarray(p) - np.asarray(q)).max(-1))


def cosine(p: ArrayLike, q: ArrayLike) -> Floats:
    lengths = np.linalg.norm(p, axis=-1) * np.linalg.norm(q, axis=-1)
    return np.asarray(
        np.maximum(1 - (np.asarray(p) * np.asarray(q)).sum(-1) / np.maximum(lengths, 1e-30), 0)
    )


def euclidean(p: ArrayLike, q: ArrayLike) -> Floats:
    return np.asarray(np.linalg.norm(np.asarray(p) - np.asarray(q), axis=-1))


def average_pairwise_distance(p: ArrayLike, q: ArrayLike) -> Floats:
    """From the two periods' means of unit vectors: the mean cosine distance across them."""
    return np.asarray(1 - (np.asarray(p) * np.asarray(q)).sum(-1))


MEASURES: dict[str, Measure] = {
    "js": js,
    "kl": kl,
    "bray-curtis": bray_curtis,
    "canberra": canberra,
    "chebyshev": chebyshev,
    "cosine": cosine,
    "euclidean": euclidean,
}
