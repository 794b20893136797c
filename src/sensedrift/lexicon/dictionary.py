"""The interface between a dictionary and the rest of the package."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Sense:
    id: str
    label: str
    gloss: str = ""
    """Empty for an induced sense that is in no dictionary."""
    lemma: str = ""
    definition: str = ""
    """The synonyms and the gloss together: the input of the gloss encoder."""
    examples: tuple[str, ...] = ()
    count: int = 0
    """Its frequency in a sense-tagged corpus, if the dictionary provides it."""
    synset: int | None = None
    """Its row in the bundled WordNet, if it is from there."""
    pos: str = ""
    """``n``, ``v``, ``a`` or ``r``, if the dictionary provides it."""


Entries = Mapping[str, Sequence[Sense]]
"""Each target's senses in the dictionary."""


class Dictionary(Protocol):
    name: str

    def get_senses(self, lemma: str, pos: str | None = None) -> list[Sense]:
        """The senses of ``lemma``; ``pos`` is ``n``, ``v``, ``a``, ``r`` or None for all."""
        ...


_TRAILING_STOP_WORDS = {"that", "which", "with", "from", "into", "about"}


def extract_first_clause(gloss: str) -> str:
    return " ".join(re.sub(r"\([^)]*\) *", "", gloss).split(";")[0].split() or gloss.split())


def build_short_label(synonyms: Sequence[str], gloss: str) -> str:
    """Return a label of a few words: a synonym, and the beginning of ``gloss``."""
    words = extract_first_clause(gloss).split()
    kept = words[: 7 if synonyms else 11]
    while len(kept) > 1 and len(" ".join(kept)) > (42 if synonyms else 52):
        kept.pop()
    # A truncated gloss reads better without function words at its end.
    while 3 < len(kept) < len(words) and (len(kept[-1]) < 4 or kept[-1] in _TRAILING_STOP_WORDS):
        kept.pop()
    opening = " ".join(kept)[:60].rstrip(",:") + "…" * (kept != words)
    return f"{synonyms[0]}: {opening}" if synonyms and synonyms[0] not in opening else opening
