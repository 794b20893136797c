"""The corrections that a user can apply to a word's senses. They refer to usages by id."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from math import isnan, nan
from typing import Any, NamedTuple

from sensedrift.lexicon.dictionary import Sense
from sensedrift.senses.distributions import SenseInfo

NOT_THIS_WORD = "not this word"
"""The pseudo-sense of names, misprints and other hits to be excluded."""


@dataclass(frozen=True)
class Snapshot:
    """Not a correction: the senses that later steps refer to, for matching in another run."""

    word: str
    stamp: str
    """Identifies the model's senses in the run that the snapshot was taken from."""
    senses: list[dict[str, Any]]
    """As serialized by ``sense_to_json``."""
    members: dict[str, list[str]]


@dataclass(frozen=True)
class Rename:
    """If ``gloss`` is set, ``label`` isn't a new label but the one that the sense must keep."""

    word: str
    sense: str
    label: str | None = None
    gloss: str | None = None


@dataclass(frozen=True)
class Merge:
    word: str
    senses: list[str]
    """The others are merged into the first."""


@dataclass(frozen=True)
class Split:
    word: str
    sense: str
    members: dict[str, list[str]]
    """The usage ids of each new sense."""


@dataclass(frozen=True)
class Label:
    word: str
    senses: dict[str, str]
    """The sense of each usage id. An unknown sense is created with that name."""
    spread: bool = True


Step = Snapshot | Rename | Merge | Split | Label
_STEP_TYPES = {"shown": Snapshot, "rename": Rename, "merge": Merge, "split": Split, "label": Label}
"""The keys are stored and must not change."""


def step_to_json(step: Step) -> dict[str, Any]:
    return {"kind": next(k for k, kind in _STEP_TYPES.items() if type(step) is kind)} | asdict(step)


def step_from_json(stored: Mapping[str, Any]) -> Step:
    step: Step = _STEP_TYPES[stored["kind"]](**{k: v for k, v in stored.items() if k != "kind"})
    return step


def collect_usage_ids(steps: Iterable[Step]) -> set[str]:
    usage_ids: set[str] = set()
    for step in steps:
        if isinstance(step, Snapshot | Split):
            usage_ids.update(*step.members.values())
        elif isinstance(step, Label):
            usage_ids.update(step.senses)
    return usage_ids


class SenseRecord(NamedTuple):
    sense: Sense
    finding: SenseInfo


def sense_to_json(sense: Sense, finding: SenseInfo) -> dict[str, Any]:
    """Serialize all displayed attributes of a sense."""
    return {
        "id": sense.id,
        "label": sense.label,
        "gloss": sense.gloss,
        "pos": finding.pos,
        "phrase": finding.phrase,
        "entry": finding.entry,
        "confidence": None if isnan(finding.confidence) else finding.confidence,
        "runners_up": [
            [entry and entry.label, probability] for entry, probability in finding.runners_up
        ],
        "like": list(finding.like),
        "rest": finding.rest,
    }


def sense_from_json(stored: Mapping[str, Any]) -> SenseRecord:
    finding = SenseInfo(
        pos=stored["pos"],
        phrase=stored["phrase"],
        entry=stored["entry"],
        confidence=nan if stored["confidence"] is None else stored["confidence"],
        runners_up=tuple((None if x is None else Sense("", x), p) for x, p in stored["runners_up"]),
        like=tuple(stored["like"]),
        rest=stored["rest"],
    )
    return SenseRecord(Sense(stored["id"], stored["label"], stored["gloss"]), finding)
