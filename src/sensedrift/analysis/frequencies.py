"""The finding on each word's frequency, from all its hits."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from sensedrift.analysis.findings import MIN_FREQUENCY_RATIO
from sensedrift.analysis.origins import BLOCK_COUNT, MIN_DOCUMENTS, Origins, build_design
from sensedrift.analysis.rows import FrequencyRow
from sensedrift.analysis.study import Study
from sensedrift.corpus.metadata import get_normalized_values
from sensedrift.runtime.workers import Workers
from sensedrift.stats.rates import RateTest
from sensedrift.usages.account import Account
from sensedrift.usages.finding import find_hits
from sensedrift.usages.mirrored_forms import find_mirrored_forms
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import Selection, ShardView, sum_counts

MAX_POOLS = 2048
"""A period with more documents pools them by their hashes, which bounds the test's memory."""
MIN_HASH_BITS = 3
MAX_P_VALUE = 0.2
"""A word with a higher one isn't checked for a mirrored form. It is above any usual level."""
_POOL = ["period", "name_hash", "speaker_hash", "stratum"]
_CELL = ["pool", "block"]
_ALL_WORDS = ""


def build_frequency_rows(
    words: Sequence[str], selection: Selection, query: WordQuery, study: Study, workers: Workers
) -> Iterator[FrequencyRow]:
    """The test's units are documents or, where a period has few, about ``BLOCK_COUNT`` blocks.

    A word whose change a similar form offsets gets a row without a test.
    """
    selection = pool_documents(selection, study.origins)
    columns = ["pool", "pool_offset", "blocks_per_word"]
    function = partial(_count_in_shard, query)
    tables = selection.map_shards(function, workers, "Counting hits", columns, query.lemmas_only)
    counts = sum_counts(tables, ["word", *_CELL])
    assert counts is not None
    pools = selection.documents.select("pool", *_POOL).unique("pool")
    cells = counts.filter(pl.col("count") > 0, word=_ALL_WORDS).join(pools, "pool").sort(_CELL)
    table = cells.select(
        "period",
        "stratum",
        document="pool",
        unit=pl.int_range(pl.len()),
        speaker=pl.col("speaker_hash").cast(pl.String).fill_null(""),
    ).to_pandas()
    present, period = np.unique(table["period"], return_inverse=True)
    for label in study.origins.few_speakers:
        inside = table["period"] == study.periods.index(label)
        table.loc[inside & ~table["speaker"].isin(set(table["speaker"][~inside])), "speaker"] = ""
    lengths, names = cells["count"].to_numpy().astype(float), [study.periods[p] for p in present]
    rates = RateTest(
        lengths, build_design(table, period), study.ordered, study.create_rng("", "frequency")
    )
    numbered_words = pl.Series("word", words, pl.String).to_frame().with_row_index("column")
    entries = counts.join(numbered_words, "word").join(cells.select(_CELL).with_row_index(), _CELL)
    values, *positions = (entries[name].to_numpy() for name in ("count", "index", "column"))
    hits = csc_array((values, tuple(positions)), (len(cells), len(words)), float)
    rows = []
    for first in range(0, len(words), rates.at_once):
        chunk = slice(first, first + rates.at_once)
        for word, change in zip(
            words[chunk], rates.detect_changes(hits[:, chunk].toarray()), strict=True
        ):
            dates = (names[p] for p in (change.when, change.earliest, change.latest))
            rows.append(FrequencyRow(word, change.move, change.ratio, change.p_value, *dates))
    moved = [row.word for row in rows if _may_be_finding(row)]
    mirrored = find_mirrored_forms(moved, selection, query, workers)
    for row in rows:
        form = mirrored.get(row.word)
        yield FrequencyRow(row.word, mirrored_by=form) if form else row


def _may_be_finding(row: FrequencyRow) -> bool:
    is_small = 1 / MIN_FREQUENCY_RATIO < row.frequency_ratio < MIN_FREQUENCY_RATIO
    return row.frequency_p <= MAX_P_VALUE and not is_small


def pool_documents(selection: Selection, origins: Origins) -> Selection:
    """Give each document but the reprints a ``pool``, whatever the order of the files."""

    def get_value(column: str, cell: str) -> str:
        return get_normalized_values({column: cell}, frozenset([column]))[column]

    speakers = selection.map_metadata(origins.unit, partial(get_value, origins.unit))
    strata = [selection.map_metadata(c, partial(get_value, c)) for c in origins.strata]
    documents = selection.documents.with_columns(
        name_hash=_hash_values(selection.documents["name"]).fill_null(0),
        speaker_hash=_hash_values(speakers),
        stratum=pl.concat_str(strata or [pl.lit("")], separator=" / "),
    ).filter(~pl.col("is_reprint"))
    pool_count = pl.struct(_POOL).n_unique().over("period")
    for bits in range(MAX_POOLS.bit_length() + 1, MIN_HASH_BITS - 1, -1):
        if not (is_crowded := documents.select(pool_count > MAX_POOLS).to_series()).any():
            break
        hashes = pl.col("name_hash", "speaker_hash")
        documents = documents.with_columns(
            hashes % pl.when(is_crowded).then(2**bits).otherwise(2**32)
        )
    word_count = pl.col("word_count")
    pool_length = word_count.sum().over("pool")
    block_count = (BLOCK_COUNT * pool_length / word_count.sum().over("period")).round()
    documents = documents.with_columns(pool=pl.struct(_POOL).rank("dense")).with_columns(
        pool_offset=(word_count.cum_sum() - word_count).over("pool"),
        blocks_per_word=pl.when(pool_count < MIN_DOCUMENTS, pool_length > 0)
        .then(block_count / pool_length)
        .otherwise(0),
    )
    return replace(selection, documents=documents)


def _hash_values(values: pl.Series) -> pl.Series:
    return pl.Series([zlib.crc32(v.encode()) if v else None for v in values], dtype=pl.Int64)


def _count_in_shard(query: WordQuery, view: ShardView) -> pl.DataFrame:
    sentences = view.read_sentences("words_before", "word_count")
    sentences = sentences.join(view.documents, "row", "left", maintain_order="left")
    middle = pl.col("pool_offset") + pl.col("words_before") + pl.col("word_count") / 2
    cells = sentences.select(
        "pool", "word_count", block=(middle * pl.col("blocks_per_word")).cast(pl.Int64)
    )
    hits = find_hits(view, query, Account())
    hits = cells[hits["sentence"]].with_columns(hits["word"], word_count=pl.lit(1, pl.UInt32))
    all_words = cells.drop_nulls("pool").with_columns(word=pl.lit(_ALL_WORDS))
    count = pl.col("word_count").cast(pl.Int64).sum()
    return pl.concat([hits, all_words]).group_by("word", *_CELL).agg(count=count)
