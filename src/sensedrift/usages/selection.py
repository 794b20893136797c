"""The selected documents of an index, and the means to query each of their shards."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import polars as pl

from sensedrift.indexing.columns import METADATA_PREFIX
from sensedrift.indexing.corpus import Index
from sensedrift.indexing.draws import LEAD_COLUMNS, STORED_SEED, compute_draws
from sensedrift.indexing.store import Shard
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.progress import track_step
from sensedrift.runtime.workers import Workers
from sensedrift.usages.account import Account
from sensedrift.usages.query import DocumentQuery

PLACE = pl.when(pl.col("place") != "").then("place").otherwise("name")
"""Where a document is, for messages."""
MIN_PARALLEL_WORDS = 20_000_000
"""A smaller corpus is queried before other processes would have started."""


@dataclass
class ShardView:
    """The part of a selection that is in one shard."""

    shard: Shard
    documents: pl.DataFrame
    subset: pl.DataFrame | None
    """If only some sentences are selected: ``sentence``, and a ``draw`` that replaces theirs."""

    @cached_property
    def texts(self) -> pl.Series:
        return self.shard.read_table("sentences", ["text"]).to_series()

    @cached_property
    def sentences(self) -> pl.DataFrame:
        """Every sentence of the shard, with its document's ``row`` and ``period`` if selected."""
        columns = ["fragment", "is_long", "marked_word"]
        sentences = self.shard.read_table("sentences", columns).with_row_index("sentence")
        documents = self.documents.select("fragment", "row", "period", "is_reprint")
        sentences = sentences.join(documents, "fragment", "left", maintain_order="left")
        is_selected = pl.col("row").is_not_null()
        if self.subset is not None:
            is_selected &= pl.col("sentence").is_in(self.subset["sentence"].implode())
        return sentences.with_columns(is_selected=is_selected)

    def release_texts(self) -> None:
        vars(self).pop("texts", None)

    def read_sentences(self, *columns: str) -> pl.DataFrame:
        """Return ``sentences`` with further ``columns``."""
        return self.sentences.hstack(self.shard.read_table("sentences", columns))

    def read_tokens(self, forms: pl.Series | None = None, *columns: str) -> pl.DataFrame:
        """Return the tokens of the selected sentences, or only those of these ``forms``."""
        tokens = self.shard.scan_table("tokens").select("form", "sentence", *columns)
        if forms is not None:
            tokens = tokens.filter(pl.col("form").is_in(forms.implode()))
        found, is_selected = tokens.collect(engine="in-memory"), self.sentences["is_selected"]
        return found if is_selected.all() else found.filter(is_selected.gather(found["sentence"]))

    def read_compounds(self) -> pl.DataFrame:
        """Return the hyphenated compounds of the selected sentences."""
        compounds = self.shard.read_table("compounds")
        return compounds.filter(self.sentences["is_selected"].gather(compounds["sentence"]))

    def read_draws(self, seed: int, name: str = "draw") -> pl.Series:
        """Return the column ``name`` of ``compute_draws`` for every sentence."""
        if self.subset is not None:
            numbers = self.sentences.select("sentence")
            return numbers.join(self.subset, "sentence", "left", maintain_order="left")["draw"]
        if seed == STORED_SEED:
            return self.shard.read_table("sentences", [name]).to_series()
        sentences = self.shard.read_table("sentences", LEAD_COLUMNS)
        return compute_draws(sentences, seed)[name]


@dataclass(frozen=True)
class Selection:
    index: Index
    query: DocumentQuery
    shards: list[Shard]
    documents: pl.DataFrame
    """The index's table of documents, in corpus order, with these further columns: ``row``,
    ``source`` and ``shard`` (positions in this table, ``index.sources`` and ``shards``),
    ``period`` (a position in ``periods``), ``words_before`` and ``is_reprint``."""
    periods: list[str]
    is_ordered: bool
    account: Account
    subset: pl.DataFrame | None = None
    """As in ``ShardView``, with ``shard``."""

    def with_documents(self, *expressions: pl.Expr, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, documents=self.documents.with_columns(*expressions, **columns))

    def compute_hash(self) -> str:
        """Hash which documents are in which period."""
        assignment = self.documents.select("shard", "fragment", "period").to_numpy().tobytes()
        shard_names = [shard.directory.name for shard in self.shards]
        return compute_digest(
            shard_names, self.periods, hashlib.sha256(assignment).hexdigest()
        ).hex()

    def map_metadata(self, key: str, convert: Callable[[str], str]) -> pl.Series:
        """Return ``convert`` of each document's value in the column ``key``, or of ""."""
        column = self.documents.get_column(METADATA_PREFIX + key, default=None)
        values = pl.repeat("", len(self.documents), eager=True) if column is None else column
        distinct = (values := values.fill_null("")).unique()
        return values.replace(distinct, pl.Series(list(map(convert, distinct)), dtype=pl.String))

    def list_views(self, columns: Sequence[str] = ()) -> list[ShardView]:
        """Their documents have the basic columns and these ``columns``."""
        documents = self.documents.select(
            "shard", "fragment", "row", "period", "is_reprint", PLACE.alias("place"), *columns
        )
        return [
            ShardView(
                self.shards[number],
                rows,
                None if self.subset is None else self.subset.filter(shard=number),
            )
            for (number,), rows in documents.group_by("shard", maintain_order=True)
        ]

    def map_shards[T](
        self,
        function: Callable[[ShardView], T],
        workers: Workers,
        name: str,
        columns: Sequence[str] = (),
        is_expensive: bool = False,
    ) -> Iterator[T]:
        """Yield ``function`` of each shard's view. A cheap one runs here, or on a cluster."""
        views = self.list_views(columns)
        is_parallel = is_expensive and self.documents["word_count"].sum() > MIN_PARALLEL_WORDS
        results = workers.map(
            partial(_call_if_reachable, function), map(replace, views), is_parallel
        )
        with track_step(name, len(views)) as advance:
            for view, result in zip(views, results, strict=True):
                yield result[0] if result else function(replace(view))
                advance(1)


def _call_if_reachable[T](function: Callable[[ShardView], T], view: ShardView) -> list[T]:
    """Return no result on a worker of a cluster that doesn't share the index's file system."""
    return [function(view)] if view.shard.directory.is_dir() else []


def sum_counts(tables: Iterator[pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame | None:
    """Sum the other columns of ``tables`` by ``keys``, holding few of them at a time."""
    total = None
    for table in tables:
        total = (
            table
            if total is None
            else pl.concat([total, table], how="diagonal").group_by(keys).sum()
        )
    return total
