"""The options of a query on the index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.periods import Calendar
from sensedrift.corpus.selection import Condition, MetadataTable


@dataclass(frozen=True)
class DocumentQuery:
    """Which documents are selected, and their periods."""

    reading: ReadOptions
    calendar: Calendar
    where: tuple[Condition, ...] = ()
    lookup: MetadataTable | None = None
    by: str = ""
    """A column, each of whose values gets a sample of its own."""


@dataclass(frozen=True)
class WordQuery:
    """Which tokens are hits."""

    lang: str
    words: tuple[str, ...] | None = None
    """None takes every marked usage."""
    lemmas_only: bool = False
    forms: tuple[tuple[str, str], ...] = ()
    """Pairs of a word and another form that is to count for it."""
    exact: bool = False
    match_case: bool = False
    exclude: tuple[str, ...] = ()
    """Phrases within which a target doesn't count."""
    finds_near: bool = False
    """Whether unknown forms one letter from a target are hits too, of a word with ``NEAR``."""

    def restrict(self, words: Sequence[str]) -> Self:
        """Return the query for only these ``words``, which may include further ones."""
        return replace(
            self,
            words=tuple(words),
            forms=tuple(pair for pair in self.forms if pair[0] in words),
            lemmas_only=self.lemmas_only and set(words) <= set(self.words or ()),
        )
