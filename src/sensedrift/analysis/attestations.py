"""Compute each sense's frequency, and find its earliest and latest hits."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from sensedrift.corpus.dates import parse_date
from sensedrift.senses.steps import NOT_THIS_WORD

NEIGHBOUR_COUNT = 30
"""A sense's local share at a hit is its share among this many hits on each side in time."""
MIN_CREDIBILITY = 0.7
"""The minimum credibility of the hit that is proposed as an attestation."""
UNDATED = np.iinfo(np.int64).max


def compute_sense_frequencies(hits: pd.DataFrame, words: Mapping[str, int]) -> pd.DataFrame:
    """Return a row per sense and period of one word's ``hits``. ``words`` has the period sizes."""
    labels = hits["label"].where(hits["sense"] != NOT_THIS_WORD, NOT_THIS_WORD)
    counts = pd.crosstab([hits["word"], hits["sense"], labels], hits["period"])
    counts = counts.reindex(columns=pd.Index(words, name="period"), fill_value=0)
    counts = counts.iloc[np.argsort(-counts.sum(axis=1).to_numpy(), kind="stable")]
    table = counts.stack().rename("hits").reset_index()
    word_counts = table["period"].map(words)
    return table.assign(words=word_counts, per_million=(1e6 * table["hits"] / word_counts).round(2))


def compute_time_keys(hits: pd.DataFrame, periods: Sequence[str]) -> np.ndarray:
    """Return a sort key for each hit: by date or, if no hit has a date, by period."""
    codes, dates = pd.factorize(hits["date"])
    parsed = [date and date.first for date in map(parse_date, dates)]
    days = np.array(
        [day[0] * 512 + day[1] * 32 + day[2] if day else UNDATED for day in parsed], int
    )
    if (days == UNDATED).all():
        return np.asarray(hits["period"].map(periods.index), int)
    return np.asarray(days[codes])


def find_attestations(hits: pd.DataFrame, periods: Sequence[str], count: int) -> pd.DataFrame:
    """Return ``count`` earliest and latest hits of each sense, and the first credible one of each.

    A tag's odds are reduced by the factor by which its sense is rarer at that time than overall.
    """
    times = compute_time_keys(hits, periods)
    hits = hits.assign(time=times)[(times != UNDATED) & (hits["sense"] != NOT_THIS_WORD)]
    hits = hits.sort_values(["time", "probability"], ascending=[True, False], ignore_index=True)
    empty = hits[:0].assign(attestation="", credibility=0.0, best=False)
    return pd.concat([empty, *_rank_candidates(hits, count)], ignore_index=True).drop(
        columns="time"
    )


def _rank_candidates(hits: pd.DataFrame, count: int) -> Iterator[pd.DataFrame]:
    for sense in hits["sense"][hits["probability"].notna()].value_counts().index:
        has_sense = (hits["sense"] == sense).to_numpy()
        sense_hits = hits[has_sense].assign(
            credibility=_compute_credibility(hits, has_sense).round(3)
        )
        for name, ascending in ("earliest", True), ("latest", False):
            ranked = sense_hits.sort_values(["time", "credibility"], ascending=[ascending, False])
            is_credible = ranked["credibility"] >= MIN_CREDIBILITY
            is_best = is_credible & (is_credible.cumsum() == 1)
            is_shown = is_best | (np.arange(len(ranked)) < count)
            yield ranked.assign(attestation=name, best=is_best)[is_shown]


def _compute_credibility(hits: pd.DataFrame, has_sense: np.ndarray) -> np.ndarray:
    probabilities = np.where(has_sense, hits["probability"].fillna(0), 0)
    documents, rows = pd.factorize(hits["document"])[0], np.flatnonzero(has_sense)
    neighbours = rows[:, None] + np.arange(-NEIGHBOUR_COUNT, NEIGHBOUR_COUNT + 1)
    in_range, neighbours = (
        (neighbours >= 0) & (neighbours < len(hits)),
        neighbours.clip(0, len(hits) - 1),
    )
    # Neighbours from the same document don't count: they may repeat one idiom or tagging error.
    is_counted = in_range & (
        (documents[neighbours] != documents[rows, None]) | (documents.max() < 4)
    )
    is_counted[:, NEIGHBOUR_COUNT] = False
    overall_share = probabilities.mean()
    local_share = ((probabilities[neighbours] * is_counted).sum(1) + overall_share) / (
        is_counted.sum(1) + 1
    )
    log_ratio = np.log(np.minimum(local_share / max(overall_share, 1e-9), 1).clip(1e-9))
    return np.asarray(expit(logit(probabilities[rows]) + log_ratio))
