"""Count the hits of each word in each period, and keep the distinct ones with the lowest draws."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd
import polars as pl

from sensedrift.corpus.metadata import normalize_value
from sensedrift.errors import InputError
from sensedrift.indexing.draws import choose_excerpt, compute_draw
from sensedrift.languages.spelling import plain
from sensedrift.runtime.workers import Workers
from sensedrift.usages.account import Account
from sensedrift.usages.duplicates import find_originals
from sensedrift.usages.finding import IS_NEAR, find_hits
from sensedrift.usages.matching import NEAR
from sensedrift.usages.near_forms import NearForm, find_near_forms
from sensedrift.usages.query import WordQuery
from sensedrift.usages.quoting import collect_metadata, quote_hits
from sensedrift.usages.reprints import MAX_DOCUMENTS, mark_reprints
from sensedrift.usages.selection import Selection, ShardView

MIN_DUPLICATE_SHARE = 0.02
"""With duplicates of this share of the sample, the documents are searched for reprints."""
_STRATUM = ["word", "group", "period"]
"""Each combination has a sample. The ``group`` is "", or a value of the column of ``--by``."""
_CANDIDATE_SCHEMA = {
    "word": pl.String,
    "group": pl.String,
    **dict.fromkeys(("period", "row", "sentence", "start", "end"), pl.UInt32),
    "draw": pl.Float64,
}


@dataclass
class Sample:
    """The usages drawn from a corpus, and how many there were to draw from."""

    selection: Selection
    usages: pd.DataFrame
    """A row for each usage; within a word and period, by rising draw."""
    grouped: pd.DataFrame
    """Like ``usages``, with as many for each value of the column that ``--by`` names."""
    counts: Counter[tuple[str, str]]
    reprinted: Counter[tuple[str, str]]
    """Those of ``counts`` that are in reprinted documents."""
    forms: Counter[tuple[str, str, str]]
    """The hits of named words, by word, form and period."""
    near_forms: list[NearForm]
    words: list[str]
    periods: list[str]
    ordered: bool
    account: Account


def sample_usages(
    selection: Selection, query: WordQuery, cap: int, seed: int, workers: Workers
) -> Sample:
    """Draw ``cap`` usages, or all for 0. If many are duplicates, draw again without reprints."""
    sample = draw_sample(selection, query, cap, seed, workers)
    document_count = sum(period.documents for period in selection.account.periods.values())
    is_repetitive = (sample.usages["copies"] > 0).mean() >= MIN_DUPLICATE_SHARE
    if is_repetitive and len(sample.periods) < document_count <= MAX_DOCUMENTS:
        selection = mark_reprints(selection, workers)
        if selection.documents["is_reprint"].any():
            sample = draw_sample(selection, query, cap, seed, workers)
    if len(copied := sample.usages[sample.usages["copies"] > 0]):
        places = (copied["word"] + " in " + copied["document"]).unique()
        reason = "a duplicate of a sampled usage (it is still counted as a hit)"
        sample.account.dropped.add(reason, *places, count=int(copied["copies"].sum()))
    return sample


def draw_sample(
    selection: Selection, query: WordQuery, cap: int, seed: int, workers: Workers
) -> Sample:
    by = "" if query.lemmas_only else selection.query.by
    groups = selection.map_metadata(by, normalize_value) if by else pl.lit("")
    selection = selection.with_documents(group=groups)
    # The margin leaves a full sample after duplicates are removed, unless there are many.
    limit = cap + ceil(2 * cap**0.5)
    query = replace(query, finds_near=not query.lemmas_only)
    totals = _collect_candidates(selection, query, None, limit, seed, workers)
    usages, short_words = _remove_duplicates(selection, query, totals.candidates, cap, limit)
    while short_words:
        limit, words = 4 * limit, short_words
        candidates = _collect_candidates(selection, query, words, limit, seed, workers).candidates
        refilled, short_words = _remove_duplicates(selection, query, candidates, cap, limit)
        usages = pl.concat([usages.filter(~pl.col("word").is_in(words)), refilled])

    counts, reprinted = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    forms, near_counts = Counter[tuple[str, str, str]](), Counter[tuple[str, str]]()
    for (word, surface, period_number, is_reprint), count in totals.counts.items():
        period = selection.periods[period_number]
        if word.startswith(NEAR):
            near_counts[word + NEAR + plain(surface).lower(), period] += count
            continue
        counts[word, period] += count
        reprinted[word, period] += count * is_reprint
        if surface:
            forms[word, surface, period] += count
    words = sorted({word for word, _ in counts}) if query.words is None else list(query.words)
    is_grouped = pl.col("group") != ""
    account = copy.deepcopy(selection.account)
    account.dropped.update(totals.account.dropped)
    account.mended.update(totals.account.mended)
    return Sample(
        selection=selection,
        usages=_convert_usages(selection, usages.filter(~is_grouped), words),
        grouped=_convert_usages(selection, usages.filter(is_grouped), sorted(words)),
        counts=counts,
        reprinted=reprinted,
        forms=forms,
        near_forms=find_near_forms(near_counts, counts),
        words=words,
        periods=selection.periods,
        ordered=selection.is_ordered,
        account=account,
    )


@dataclass
class _Totals:
    counts: Counter[tuple[str, str, int, bool]]
    """By word, surface form, period, and whether the document is a reprint."""
    candidates: pl.DataFrame
    account: Account


def _collect_candidates(
    selection: Selection,
    query: WordQuery,
    only_words: list[str] | None,
    limit: int,
    seed: int,
    workers: Workers,
) -> _Totals:
    if only_words and query.lemmas_only:
        query = query.restrict(only_words)
    totals = _Totals(Counter(), pl.DataFrame(schema=_CANDIDATE_SCHEMA), Account())
    function = partial(_draw_in_shard, query, only_words, limit, seed)
    for own in selection.map_shards(
        function, workers, "Finding usages", ["group"], query.lemmas_only
    ):
        totals.counts.update(own.counts)
        totals.candidates = _keep_lowest(pl.concat([totals.candidates, own.candidates]), limit)
        totals.account.dropped.update(own.account.dropped)
        totals.account.mended.update(own.account.mended)
    return totals


def _draw_in_shard(
    query: WordQuery, only_words: list[str] | None, limit: int, seed: int, view: ShardView
) -> _Totals:
    hits = find_hits(view, query, account := Account())
    if only_words:
        hits = hits.filter(pl.col("word").is_in(only_words))
    hits = hits.with_columns(surface=pl.lit("")) if query.lemmas_only else hits
    sentences = view.sentences.select(
        "row", "period", "is_reprint", "is_long", draw=view.read_draws(seed)
    )
    hits = hits.hstack(sentences[hits["sentence"]])
    counted = hits.group_by("word", "surface", "period", "is_reprint").len()
    counts = Counter({row[:-1]: row[-1] for row in counted.iter_rows()})
    hits = _redraw_excerpts(hits.filter(~IS_NEAR, ~pl.col("is_reprint")), view, seed)
    grouped = hits.join(view.documents.select("row", "group").filter(pl.col("group") != ""), "row")
    candidates = pl.concat([hits.with_columns(group=pl.lit("")), grouped]).select(
        *_CANDIDATE_SCHEMA
    )
    return _Totals(counts, _keep_lowest(candidates, limit), account)


def _redraw_excerpts(hits: pl.DataFrame, view: ShardView, seed: int) -> pl.DataFrame:
    """Each excerpt of a long sentence has a draw of its own."""
    if (long_hits := hits.filter("is_long")).is_empty():
        return hits
    draws = {}
    sentences = view.shard.read_table("sentences", ["text", "identifier"])
    quotes = {row: sentences.row(row) for row in long_hits["sentence"].unique()}
    keys = [
        (sentence, choose_excerpt(quotes[sentence][0], start, end))
        for sentence, start, end in long_hits.select("sentence", "start", "end").iter_rows()
    ]
    for sentence, span in set(keys):
        text, identifier = quotes[sentence]
        draws[sentence, span] = compute_draw(seed, identifier, text[slice(*span)])
    redrawn = long_hits.with_columns(draw=pl.Series([draws[key] for key in keys]))
    return pl.concat([hits.filter(~pl.col("is_long")), redrawn])


def _keep_lowest(candidates: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Keep the ``limit`` lowest distinct draws of each stratum, or all for 0."""
    if not limit:
        return candidates
    return candidates.filter(pl.col("draw").rank("dense").over(_STRATUM) <= limit)


