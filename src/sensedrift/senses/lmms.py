"""LMMS sense vectors (Loureiro and Jorge 2019), built for any encoder and only as needed."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensedrift.encoder.models import Model
from sensedrift.encoder.protocol import Span, Vectors, normalize_rows
from sensedrift.lexicon.dictionary import Sense
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.runtime.cache import Cache, compute_digest

LMMS_VERSION = 1
MAX_SEMCOR_USAGES = 16
"""A sense's vector is the mean of at most this many of its usages in SemCor."""


class LmmsVectorBuilder:
    """Concatenates the mean of a sense's tagged usages and the vector of its definition.

    A sense that SemCor lacks falls back to the usages of its synset, then of the synsets that share
    a hypernym with it, then of its lexicographer file. A sense from another dictionary has no
    usages, and its definition is used for both halves.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.net, self.cache = model, load_wordnet(), Cache("senses")

    def __call__(self, senses: Sequence[Sense]) -> Vectors:
        if self.model.identity is None:
            return self._build_vectors(senses)
        keys = [
            compute_digest(LMMS_VERSION, self.model.identity, s.id, s.definition) for s in senses
        ]
        cached = self.cache.get(keys)
        missing = {key: sense for key, sense in zip(keys, senses, strict=True) if key not in cached}
        if missing:
            built = self._build_vectors(list(missing.values())).astype(np.float16)
            new_entries = {
                key: vector.tobytes() for key, vector in zip(missing, built, strict=True)
            }
            self.cache.put(new_entries)
            cached |= new_entries
        return np.array([np.frombuffer(cached[key], np.float16) for key in keys], np.float32)

    def _build_vectors(self, senses: Sequence[Sense]) -> Vectors:
        rows_by_sense = [self._select_usage_rows(sense) for sense in senses]
        rows = np.unique(np.concatenate(rows_by_sense))
        tags = self._tags.iloc[rows][["text", "start", "end"]].to_numpy().tolist()
        texts = [self._format_gloss(sense) for sense in senses]
        vectors = self.model.encode([*map(Span._make, tags), *map(Span.from_text, texts)], "Senses")
        glosses = normalize_rows(vectors[len(rows) :])
        usages = [
            vectors[np.searchsorted(rows, sense_rows)].mean(0, np.float32)
            if len(sense_rows)
            else gloss
            for sense_rows, gloss in zip(rows_by_sense, glosses, strict=True)
        ]
        return normalize_rows(np.hstack([normalize_rows(usages), glosses]))

    def _format_gloss(self, sense: Sense) -> str:
        if sense.synset is None:
            return sense.definition
        words = self.net.get_synset(sense.synset)["words"]
        return f"{sense.lemma} - {' , '.join(words)} - {sense.gloss}"

    @cached_property
    def _tags(self) -> pd.DataFrame:
        """SemCor with its most densely tagged sentences first.

        Every sense takes its first usages in this one order, so senses share sentences.
        """
        tags = self.net.semcor
        density = tags.groupby("sentence")["key"].transform("size") / (tags["text"].map(len) + 40)
        return tags.iloc[np.argsort(-density.to_numpy(), kind="stable")]

    @cached_property
    def _row_lookup(self) -> Callable[[str, object], NDArray[np.intp]]:
        hypernyms = self.net.synsets["hypernyms"].take(self._tags["synset"].to_numpy())
        tags = self._tags.assign(hypernym=[(h or [-1])[0] for h in hypernyms.to_pylist()])
        levels = ("key", "synset", "hypernym", "lexname")
        indices = {level: tags.groupby(level, observed=True).indices for level in levels}
        return lambda level, value: np.asarray(indices[level].get(value, ()), np.intp)

    def _select_usage_rows(self, sense: Sense) -> NDArray[np.intp]:
        if sense.synset is None:
            return np.empty(0, np.intp)
        synset = self.net.get_synset(sense.synset)
        related_rows = [
            self._row_lookup(level, hypernym)
            for hypernym in synset["hypernyms"]
            for level in ("hypernym", "synset")
        ]
        for rows in (
            self._row_lookup("key", sense.id),
            self._row_lookup("synset", sense.synset),
            np.unique(np.concatenate([np.empty(0, np.intp), *related_rows])),
        ):
            if len(rows):
                return rows[:MAX_SEMCOR_USAGES]
        return self._row_lookup("lexname", synset["lexname"])[: 2 * MAX_SEMCOR_USAGES]
