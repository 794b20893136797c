"""Choose which words of a search get more usages encoded, and which usages those are."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sensedrift.analysis.search.screening import MAX_PAIRWISE_USAGES, ScreeningResult
from sensedrift.analysis.study import Study
from sensedrift.analysis.verdicts import compute_size_margin
from sensedrift.methods.word import Word, iter_original_spans
from sensedrift.senses.subsenses import sample_evenly
from sensedrift.stats.measures import Floats
from sensedrift.stats.scores import two_sample_z
from sensedrift.stats.series import Contrast
from sensedrift.stats.shift import MIN_EFFECT

SCREENING_WINDOW = 128
"""Screening encodes most words of a sentence, so overlapping windows would only cost time."""
SCREENING_SAMPLE_SIZE = 24
"""The minimum number of usages per period that screening encodes of a word."""
MIN_SCREENED_WORDS = 100
"""With fewer words, too large a share would pass screening for it to save time."""
MIN_PASSING_SHARE, MIN_PASSING_COUNT = 0.15, 40
"""This share of the top-ranked words, and at least this number, always pass screening."""
MIN_SCREENING_SEPARATION = 0.04
"""A word with this separation under the fast encoder also passes."""
MAX_CANDIDATE_P_VALUE = 0.1
MIN_CANDIDATE_EFFECT = 0.8 * MIN_EFFECT
_CONTEXT_WORDS, _CONTEXT_CHARACTERS = 3, 40


def is_worth_screening(words: Sequence[Word]) -> bool:
    return len(words) >= MIN_SCREENED_WORDS


def truncate_sample(
    word: Word, max_count: float, draw_limits: dict[str, float] | None = None
) -> Word:
    """Keep the first ``max_count`` usages per period, and all below the period's draw limit."""
    usages = word.usages[word.usages["role"].isna()] if "role" in word.usages else word.usages
    periods = usages["period"].tolist()
    first_rows = {period: row for row, period in reversed(list(enumerate(periods)))}
    is_kept = np.array(
        [row - first_rows[period] < max_count for row, period in enumerate(periods)], bool
    )
    if draw_limits:
        is_kept |= usages["draw"].to_numpy() < [draw_limits[period] for period in periods]
    return replace(word, usages=usages[is_kept])


def compute_draw_limits(words: Sequence[Word], periods: Sequence[str]) -> dict[str, float]:
    """Return for each period the draw below which nearly all sentences are encoded anyway.

    Words of median frequency need those sentences, so more frequent words use all their usages in
    them. Each sample remains uniform.
    """
    median_counts = np.median([word.counts for word in words], axis=0).clip(1)
    return dict(zip(periods, SCREENING_SAMPLE_SIZE / median_counts / 2, strict=True))


def has_shifted(result: ScreeningResult, drift: float, significance: float) -> bool:
    """Return whether the shift in senses justifies encoding more usages."""
    max_p_value = min(max(MAX_CANDIDATE_P_VALUE, 2 * significance), 1)
    return (
        compute_size_margin(result.effect, drift, MIN_CANDIDATE_EFFECT) >= 0
        and result.p_value <= max_p_value
    )


def compute_priority(word: Word, result: ScreeningResult, totals: Floats, study: Study) -> float:
    """Sum the signs of change, each roughly a z-score. ``totals`` are all words' counts by period.

    The fast encoder often misses a new sense that shows in the word's neighbours or frequency. All
    terms but the separation are capped, since over a century they are high for every word.
    """
    before, after = (
        np.take(word.counts, side).sum() / totals[list(side)].sum() for side in result.contrast
    )
    frequency_score = min(6 * abs(np.log(after / before)), 2)
    context_score = np.clip(_compute_context_z_score(word, result.contrast, study), -2, 2)
    vector_score = result.separation**0.5 / 0.06 + 0.7 * np.clip(result.standard_errors, 0, 3)
    return float(vector_score + context_score + frequency_score)


def _compute_context_z_score(word: Word, contrast: Contrast, study: Study) -> float:
    sides = np.array([np.isin(study.get_period_indices(word), side) for side in contrast])
    rows = np.flatnonzero(sides.any(0))
    rows = rows[sample_evenly(len(rows), MAX_PAIRWISE_USAGES)]
    split: Callable[[str], list[str]] = list if study.language.segmented else str.split
    bags = []
    for text, start, end in iter_original_spans(word.usages.iloc[rows]):
        left = split(text[max(start - _CONTEXT_CHARACTERS, 0) : start].lower())[-_CONTEXT_WORDS:]
        right = split(text[end : end + _CONTEXT_CHARACTERS].lower())[:_CONTEXT_WORDS]
        bags.append({*left, *right, (*left[-1:], None), (None, *right[:1])})
    counts = Counter(feature for bag in bags for feature in bag)
    column = {
        feature: n for n, feature in enumerate(feature for feature in counts if counts[feature] > 1)
    }
    indicators = np.zeros((len(bags), len(column)), np.float32)
    for row, bag in zip(indicators, bags, strict=True):
        row[[column[feature] for feature in bag if feature in column]] = 1
    shares = indicators.mean(0)
    standardised = (indicators - shares) / np.sqrt(shares * (1 - shares) + 1e-3)
    documents = pd.factorize(word.usages["unit"].to_numpy()[rows])[0]
    return two_sample_z(standardised, sides[1, rows], documents)
