"""The Open English WordNet, bundled as a diff against WordNet 3.0."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import pyarrow.parquet as pq

from sensedrift.lexicon.dictionary import Sense
from sensedrift.lexicon.wordnet import (
    WORDNET_DIRECTORY,
    build_sense,
    load_wordnet,
    parse_key_lemma,
    parse_key_pos,
)


class OpenWordNet:
    """A sense that is in both versions keeps its key, its count and its synset's row."""

    def __init__(self) -> None:
        table = pq.read_table(WORDNET_DIRECTORY / "open_changes.parquet")
        self.name = table.schema.metadata[b"name"].decode()
        self._changes = defaultdict(list)
        for row in table.to_pylist():
            self._changes[parse_key_lemma(row["key"])].append(row)

    def get_senses(self, lemma: str, pos: str | None = None) -> list[Sense]:
        senses = {sense.id: sense for sense in load_wordnet().get_senses(lemma, pos)}
        for row in self._changes.get(lemma.lower().replace("_", " "), ()):
            key = row["key"]
            if pos not in (None, parse_key_pos(key)):
                continue
            if not row["gloss"]:
                senses.pop(key, None)
                continue
            old = senses.get(key, Sense(key, ""))
            new = build_sense(row, key, load_wordnet().get_primary_lemmas(old.synset))
            senses[key] = replace(new, count=old.count, synset=old.synset)
        return list(senses.values())

    def get_added_senses(self) -> list[Sense]:
        return [
            sense
            for lemma in self._changes
            for sense in self.get_senses(lemma)
            if sense.synset is None
        ]


@cache
def load_open_wordnet() -> OpenWordNet:
    return OpenWordNet()
