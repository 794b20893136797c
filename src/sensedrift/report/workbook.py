"""Export a result as one workbook with self-explanatory column headings."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
from pandas.api.types import is_bool_dtype

from sensedrift.analysis.findings import UNCHANGED, UNDETERMINED
from sensedrift.report.methods import write_methods_paragraph
from sensedrift.results.data import RunData
from sensedrift.results.spreadsheet import write_workbook

SHEET_TITLES = {
    "findings": "Findings",
    "series": "Meaning over all periods",
    "changes": "Meaning between periods",
    "senses": "Senses",
    "group_changes": "Groups",
    "group_shares": "Senses by group",
    "usages": "Usages",
    "set_apart": "Not this word",
    "turnover": "Words that came or went",
}
_HEADINGS = {
    "from": "Earlier period",
    "to": "Later period",
    "uses_from": "Hits, earlier",
    "uses_to": "Hits, later",
    "scored_from": "Usages scored, earlier",
    "scored_to": "Usages scored, later",
    "units_from": "Sources, earlier",
    "units_to": "Sources, later",
    "duplicates_from": "Duplicates, earlier",
    "duplicates_to": "Duplicates, later",
    "low": "95% interval, from",
    "high": "95% interval, to",
    "p_value": "p",
    "q_value": "q (p, corrected for many tests)",
    "effect": "Shift in senses",
    "effect_low": "Shift, at least",
    "effect_high": "Shift, at most",
    "raw_effect": "Shift, genres as they are",
    "drift": "Shift of other words",
    "detectable": "Least shift that could be found",
    "assurance": "What a no is worth",
    "rising": "Rising sense",
    "falling": "Falling sense",
    "gained": "Senses gained",
    "lost": "Senses lost",
    "when_low": "When, at the earliest",
    "when_high": "When, at the latest",
    "sense": "Sense id",
    "label": "Sense",
    "listed": "In the dictionary",
    "pos": "Part of speech",
    "like": "Near in meaning to",
    "confidence": "Confidence in the name",
    "standardised": "Share, with one mix of genres",
    "weight": "Weight of the sense",
    "difference": "Difference from the other groups",
    "frequency_ratio": "Frequency, later over earlier",
}
_SUFFIX_HEADINGS = {
    "_when_low": ": at the earliest",
    "_when_high": ": at the latest",
    "_when": ": when",
}
_INTERNAL_COLUMNS = {
    "x",
    "y",
    "branch",
    "caveat",
    "move",
    "unit",
    "speaker_unit",
    "stratum",
    "identifier",
}
_SENSE_ID_COLUMNS = ("rising", "falling", "gained", "lost")
_DATE_COLUMNS = {
    "changed": [
        "when",
        "when_low",
        "when_high",
        "shape",
        "onset",
        "midpoint",
        "ending",
        "stands_apart",
    ],
    "differs": ["difference_when"],
    "contexts": ["contexts_shape", "contexts_when", "contexts_when_low", "contexts_when_high"],
    "frequency": ["frequency_when", "frequency_when_low", "frequency_when_high"],
}
"""The columns that date a change, keyed by the column that holds its verdict."""


def format_heading(column: str) -> str:
    for suffix, replacement in _SUFFIX_HEADINGS.items():
        column = column.replace(suffix, replacement) if column.endswith(suffix) else column
    return _HEADINGS.get(column) or column.replace("_", " ").capitalize()


def substitute_sense_labels(table: pd.DataFrame, result: RunData) -> pd.DataFrame:
    """Return ``table`` with sense ids replaced by, or accompanied by, their labels."""
    senses = result.senses.drop_duplicates(["word", "sense"])
    labels = senses.set_index(["word", "sense"])["label"].to_dict()

    def get_labels(column: str) -> list[str]:
        cells = zip(table["word"].tolist(), table[column].tolist(), strict=True)
        return ["; ".join(labels.get((w, s), s) for s in cell.split(" | ")) for w, cell in cells]

    table = table.assign(**{name: get_labels(name) for name in _SENSE_ID_COLUMNS if name in table})
    if "sense" in table and "label" not in table:
        table.insert(table.columns.get_loc("sense") + 1, "label", get_labels("sense"))
    return table


def _clear_dates_without_change(table: pd.DataFrame) -> pd.DataFrame:
    """Blank the dates of candidate changes that the tests rejected."""
    table = table.copy()
    for verdict, columns in _DATE_COLUMNS.items():
        if verdict in table:
            values = table[verdict]
            is_change = (
                values.fillna(False)
                if is_bool_dtype(values)
                else ~values.isin([UNCHANGED, UNDETERMINED])
            )
            table.loc[~is_change, table.columns.intersection(columns)] = ""
    return table


def save_workbook(result: RunData, words: Collection[str] | None, path: Path) -> None:
    sheets = {}
    for name, title in SHEET_TITLES.items():
        if (table := result.tables.get(name)) is not None:
            table = substitute_sense_labels(
                table if words is None else table[table["word"].isin(words)], result
            )
            table = _clear_dates_without_change(table).drop(
                columns=_INTERNAL_COLUMNS.intersection(table)
            )
            rounded = table.select_dtypes("float64").map(lambda value: float(f"{value:.3g}"))
            sheets[title] = [table.assign(**rounded).rename(columns=format_heading)]
    paragraph, references = write_methods_paragraph(result)
    accounts = result.record.texts.format_accounts().items()
    lines = [
        paragraph,
        *references,
        *(f"{kind}: {line}" for kind, account_lines in accounts for line in account_lines),
    ]
    write_workbook(sheets, path, {"Methods": lines})
