"""Detect changes in a word's frequency that a similar form offsets.

Such a form may be another spelling or another word, so it isn't joined with the word.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

from sensedrift.languages.diacritics import strip_diacritics
from sensedrift.languages.language import Language, language
from sensedrift.runtime.workers import Workers
from sensedrift.usages.account import Account
from sensedrift.usages.finding import find_hits
from sensedrift.usages.matching import Matcher
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import Selection, ShardView, sum_counts

MIN_COUNT = 5
"""Occurrences of a form that can mirror a word."""
MIN_LENGTH, MIN_LENGTH_FOR_TWO_EDITS = 4, 6
MIN_RATIO = 2
"""The factor by which the frequency of the similar form must change."""
MIN_COMPOUND_PART = 0.5
"""The part of a word's change that must be within a compound for that to be its cause."""
_KEYS = ["kind", "word", "form", "period"]
_WORD, _LISTED, _UNLISTED, _SPLIT, _WITHIN = "word", "listed", "unlisted", "split", "within"
type _Counts = Mapping[tuple[str, str], np.ndarray]
"""Occurrences in each period, by the ``word`` and the ``form`` of ``_count_in_shard``."""


class Limits(NamedTuple):
    """When a form mirrors a word. An offset is the part of the word's change that it cancels."""

    min_offset: float
    max_offset: float
    min_share_range: float
    """The change in the word's share of their joint occurrences."""


# The less alike they are, the likelier it is that they mirror each other by coincidence.
SAME_LETTERS = Limits(0.25, inf, 0.25)
MISSPELLING = Limits(0.25, 3, 0.25)
OTHER_WORD = Limits(0.5, 2, 0.8)


def find_mirrored_forms(
    words: Sequence[str], selection: Selection, query: WordQuery, workers: Workers
) -> dict[str, str]:
    """Map each of the ``words`` whose change in frequency a similar form explains to that form."""
    lang, query = language(query.lang), query.restrict(words)
    if not words or query.exact or lang.segmented:
        return {}
    matcher = Matcher(words, lang, query.lemmas_only, query.forms)
    keys = defaultdict[str, set[str]](set)
    for key, word in matcher.list_single_word_keys():
        keys[word].add(key)
    splits = [
        (word, key[:offset], key[offset:])
        for word, own in keys.items()
        for key in own
        for offset in range(2, len(key) - 1)
    ]
    table = pl.DataFrame(
        splits, dict.fromkeys(("word", "first", "second"), pl.String), orient="row"
    )
    function = partial(_count_in_shard, query, table)
    tables = selection.map_shards(function, workers, "Counting forms", (), query.lemmas_only)
    totals = sum_counts(tables, _KEYS)
    assert totals is not None
    counts = defaultdict[str, dict[tuple[str, str], np.ndarray]](dict)
    for kind, word, form, period, count in totals.sort(_KEYS).iter_rows():
        counts[kind].setdefault((word, form), np.zeros(len(selection.periods)))[period] = count
    mirrors = _MirrorFinder(counts, lang)
    return {word: form for word in keys if (form := mirrors.find_form(word, keys[word]))}


class _MirrorFinder:
    def __init__(self, counts: Mapping[str, _Counts], lang: Language) -> None:
        self.hits, self.lang = counts[_WORD], lang
        self.lemmas: dict[str, np.ndarray] = {}
        for (_, lemma), own in (*counts[_LISTED].items(), *counts[_UNLISTED].items()):
            self.lemmas[lemma] = self.lemmas.get(lemma, 0) + own
        self.lengths = np.sum(list(self.lemmas.values()), axis=0)
        self.listed = {lemma for _, lemma in counts[_LISTED]}
        self.base_letters = {
            lemma: strip_diacritics(lang.fold(lemma))
            for lemma, own in self.lemmas.items()
            if own.sum() >= MIN_COUNT
        }
        self.splits, self.compounds = (
            _group_by_word(counts[_SPLIT]),
            _group_by_word(counts[_WITHIN]),
        )

    def find_form(self, word: str, keys: set[str]) -> str:
        """Return the form that explains most of the change of ``word``, or ""."""
        if (hits := self.hits.get((word, ""))) is None:
            return ""
        offset, form = max(self._score_forms(word, keys, hits), default=(0.0, ""))
        return form if offset else ""

    def _score_forms(
        self, word: str, keys: set[str], hits: np.ndarray
    ) -> Iterator[tuple[float, str]]:
        candidates = [(*pair, SAME_LETTERS) for pair in self.splits[word].items()]
        for form, counts, limits in (*candidates, *self._list_similar_lemmas(keys)):
            joint = hits + counts
            shares = hits[joint >= MIN_COUNT] / joint[joint >= MIN_COUNT]
            if len(shares) and np.ptp(shares) >= limits.min_share_range:
                yield self._measure_offset(counts, hits, limits), form
        for lemma, counts in self.compounds[word].items():
            if lemma in self.lemmas and self._regress(counts, hits) >= MIN_COMPOUND_PART:
                yield self._measure_offset(self.lemmas[lemma], hits, SAME_LETTERS), lemma

    def _measure_offset(self, counts: np.ndarray, hits: np.ndarray, limits: Limits) -> float:
        """Return the part of the change in ``hits`` that ``counts`` offset, or 0 for no mirror."""
        rates = counts[self.lengths > 0] / self.lengths[self.lengths > 0]
        if counts.sum() < MIN_COUNT or rates.max() < MIN_RATIO * rates.min():
            return 0.0
        offset = -self._regress(counts, hits)
        return offset if limits.min_offset <= offset <= limits.max_offset else 0.0

    def _list_similar_lemmas(self, keys: set[str]) -> Iterator[tuple[str, np.ndarray, Limits]]:
        for base in map(strip_diacritics, keys):
            cutoff = (len(base) >= MIN_LENGTH) + (len(base) >= MIN_LENGTH_FOR_TWO_EDITS)
            matches = extract(
                base,
                self.base_letters,
                scorer=Levenshtein.distance,
                score_cutoff=cutoff,
                limit=None,
            )
            for _, distance, lemma in matches:
                if self.lang.fold(lemma) in keys:
                    continue
                is_misspelling = distance == 1 and lemma not in self.listed
                limits = MISSPELLING if is_misspelling else OTHER_WORD if distance else SAME_LETTERS
                yield lemma, self.lemmas[lemma], limits

    def _regress(self, counts: np.ndarray, hits: np.ndarray) -> float:
        """Return the slope of the rate of ``counts`` on that of ``hits``, over the periods."""
        shares = self.lengths / self.lengths.sum()
        deviations = hits - hits.sum() * shares
        weighted = deviations / self.lengths.clip(1)
        variance = weighted @ deviations
        return float(weighted @ (counts - counts.sum() * shares) / variance) if variance else 0.0


