"""Rank and group the words that a search found."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sensedrift.analysis.verdicts import Reason, compute_size_margin
from sensedrift.encoder.protocol import normalize_rows

CONFIRMED, UNCONFIRMED = "confirmed", "worth a look"
LIST_LENGTH = 30
"""With fewer confirmed words, unconfirmed ones fill the list up to this length."""
MAX_UNCONFIRMED_P_VALUE = 0.05
"""The maximum uncorrected p-value of an unconfirmed word that is listed."""
MIN_GROUP_SIMILARITY = 0.25
"""The minimum mean cosine between the tf-idf vectors of the words in a group."""
_UNCONFIRMED_REASONS = Reason.CHANCE, Reason.TOO_FEW, Reason.UNSURE_SIZE
_TERM_PATTERN = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]{4,}")


def build_finds_table(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Build ``finds.csv`` from a search's ``tables``, which must have verdicts."""
    rows = tables.get("series", tables["changes"])
    is_large = compute_size_margin(rows["effect"], rows["drift"].fillna(0)) >= 0
    is_candidate = (
        rows["reason"].isin(_UNCONFIRMED_REASONS)
        & is_large
        & (rows["p_value"] <= MAX_UNCONFIRMED_P_VALUE)
    )
    is_candidate &= (rows["explained_by"] == "") & rows["caveat"].isin(["", Reason.TOO_FEW])
    is_changed = rows["changed"].fillna(False).astype(bool)
    rows = rows.assign(
        status=np.where(is_changed, CONFIRMED, UNCONFIRMED), interest=compute_interest(rows)
    )
    rows = rows[is_changed | is_candidate].sort_values(
        ["status", "interest"], ascending=[True, False]
    )
    rows = rows.head(max(LIST_LENGTH, is_changed.sum())).reset_index(drop=True)
    groups = find_shared_terms(rows[rows["status"] == CONFIRMED], tables["usages"])
    shared_terms = [groups.get(word, "") for word in rows["word"]]
    return rows[["word", "status", "interest"]].assign(changed_with=shared_terms)


def compute_interest(rows: pd.DataFrame) -> pd.Series:
    """Return a score that grows with the effect, its lower bound and the separation."""
    conservative_effect = (rows["effect_low"] + rows["effect"]) / 2
    return (conservative_effect * rows["separation"].fillna(0) ** 0.5) ** 0.5


def find_shared_terms(rows: pd.DataFrame, usages: pd.DataFrame) -> dict[str, str]:
    """Group words whose rising senses occur in similar passages, and return their shared terms."""
    if len(rows) < 2:
        return {}
    rising = usages[usages["sense"].isin(rows["rising"])].merge(
        rows[["word", "rising"]], left_on=["word", "sense"], right_on=["word", "rising"]
    )
    texts, words = rising.groupby("word")["text"].agg(list), rows["word"].tolist()
    bags = [
        Counter(
            term
            for text in texts.get(word, ())
            for term in set(_TERM_PATTERN.findall(text.lower()))
        )
        for word in words
    ]
    counts = pd.DataFrame([{t: n for t, n in bag.items() if n > 2} for bag in bags]).fillna(0)
    # Inverse document frequency: a term in most words' passages gets little weight.
    weights = normalize_rows(counts**0.5 * np.log(len(words) / (counts > 0).sum()))
    tree = linkage(squareform(1 - weights @ weights.T, checks=False).clip(0), "average")
    clusters, terms_by_word = fcluster(tree, 1 - MIN_GROUP_SIMILARITY, "distance"), dict[str, str]()
    for cluster in np.flatnonzero(np.bincount(clusters) > 1):
        members = np.flatnonzero(clusters == cluster)
        shared = counts.columns[np.argsort(-np.sqrt(weights[members]).sum(0), kind="stable")]
        stems = tuple(words[row].lower()[:-1] for row in members)
        terms = ", ".join([term for term in shared[:20] if not term.startswith(stems)][:3])
        terms_by_word |= {words[row]: terms for row in members}
    return terms_by_word
