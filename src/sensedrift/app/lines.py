"""All hits of one word, with cached sort orders and selections for the page."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from sensedrift.analysis.collocations import list_collocate_sets
from sensedrift.api.concordance import (
    SORT_KEYS,
    WordHits,
    compute_sort_order,
    filter_hits,
    to_concordance_lines,
)
from sensedrift.api.result import Result
from sensedrift.api.texts import TextOptions
from sensedrift.errors import InputError
from sensedrift.results.schema import to_records
from sensedrift.usages.hits import AROUND
from sensedrift.usages.neighbours import WINDOW

PAGE_SIZE = 200


@dataclass(frozen=True)
class Selection:
    senses: list[str] | None = None
    period: str = ""
    contains: str = ""
    near: str = ""
    where: str = ""
    sort: str = "date"


class WordLines:
    def __init__(self, word: str) -> None:
        self.word, self.lock = word, threading.RLock()
        self.cache_key: tuple[str, bool] | None = None
        self._orders: dict[str, np.ndarray] = {}
        self._last_selection: tuple[Selection, np.ndarray] | None = None

    def update(self, result: Result, version: str, is_tagged: bool) -> Self:
        """Apply the senses of ``result``: to all hits if ``is_tagged``, else to its sample."""
        with self.lock:
            if self.cache_key is None:
                self.hits = WordHits(result, self.word, TextOptions(), AROUND)
                self.untagged = self.hits.table
            if self.cache_key != (version, is_tagged):
                self.hits.run, self.hits.table = result, self.untagged
                self.hits.add_senses(encodes=is_tagged)
                self._orders.pop("probability", None)
                self.cache_key, self._last_selection = (version, is_tagged), None
        return self

    @cached_property
    def context_words(self) -> list[set[str]]:
        return list_collocate_sets(self.untagged, self.hits.language, WINDOW)

    def select_rows(self, selection: Selection) -> np.ndarray:
        with self.lock:
            if not self._last_selection or self._last_selection[0] != selection:
                order = self._get_sort_order(selection.sort)
                self._last_selection = selection, order[self._compute_mask(selection)[order]]
            return self._last_selection[1]

    def _get_sort_order(self, sort: str) -> np.ndarray:
        hits = self.hits
        if sort not in SORT_KEYS or (sort == "probability" and sort not in hits.table):
            raise InputError(f"These lines can't be sorted by {sort}.")
        if sort not in self._orders:
            self._orders[sort] = compute_sort_order(
                hits.table, sort, hits.hits.periods, hits.language
            )
        return self._orders[sort]

    def _compute_mask(self, selection: Selection) -> np.ndarray:
        table = self.hits.table
        matches = filter_hits(
            table, self.hits.language, selection.where or None, selection.contains
        )
        mask = np.isin(np.arange(len(table)), matches.index)
        if selection.senses is not None:
            mask &= table["sense"].isin(selection.senses).to_numpy() if "sense" in table else False
        if selection.period:
            mask &= (table["period"] == selection.period).to_numpy()
        if selection.near:
            mask &= np.array([selection.near in words for words in self.context_words], bool)
        return mask

    def get_page(self, selection: Selection, offset: int) -> dict[str, Any]:
        rows = self.select_rows(selection)
        return {
            "total": len(rows),
            "rows": serialize_lines(self.hits.table.iloc[rows[offset:][:PAGE_SIZE]]),
        }


def serialize_lines(hits: pd.DataFrame) -> list[dict[str, Any]]:
    """Return ``hits`` as the page's records, with the surrounding sentences as separate fields."""
    context_columns = hits.columns.intersection(["before", "after"])
    lines = to_concordance_lines(
        hits.drop(columns=context_columns), ["attestation", "best", "credibility"]
    )
    lines = lines.assign(
        source=lines["citation"], **{name: hits[name].to_numpy() for name in context_columns}
    )
    names = "id period date left hit right sense label source attestation best credibility"
    rows = to_records(lines[[name for name in (*names.split(), *context_columns) if name in lines]])
    for row, probability in zip(rows, lines.get("probability", ()), strict=False):
        row |= {
            "probability": None if np.isnan(probability) else probability,
            "labelled": probability == 1,
        }
    return rows
