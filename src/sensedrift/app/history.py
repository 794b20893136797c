"""A word's undo and redo history, as the page describes it."""

from collections.abc import Sequence
from dataclasses import replace

from sensedrift.report.summary_text import format_count
from sensedrift.results.corrections import Correction, Corrections
from sensedrift.results.data import RunData
from sensedrift.senses.steps import NOT_THIS_WORD, Label, Merge, Rename, Snapshot, Split, Step


def get_last_correction(corrections: Corrections, word: str) -> Correction | None:
    """Return the steps that an undo of ``word`` would remove."""
    for entry in reversed(corrections.entries):
        if steps := tuple(step for step in entry.steps if step.word == word):
            return replace(entry, steps=steps)
    return None


def describe_last_correction(result: RunData, word: str) -> str:
    """Return a phrase such as ``labelled 3 lines “aircraft”``, or "" if there is no correction."""
    if not (entry := get_last_correction(result.corrections, word)):
        return ""
    steps = result.corrections.get_steps(word)
    earlier = steps[: -len(entry.steps)] + [s for s in entry.steps if isinstance(s, Snapshot)]
    labels = result.get_sense_labels(word)
    known = {sense for step in earlier for sense in _list_senses(step)} | {f"{word}#other"}
    phrases = (_describe_step(step, labels, known) for step in entry.steps)
    return " and ".join(filter(None, phrases))


def _list_senses(step: Step) -> Sequence[str]:
    if isinstance(step, Snapshot | Split):
        return list(step.members)
    return list(step.senses.values()) if isinstance(step, Label) else ()


def _describe_step(step: Step, labels: dict[str, str], known_senses: set[str]) -> str:
    def quote(sense: str) -> str:
        return f"“{labels.get(sense, sense)}”"

    match step:
        case Rename(gloss=None):
            return f"renamed a sense to “{step.label}”"
        case Rename():
            return f"changed the gloss of {quote(step.sense)}"
        case Merge():
            if step.senses[0] == NOT_THIS_WORD:
                return "set a sense apart as not this word"
            return f"merged senses into {quote(step.senses[0])}"
        case Split():
            return "split a sense in two"
        case Label():
            lines, senses = format_count(len(step.senses), "line"), set(step.senses.values())
            if len(senses) != 1:
                return f"labelled {lines}" if senses else "gave the same label again"
            if (sense := senses.pop()) == NOT_THIS_WORD:
                return f"set {lines} apart as not this word"
            if sense in known_senses:
                return f"labelled {lines} {quote(sense)}"
            return f"made the new sense {quote(sense)} from {lines}"
    return ""
