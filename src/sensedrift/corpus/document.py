"""The data types that every reader yields, and the options that it takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sensedrift.corpus.dates import parse_date

UNTAGGED = "untagged"
"""The part of speech of an untagged word in a source that tags all of its targets."""
NO_GROUP = "\0"
"""The group of a row with an empty group cell, so that its year isn't used as a group."""


class Token(NamedTuple):
    start: int
    end: int
    lemma: str | None = None
    """If None, the lemmatizer decides. Alternatives are separated by ``|``."""
    pos: str | None = None
    """``n``, ``v``, ``a``, ``r``, ``name``, or ``x`` for any other known part of speech."""
    spelling: str | None = None
    """The modernized spelling that an editor supplied."""


class TaggedSentence(NamedTuple):
    """A sentence that its source has tokenized."""

    text: str
    words: list[Token]


class AnnotatedText(NamedTuple):
    """Running text in which the source annotates some or all tokens."""

    text: str
    words: list[Token]


class MarkedUsage(NamedTuple):
    """A usage with target offsets from its source. The offsets aren't validated."""

    word: str
    text: str
    start: int
    end: int
    identifier: str


@dataclass
class Document:
    name: str
    content: Iterable[str | TaggedSentence | AnnotatedText | MarkedUsage]
    """Strings are consecutive chunks of running text. Iterate once, before the next document."""
    dates: tuple[str, ...] = ()
    """The date candidates from the source, in order of priority."""
    group: str = ""
    place: str = ""
    """The location in the file, if ``name`` doesn't identify it."""
    about: Mapping[str, str] = field(default_factory=dict)
    """Metadata such as the author or genre, keyed by ``normalize_column_name``."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The normalized speaker and genre values of ``about``, set once the period is assigned."""
    rival: tuple[str, str, str] | None = None
    """If two date columns disagree: both column names, and the second column's value."""
    shuffled: bool = False
    """Whether its sentences come from unknown texts, in no order."""
    notes: tuple[str, ...] = ()
    """Choices that the reader made by content. The first document of a source carries them."""

    @property
    def date(self) -> str:
        """The first parseable value of ``dates``, unparsed, or else the first non-empty one."""
        candidates = list(filter(None, self.dates))
        return next(filter(parse_date, candidates), next(iter(candidates), ""))


@dataclass(frozen=True)
class ReadOptions:
    """User options that control how files are read."""

    text_column: str | None = None
    date_column: str | None = None
    group_column: str | None = None
    encoding: str | None = None
    speakers: tuple[str, ...] = ()
    """The normalized names of the columns that may identify the speaker."""
    kinds: tuple[str, ...] = ()
    """The normalized names of the columns that may define strata, such as ``genre``."""
    prefers_groups: bool = False
    """Whether a column such as ``region`` defines the periods even if there are dates."""
    lang: str | None = None
    """The language in which broken words are looked up. If None, it is identified per source."""
