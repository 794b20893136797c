"""Corpus statistics and run time estimates for the app's setup page, for any periods and words."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from sensedrift.analysis.search.candidates import MIN_SCREENED_WORDS
from sensedrift.analysis.search.vocabulary import DEFAULT_MIN_USES
from sensedrift.api.example_sentences import ExampleSentence, select_example_sentences
from sensedrift.corpus.document import Document
from sensedrift.corpus.periods import Calendar, Period, UndatedError, sort_periods
from sensedrift.languages.language import language
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.account import Account
from sensedrift.usages.documents import select_documents
from sensedrift.usages.finding import find_hits
from sensedrift.usages.inputs import Inputs, make_word_query, open_inputs
from sensedrift.usages.query import WordQuery
from sensedrift.usages.survey import Slot, Survey
from sensedrift.usages.vocabulary import Vocabulary, count_lemmas

USAGES_PER_CORE_SECOND = {True: 28, False: 11}
"""By whether the CPU has AVX-512, as measured in docs/benchmarks.md."""
SAMPLED_WORDS_PER_SECOND = 1_000_000
"""The rate at which a search samples the corpus."""
STARTUP_SECONDS = 10
SCREENING_COST, FULL_ANALYSIS_COST = 10, 45
"""A search's cost per word and period, in encoded usages: with screening, and without."""


@dataclass(frozen=True)
class WordPreview:
    word: str
    hits: list[int]
    """The count in each period."""
    forms: list[tuple[str, int]]


class Preview:
    def __init__(self, inputs: Sequence[Inputs], settings: Settings) -> None:
        settings = replace(settings, split=(), every=None)
        index, query, _ = open_inputs(inputs, None, settings, Workers(), keeps_undated=True)
        self.language = language(index.settings.lang)
        self.survey = Survey(select_documents(index, query))
        self.input_periods = {period.label: period for period in index.periods}
        self.sizes = {slot: statistics.words for slot, statistics in self.survey.slots.items()}
        self._views = self.survey.selection.list_views()
        self._count_hits = lru_cache(1024)(self._count_hits_uncached)

    def assign_periods(self, settings: Settings) -> tuple[dict[str, list[Slot]], int]:
        """Return the slots of each period, and the number of documents that are in none."""
        calendar, undated_count = Calendar.from_options(settings.split, settings.every), 0
        slots_by_period: dict[Period, list[Slot]] = {}
        for slot, statistics in self.survey.slots.items():
            date = "" if slot.year is None else _format_date(slot.year, slot.month)
            try:
                input_period = (
                    None if calendar.splits_by_date else self.input_periods.get(slot.group)
                )
                period = input_period or calendar.assign_period(
                    Document("", (), (date,), slot.group)
                )
                slots_by_period.setdefault(period, []).append(slot)
            except UndatedError:
                undated_count += statistics.documents
        by_label = {period.label: slots for period, slots in slots_by_period.items()}
        return {label: by_label[label] for label in sort_periods(slots_by_period)[0]}, undated_count

    def select_sentences(self, periods: Mapping[str, list[Slot]]) -> list[ExampleSentence]:
        """Return a few sentences of ``periods`` or, if it is empty, of the whole corpus."""
        numbers = {slot: number for number, slot in enumerate(self.survey.slots)}
        positions = {label: [numbers[slot] for slot in slots] for label, slots in periods.items()}
        return select_example_sentences(
            self.survey.selection, positions or {"": list(numbers.values())}
        )

    def count_word(
        self, word: str, periods: Mapping[str, list[Slot]], settings: Settings
    ) -> WordPreview:
        counts = self._count_hits(make_word_query([word], self.language.code, settings))
        forms = [sum((counts[slot] for slot in slots), Counter()) for slots in periods.values()]
        totals = sorted(sum(forms, Counter()).items(), key=lambda pair: (-pair[1], pair[0]))
        return WordPreview(word, [period_forms.total() for period_forms in forms], totals)

    def _count_hits_uncached(self, query: WordQuery) -> dict[Slot, Counter[str]]:
        counts = {slot: Counter[str]() for slot in self.survey.slots}
        counters = list(counts.values())
        for view in self._views:
            hits = find_hits(view, query, Account())
            hits = hits.select("surface", view.sentences["period"].gather(hits["sentence"]))
            for surface, slot_number, count in hits.group_by(pl.all()).len().iter_rows():
                counters[slot_number][" ".join(surface.split())] += count
            view.release_texts()
        return counts

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return count_lemmas(self.survey.selection, self.language, Workers())

    def count_searched_words(self, periods: Mapping[str, list[Slot]]) -> int:
        """Return the number of words that a search would screen."""
        labels = dict(zip(self.survey.slots, self.survey.selection.periods, strict=True))
        groups = {period: [labels[slot] for slot in slots] for period, slots in periods.items()}
        vocabulary = self._vocabulary.merge_periods(groups)
        lemmas = vocabulary.select_content_lemmas(self.language, DEFAULT_MIN_USES, DropCounter())
        return sum(vocabulary.count_periods(lemma, DEFAULT_MIN_USES) >= 2 for lemma in lemmas)

    def estimate_seconds(self, usages: int, search_size: int = 0, period_count: int = 0) -> float:
        """Estimate the time for ``usages`` of named words, or for a search, with a cached index."""
        if not search_size:
            return STARTUP_SECONDS + estimate_encoding_seconds(usages)
        search_cost = (
            max(
                SCREENING_COST * search_size,
                FULL_ANALYSIS_COST * min(search_size, MIN_SCREENED_WORDS),
            )
            * period_count
        )
        return (
            STARTUP_SECONDS
            + sum(self.sizes.values()) / SAMPLED_WORDS_PER_SECOND
            + estimate_encoding_seconds(search_cost)
        )


def estimate_encoding_seconds(usage_count: float) -> float:
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", ())
    has_avx512 = any(name.startswith("AVX512") or name == "X86_V4" for name in extensions)
    return usage_count / (USAGES_PER_CORE_SECOND[has_avx512] * min(os.cpu_count() or 1, 8))


def _format_date(year: int, month: int) -> str:
    return f"{year:04}-{month:02}-01" if year > 0 else f"{-year} BC"
