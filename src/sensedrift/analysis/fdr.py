"""False discovery rate control: convert p-values to q-values."""

import pandas as pd

from sensedrift.analysis.verdicts import Reason

_SKIPPED_REASONS = Reason.NOT_RETESTED, Reason.SCREENED_OUT


def compute_q_values(table: pd.DataFrame) -> pd.Series:
    """Apply the Benjamini-Hochberg correction to the rows that have a p-value.

    A word that screening skipped counts as a test with p = 1, so selecting candidates can't add
    false discoveries.
    """
    is_skipped = table["caveat"].isin(_SKIPPED_REASONS)
    return adjust_p_values(table["p_value"].mask(is_skipped, 1)).mask(is_skipped)


def adjust_p_values(p_values: pd.Series, families: pd.Series | None = None) -> pd.Series:
    """Return Benjamini-Hochberg q-values, computed within each of ``families`` if given."""
    descending = p_values.dropna().astype(float).sort_values(ascending=False)
    family = descending.notna() if families is None else families[descending.index]
    by_family = descending.groupby(family)
    adjusted = descending * by_family.transform("size") / (by_family.cumcount(ascending=False) + 1)
    return adjusted.groupby(family).cummin().clip(upper=1).reindex(p_values.index)


def compute_step_q_values(
    steps: pd.DataFrame, words: pd.DataFrame, significance: float
) -> pd.Series:
    """Correct within each word, and for the selection of words (Benjamini and Bogomolov 2014).

    A step's q-value is never below that of its word.
    """
    tested = words["p_value"].notna() | words["caveat"].isin(_SKIPPED_REASONS)
    selected_share = max((words["q_value"] <= significance).sum(), 1) / max(tested.sum(), 1)
    within = adjust_p_values(steps["p_value"], steps["word"])
    word_q_values = steps["word"].map(words.set_index("word")["q_value"]).astype(float)
    return (within / selected_share).clip(word_q_values, 1)
