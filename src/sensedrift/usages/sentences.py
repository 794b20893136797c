"""Random sentences of each period, for control words and for checking the language."""

from collections import defaultdict
from functools import partial

import polars as pl

from sensedrift.runtime.workers import Workers
from sensedrift.usages.selection import Selection, ShardView


def sample_sentences(selection: Selection, count: int, seed: int, workers: Workers) -> pl.DataFrame:
    """Return ``shard``, ``sentence``, ``period`` and ``draw`` of ``count`` sentences a period."""
    function = partial(_draw_sentences, count, seed)
    columns = dict.fromkeys(("shard", "sentence", "period"), pl.UInt32)
    sentences = pl.DataFrame(schema={**columns, "draw": pl.Float64})
    for own in selection.map_shards(function, workers, "Sampling"):
        sentences = _keep_first(pl.concat([sentences, own]), count)
    return sentences


def _draw_sentences(count: int, seed: int, view: ShardView) -> pl.DataFrame:
    sentences = view.sentences.with_columns(
        shard=pl.lit(view.documents["shard"][0], pl.UInt32),
        draw=view.read_draws(seed, "control_draw"),
    )
    is_plain = pl.col("marked_word").is_null() & ~pl.col("is_long") & ~pl.col("is_reprint")
    sentences = sentences.filter("is_selected", is_plain)
    return _keep_first(sentences.select("shard", "sentence", "period", "draw"), count)


def _keep_first(sentences: pl.DataFrame, count: int) -> pl.DataFrame:
    ordered = sentences.sort("draw", maintain_order=True)
    return ordered.filter(pl.int_range(pl.len()).over("period") < count)


def sample_texts(selection: Selection, count: int, seed: int, workers: Workers) -> dict[str, str]:
    """Return ``count`` random sentences of each period, joined by spaces."""
    texts = defaultdict[str, list[str]](list)
    sentences = sample_sentences(selection, count, seed, workers)
    for (number,), rows in sentences.sort("shard").group_by("shard", maintain_order=True):
        own_texts = selection.shards[number].read_table("sentences", ["text"])[rows["sentence"]]
        for period, text in zip(rows["period"], own_texts["text"], strict=True):
            texts[selection.periods[period]].append(text)
    return {period: " ".join(texts[period]) for period in selection.periods}
