"""The sentence for each reason that a verdict can have."""

from collections.abc import Mapping
from typing import Any

from sensedrift.analysis.verdicts import Assurance, Reason

Row = Mapping[Any, Any]
_CAUSES = {
    "name": "its use as a name",
    "inflection": "a shift in inflection",
    "boilerplate": "one repeated passage",
    "one document": "a single document",
    "context": "a shift within its senses",
    "OCR": "garbled text",
}
_SENTENCES = {
    Reason.CHANGED: "",
    Reason.CHANCE: "That could be chance.",
    Reason.EXPLAINED: "But {cause} accounts for the score.",
    Reason.MIX: "But a different mix of {column} accounts for that.",
    Reason.TOO_SMALL: "That is not chance, but too small to call a change of meaning{drift}.",
    Reason.UNSURE_SIZE: "That is not chance, but it may be too small to call a change of meaning.",
    Reason.NOT_RETESTED: "No verdict: a first, small sample showed too little, so it wasn't "
    "retested. Name the word to have it tested.",
    Reason.SCREENED_OUT: "No verdict: a quick screening saw no sign of change, so its senses "
    "weren't worked out. Name the word to have it read in full.",
    Reason.STABLE: "People's judgments settle it as stable.",
    Reason.UNSUPPORTED: "No verdict: too few documents support it.",
    Reason.ENTANGLED: "No verdict: too few usages are left to tell it from another cause ({note}).",
    Reason.TOO_FEW: "No verdict: too few documents. Among so many words, not even a complete "
    "change could be told from chance.",
    Reason.UNSETTLED: "No verdict: the judgments so far don't settle it.",
    Reason.NO_TEST: "No verdict: {note}.",
    Reason.NO_SCORE: "No score: {note}.",
}
_ASSURANCES = {
    Assurance.SMALL: "Any change is shown to be small; one of {detectable:.2f} could have been "
    "detected.",
    Assurance.TOO_FEW: "The texts are too few to rule out a change of up to {effect_high:.2f}; one "
    "of {detectable:.2f} could have been detected.",
}
_BRIEF_ASSURANCES = {
    Assurance.SMALL: "Any change is shown to be small.",
    Assurance.TOO_FEW: "The texts are too few to rule out a change.",
}


def is_note_in_sentence(row: Row) -> bool:
    return "{note}" in _SENTENCES[Reason(row["reason"])]


def describe_verdict(row: Row, has_moved: bool = True, brief: bool = False) -> str:
    """Return the sentence that follows the one on the shares. ``brief`` omits the figures."""
    reason = Reason(row["reason"])
    sentence = _SENTENCES[reason].format(
        note=row["note"],
        cause=_CAUSES.get(row["explained_by"]),
        column=row["explained_by"],
        drift=", beyond the drift that other words share" if row["drift"] > 0 else "",
    )
    # If no share moved, a negative verdict needs no explanation.
    if not has_moved and reason in (Reason.CHANCE, Reason.TOO_SMALL, Reason.EXPLAINED):
        sentence = ""
    if sentence and reason is Reason.EXPLAINED:
        return f"{sentence} Without it, the shift is small."
    assurance = (
        (_BRIEF_ASSURANCES if brief else _ASSURANCES)
        .get(row.get("assurance", ""), "")
        .format_map(row)
    )
    return f"{sentence} {assurance}".strip()


def format_short_verdict(row: Row) -> str:
    """Return the verdict as a cell of a terminal table."""
    reason = Reason(row["reason"])
    if reason.changed is not False:
        return "yes" if reason.changed else "?"
    is_explained = reason in (Reason.EXPLAINED, Reason.MIX)
    cause = row["explained_by"] if is_explained else row.get("assurance")
    return f"no: {cause.replace('_', ' ')}" if cause else "no"
