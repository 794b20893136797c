"""Add what a run of an earlier release lacks when it is loaded. Its verdicts are unchanged."""

import numpy as np
import pandas as pd

from sensedrift.analysis.verdicts import Reason


def add_missing_reasons(table: pd.DataFrame, significance: float) -> pd.DataFrame:
    """Derive the column ``reason``, which 0.1.0 didn't store, from the verdicts and figures."""
    if not {"changed", "score"} <= set(table) or "reason" in table:
        return table
    conditions = {
        Reason.NO_SCORE: table["score"].isna(),
        Reason.NO_TEST: table["changed"].isna(),
        Reason.CHANGED: table["changed"].fillna(False).astype(bool),
        Reason.CHANCE: table["q_value"] > significance,
        Reason.EXPLAINED: table["explained_by"] != "",
    }
    reasons = np.select(list(conditions.values()), list(conditions), Reason.TOO_SMALL)
    return table.assign(reason=pd.array(reasons.tolist(), "str"))
