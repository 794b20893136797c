"""Sense-tagged text from SemCor, from tables of examples and from AM2iCo, in one form."""

import csv
import lzma
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sensedrift.encoder.protocol import Span
from sensedrift.lexicon.wordnet import (
    WORDNET_DIRECTORY,
    format_definition,
    load_wordnet,
    parse_key_lemma,
    parse_key_pos,
)

# One fully tagged document from each of several of the Brown corpus's genres.
HELD_OUT_DOCUMENTS = (
    "br-a11", "br-b13", "br-e21", "br-f10", "br-g11", "br-j10", "br-k10", "br-r05",
)  # fmt: skip
HELD_OUT_WORD_MODULUS = 50
"""One word in this many is never trained on, in any source."""
_POS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_WORDNET_SOURCES = {"semcor", "oewn"}
# Their senses span parts of speech: a noun and a verb with one meaning are one sense.
_FRAME_SOURCES = {"framenet", "propbank"}


@dataclass(eq=False)
class Sense:
    language: str
    lemma: str
    pos: str
    gloss: str
    definition: str
    """The sentence encoder's input; empty if the source has no gloss."""
    rivals: list["Sense"] = field(repr=False)
    """All the word's senses in this inventory and part of speech, this one included."""
    synset: int | None = None
    count: int = 0
    """The number of occurrences in running text."""
    conversions: list["Sense"] = field(default_factory=list, repr=False)
    """The word's senses in another part of speech that mean the same."""


class Tag(NamedTuple):
    start: int
    end: int
    sense: Sense
    pos: str
    impostor: Sense | None = None
    """The sense of the word that was substituted for this one, if any."""


class TaggedText(NamedTuple):
    text: str
    tags: tuple[Tag, ...]
    explains: bool = False
    """Whether the text is a word followed by its gloss, rather than a usage."""


class Pair(NamedTuple):
    language: str
    first: Span
    second: Span
    same: bool


def is_held_out(lemma: str) -> bool:
    return zlib.crc32(lemma.lower().encode()) % HELD_OUT_WORD_MODULUS == 0


class Sources:
    """Reads each source's sentences. No tag of a word in ``excluded`` is ever returned."""

    def __init__(self, directory: Path, excluded: set[str]) -> None:
        self.directory, self.excluded = directory, excluded
        self.senses: dict[str, Sense] = {}
        self._words: dict[tuple[str, ...], list[Sense]] = defaultdict(list)
        synsets = load_wordnet().synsets.select(["words", "gloss"]).to_pylist()
        keys = load_wordnet().keys.sort_values("number", kind="stable")["synset"]
        for key, row in keys.items():
            lemma, pos, synset = parse_key_lemma(key), parse_key_pos(key), synsets[row]
            rivals = self._words["wordnet", "en", lemma, pos]
            sense = Sense("en", lemma, pos, synset["gloss"], format_definition(synset), rivals, row)
            self.senses[key] = sense
            rivals.append(sense)
        for noun, verb in (
            pd.read_parquet(WORDNET_DIRECTORY / "conversions.parquet").to_numpy().tolist()
        ):
            self.senses[noun].conversions.append(self.senses[verb])
            self.senses[verb].conversions.append(self.senses[noun])

    def read(self, name: str) -> list[TaggedText]:
        by_text: dict[str, dict[tuple[int, int], Tag]] = defaultdict(dict)
        rows = self.read_semcor(held_out=False) if name == "semcor" else self._read_table(name)
        for text, tag in rows:
            if tag.sense.lemma.lower() not in self.excluded:
                by_text[text][tag.start, tag.end] = tag
        return [TaggedText(text, tuple(tags.values())) for text, tags in by_text.items()]

    def read_semcor(self, held_out: bool) -> Iterator[tuple[str, Tag]]:
        tags = load_wordnet().semcor
        tags = tags[tags["document"].isin(HELD_OUT_DOCUMENTS) == held_out]
        for text, start, end, key in tags[["text", "start", "end", "key"]].to_numpy().tolist():
            yield text, Tag(start, end, self.senses[key], parse_key_pos(key))

    def _read_table(self, name: str) -> Iterator[tuple[str, Tag]]:
        with lzma.open(
            self.directory / f"{name}.tsv.xz", "rt", encoding="utf-8", newline="\n"
        ) as file:
            next(file)
            for line in file:
                language, lemma, pos, key, gloss, text, start, end = line[:-1].split("\t")
                pos = _POS.get(pos, "")
                sense = self._get_or_create_sense(name, language, lemma, pos, key, gloss)
                if text:
                    yield text, Tag(int(start), int(end), sense, pos)

    def _get_or_create_sense(
        self, name: str, language: str, lemma: str, pos: str, key: str, gloss: str
    ) -> Sense:
        if name in _WORDNET_SOURCES:
            inventory, lemma, key = "wordnet", lemma.lower(), key.partition("@")[0]
        else:
            # Swedish ids come from two inventories, which are never to be contrasted.
            inventory = key.partition(":")[0] if name == "swewic" else name
            key = f"{name} {language} {lemma} {key.split(':')[1] if name == 'framenet' else key}"
        if key not in self.senses:
            rivals = self._words[inventory, language, lemma, "" if name in _FRAME_SOURCES else pos]
            text = gloss and f"{lemma}: {gloss}"
            self.senses[key] = Sense(language, lemma, pos, gloss, text, rivals)
            rivals.append(self.senses[key])
        return self.senses[key]


def read_benchmark_words(data: Path) -> set[str]:
    """Return the target words of the evaluation sets in ``data``."""
    words = {
        directory.name for directory in data.glob("*/data/*") if (directory / "uses.csv").exists()
    }
    words |= {path.parent.name for path in data.glob("*/data/*/uses.tsv")}
    for path in data.glob("semeval2020/*/targets.txt"):
        words |= set(path.read_text(encoding="utf-8").split())
    for path in data.glob("axolotl_dev/*.tsv"):
        words |= set(pd.read_csv(path, sep="\t")["word"])
    if not words:
        raise SystemExit(f"No benchmark under {data}, so their words can't be left out.")
    return {re.sub("_(nn|vb)$", "", word).lower() for word in words}


def read_am2ico(directory: Path, split: str, excluded: set[str]) -> list[Pair]:
    """Pairs of the ``train`` or ``dev`` split. German's larger dev set counts as training."""
    paths = sorted(directory.glob(f"data/*/{split}.tsv"))
    development = set()
    if split == "train":
        paths += sorted(directory.glob("data/*/dev_larger.tsv"))
        development = {pair.first.text for pair in read_am2ico(directory, "dev", set())}
    if not paths:
        raise SystemExit(f"No AM2iCo {split}.tsv files under {directory}/data")
    pairs = []
    for path in paths:
        table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)
        for first, second, label in table.to_numpy().tolist():
            pair = Pair(
                path.parent.name,
                _parse_marked_text(first),
                _parse_marked_text(second),
                label == "T",
            )
            forms = {text[start:end].strip().lower() for text, start, end in pair[1:3]}
            if pair.first.text not in development and not forms & excluded:
                pairs.append(pair)
    return pairs


def _parse_marked_text(marked: str) -> Span:
    before, word, after = re.split("</?word>", " ".join(marked.split()), maxsplit=2)
    return Span(before + word + after, len(before), len(before) + len(word))
