"""The bundled WordNet 3.0 and SemCor 3.0."""

from collections.abc import Container
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sensedrift.lexicon.dictionary import Sense, build_short_label

WORDNET_DIRECTORY = Path(__file__).parents[1] / "data/wordnet"


def parse_key_lemma(key: str) -> str:
    return key.partition("%")[0].replace("_", " ")


def parse_key_pos(key: str) -> str:
    return "nvara"[int(key.partition("%")[2][0]) - 1]


def format_definition(synset: dict[str, Any]) -> str:
    return f"{', '.join(synset['words'][:4])}: {synset['gloss']}"


def build_sense(synset: dict[str, Any], key: str | None, unambiguous: Container[str]) -> Sense:
    """Only ``unambiguous`` synonyms go into the label: "smartly" would mislead for "vigorously"."""
    lemma = parse_key_lemma(key) if key else ""
    others = [
        word for word in synset["words"] if word.lower() != lemma and word.lower() in unambiguous
    ]
    return Sense(
        id=key or synset["name"],
        label=build_short_label(others, synset["gloss"]),
        gloss=synset["gloss"],
        lemma=lemma or synset["words"][0],
        definition=format_definition(synset),
        examples=tuple(synset["examples"]),
        pos=parse_key_pos(key) if key else synset["pos"],
    )


class WordNet:
    """Senses by lemma. Synsets are referred to by their row in ``synsets``."""

    name = "WordNet 3.0"

    def __init__(self) -> None:
        self.synsets = pq.read_table(WORDNET_DIRECTORY / "synsets.parquet").combine_chunks()
        self.keys = pd.read_parquet(WORDNET_DIRECTORY / "senses.parquet").set_index("key")
        """Columns ``synset``, ``number`` and ``count``, sorted by sense key."""
        self._sorted = self.keys.index.to_numpy(dtype=object)

    def get_synset(self, row: int) -> dict[str, Any]:
        return dict(self.synsets.slice(row, 1).to_pylist()[0])

    def get_senses(self, lemma: str, pos: str | None = None) -> list[Sense]:
        """Return nouns first, then verbs, adjectives and adverbs, each most frequent first."""
        stem = lemma.lower().replace(" ", "_")
        first, stop = self._sorted.searchsorted([f"{stem}%", f"{stem}&"])
        rows = self.keys.iloc[first:stop]
        ranked = []
        for key, (row, number, count) in zip(rows.index, rows.to_numpy().tolist(), strict=True):
            if pos in (None, parse_key_pos(key)):
                sense = self.get_sense(row, key, count)
                ranked.append(("nvar".index(parse_key_pos(key)), number, sense))
        return [sense for *_, sense in sorted(ranked, key=lambda entry: entry[:2])]

    def get_sense(self, row: int, key: str | None = None, count: int = 0) -> Sense:
        """Return synset ``row`` as one word's sense ``key``, or without a key as the synset."""
        return replace(
            build_sense(self.get_synset(row), key, self.get_primary_lemmas(row)),
            count=count,
            synset=row,
        )

    def get_primary_lemmas(self, row: int | None) -> list[str]:
        """Return the lemmas whose first sense is this synset, if SemCor attests that sense."""
        synsets, keys = self._first_senses
        first, stop = (0, 0) if row is None else synsets.searchsorted([row, row + 1])
        return [parse_key_lemma(key) for key in keys[first:stop]]

    @cached_property
    def _first_senses(self) -> tuple[NDArray[Any], NDArray[Any]]:
        synsets = self.keys.query("number == 1 and count > 0")["synset"].sort_values()
        return synsets.to_numpy(), synsets.index.to_numpy(dtype=object)

    @cached_property
    def semcor(self) -> pd.DataFrame:
        """A row per tagged word: document, sentence, text, start, end, key, synset, lexname."""
        tags = pd.read_parquet(WORDNET_DIRECTORY / "semcor_tags.parquet")
        sentences = pd.read_parquet(WORDNET_DIRECTORY / "semcor_sentences.parquet").astype(object)
        synset = self.keys["synset"].to_numpy()[tags["sense"]]
        lexname = self.synsets["lexname"].to_pandas().astype("category").iloc[synset].array
        tags = tags.join(sentences, on="sentence")
        return tags.assign(key=self._sorted[tags.pop("sense")], synset=synset, lexname=lexname)


@cache
def load_wordnet() -> WordNet:
    return WordNet()