def _group_by_word(counts: _Counts) -> Mapping[str, dict[str, np.ndarray]]:
    groups = defaultdict[str, dict[str, np.ndarray]](dict)
    for (word, form), own in counts.items():
        groups[word][form] = own
    return groups


def _count_in_shard(query: WordQuery, splits: pl.DataFrame, view: ShardView) -> pl.DataFrame:
    """Count the hits, all lemmas, the words' spellings in two tokens, and hits in compounds."""
    hits, compounds = find_hits(view, query, Account()), view.read_compounds()
    forms = view.shard.read_table("forms", ["form", "lemma", "is_known", "folded"])
    tokens = view.read_tokens(None, "start", "length")
    tokens = tokens.with_columns(view.sentences["period"].gather(tokens["sentence"]))
    kind = pl.when("is_known").then(pl.lit(_LISTED)).otherwise(pl.lit(_UNLISTED))
    lemmas = tokens.group_by("form", "period").len().join(forms, "form")
    lemmas = lemmas.select("period", "len", kind=kind, word=pl.lit(""), form="lemma")

    within = pl.concat(
        hits.join(compounds.filter(pl.col("lemma") != ""), ["sentence", edge])
        .filter(pl.col(other) != pl.col(f"{other}_right"))
        .select("sentence", "word", kind=pl.lit(_WITHIN), form="lemma")
        for edge, other in (("start", "end"), ("end", "start"))
    )
    # A pair with a hyphen that was joined is a hit already.
    pairs = _find_splits(tokens, forms, splits).join(hits, ["word", "sentence", "start"], "anti")
    has_hyphen = pl.col("end").is_not_null()
    separator = pl.when(has_hyphen).then(pl.lit("-")).otherwise(pl.lit(" "))
    pairs = pairs.join(compounds.select("sentence", "start", "end"), ["sentence", "start"], "left")
    form = pl.concat_str("first", separator, "second")
    occurrences = pl.concat(
        [
            hits.select("sentence", "word", kind=pl.lit(_WORD), form=pl.lit("")),
            pairs.select("sentence", "word", kind=pl.lit(_SPLIT), form=form),
            within,
        ]
    )
    occurrences = occurrences.with_columns(view.sentences["period"].gather(occurrences["sentence"]))
    counts = pl.concat([occurrences.group_by(_KEYS).len(), lemmas.select(*_KEYS, "len")])
    return counts.group_by(_KEYS).agg(pl.col("len").cast(pl.Int64).sum())


def _find_splits(tokens: pl.DataFrame, forms: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Return the adjacent tokens that spell a word of ``splits``, as ``per cent`` does."""
    first_forms = forms.select("form", first="folded")
    second_forms = forms.select(second_form="form", second="folded")
    pairs = splits.join(first_forms, "first").join(second_forms, "second")
    first = tokens.filter(pl.col("form").is_in(pairs["form"].implode()))
    second = tokens.filter(pl.col("form").is_in(pairs["second_form"].implode()))
    first = first.with_columns(second_start=pl.col("start") + pl.col("length") + 1)
    second = second.select("sentence", second_form="form", second_start="start")
    return first.join(second, ["sentence", "second_start"]).join(pairs, ["form", "second_form"])