def _remove_duplicates(
    selection: Selection, query: WordQuery, candidates: pl.DataFrame, cap: int, limit: int
) -> tuple[pl.DataFrame, list[str]]:
    """Return the usages with their ``copies``, and the words that need more candidates."""
    usages = quote_hits(selection, query, candidates).sort(
        *_STRATUM, "draw", "start", "end", "document", "date", "identifier", "position", "id", "row"
    )
    texts, leads = (own.tolist() for own in _share_strings(usages, "text", "lead"))
    starts, draws = usages["start"].to_list(), usages["draw"].to_list()
    firsts = usages.with_row_index("first").filter(pl.struct(_STRATUM).is_first_distinct())
    bounds = pairwise([*firsts["first"], len(usages)])
    sizes, short_words = np.zeros(len(usages), int), set[str]()
    for (first, end), word, identifier in zip(
        bounds, firsts["word"], firsts["identifier"], strict=True
    ):
        columns = texts[first:end], starts[first:end], leads[first:end], draws[first:end]
        # Usages with identifiers were chosen by people, whose judgments refer to them.
        originals = range(end - first) if identifier else find_originals(*columns)
        own_sizes = np.bincount(originals)
        kept = np.flatnonzero(own_sizes)[: cap or None]
        sizes[first + kept] = own_sizes[kept]
        if len(kept) < cap and len(set(draws[first:end])) == limit:
            short_words.add(word)
    usages = usages.drop("lead").with_columns(copies=pl.Series(sizes - 1))
    return usages.filter(pl.col("copies") >= 0), sorted(short_words)


