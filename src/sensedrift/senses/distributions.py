"""Sense weights of usages, and their computation as in Tang et al."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from sensedrift.encoder.protocol import Vectors
from sensedrift.lexicon.dictionary import Sense


@dataclass(frozen=True)
class SenseInfo:
    """Metadata of an induced sense, other than its label."""

    pos: str = ""
    """Letters of ``PARTS_OF_SPEECH``."""
    phrase: str = ""
    """The fixed phrase that nearly all its usages belong to, if any."""
    entry: str = ""
    """The id of the dictionary entry that labels it."""
    confidence: float = nan
    """The probability that ``entry`` is correct or, if it is empty, that no entry is."""
    runners_up: tuple[tuple[Sense | None, float], ...] = ()
    like: tuple[str, ...] = ()
    """For a sense without an entry: English words that are near it in meaning."""
    rest: bool = False
    """Whether this is the residual group: usages that form no sense and fit no other."""
    named: bool = False
    """Whether a user supplied the label."""
    corrected: tuple[str, ...] = ()
    """The corrections that a user applied to it."""


@dataclass
class Assignment:
    """A word's senses, and each usage's weight on each. A row sums to one."""

    senses: list[Sense]
    weights: Vectors
    findings: list[SenseInfo] | None = None
    """One per sense, if the senses were induced from vectors."""
    branches: list[str] | None = None
    """Each usage's path in the tree of the word's senses and subsenses."""

    def get_sense_infos(self) -> list[SenseInfo]:
        """Return ``findings``, or metadata from the dictionary if the senses weren't induced."""
        defaults = (
            SenseInfo(sense.pos, entry=sense.id if sense.gloss else "") for sense in self.senses
        )
        return self.findings or list(defaults)


def compute_similarities(usages: Vectors, senses: Vectors) -> Vectors:
    """Return dot products. For sense vectors of twice the width, usage vectors are duplicated."""
    width = usages.shape[1]
    halves = senses.reshape(len(senses), -1, width)
    return np.asarray(usages @ halves.sum(1).T / np.sqrt(halves.shape[1]), np.float32)


def compute_top_k_weights(scores: Vectors, k: int) -> Vectors:
    """Split each usage's weight among its best ``k`` senses, in proportion to their scores.

    A negative score gets weight 0. If no score is positive, the best sense gets weight 1.
    """
    k = min(k, scores.shape[1])
    best = np.argpartition(-scores, k - 1, axis=1)[:, :k]
    weights = np.zeros_like(scores)
    np.put_along_axis(weights, best, np.take_along_axis(scores, best, 1).clip(min=0), 1)
    empty = weights.sum(1) == 0
    weights[empty, scores[empty].argmax(1)] = 1
    return np.asarray(weights / weights.sum(1, keepdims=True))


def drop_unused_senses(senses: Sequence[Sense], weights: Vectors) -> Assignment:
    """Build an assignment without the senses whose weights are all zero."""
    used = np.flatnonzero(weights.any(0))
    return Assignment([senses[column] for column in used.tolist()], weights[:, used])
