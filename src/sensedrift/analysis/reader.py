"""Encode usages and assign their senses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self, cast

import numpy as np
import pandas as pd

from sensedrift.analysis.study import Study
from sensedrift.corpus.targets import split_pos
from sensedrift.encoder.models import PrecomputedVectors, Rows
from sensedrift.encoder.protocol import Span, Vectors, normalize_rows
from sensedrift.encoder.sense_model import CHUNK_SIZE
from sensedrift.languages.language import Language
from sensedrift.methods.protocol import Assigner, Method
from sensedrift.methods.word import Role, UnscoredUsages, Word
from sensedrift.senses.exclusion import Exclusion, find_exclusions, find_intended_kinds
from sensedrift.senses.space import SenseSpace
from sensedrift.usages.sampling import Sample

MAX_USAGES_IN_MEMORY = 40_000
"""With more usages than this, only one word's vectors are in memory at a time."""


@dataclass(frozen=True)
class UsageReader:
    """Encodes and filters any usages in the same way as a run's sample."""

    space: SenseSpace
    sets_apart: bool
    modernises: bool
    """Whether whole sentences get modern spelling before encoding, or only their targets."""

    @classmethod
    def from_method(cls, space: SenseSpace, method: Method, running_text: bool) -> Self:
        # Ready-made usages are known to be the word, so none is excluded. The published results
        # of SSCS are for data sets in their original spelling.
        sets_apart = method.sets_apart and running_text
        return cls(space, sets_apart, running_text or not method.picks_listed_senses)

    def encode(self, usages: pd.DataFrame, spans: list[Span], name: str) -> Rows:
        model, language = self.space.model, self.space.language
        if isinstance(model, PrecomputedVectors):
            return model.get_vectors(usages["id"].tolist())
        if self.modernises:
            spans = [Span(*language.modernize_span(*span)) for span in spans]
        return model.encode(_respell_targets(spans, usages["word"], language), name)

    def find_excluded(
        self, word: str, spans: Sequence[Span], vectors: Vectors
    ) -> dict[int, Exclusion]:
        if not self.sets_apart:
            return {}
        return find_exclusions(word, spans, self.space.predict_pos(vectors), self.space.language)

    def encode_words(self, words: Sequence[Word], name: str) -> list[Word]:
        """Set the vectors of ``words`` in one batch, so that each sentence is encoded once."""
        if spans := [span for word in words for span in word.spans]:
            rows = self.encode(_build_usage_keys(words), spans, name)
            offsets = np.cumsum([len(word.spans) for word in words])
            for word, word_rows in zip(words, np.split(rows, offsets), strict=False):
                word.vectors = cast(Vectors, word_rows) if len(word_rows) else None
        return list(words)

    def fill_cache(self, words: Sequence[Word], name: str) -> None:
        """Encode the usages of ``words`` into the disk cache, without keeping the vectors."""
        usages, spans = _build_usage_keys(words), [span for word in words for span in word.spans]
        order = sorted(range(len(spans)), key=spans.__getitem__)
        parts = np.array_split(order, len(order) // CHUNK_SIZE + 1)
        for number, rows in enumerate(parts, 1):
            self.encode(
                usages.iloc[rows], [spans[r] for r in rows], f"{name} {number}/{len(parts)}"
            )

    def remove_unscored(self, word: Word) -> Word:
        """Return the encoded ``word`` with its unscored usages moved to ``spare``."""
        if word.vectors is None:
            return word
        usages, vectors, spans = word.usages, round_to_stored_precision(word.vectors), word.spans
        sample_size = int(usages["role"].isna().sum()) if "role" in usages else len(usages)
        exclusions = self.find_excluded(word.name, spans, vectors)
        meant = find_intended_kinds(
            {r: exclusion for r, exclusion in exclusions.items() if r < sample_size}, sample_size
        )
        exclusions = {
            row: exclusion for row, exclusion in exclusions.items() if exclusion.kind not in meant
        }
        excluded = [row for row in exclusions if row < sample_size]
        grouped = [row for row in range(sample_size, len(usages)) if row not in exclusions]
        kept = [row for row in range(sample_size) if row not in exclusions]
        word = replace(word, usages=usages.iloc[kept], vectors=vectors[kept], meant=meant)
        word.spans = [spans[row] for row in kept]
        if excluded or grouped:
            spare = usages.iloc[excluded + grouped].assign(
                role=[Role.APART.value] * len(excluded) + [Role.GROUPED.value] * len(grouped),
                kind=[exclusions[row].kind.value for row in excluded] + [""] * len(grouped),
                read_as=[exclusions[row].read_as for row in excluded] + [""] * len(grouped),
            )
            word.spare = UnscoredUsages(spare, vectors[excluded + grouped])
        return word


def _build_usage_keys(words: Sequence[Word]) -> pd.DataFrame:
    columns = {
        "id": [id_ for word in words for id_ in word.usages["id"].tolist()],
        "word": [word.name for word in words for _ in word.spans],
    }
    return pd.DataFrame(columns, dtype=object)


def round_to_stored_precision(rows: Rows) -> Vectors:
    """Return unit vectors rounded to float16, as stored, so that recomputed results are equal."""
    return normalize_rows(rows).astype(np.float16).astype(np.float32)


def create_words(sample: Sample, with_grouped: bool = False) -> list[Word]:
    """Return the sample's words with usages and counts, but without vectors or senses."""
    usages = sample.usages
    if with_grouped and len(sample.grouped):
        group_usages = sample.grouped.assign(role=Role.GROUPED.value)
        combined = pd.concat([usages, group_usages], ignore_index=True)
        usages = combined[combined["role"].isna() | ~combined.duplicated(["word", "id"])]
    rows_by_word = usages.groupby("word", sort=False).indices
    return [
        Word(
            name,
            [sample.counts.get((name, period), 0) for period in sample.periods],
            usages.iloc[rows_by_word.get(name, [])],
            reprinted=[sample.reprinted.get((name, period), 0) for period in sample.periods],
        )
        for name in sample.words
    ]


@dataclass(frozen=True)
class WordReader:
    reader: UsageReader | None
    assign: Assigner
    study: Study

    def read_words(self, unencoded: Sequence[Word], name: str = "Encoding") -> Iterator[Word]:
        """Encode all words at once, and assign their senses lazily."""
        reader = self.reader
        if (
            reader
            and reader.space.model.identity
            and sum(len(w.usages) for w in unencoded) > MAX_USAGES_IN_MEMORY
        ):
            reader.fill_cache(unencoded, name)
            return (
                self.assign_senses(*reader.encode_words([replace(word)], name))
                for word in unencoded
            )
        return map(
            self.assign_senses, reader.encode_words(unencoded, name) if reader else unencoded
        )

    def assign_senses(self, encoded: Word) -> Word:
        word = self.reader.remove_unscored(encoded) if self.reader else encoded
        if len(word.usages):
            word.assignment = self.assign(word, self.study.create_rng(word.name, "senses"))
            word.note = "" if word.assignment else "unknown to the dictionary"
        return word


def _respell_targets(spans: list[Span], words: Iterable[str], language: Language) -> list[Span]:
    """Replace each target form that the lemmatiser doesn't list by its lemma, for encoding only.

    To an encoder, ``Muth`` and ``Mut`` are different words.
    """

    @cache
    def choose_spelling(form: str, word: str) -> str:
        lemma = split_pos(word)[0]
        is_listed, is_lemma = (
            language.lemmatiser.is_listed,
            language.fold(form) == language.fold(lemma),
        )
        return form if is_lemma or is_listed(form) or not is_listed(lemma) else lemma

    def respell(span: Span, word: str) -> Span:
        text, start, end = span
        form = choose_spelling(text[start:end], word)
        if form == text[start:end]:
            return span
        return Span(text[:start] + form + text[end:], start, start + len(form))

    return list(map(respell, spans, words, strict=True))
