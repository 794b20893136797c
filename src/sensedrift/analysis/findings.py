"""Each word's three findings: on its meaning, its contexts and its frequency."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sensedrift.analysis.fdr import adjust_p_values
from sensedrift.stats.rates import RateChangeKind

MIN_FREQUENCY_RATIO = 1.5
"""A frequency that moved by a smaller factor hasn't changed."""
CHANGED, UNCHANGED, UNDETERMINED = "changed", "no change shown", "can't tell"
_FREQUENCY_SUMMARIES = {
    RateChangeKind.ROSE: "more frequent",
    RateChangeKind.FELL: "less frequent",
    RateChangeKind.PEAKED: "more frequent for a time",
    RateChangeKind.DIPPED: "less frequent for a time",
    RateChangeKind.HIGHER: "different frequency",
    RateChangeKind.LOWER: "different frequency",
}


def add_finding_verdicts(
    tables: Mapping[str, pd.DataFrame], significance: float, ordered: bool
) -> pd.DataFrame:
    """``findings`` with the verdicts of the other ``tables``, and with its own."""
    found, verdicts = tables["findings"].copy(), tables.get("series", tables["changes"])
    meaning = verdicts.drop_duplicates("word").set_index("word").reindex(found["word"])
    when = meaning.get("when", meaning.get("stands_apart", meaning.get("to")))
    changed = meaning["changed"]
    found["meaning"] = np.where(
        changed.isna(), UNDETERMINED, np.where(changed.fillna(False), CHANGED, UNCHANGED)
    )
    found["meaning_when"] = np.where(found["meaning"] == CHANGED, "" if when is None else when, "")
    moved = (found["rising_collocates"] + found["falling_collocates"]) != ""
    large = np.log(found["frequency_ratio"]).abs() >= np.log(MIN_FREQUENCY_RATIO)
    for name, sized, said in ("contexts", moved, CHANGED), ("frequency", large, found["move"]):
        q_values = found[f"{name}_q"] = adjust_p_values(found[f"{name}_p"])
        passed = (q_values <= significance) & sized
        found[name] = np.where(q_values.isna(), UNDETERMINED, np.where(passed, said, UNCHANGED))
    rows = found[["meaning", "contexts", "frequency"]].to_dict("records")
    found["summary"] = [_format_summary(row, ordered) for row in rows]
    return found


def _format_summary(row: Mapping[Any, str], ordered: bool) -> str:
    said = [row["frequency"]] * (
        row["frequency"] in (RateChangeKind.ARRIVED, RateChangeKind.VANISHED)
    )
    contexts = "new contexts" if ordered else "different contexts"
    if row["meaning"] == CHANGED:
        said.append("changed meaning" if ordered else "different meaning")
    elif row["contexts"] == CHANGED and not said:
        said.append(f"same sense, {contexts}" if row["meaning"] == UNCHANGED else contexts)
    if frequency := _FREQUENCY_SUMMARIES.get(row["frequency"]):  # type: ignore[call-overload]
        said.append(frequency)
    return "; ".join(said) or row["meaning"]