def _share_strings(usages: pl.DataFrame, *columns: str) -> list[np.ndarray]:
    """Return ``columns`` as Python strings, which the usages of one sentence share."""
    # An excerpt belongs to its usage alone.
    sentence = pl.col("row").cast(pl.Int64) * 2**32 + pl.col("sentence")
    key = pl.when("is_long").then(-1 - pl.int_range(pl.len())).otherwise(sentence)
    keys = usages.select(key).to_series().to_numpy()
    _, first_rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return [usages[column].gather(first_rows).to_numpy()[inverse] for column in columns]


def _convert_usages(
    selection: Selection, usages: pl.DataFrame, words: Sequence[str]
) -> pd.DataFrame:
    word_numbers = pl.col("word").cast(pl.Enum(words)).to_physical()
    usages = usages.with_columns(word_number=word_numbers)
    usages = usages.sort("word_number", "group", "period", maintain_order=True)
    documents, dates, identifiers, texts = _share_strings(
        usages, "document", "date", "identifier", "text"
    )
    columns = {
        "word": np.array(words, object)[usages["word_number"].to_numpy()],
        "period": np.array(selection.periods, object)[usages["period"].to_numpy()],
        "draw": usages["draw"].to_numpy(writable=True),
        **{name: usages[name].to_numpy().astype(int) for name in ("start", "end")},
        "document": documents,
        "date": dates,
        "identifier": identifiers,
        "position": usages["position"].to_numpy().astype(int),
        "id": usages["id"].to_numpy(),
        "text": texts,
        "about": collect_metadata(selection, usages["row"]),
        "copies": usages["copies"].to_numpy().astype(int),
    }
    series = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return pd.DataFrame(series, copy=False)


def require_periods(sample: Sample) -> None:
    """Raise unless there are two periods with words in them."""
    lost = "".join(f" Dropped: {line}." for line in sample.account.dropped.format_lines()[:2])
    empty = [label for label, period in sample.account.periods.items() if not period.words]
    if empty and len(sample.periods) - len(empty) < 2:
        raise InputError(f"The corpus '{empty[0]}' is empty: it has no words.{lost}")
    if len(sample.periods) < 2:
        seen = f"only the period '{sample.periods[0]}'" if sample.periods else "no period"
        raise InputError(
            f"Found {seen}, and two are needed. Give two inputs, or one with dates on both "
            f"sides of --split, or name a column of groups with --group-column.{lost}"
        )
