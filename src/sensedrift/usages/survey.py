"""A corpus's documents and words by month and group, before periods are chosen."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sensedrift.corpus.dates import select_best_date
from sensedrift.indexing.columns import METADATA_PREFIX, restore_document
from sensedrift.usages.account import MAX_VALUES, PeriodStatistics
from sensedrift.usages.selection import Selection

MAX_MONTHS = 72
"""A corpus with more distinct months is surveyed by years."""


class Slot(NamedTuple):
    year: int | None
    month: int
    group: str


class Survey:
    def __init__(self, selection: Selection) -> None:
        documents, keys = selection.documents, ["input", "dating_key"]
        self.account = selection.account
        self.columns = [
            name.removeprefix(METADATA_PREFIX)
            for name in documents.columns
            if name.startswith(METADATA_PREFIX)
        ]
        distinct = documents.select("name", "place", "dating", *keys).unique(
            keys, maintain_order=True
        )
        slots = []
        for row in distinct.iter_rows(named=True):
            document = restore_document(row)
            date = select_best_date((*document.dates, document.group * (len(document.group) > 3)))
            group = row["input"] or document.group.strip("\0")
            slots.append(
                Slot(date.first[0], date.first[1], group) if date else Slot(None, 1, group)
            )
        self.by_month = len({slot[:2] for slot in slots}) <= MAX_MONTHS
        # More groups can't be periods anyway.
        groups = set(list(dict.fromkeys(slot.group for slot in slots))[: MAX_VALUES + 1])
        slots = [
            Slot(year, month if self.by_month else 1, group if group in groups else "")
            for year, month, group in slots
        ]
        numbers = {slot: number for number, slot in enumerate(dict.fromkeys(slots))}
        periods = distinct.select(*keys, period=pl.Series(map(numbers.get, slots), dtype=pl.UInt32))
        documents = documents.drop("period").join(periods, keys, maintain_order="left")
        totals = documents.group_by("period").agg(
            pl.struct("source", "name").n_unique(), pl.col("word_count").sum()
        )
        rows = totals.sort("period").drop("period").iter_rows()
        self.slots = {slot: PeriodStatistics(*row) for slot, row in zip(numbers, rows, strict=True)}
        self.selection = replace(selection, documents=documents, periods=list(map(str, numbers)))
        """With the slots as its periods."""
