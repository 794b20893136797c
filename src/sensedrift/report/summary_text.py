"""Summarize a result row in plain-language sentences."""

import re
from itertools import combinations
from math import isnan, nan

from sensedrift.analysis.findings import CHANGED, UNCHANGED, UNDETERMINED
from sensedrift.analysis.verdicts import Reason
from sensedrift.lexicon.dictionary import extract_first_clause
from sensedrift.report.verdicts import Row, describe_verdict
from sensedrift.results.data import RunData
from sensedrift.results.schema import to_records
from sensedrift.stats.rates import RateChangeKind
from sensedrift.stats.series import Shape

_UNSCORED_REASONS = Reason.NO_SCORE, Reason.SCREENED_OUT
_SHAPE_TEMPLATES = {
    Shape.STEP: "It changed in one step: the new pattern begins in {when} (95% interval: {reach}).",
    Shape.TREND: "It changed gradually: the trend begins in {onset}, is halfway in {midpoint} "
    "(95% interval: {reach}) and is complete in {ending}.",
    Shape.SPIKE: "It changed for a time, in {stretch}, and then changed back.",
}


def to_percent(share: float) -> int:
    """Round ``share`` to an integer percentage. All displayed shares are rounded here."""
    return round(100 * share)


def format_count(count: int, noun: str) -> str:
    """Return ``1 usage`` or ``1,200 usages``."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def drop_redundant_preposition(text: str) -> str:
    """Remove "in" before a period name such as "before 1900"."""
    return re.sub(r"\bin (?=(before|from) -?\d)", "", text)


def is_doubtful(sense: Row) -> bool:
    return bool(sense.get("doubtful"))


def format_sense_label(sense: Row, result: RunData, whole: bool = False) -> str:
    """Return a sense's label, marked if the dictionary lacks it or its confidence is low.

    With ``whole``, a truncated label is extended to the end of the gloss's first clause.
    """
    label, clause = str(sense["label"]), extract_first_clause(sense["gloss"])
    prefix, ellipsis, rest = label.partition("…")
    if whole and ellipsis:
        starts = (index for index in range(len(prefix)) if clause.startswith(prefix[index:]))
        label = next((prefix[:index] + clause + rest for index in starts), label)
    if sense["listed"] is False and result.record.dictionary:
        return f"{label} (unlisted)"
    return f"{label} (doubtful)" if is_doubtful(sense) else label


def describe_findings(row: Row, result: RunData) -> tuple[str, str, str]:
    """Return short phrases on meaning, contexts and frequency for a row of ``findings``."""
    ordered = result.record.texts.ordered

    def add_date(name: str, phrase: str) -> str:
        if row[name] in (UNCHANGED, UNDETERMINED):
            return str(row[name])
        when = (
            row[f"{name}_when"]
            if len(result.periods) > 2 or (name == "frequency" and not ordered)
            else ""
        )
        return drop_redundant_preposition(f"{phrase} in {when}") if when else phrase

    changed, ratio = "changed" if ordered else "differs", row["frequency_ratio"]
    duration = " for a time" * (row["contexts_shape"] == Shape.SPIKE)
    meaning, contexts = add_date("meaning", changed), add_date("contexts", changed + duration)
    frequency = add_date("frequency", row["frequency"])
    if row["contexts"] == CHANGED:
        collocates = filter(None, [row["rising_collocates"], row["falling_collocates"]])
        contexts += f": {', '.join(collocates)}"
    if row["frequency"] not in (
        UNCHANGED,
        UNDETERMINED,
        RateChangeKind.ARRIVED,
        RateChangeKind.VANISHED,
    ):
        frequency += f" (×{ratio:.0f})" if ratio >= 10 else f" (×{ratio:.2g})"
    if form := row.get("mirrored_by"):
        frequency += f": '{form}' moved the opposite way, and may be another spelling"
    return meaning, contexts, frequency


class Summarizer:
    def __init__(self, result: RunData) -> None:
        self.shares, self.standardised, self.labels = {}, {}, {}
        for row in to_records(result.senses.drop(columns=["example", "period_collocates"])):
            self.shares[row["word"], row["sense"], row["period"]] = row["share"]
            self.standardised[row["word"], row["sense"], row["period"]] = row.get(
                "standardised", nan
            )
            # A label is quoted, and may have a quotation of its own.
            label = format_sense_label(row, result).replace("“", "‘").replace("”", "’")
            self.labels[row["word"], row["sense"]] = label
        texts, self.periods = result.record.texts, result.periods
        self.ordered = texts.ordered
        self.strata = " and ".join(texts.origins.strata) if texts.origins else ""

    def format_share_change(self, row: Row, column: str) -> str:
        """Return text such as ``airplane 0% → 61%`` for the ``rising`` or ``falling`` sense."""
        if not row.get(column):
            return ""
        label, before, after = self._format_shares(row, row[column])
        return f"{label} {before} {'→' if self.ordered else '/'} {after}"

    def summarize_change(self, row: Row, brief: bool = False) -> str:
        if row["reason"] in _UNSCORED_REASONS:
            return describe_verdict(row)
        sentences = [
            self._describe_shift(row),
            *(
                ()
                if brief
                else (self._describe_standardised_shares(row), self._describe_turnover(row))
            ),
        ]
        return " ".join(
            filter(None, [*sentences, describe_verdict(row, bool(row["rising"]), brief)])
        )

    def summarize_series(self, row: Row, brief: bool = False) -> str:
        """Summarize a row of ``series``, which covers all of a word's periods."""
        if row["reason"] in _UNSCORED_REASONS:
            return describe_verdict(row)
        shift = "Its senses' shares differ somewhat between the periods."
        if "rising" in row:
            shift = self._describe_shift(row, dated=True)
        elif row["changed"]:
            shift = ""
        verdict = (
            _describe_shape(row)
            if row["changed"]
            else describe_verdict(row, row.get("rising") != "", brief)
        )
        return f"{shift} {verdict}".strip()

    def _get_period_pair(self, row: Row) -> tuple[str, str]:
        """Return the row's periods; for a series, the two where its rising sense differs most."""
        if "from" in row:
            return row["from"], row["to"]
        shares = {p: self.shares[row["word"], row["rising"], p] for p in self.periods}
        known = [period for period, share in shares.items() if not isnan(share)]
        if not self.ordered:
            return min(known, key=shares.__getitem__), max(known, key=shares.__getitem__)
        return max(combinations(known, 2), key=lambda pair: shares[pair[1]] - shares[pair[0]])

    def _format_shares(self, row: Row, sense: str) -> tuple[str, str, str]:
        before, after = (
            self.shares[row["word"], sense, period] for period in self._get_period_pair(row)
        )
        return self.labels[row["word"], sense], f"{to_percent(before)}%", f"{to_percent(after)}%"

    def _describe_shift(self, row: Row, dated: bool = False) -> str:
        if not row["rising"]:
            return f"Its senses have the same shares {'throughout' if dated else 'in both'}."
        up, down = (self._format_shares(row, row[column]) for column in ("rising", "falling"))
        first, second = self._get_period_pair(row)
        if not self.ordered:
            return (
                f"“{up[0]}” has {up[1]} of usages in {first} and {up[2]} in {second}; "
                f"“{down[0]}” has {down[1]} and {down[2]}."
            )
        when = f" between {first} and {second}" if dated else ""
        rose, fell = (self._choose_verb(row, row[column]) for column in ("rising", "falling"))
        return (
            f"“{up[0]}” {rose} from {up[1]} to {up[2]} of usages{when}, "
            f"and “{down[0]}” {fell} from {down[1]} to {down[2]}."
        )

    def _choose_verb(self, row: Row, sense: str) -> str:
        """Use the raw shares: a sense that rose within every genre can still fall overall."""
        before, after = (
            self.shares[row["word"], sense, period] for period in self._get_period_pair(row)
        )
        return "rose" if after > before else "fell" if after < before else "went"

    def _describe_standardised_shares(self, row: Row) -> str:
        if not (self.strata and row["rising"]):
            return ""
        shares = [
            self.standardised[row["word"], row["rising"], p] for p in self._get_period_pair(row)
        ]
        if any(map(isnan, shares)):
            return ""
        return "With one mix of {} throughout, the first has {}% and {}%.".format(
            self.strata, *map(to_percent, shares)
        )

    def _describe_turnover(self, row: Row) -> str:
        if row["reason"] != Reason.CHANGED or not self.ordered:
            return ""
        return " ".join(
            f"{column.title()}: {', '.join(f'“{label}”' for label in labels)}."
            for column in ("gained", "lost")
            if (
                labels := [
                    self.labels.get((row["word"], s), s) for s in row[column].split(" | ") if s
                ]
            )
        )


def _describe_shape(row: Row) -> str:
    if row.get("stands_apart"):
        return f"The groups differ, {row['stands_apart']} most of all."
    if not row.get("when"):
        return "Across all periods together, it changed."
    interval, duration = (
        " to ".join(dict.fromkeys(row.get(column, "") for column in columns))
        for columns in (("when_low", "when_high"), ("onset", "ending"))
    )
    return _SHAPE_TEMPLATES[row.get("shape", Shape.STEP)].format(
        reach=interval, stretch=duration, **row
    )
