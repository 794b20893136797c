"""Assign a word's senses to arbitrary hits."""

from collections.abc import Mapping
from math import nan

import numpy as np
import pandas as pd

from sensedrift.analysis.reader import UsageReader
from sensedrift.analysis.revised_word import RevisedWord
from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.methods.word import Role
from sensedrift.senses.steps import NOT_THIS_WORD

NO_SENSE_LABEL = "fits no sense"
MAX_DISPUTED_PROBABILITY = 0.5
"""The maximum probability of a usage's sense if the tagger would choose another."""
Tag = tuple[str, str, float]
"""A sense, its label, and the probability that it is correct."""


class WordTagger:
    """Tags hits. A usage that is in the run, or that a person labelled, keeps its sense."""

    def __init__(self, revised: RevisedWord, labels: Mapping[str, str]) -> None:
        self.revised, revision = revised, revised.revision
        self.names = [*revision.senses, revision.rest]
        self.labels = {**labels, revision.rest: NO_SENSE_LABEL, NOT_THIS_WORD: NOT_THIS_WORD}
        self.known: dict[object, Tag] = {}
        tags, sense_indices = revised.tagger(revision.vectors), revision.get_sense_indices()
        columns = ["id", "text", "start", "role", "kind", "read_as"]
        for row, (id_, *span, role, kind, read_as) in enumerate(revised.usages[columns].to_numpy()):
            if row in revision.labels:
                tag = self._make_tag(sense_indices[row], 1)
            elif sense_indices[row] >= 0 and role != Role.TAUGHT:
                probability = tags.probabilities[row]
                agrees = tags.senses[row] == sense_indices[row]
                tag = self._make_tag(
                    sense_indices[row],
                    probability if agrees else np.fmin(1 - probability, MAX_DISPUTED_PROBABILITY),
                )
            elif role == Role.APART:
                tag = _make_exclusion_tag(kind, read_as)
            else:
                continue
            self.known[id_] = self.known[tuple(span)] = tag

    def _make_tag(self, sense_index: int, probability: float) -> Tag:
        sense = self.names[sense_index]
        is_scattered = sense == self.names[-1] and probability != 1
        return (
            sense,
            self.labels.get(sense, sense),
            nan if is_scattered else round(float(probability), 3),
        )

    def get_known_tags(self, hits: pd.DataFrame) -> list[Tag | None]:
        """Return each hit's known tag, or None where it has to be encoded."""
        known, rows = (
            self.known,
            zip(*(hits[c].tolist() for c in ("id", "text", "start")), strict=True),
        )
        return [known.get(id_) or known.get((text, start)) for id_, text, start in rows]

    def __call__(self, spans: list[Span], vectors: Vectors, reader: UsageReader) -> list[Tag]:
        tags, word = self.revised.tagger(vectors), self.revised.model
        results = list(
            map(self._make_tag, tags.senses.tolist(), tags.probabilities.tolist(), strict=True)
        )
        for row, (kind, read_as) in reader.find_excluded(word.name, spans, vectors).items():
            if kind not in word.meant:
                results[row] = _make_exclusion_tag(kind, read_as)
        return results


def _make_exclusion_tag(kind: str, read_as: str) -> Tag:
    return NOT_THIS_WORD, f"{kind}: {read_as}", nan
