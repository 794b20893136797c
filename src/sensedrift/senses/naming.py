"""Match groups of usages to dictionary entries, with a confidence for each match.

The dictionary only determines labels: it never merges or splits groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sensedrift.encoder.protocol import PARTS_OF_SPEECH, Vectors, normalize_rows
from sensedrift.lexicon.dictionary import Sense
from sensedrift.senses.distributions import compute_similarities
from sensedrift.senses.space import SenseSpace

UNLISTED_THRESHOLD = 0.5
"""A sense is unlisted if the probability that no entry fits exceeds this."""
MIN_RUNNER_UP_PROBABILITY = 0.1
"""An entry with at least this probability is shown beside the chosen one."""
_POS_SMOOTHING = 0.02
"""Added to the POS agreement, so that a tagging error rules out no entry."""


class EntryMatch(NamedTuple):
    entry: Sense | None
    """None if the dictionary lacks the sense."""
    confidence: float
    runners_up: list[tuple[Sense | None, float]]


def compute_entry_features(
    space: SenseSpace, groups: Vectors, vectors: Vectors, entries: Sequence[Sense], table: Vectors
) -> Vectors:
    """Return groups by entries by fields of ``LogOddsModel``. An extra, last entry is "none".

    ``groups`` has one row of usage weights per group, and ``table`` has the entries' vectors.
    """
    shares = groups / groups.sum(1, keepdims=True)
    means = shares @ space.project_meanings(vectors)
    counts = np.log1p([entry.count for entry in entries])
    pos_agreement = np.ones((len(groups), len(entries)))
    if (pos_probabilities := space.predict_pos(vectors)) is not None:
        agreement_matrix = [
            [_score_pos_agreement(pos, entry.pos) for entry in entries] for pos in PARTS_OF_SPEECH
        ]
        pos_agreement = shares @ pos_probabilities @ np.array(agreement_matrix)
    centres = normalize_rows(means)
    fits = compute_similarities(centres, table)
    columns = (
        fits,
        counts - counts.max(),
        space.compute_familiarity(entries),
        [entry.synset is None and bool(entry.examples) for entry in entries],
        np.log(pos_agreement + _POS_SMOOTHING),
    )
    spread = 1 - np.linalg.norm(means, axis=1)
    no_entry_columns = 1, space.compute_min_fits(centres), fits.mean(1), spread
    features = np.zeros(
        (len(groups), len(entries) + 1, len(columns) + len(no_entry_columns)), np.float32
    )
    features[:, :-1, : len(columns)] = np.stack(np.broadcast_arrays(*columns), axis=-1)
    features[:, -1, len(columns) :] = np.stack(np.broadcast_arrays(*no_entry_columns), axis=-1)
    return features


def _score_pos_agreement(usage_pos: str, entry_pos: str) -> float:
    """An attributive noun or participle is tagged as an adjective: "a record high"."""
    if entry_pos in ("", usage_pos):
        return 1
    return 0.5 if usage_pos == "a" and entry_pos in "nv" else 0


def choose_entry(log_odds: Vectors, entries: Sequence[Sense]) -> EntryMatch:
    """``log_odds`` has one value per entry, followed by that of no entry."""
    probabilities, choices = softmax(log_odds), [*entries, None]
    best = (
        len(entries) if probabilities[-1] > UNLISTED_THRESHOLD else int(probabilities[:-1].argmax())
    )
    others = [
        i
        for i in np.argsort(-probabilities).tolist()
        if i != best and probabilities[i] >= MIN_RUNNER_UP_PROBABILITY
    ]
    return EntryMatch(
        choices[best],
        float(probabilities[best]),
        [(choices[i], float(probabilities[i])) for i in others],
    )
