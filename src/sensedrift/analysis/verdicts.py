"""Derive each verdict and its reason from scores and p-values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd

from sensedrift.methods.protocol import Method
from sensedrift.settings import Settings
from sensedrift.stats.shift import MIN_EFFECT, MIN_EFFECT_LOWER_BOUND


class Reason(StrEnum):
    """Why a row has its verdict. The values are stored, and docs/results.md describes each."""

    CHANGED = "changed"
    CHANCE = "chance"
    EXPLAINED = "explained"
    MIX = "mix"
    TOO_SMALL = "too_small"
    UNSURE_SIZE = "unsure_size"
    NOT_RETESTED = "not_retested"
    SCREENED_OUT = "screened_out"
    STABLE = "stable"
    UNSUPPORTED = "unsupported"
    ENTANGLED = "entangled"
    TOO_FEW = "too_few"
    UNSETTLED = "unsettled"
    NO_TEST = "no_test"
    NO_SCORE = "no_score"

    @property
    def changed(self) -> bool | None:
        """The verdict, or None if there is none."""
        return None if self in _REASONS_WITHOUT_VERDICT else self is Reason.CHANGED


_REASONS_WITHOUT_VERDICT = {
    Reason.UNSUPPORTED, Reason.ENTANGLED, Reason.TOO_FEW, Reason.UNSETTLED, Reason.NO_TEST,
    Reason.NO_SCORE, Reason.NOT_RETESTED, Reason.SCREENED_OUT,
}  # fmt: skip


_COLUMN_DEFAULTS = {"effect_low": 1.0, "caveat": "", "settled": ""}
"""Values that don't affect the verdict, for columns that a table lacks, as in 0.1.0."""


class Assurance(StrEnum):
    """Whether a negative verdict rules out a change."""

    SMALL = "small"
    TOO_FEW = "too_few"


def compute_size_margin[T: (float, pd.Series)](
    effect: T, drift: T, minimum: float = MIN_EFFECT
) -> T:
    """Return a value that is at least 0 if ``effect`` exceeds ``drift`` by ``minimum``.

    Independent shifts add in squares, so the drift is subtracted from the squared effect.
    """
    return effect**2 - drift**2 - minimum**2


@dataclass(frozen=True)
class Rule:
    """A change is significant, large enough, supported by several units, and not confounded."""

    significance: float
    """With 1, only the size decides."""
    threshold: float | None = None
    """The minimum score. If None, the effect must exceed the drift by ``MIN_EFFECT``."""

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings.significance, settings.threshold)

    def apply_to_tables(
        self, tables: Mapping[str, pd.DataFrame], method: Method
    ) -> dict[str, pd.DataFrame]:
        """Add verdicts to ``changes`` and ``series``. A word changed if any of its steps did."""
        results = {"changes": (steps := self.apply(tables["changes"]))}
        if "series" in tables:
            series_rule = (
                self if method.threshold_applies_to_series else replace(self, threshold=None)
            )
            has_changed_step = tables["series"]["word"].isin(
                steps["word"][steps["changed"].fillna(False)]
            )
            results["series"] = series_rule.apply(tables["series"], has_changed_step)
        return results

    def apply(self, table: pd.DataFrame, known_changed: pd.Series | bool = False) -> pd.DataFrame:
        """Add ``reason``, ``changed`` and ``assurance``. ``known_changed`` overrides the rule."""
        completed = table.assign(**{k: v for k, v in _COLUMN_DEFAULTS.items() if k not in table})
        caveat, drift = completed["caveat"], table["drift"].fillna(0)
        if self.threshold is None:
            is_large = compute_size_margin(table["effect"], drift) >= 0
        else:
            is_large = table["score"] >= self.threshold
        requires_test, is_default = self.significance < 1, self == Rule(Settings.significance)
        settled = completed["settled"] if is_default else pd.Series("", table.index)
        is_chance = table["q_value"] > self.significance
        # A row's reason is the first whose condition holds.
        cases = [
            (Reason.CHANGED, (settled == "changed") | known_changed),
            (Reason.SCREENED_OUT, caveat == Reason.SCREENED_OUT),
            (Reason.NO_SCORE, table["score"].isna()),
            (Reason.STABLE, settled == "stable"),
            (Reason.UNSETTLED, settled != ""),
            (Reason.CHANGED, is_large & (not requires_test)),
            (Reason.NOT_RETESTED, (caveat == Reason.NOT_RETESTED) & requires_test),
            (Reason.NO_TEST, table["q_value"].isna() & requires_test),
            (Reason.MIX, caveat == Reason.MIX),
            (Reason.TOO_FEW, is_chance & (caveat == Reason.TOO_FEW)),
            (Reason.CHANCE, is_chance),
            (Reason.EXPLAINED, table["explained_by"] != ""),
            (Reason.TOO_SMALL, ~is_large),
            (Reason.UNSUPPORTED, caveat == Reason.UNSUPPORTED),
            (Reason.ENTANGLED, caveat == Reason.ENTANGLED),
            (
                Reason.UNSURE_SIZE,
                (completed["effect_low"] < MIN_EFFECT_LOWER_BOUND) & (self.threshold is None),
            ),
        ]
        names, conditions = zip(*cases, strict=True)
        reasons = np.select(conditions, names, Reason.CHANGED).tolist()
        changed = pd.array([Reason(reason).changed for reason in reasons], "boolean")
        table = table.assign(changed=changed, reason=reasons)
        if "effect_high" not in table:
            return table
        is_small = (compute_size_margin(table["effect_high"], drift) < 0) | (settled == "stable")
        assurance = np.where(is_small, Assurance.SMALL, Assurance.TOO_FEW)
        # A cause explains a shift only if the residual shift is small.
        assurance[table["reason"] == Reason.EXPLAINED] = Assurance.SMALL
        return table.assign(assurance=np.where(table["changed"].fillna(True), "", assurance))
