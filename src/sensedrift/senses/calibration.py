"""A calibrated model of which dictionary entry matches a group of usages."""

from dataclasses import astuple, dataclass

import numpy as np

from sensedrift.encoder.protocol import Vectors


@dataclass(frozen=True)
class LogOddsModel:
    """Feature coefficients for the log odds of an entry, or of "no entry".

    ``training/calibrate.py`` fits them for the sense encoder, on held-out words and documents.
    """

    fit: float
    """The cosine of the usages' mean to the entry's vector."""
    prior: float
    """The log of the entry's count in a tagged corpus, minus that of the most frequent entry."""
    familiar: float = 0.0
    illustrated: float = 0.0
    """Whether the entry's examples went into its vector, which raises every usage's fit."""
    pos: float = 0.0
    """The log probability that the usages have the entry's part of speech."""
    none: float = -1e4
    least_fit: float = 0.0
    """The encoder's own output for "no entry"."""
    mean_fit: float = 0.0
    """The mean over all the word's entries: a uniform fit is no evidence for any of them."""
    spread: float = 0.0
    """1 minus the norm of the usages' mean: the amount of noise that averaging removed."""

    @property
    def is_calibrated(self) -> bool:
        return bool(self.least_fit)

    def __call__(self, features: Vectors) -> Vectors:
        """The last axis of ``features`` corresponds to this class's fields."""
        return np.asarray(features @ np.array(astuple(self), np.float32))
