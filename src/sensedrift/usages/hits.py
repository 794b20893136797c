"""Every hit of some words in the selected documents."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import pandas as pd
import polars as pl

from sensedrift.runtime.workers import Workers
from sensedrift.usages.account import Account
from sensedrift.usages.finding import HIT_SCHEMA, find_hits
from sensedrift.usages.query import WordQuery
from sensedrift.usages.quoting import collect_metadata, quote_hits
from sensedrift.usages.selection import Selection, ShardView

AROUND = 2
"""Sentences on each side of a hit that the app shows."""
CHUNK_SIZE = 200_000
"""Hits whose text is in memory at a time, when they are streamed."""


class Hits:
    """As tables they have the columns of usages, with ``about`` for the metadata."""

    def __init__(self, selection: Selection, query: WordQuery, words: Sequence[str]) -> None:
        """``words`` are those to find, which may be fewer or others than those of ``query``."""
        self.selection, self.query = selection, query
        self.periods, self.ordered = selection.periods, selection.is_ordered
        self.account = copy.deepcopy(selection.account)
        tables = [pl.DataFrame(schema={**HIT_SCHEMA, "row": pl.UInt32})]
        function = partial(_find_in_shard, query.restrict(words))
        for table, account in selection.map_shards(function, Workers(), "Finding hits"):
            tables.append(table)
            self.account.dropped.update(account.dropped)
        self._positions = pl.concat(tables).drop("surface").sort("row", "sentence", "start", "word")
        self.count = len(self._positions)

    @cached_property
    def keys(self) -> dict[str, bool]:
        """Each column of metadata, and whether it ever differs from name, date and period."""
        rows, keys = self._positions["row"].unique().sort(), dict[str, bool]()
        documents = self.selection.documents.select("name", "date", "period")[rows].iter_rows()
        for about, (name, date, period) in zip(
            collect_metadata(self.selection, rows), documents, strict=True
        ):
            for key, value in about.items():
                keys[key] = keys.get(key) or value not in (name, date, self.periods[period])
        return keys

    def of(self, word: str, around: int = 0) -> pd.DataFrame:
        """In corpus order. With ``around``, so many sentences ``before`` and ``after``."""
        return self._tabulate(self._positions.filter(word=word), around)

    def iterate_tables(self, size: int) -> Iterator[pd.DataFrame]:
        """Yield all hits in corpus order, in at least one table of up to ``size`` rows."""
        for offset in range(0, max(self.count, 1), CHUNK_SIZE):
            table = self._tabulate(self._positions.slice(offset, CHUNK_SIZE))
            for start in range(0, max(len(table), 1), size):
                yield table[start : start + size].reset_index(drop=True)

    def _tabulate(self, positions: pl.DataFrame, context_size: int = 0) -> pd.DataFrame:
        hits = quote_hits(self.selection, self.query, positions, context_size)
        period_numbers = self.selection.documents["period"].gather(hits["row"])
        periods = pl.Series("period", self.periods, pl.String).gather(period_numbers)
        offsets = pl.col("start", "end").cast(pl.Int64)
        columns: list[str | pl.Series | pl.Expr]
        columns = ["word", "id", periods, "document", "date", "text", offsets]
        table = hits.select(*columns, *["before", "after"] * bool(context_size)).to_pandas()
        table.insert(
            6, "about", pd.Series(collect_metadata(self.selection, hits["row"]), dtype=object)
        )
        return table


def _find_in_shard(query: WordQuery, view: ShardView) -> tuple[pl.DataFrame, Account]:
    hits = find_hits(view, query, account := Account())
    return hits.with_columns(view.sentences["row"].gather(hits["sentence"])), account
