"""The senses of ``--method sscs``: a dictionary's, or with none, all of WordNet's synsets."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.errors import InputError
from sensedrift.lexicon.dictionary import Entries, Sense
from sensedrift.lexicon.published import BABELNET_PREFIX, read_sense_vectors
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.senses.distributions import (
    Assignment,
    compute_similarities,
    compute_top_k_weights,
    drop_unused_senses,
)
from sensedrift.senses.lesk import disambiguate_with_lesk
from sensedrift.senses.space import SenseSpace

_USAGE_BATCH_SIZE = 128


class LeskSenses:
    def __init__(self, entries: Entries) -> None:
        self.entries = entries

    def __call__(self, word: str, spans: Sequence[Span]) -> Assignment | None:
        if not (senses := self.entries[word]):
            return None
        choices = disambiguate_with_lesk([span.text for span in spans], senses)
        return drop_unused_senses(senses, np.eye(len(senses), dtype=np.float32)[choices])


class NearestSenses:
    """The ``k`` senses whose vectors are nearest to each usage's.

    ``entries`` is None for a language without a dictionary. ``published`` is a file of
    vectors to use in place of those of ``space``.
    """

    def __init__(
        self,
        entries: Entries | None,
        space: SenseSpace,
        k: int,
        published: Path | None,
        tally: DropCounter,
    ) -> None:
        self.entries, self.space, self.k = entries, space, k
        senses = [sense for word_senses in (entries or {}).values() for sense in word_senses]
        self.table: Mapping[str, np.ndarray] = {}
        if published is None:
            self.built = space.encode_entries(entries or {})
            return
        required_keys = None if entries is None else {sense.id for sense in senses}
        self.table = read_sense_vectors(published, space.width, required_keys)
        if next(iter(self.table)).startswith(BABELNET_PREFIX):
            self.entries = None
        elif missing := [sense.id for sense in senses if sense.id not in self.table]:
            if len(missing) == len(senses):
                raise InputError(f"{published} has no vector for any sense of these words.")
            tally.add(
                f"a sense that {published.name} has no vector for", *missing, count=len(missing)
            )

    def __call__(self, word: str, vectors: Vectors) -> Assignment | None:
        vectors = self.space.project_meanings(vectors)
        if self.entries is None:
            return self._assign_from_all_senses(vectors)
        senses = [sense for sense in self.entries[word] if not self.table or sense.id in self.table]
        if not senses:
            return None
        table = [self.table[sense.id] for sense in senses] if self.table else self.built[word]
        return drop_unused_senses(
            senses,
            compute_top_k_weights(
                compute_similarities(vectors, np.array(table, np.float32)), self.k
            ),
        )

    @cached_property
    def _all_sense_vectors(self) -> Vectors:
        if self.table:
            return np.array(list(self.table.values()), np.float32)
        return self.space.encode_all_synsets()

    def _assign_from_all_senses(self, vectors: Vectors) -> Assignment:
        rows, columns, values = [], [], []
        for start in range(0, len(vectors), _USAGE_BATCH_SIZE):
            batch_weights = compute_top_k_weights(
                compute_similarities(
                    vectors[start : start + _USAGE_BATCH_SIZE], self._all_sense_vectors
                ),
                self.k,
            )
            row, column = np.nonzero(batch_weights)
            rows.append(row + start)
            columns.append(column)
            values.append(batch_weights[row, column])
        used, used_indices = np.unique(np.concatenate(columns), return_inverse=True)
        weights = np.zeros((len(vectors), len(used)), np.float32)
        weights[np.concatenate(rows), used_indices] = np.concatenate(values)
        keys = list(self.table)
        senses = [
            _get_sense_by_key(keys[row]) if keys else load_wordnet().get_sense(row)
            for row in used.tolist()
        ]
        return Assignment(senses, weights)


def _get_sense_by_key(key: str) -> Sense:
    net = load_wordnet()
    if key in net.keys.index:
        return net.get_sense(int(net.keys.at[key, "synset"]), key)
    return Sense(key, key)
