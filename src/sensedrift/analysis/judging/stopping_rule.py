"""The stopping rule: derive a word's verdict, or the pairs still needed, from its judgments."""

from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensedrift.analysis.judging.graph import JudgmentGraph, Pair
from sensedrift.stats.design import Design
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.scores import Observations
from sensedrift.stats.sequential_test import (
    INTERIM_SAMPLE_SIZES,
    SequentialResult,
    Verdict,
    run_interim_analysis,
)
from sensedrift.stats.units import Indices


@dataclass(frozen=True)
class AnnotationProgress:
    settlement: SequentialResult
    senses: Indices
    """The sense index of each usage, or -1 if it has none yet."""
    wanted: list[Pair]
    """The pairs to judge next, while the verdict is open."""


def plan_usage_order(design: Design, rng: np.random.Generator) -> Indices:
    """Return the presentation order: balanced over periods, and spread over the most units."""
    units, order = design.whole_units, rng.permutation(len(design.period))
    for groups in (units.unit[units.part], design.period):
        rank = pd.Series(order).groupby(groups[order]).cumcount().to_numpy()
        order = order[np.argsort(rank, kind="stable")]
    # Shuffle between interim analyses, so that a usage's position doesn't reveal its period.
    return np.concatenate([rng.permutation(part) for part in np.split(order, INTERIM_SAMPLE_SIZES)])


def apply_stopping_rule(
    design: Design,
    judged: RatedPairs,
    order: Indices,
    seed: int,
    hints: Indices | None = None,
    available: NDArray[np.bool_] | None = None,
    at_once: int = 1,
) -> AnnotationProgress:
    """``judged`` has all annotators' ratings. ``available`` restricts the pairs, for a replay."""
    count, positions = len(order), np.argsort(order)
    ranked = RatedPairs(positions[judged.first], positions[judged.second], judged.rating)
    seen_count = max(chain(ranked.first.tolist(), ranked.second.tolist()), default=0) + 1
    final_size = max(min(count, INTERIM_SAMPLE_SIZES[-1]), seen_count)
    hints = np.zeros(count, np.intp) if hints is None else hints
    available = np.ones((count, count), bool) if available is None else available
    for sample_size in [
        *(size for size in INTERIM_SAMPLE_SIZES if seen_count <= size < final_size),
        final_size,
    ]:
        rng, active = np.random.default_rng([seed, sample_size]), order[:sample_size]
        graph = JudgmentGraph(
            sample_size, ranked, hints[active], available[np.ix_(active, active)], rng
        )
        senses = np.full(count, -1)
        senses[active] = graph.senses
        next_pairs = [
            (int(order[a]), int(order[b])) for a, b in islice(graph.propose_pairs(), at_once)
        ]
        if next_pairs:
            return AnnotationProgress(SequentialResult(Verdict.OPEN), senses, next_pairs)
        settlement = run_interim_analysis(
            build_observations(design, senses), sample_size, sample_size == final_size, rng
        )
        if settlement.verdict != Verdict.OPEN:
            break
    return AnnotationProgress(settlement, senses, [])


def build_observations(design: Design, senses: Indices) -> Observations:
    has_sense = senses >= 0
    return Observations(design[has_sense], np.eye(senses.max() + 1)[senses[has_sense]])
