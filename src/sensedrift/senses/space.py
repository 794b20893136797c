"""Interpretation of a model's vectors: sense vectors, and the scale of similarities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensedrift.encoder.glosses import make_gloss_span
from sensedrift.encoder.models import Model
from sensedrift.encoder.protocol import Span, Vectors, normalize_rows
from sensedrift.encoder.sense_model import SenseModel
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import plain
from sensedrift.lexicon.dictionary import Entries, Sense
from sensedrift.lexicon.wordnet import load_wordnet, parse_key_lemma
from sensedrift.senses.calibration import LogOddsModel
from sensedrift.senses.lmms import LmmsVectorBuilder
from sensedrift.usages.matching import Matcher

MAX_EXAMPLES = 5
MIN_SYNSET_SIMILARITY = 0.6
"""A less similar synset reflects a sense's topic rather than its meaning."""
_SYNSET_BATCH_SIZE = 10_000
_SCALE_QUANTILES, _MIN_SPREAD = (0.02, 0.75), 2
"""Even if every word has one sense, unrelated senses are assumed to lie well beyond its noise."""
_LEVEL_EDGES = (0.0, 0.4, 0.8)


@dataclass(frozen=True)
class Scale:
    """The typical cosine of two usages of a word in unrelated senses, and in the same sense."""

    different: float
    same: float

    def to_relatedness(self, cosines: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
        """Rescale ``cosines`` linearly, to 0 at ``different`` and 1 at ``same``."""
        return np.asarray((cosines - self.different) / (self.same - self.different))

    def to_durel_levels(self, cosines: ArrayLike) -> NDArray[np.intp]:
        """Map ``cosines`` to the DURel scale, from 1 (unrelated) to 4 (identical)."""
        return np.digitize(self.to_relatedness(np.asarray(cosines)), _LEVEL_EDGES) + 1


class SenseSpace:
    """The space of an arbitrary model: LMMS vectors, and a scale measured on SemCor."""

    odds = LogOddsModel(fit=60.0, prior=1.0)

    def __init__(self, model: Model, language: Language) -> None:
        self.model, self.language = model, language

    @cached_property
    def width(self) -> int:
        return int(
            self.project_meanings(
                normalize_rows(self.model.encode([Span.from_text("word")], ""))
            ).shape[1]
        )

    def project_meanings(self, vectors: Vectors) -> Vectors:
        """Project usages' unit vectors into the space of the sense vectors."""
        return vectors

    def predict_pos(self, vectors: Vectors) -> Vectors | None:
        """Return each usage's probabilities of ``PARTS_OF_SPEECH``, or None if unsupported."""
        return None

    def compute_min_fits(self, meanings: Vectors) -> Vectors:
        """Return the model's estimate of the minimum similarity of each usage to its sense."""
        return np.zeros(len(meanings), np.float32)

    def compute_familiarity(self, senses: Sequence[Sense]) -> Vectors:
        """Return the share (0 to 1) of each sense's vector that comes from training usages."""
        return np.zeros(len(senses), np.float32)

    def find_similar_words(self, vectors: Vectors) -> list[str]:
        """Return English words close in meaning to these usages of one sense, nearest first."""
        return []

    @cached_property
    def _vector_builder(self) -> LmmsVectorBuilder:
        return LmmsVectorBuilder(self.model)

    def encode_senses(self, senses: Sequence[Sense]) -> Vectors:
        return self._vector_builder(senses) if senses else np.empty((0, 0), np.float32)

    def encode_entries(self, entries: Entries) -> dict[str, Vectors]:
        """Return the sense vectors of each word, computed in one batch."""
        vectors = self.encode_senses([sense for senses in entries.values() for sense in senses])
        edges = np.cumsum([len(senses) for senses in entries.values()], dtype=int)
        return dict(zip(entries, np.split(vectors, edges), strict=False))

    def encode_all_synsets(self) -> Vectors:
        """Return a vector for each WordNet synset, with its two halves already summed."""
        net, batches = load_wordnet(), []
        for start in range(0, len(net.synsets), _SYNSET_BATCH_SIZE):
            rows = range(start, min(start + _SYNSET_BATCH_SIZE, len(net.synsets)))
            built = self.encode_senses([net.get_sense(row) for row in rows])
            batches.append(built.reshape(len(rows), 2, -1).sum(1))
        return np.concatenate(batches)

    @cached_property
    def scale(self) -> Scale:
        """Estimated from four usages in each of two unrelated senses of thirty nouns."""
        tags = load_wordnet().semcor
        tags = tags[tags["lexname"].str.startswith("noun") & tags["text"].map(len).between(40, 130)]
        tags = tags.drop_duplicates(["key", "document"]).groupby("key").head(4)
        tags = tags[tags.groupby("key")["key"].transform("size") == 4]
        senses = tags.assign(lemma=tags["key"].map(parse_key_lemma)).drop_duplicates(
            ["lemma", "lexname"]
        )
        senses = senses[senses.duplicated("lemma", keep=False)].groupby("lemma").head(2)
        keys = senses.sort_values("lemma", kind="stable")["key"][:60]
        rows = tags.set_index("key").loc[keys, ["text", "start", "end"]].to_numpy().tolist()
        vectors = normalize_rows(self.model.encode(list(map(Span._make, rows)), "Calibrating"))
        words = vectors.reshape(-1, 8, vectors.shape[1])
        cosines = words @ words.transpose(0, 2, 1)
        first, second = np.triu_indices(8, 1)
        pairs, same = cosines[:, first, second], first // 4 == second // 4
        different, same_median = float(np.median(pairs[:, ~same])), float(np.median(pairs[:, same]))
        return Scale(different, max(same_median, different + 0.01))


class TrainedSpace(SenseSpace):
    """The space of the shipped encoder, trained to embed usages near their definitions."""

    model: SenseModel

    def __init__(self, model: SenseModel, language: Language) -> None:
        super().__init__(model, language)
        measured = dict(model.weights.calibration)
        if measured:
            self.scale = Scale(measured.pop("different"), measured.pop("same"))
            self.odds = LogOddsModel(**measured)

    def project_meanings(self, vectors: Vectors) -> Vectors:
        return self.model.recover_meanings(vectors)

    def predict_pos(self, vectors: Vectors) -> Vectors | None:
        return self.model.predict_parts_of_speech(vectors)

    def compute_min_fits(self, meanings: Vectors) -> Vectors:
        return self.model.compute_min_fits(meanings)

    def compute_familiarity(self, senses: Sequence[Sense]) -> Vectors:
        counts = self.model.weights.synset_counts
        seen = np.array([0 if s.synset is None else counts[s.synset] for s in senses], np.float32)
        return np.asarray(seen / (seen + 3))

    def encode_senses(self, senses: Sequence[Sense]) -> Vectors:
        vectors = self.model.weights.get_synset_vectors([sense.synset or 0 for sense in senses])
        if external_rows := [row for row, sense in enumerate(senses) if sense.synset is None]:
            vectors[external_rows] = self._encode_definitions(
                [senses[row] for row in external_rows]
            )
        is_english = self.language.code == "en"
        spans = [
            make_gloss_span(s.lemma.replace("_", " "), s.gloss, is_english and s.pos == "v")
            for s in senses
        ]
        glosses = self.model.recover_meanings(self.model.encode(spans, "Senses"))
        # The gloss counts for less where the vector already has usages in it.
        shares = 1 - self.compute_familiarity(senses)[:, None] / 2
        return normalize_rows(vectors + shares * glosses)

    def encode_all_synsets(self) -> Vectors:
        return self.model.weights.get_synset_vectors(range(len(load_wordnet().synsets)))

    def find_similar_words(self, vectors: Vectors) -> list[str]:
        rows, table = self._trained_synsets
        fits = table @ normalize_rows(self.project_meanings(vectors).mean(0))
        near = np.flatnonzero(fits >= MIN_SYNSET_SIMILARITY)
        best = rows[near[np.argsort(-fits[near])[:10]]].tolist()
        words = (load_wordnet().get_synset(row)["words"][0] for row in best)
        return list(dict.fromkeys(filter(str.islower, words)))

    @cached_property
    def _trained_synsets(self) -> tuple[NDArray[np.intp], Vectors]:
        """The synsets seen in training. Most others are too rare to be useful as explanations."""
        rows = np.flatnonzero(self.model.weights.synset_counts)
        return rows, self.model.weights.get_synset_vectors(rows.tolist())

    def _encode_definitions(self, senses: Sequence[Sense]) -> Vectors:
        """Combine each sense's definition vector with the usages in its examples, if any."""
        # Definitions first, since their model evicts the sense encoder from memory.
        vectors = self.model.encode_definitions([sense.definition for sense in senses])
        examples = [self._find_example_spans(sense) for sense in senses]
        spans = [span for sense_examples in examples for span in sense_examples]
        usages = self.model.recover_meanings(self.model.encode(spans, "Examples"))
        edges = np.cumsum([len(spans) for spans in examples])
        for vector, sense_examples in zip(vectors, np.split(usages, edges[:-1]), strict=True):
            if len(sense_examples):
                vector += (
                    normalize_rows(sense_examples.mean(0))
                    * len(sense_examples)
                    / (len(sense_examples) + 1)
                )
        return normalize_rows(vectors)

    def _find_example_spans(self, sense: Sense) -> list[Span]:
        matcher = Matcher([sense.lemma], self.language)
        texts = map(plain, sense.examples)
        hits = [(text, *hit[1:]) for text in texts for hit in matcher.find(text, None)[1][:1]]
        return list(map(Span._make, hits[:MAX_EXAMPLES]))


def estimate_scale(words: Iterable[Vectors]) -> Scale:
    """Estimate the scale from the cosines among each word's usages, when there is no model."""
    cosines = [
        (vectors[:200] @ vectors[:200].T)[np.triu_indices(len(vectors[:200]), 1)]
        for vectors in words
    ]
    low, same = np.quantile(np.concatenate([[0.5], *cosines]), _SCALE_QUANTILES).tolist()
    return Scale(min(low, same - max(_MIN_SPREAD * (1 - same), 0.01)), same)


def create_sense_space(model: Model, language: Language) -> SenseSpace:
    if isinstance(model, SenseModel):
        return TrainedSpace(model, language)
    return SenseSpace(model, language)
