"""The words that stand beside a word in each period, from all its hits."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import xlogy

from sensedrift.languages.language import Language
from sensedrift.methods.word import iter_original_spans
from sensedrift.usages.neighbours import find_collocates

COLUMNS = [
    "collocate",
    "period",
    "together",
    "hits",
    "share",
    "documents",
    "in_corpus",
    "log_dice",
    "log_likelihood",
    "trend",
]
MIN_LOG_LIKELIHOOD = 10.83
"""The log-likelihood at p = 0.001, which a rise or fall must reach."""
MIN_RATIO, MIN_DOCUMENTS = 2, 3


def list_collocate_sets(hits: pd.DataFrame, language: Language, window: int) -> list[set[str]]:
    """The collocates of each hit."""
    return [
        {*find_collocates(*span, language, window)} - {""} for span in iter_original_spans(hits)
    ]


def build_collocation_table(
    hits: pd.DataFrame,
    near: Sequence[set[str]],
    in_corpus: Mapping[str, Counter[str]],
    words: Mapping[str, int],
    window: int,
    least: int,
    ordered: bool,
) -> pd.DataFrame:
    """A row per period for each collocate that one period has ``least`` times. Strongest first.

    ``in_corpus`` has each period's counts of all content words, and ``words`` its length.
    """
    periods = [period for period in words if (hits["period"] == period).any()]
    pairs = (
        hits[["period", "document"]].assign(collocate=list(map(list, near))).explode("collocate")
    )
    pairs = pairs.dropna().groupby(["collocate", "period"])["document"]
    if not len(counted := pairs.agg(["size", "nunique"])):
        return pd.DataFrame(columns=COLUMNS)
    wide = counted.unstack(fill_value=0)
    wide = wide[wide["size"].max(axis=1) >= least]
    together, documents = (
        wide[c].reindex(columns=periods, fill_value=0).to_numpy() for c in ("size", "nunique")
    )
    names, count = wide.index.tolist(), hits["period"].value_counts()[periods].to_numpy()
    totals = np.array([[in_corpus[p][name] for p in periods] for name in names], int)
    totals = np.maximum(totals.reshape(together.shape), documents)
    dice = 14 + np.log2(np.where(together, 2 * together / (count + totals), np.nan))
    # Each hit offers the places on both its sides, and all other words of the period the rest.
    places = np.minimum(2 * window * count, lengths := np.array([words[p] for p in periods]))
    strength = _compute_log_likelihood(
        together, places, (totals - together).clip(0), lengths - places
    )
    found = pd.DataFrame(
        {
            "collocate": np.repeat(names, len(periods)),
            "period": periods * len(names),
            "together": together.ravel(),
            "hits": np.tile(count, len(names)),
            "share": (together / count).ravel().round(4),
            "documents": documents.ravel(),
            "in_corpus": totals.ravel(),
            "log_dice": dice.ravel().round(2),
            "log_likelihood": strength.ravel().round(1),
            "trend": np.repeat(_detect_trends(together, count, documents, ordered), len(periods)),
        }
    )
    best = found.groupby("collocate")["log_dice"].transform("max")
    return found.iloc[np.argsort(-best.to_numpy(), kind="stable")].reset_index(drop=True)


def _compute_log_likelihood(
    a: np.ndarray, of_a: np.ndarray, b: np.ndarray, of_b: np.ndarray
) -> np.ndarray:
    """Dunning's (1993), of two shares. It is negative if the first is the smaller."""

    def fit(count: np.ndarray, total: np.ndarray) -> np.ndarray:
        total, rest = np.maximum(total, count).clip(1), (total - count).clip(0)
        return np.asarray(xlogy(count, count / total) + xlogy(rest, rest / total))

    ratio = 2 * (fit(a, of_a) + fit(b, of_b) - fit(a + b, of_a + of_b))
    return np.asarray(ratio * np.sign(a * of_b.astype(float) - b * of_a.astype(float)))


def _detect_trends(
    together: np.ndarray, hits: np.ndarray, documents: np.ndarray, ordered: bool
) -> np.ndarray:
    """At the cut in time where each collocate's share of the hits differs most."""
    if len(hits) < 2 or not ordered:
        return np.full(len(together), "")
    (a, b), (of_a, of_b), (in_a, in_b) = (
        (early := x.cumsum(-1)[..., :-1], x.sum(-1, keepdims=True) - early)
        for x in (together, hits, documents)
    )
    change = _compute_log_likelihood(b, of_b, a, of_a)
    rose = (
        (change >= MIN_LOG_LIKELIHOOD)
        & (b * of_a >= MIN_RATIO * a * of_b)
        & (in_b >= MIN_DOCUMENTS)
    )
    fell = (
        (change <= -MIN_LOG_LIKELIHOOD)
        & (a * of_b >= MIN_RATIO * b * of_a)
        & (in_a >= MIN_DOCUMENTS)
    )
    up, down = (np.where(moved, abs(change), 0).max(1) for moved in (rose, fell))
    return np.where(up > down, "rose", np.where(down > 0, "fell", ""))
