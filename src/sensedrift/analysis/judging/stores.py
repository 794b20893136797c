"""Evaluate stored judgments, for the judging page, the report and the ``judgments`` command."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from sensedrift.analysis.judging.stopping_rule import (
    AnnotationProgress,
    apply_stopping_rule,
    build_observations,
    plan_usage_order,
)
from sensedrift.analysis.origins import MIN_DOCUMENTS, build_design
from sensedrift.corpus.judgment_store import UNREADABLE_COMMENTS, Judgment, WordStore
from sensedrift.corpus.wug import get_document_name
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.sequential_test import SequentialResult, Verdict


def compute_progress(store: WordStore) -> AnnotationProgress:
    seed, sides = store.seed, np.array(store.sides)
    design = build_design(build_usage_table(store), sides)
    order = plan_usage_order(design, np.random.default_rng(seed))
    hints = pd.factorize(pd.Series([use["model_sense"] for use in store.uses]))[0]
    # Release 0.1.0 used another order. The usages that it presented come first.
    legacy_pairs = to_pairs(
        store, [judgment for judgment in store.judgments if not judgment.planned]
    )
    order = order[
        np.argsort(~np.isin(order, [legacy_pairs.first, legacy_pairs.second]), kind="stable")
    ]
    readable = ~np.isin(store.identifiers, list(find_unreadable_usages(store)))
    available = np.outer(readable, readable)
    state = apply_stopping_rule(
        design, to_pairs(store, store.judgments), order, seed, hints, available
    )
    pinned = store.pinned
    is_unchanged = pinned and pinned.judgment_count == len(legacy_pairs.rating) == len(
        store.judgments
    )
    if pinned and is_unchanged and pinned.verdict != Verdict.OPEN:
        settlement = replace(state.settlement, verdict=Verdict(pinned.verdict))
        state = replace(state, settlement=settlement, wanted=[])
    observations = build_observations(design, state.senses)
    if np.isnan(state.settlement.size.effect) and len(set(observations.period.tolist())) == 2:
        size = observations.shift.estimate_effect(np.random.default_rng(seed))
        state = replace(state, settlement=SequentialResult(Verdict(state.settlement.verdict), size))
    return state


def find_unreadable_usages(store: WordStore) -> set[str]:
    """Return the usages flagged as garbled, or never rated and in two or more undecided pairs."""
    undecided = [judgment for judgment in store.judgments if not judgment.rating]
    flagged = {
        (j.first, j.second)[UNREADABLE_COMMENTS.index(j.comment)]
        for j in undecided
        if j.comment in UNREADABLE_COMMENTS
    }
    counts = Counter(
        name for j in undecided if j.comment not in UNREADABLE_COMMENTS for name in j.pair
    )
    rated = {name for judgment in store.judgments if judgment.rating for name in judgment.pair}
    return flagged | {name for name, count in counts.items() if count > 1 and name not in rated}


def to_pairs(store: WordStore, judgments: list[Judgment]) -> RatedPairs:
    row_indices = {name: index for index, name in enumerate(store.identifiers)}
    endpoints = np.array(
        [[row_indices[judgment.first], row_indices[judgment.second]] for judgment in judgments],
        np.intp,
    )
    first, second = endpoints.reshape(-1, 2).T
    return RatedPairs(first, second, np.array([judgment.rating for judgment in judgments], float))


def build_usage_table(store: WordStore) -> pd.DataFrame:
    """Return the store's usages in a run's columns. Units default to the documents."""
    uses = pd.DataFrame([{"unit": "", "speaker": "", "stratum": ""} | use for use in store.uses])
    document = uses["identifier"].map(get_document_name).str.split(":", n=2).str[-1]
    has_enough_documents = document.groupby(uses["grouping"]).transform("nunique") >= MIN_DOCUMENTS
    unit = uses["unit"].where(
        uses["unit"] != "", document.where(has_enough_documents, uses["context"])
    )
    span = uses["indexes_target_token"].str.split(":", expand=True).astype(int)
    return uses[["identifier", "date", "speaker", "stratum"]].assign(
        period=uses["grouping"], document=document, text=uses["context"], unit=unit,
        start=span[0], end=span[1], copies=0,
    )  # fmt: skip


def tabulate_human_verdicts(stores: Iterable[WordStore]) -> pd.DataFrame:
    """Return a row per judged word: its periods, verdict, judgment count and agreement."""
    rows = [
        (
            store.word,
            *store.periods,
            compute_progress(store).settlement.verdict.value,
            len(store.judgments),
            *compute_agreement([store]),
        )
        for store in stores
        if store.judgments
    ]
    return pd.DataFrame(
        rows, columns=["word", "from", "to", "verdict", "judgments", "shared", "alpha"]
    )


def compute_agreement(stores: Iterable[WordStore]) -> tuple[int, float | None]:
    """Return the number of pairs with several annotators, and Krippendorff's interval α on them."""
    by_pair: dict[tuple[str, frozenset[str]], dict[str, float]] = {}
    for store in stores:
        for judgment in store.judgments:
            if judgment.rating:
                by_pair.setdefault((store.word, judgment.pair), {})[judgment.annotator] = (
                    judgment.rating
                )
    shared = [list(ratings.values()) for ratings in by_pair.values() if len(ratings) > 1]
    all_ratings = [rating for ratings in shared for rating in ratings]
    if len(set(all_ratings)) < 2:
        return len(shared), None
    within = sum((a - b) ** 2 / (len(r) - 1) for r in shared for a, b in combinations(r, 2))
    return len(shared), float(1 - within / len(all_ratings) / np.var(all_ratings, ddof=1))
