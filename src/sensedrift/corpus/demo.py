"""The demo corpus: early and recent State of the Union addresses."""

from pathlib import Path

import pandas as pd

DATA_DIRECTORY = Path(__file__).parents[1] / "data/sotu"
INPUTS = {
    "1790-1860": DATA_DIRECTORY / "early.jsonl.xz",
    "1970-2026": DATA_DIRECTORY / "recent.jsonl.xz",
}


def demo_corpus() -> pd.DataFrame:
    """Load the State of the Union addresses that the demo compares.

    Returns:
        One row per address, with the columns ``document``, ``date`` and ``text``.

    Example:
        >>> list(demo_corpus().columns)
        ['document', 'date', 'text']
    """
    tables = (pd.read_json(path, lines=True, dtype=False) for path in INPUTS.values())
    return pd.concat(tables, ignore_index=True)
