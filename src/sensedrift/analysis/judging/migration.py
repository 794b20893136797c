"""Migrate a word's judgments from release 0.1.0, which stored no verdict.

The migration derives the verdict that 0.1.0 showed by replaying its stopping rule, random draws
included: each usage joins the first sense that fits, and an e-value bets on its period.
"""

from collections.abc import Sequence

import numpy as np

from sensedrift.corpus.judgment_store import PinnedVerdict, WordStore
from sensedrift.stats.measures import Floats, js_divergence
from sensedrift.stats.sequential_test import Verdict

_PRIOR_STRENGTHS = np.array([[2.0], [10.0], [50.0]])


def migrate_store(store: WordStore, writes: bool = False) -> WordStore:
    """Set ``store.pinned`` if it has judgments of 0.1.0. With ``writes``, store it on disk too."""
    legacy = [judgment for judgment in store.judgments if not judgment.planned]
    if legacy and not store.pinned:
        index_of = {identifier: index for index, identifier in enumerate(store.identifiers)}
        first_ratings = {
            frozenset(map(index_of.__getitem__, judgment.pair)): judgment.rating
            for judgment in reversed(legacy)
        }
        model_senses = [use["model_sense"] for use in store.uses]
        verdict = _replay_stopping_rule(store.sides, first_ratings, store.seed, model_senses)
        store.pinned = PinnedVerdict(verdict.value, len(legacy))
        if writes:
            store.write_pinned_verdict()
    return store


def _replay_stopping_rule(
    periods: Sequence[int],
    ratings: dict[frozenset[int], float],
    seed: int,
    model_senses: Sequence[str],
) -> Verdict:
    rng, remaining = np.random.default_rng(seed), np.bincount(periods, minlength=2)
    senses: list[list[int]] = []
    e_values, is_significant = np.ones(len(_PRIOR_STRENGTHS)), False
    for usage in rng.permutation(len(periods)).tolist():
        if not remaining.all():
            break
        priorities = [
            (sum(model_senses[member] == model_senses[usage] for member in members), len(members))
            for members in senses
        ]
        ranked = sorted(range(len(senses)), key=priorities.__getitem__, reverse=True)
        candidates = [(sense, rng.permutation(senses[sense])[:3].tolist()) for sense in ranked]
        chosen: int | None = len(senses)
        for sense, partners in candidates[:4]:
            margin = 0.0
            for partner in partners:
                if (rating := ratings.get(frozenset((usage, partner)))) is None:
                    return Verdict.OPEN
                margin += rating - 2.5
                if not rating or abs(margin) >= 1.5:
                    break
            if not rating or margin > 0:
                chosen = sense if rating else None
                break
        if chosen == len(senses):
            senses.append([usage])
        elif chosen is not None:
            counts = _count_by_period(senses, periods)
            pooled = counts[chosen].sum() / counts.sum()
            odds = (counts[chosen] + _PRIOR_STRENGTHS * pooled) / (counts.sum(0) + _PRIOR_STRENGTHS)
            e_values *= odds[:, periods[usage]] / (odds @ remaining / remaining.sum())
            senses[chosen].append(usage)
        remaining[periods[usage]] -= 1
        is_significant |= bool(e_values.mean() >= 20)
        assigned_count = sum(map(len, senses))
        if is_significant or (assigned_count >= 80 and assigned_count % 5 == 0):
            estimate, upper_bound = _estimate_shift(
                _count_by_period(senses, periods).T, np.random.default_rng(assigned_count)
            )
            if is_significant and estimate >= 0.2:
                return Verdict.CHANGED
            if assigned_count >= 80 and upper_bound < 0.2:
                return Verdict.STABLE
    return Verdict.OPEN


def _count_by_period(senses: list[list[int]], periods: Sequence[int]) -> Floats:
    counts = [np.bincount([periods[u] for u in members], minlength=2) for members in senses]
    return np.array(counts, float)


def _estimate_shift(counts: Floats, rng: np.random.Generator) -> Floats:
    sizes = counts.sum(1).astype(int)
    if not sizes.all():
        return np.array([0.0, 1.0])
    pooled = counts.sum(0) / counts.sum()
    bias = js_divergence(*(rng.multinomial(n, pooled, 100) / n for n in sizes)).mean()
    posterior = js_divergence(*(rng.dirichlet(row + 0.1, 100) for row in counts))
    observed = js_divergence(*(counts / sizes[:, None]))
    return np.asarray(np.sqrt((np.array([observed, np.quantile(posterior, 0.95)]) - bias).clip(0)))
