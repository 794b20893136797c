"""Give hits their text, their id and what is known of their document."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sensedrift.corpus.metadata import truncate_metadata
from sensedrift.indexing.batches import hash_strings
from sensedrift.indexing.columns import METADATA_PREFIX, get_metadata
from sensedrift.indexing.draws import LEAD_COLUMNS, MAX_SENTENCE_LENGTH, choose_excerpt, get_leads
from sensedrift.usages.finding import match_marked_words
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import Selection

_SENTENCE_KEY = ["row", "sentence"]


def quote_hits(
    selection: Selection, query: WordQuery, hits: pl.DataFrame, context_size: int = 0
) -> pl.DataFrame:
    """Return ``hits``, which have ``row``, ``sentence``, ``start`` and ``end``, in their order.

    They gain ``id``, ``text``, ``lead``, ``identifier``, ``position``, ``document``, ``date``, and
    ``context_size`` sentences ``before`` and ``after``. ``start`` and ``end`` then refer to
    ``text``, which is an excerpt of a long sentence.
    """
    columns = "shard", "source", "id_prefix", "is_shuffled", "name", "date", "words_before"
    quotes = hits.select(_SENTENCE_KEY).unique()
    quotes = quotes.hstack(selection.documents.select(columns)[quotes["row"]])
    quotes = pl.concat(_read_sentences(selection, quotes, context_size)).with_row_index("quote")
    quotes = quotes.with_columns(
        sentence_id=_compute_sentence_ids(selection, query, quotes),
        identifier=pl.col("identifier").fill_null(""),
        position=pl.when("is_shuffled")
        .then(-1)
        .otherwise(pl.col("words_before") + pl.col("words")),
    ).drop("shard", "source", "id_prefix", "is_shuffled", "words_before", "words", "key")
    hits = hits.join(quotes.rename({"name": "document"}), _SENTENCE_KEY, maintain_order="left")
    hits = hits.with_columns(id=pl.format("u{}-{}-{}", "sentence_id", "start", "end"))
    return _cut_excerpts(hits).drop("sentence_id", "quote")


def _read_sentences(
    selection: Selection, quotes: pl.DataFrame, context_size: int
) -> Iterator[pl.DataFrame]:
    columns = ["fragment", "key", "words_before", "is_long", *LEAD_COLUMNS]
    for (number,), rows in quotes.partition_by("shard", as_dict=True).items() or [((0,), quotes)]:
        sentences = selection.shards[number].read_table("sentences", columns)
        rows = rows.sort("sentence")
        own = sentences[rows["sentence"]].rename({"words_before": "words"})
        rows = rows.hstack(own).with_columns(lead=get_leads(sentences, rows["sentence"]))
        if context_size:
            rows = rows.with_columns(
                before=_join_neighbors(sentences, rows, range(-context_size, 0)),
                after=_join_neighbors(sentences, rows, range(1, context_size + 1)),
            )
        # Gathered strings are views of the whole shard's text, which a copy releases.
        yield rows.drop("fragment", "has_lead", "first_lead").with_columns(
            pl.col("text", "lead") + ""
        )


def _join_neighbors(sentences: pl.DataFrame, rows: pl.DataFrame, offsets: range) -> pl.Series:
    neighbors = []
    for offset in offsets:
        other = sentences.select(pl.col("fragment", "text").shift(-offset))[rows["sentence"]]
        cut = other["text"].str.tail if offset < 0 else other["text"].str.head
        is_neighbor = (other["fragment"] == rows["fragment"]) & ~rows["is_shuffled"]
        neighbors.append(pl.when(is_neighbor).then(cut(MAX_SENTENCE_LENGTH)))
    return pl.select(pl.concat_str(neighbors, separator=" ", ignore_nulls=True)).to_series()


def _compute_sentence_ids(
    selection: Selection, query: WordQuery, quotes: pl.DataFrame
) -> pl.Series:
    """An id depends on the text, the document's name and how often its file had both before."""
    keys, sources = quotes["key"].implode(), set(quotes["source"].unique())
    copies = [quotes.select(*_SENTENCE_KEY, "source", "key").clear()]
    for view in selection.list_views(["source"]):
        if sources.isdisjoint(view.documents["source"].unique()):
            continue
        own = view.shard.read_table("sentences", ["fragment", "key", "marked_word"])
        own = own.with_row_index("sentence").filter(pl.col("key").is_in(keys))
        asked = list(match_marked_words(own["marked_word"], query))
        own = own.filter(pl.col("marked_word").is_in(asked).fill_null(True))
        copies.append(own.join(view.documents, "fragment").select(copies[0].columns))
    repeated = pl.concat(copies).sort(_SENTENCE_KEY)
    repeated = repeated.filter(~pl.struct("source", "key").is_first_distinct())
    repeated = repeated.with_columns(repeat=pl.int_range(1, pl.len() + 1).over("source", "key"))
    # The stored key is the id of a first occurrence that has no identifier.
    rows = (
        quotes.join(repeated, _SENTENCE_KEY, "left")
        .filter(pl.col("repeat").is_not_null() | (pl.col("identifier") != ""))
        .select("quote", "identifier", "id_prefix", pl.col("repeat").fill_null(0), "text")
    )
    hashes = quotes["key"].to_numpy().astype(">u8")
    for quote, identifier, id_prefix, repeat, text in rows.iter_rows():
        hashes[quote] = hash_strings(identifier or id_prefix, str(repeat), text)
    digits = np.frombuffer(hashes.tobytes().hex().encode(), "S16")
    return pl.Series(digits, dtype=pl.Binary).cast(pl.String).str.tail(14)


def _cut_excerpts(hits: pl.DataFrame) -> pl.DataFrame:
    """The rest of a long sentence stands in for its neighbors."""
    hits = hits.with_row_index("hit")
    rows = []
    for hit, text, start, end in (
        hits.filter("is_long").select("hit", "text", "start", "end").rows()
    ):
        first, last = choose_excerpt(text, start, end)
        before = text[max(first - MAX_SENTENCE_LENGTH, 0) : first] or None
        after = text[last : last + MAX_SENTENCE_LENGTH] or None
        rows.append((hit, start - first, end - first, text[first:last], before, after))
    if rows:
        schema = dict.fromkeys(("hit", "start", "end"), pl.UInt32())
        excerpts = pl.DataFrame(
            rows, {**schema, **dict.fromkeys(("text", "before", "after"), pl.String)}, orient="row"
        )
        hits = hits.update(excerpts.select(c for c in excerpts.columns if c in hits), "hit")
    return hits.drop("hit")


def collect_metadata(selection: Selection, rows: pl.Series) -> NDArray[np.object_]:
    """Return the metadata of the documents in ``rows``. Equal rows share one dict."""
    distinct, inverse = np.unique(rows.to_numpy(), return_inverse=True)
    table = selection.documents.select("row", pl.selectors.starts_with(METADATA_PREFIX))[distinct]
    metadata = [truncate_metadata(get_metadata(row)) for row in table.iter_rows(named=True)]
    return np.array(metadata, np.object_).take(inverse)
