"""Read sources into batches of documents, each of which becomes one shard."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sensedrift.corpus.document import (
    AnnotatedText,
    Document,
    MarkedUsage,
    ReadOptions,
    TaggedSentence,
)
from sensedrift.corpus.plain_text import slice_at_breaks
from sensedrift.corpus.source import Source
from sensedrift.languages.sentences import CHUNK_LENGTH
from sensedrift.runtime.drop_counter import DropCounter

Part = str | TaggedSentence | AnnotatedText | MarkedUsage


@dataclass
class Fragment:
    """A document, or the part of a very long one that is in one batch."""

    source_key: str
    document: Document
    """Without its content, which is in ``parts``."""
    id_prefix: str
    """What the ids of its sentences are derived from, besides their text."""
    parts: list[Part] = field(default_factory=list)
    is_continuation: bool = False
    opening: str = ""
    """For a continuation: the document's first characters, which determine its line wrapping."""
    preceding: list[Part] = field(default_factory=list)
    """For a continuation: the end of the previous fragment, which has its first sentence's lead."""


@dataclass
class Batch:
    source_keys: list[str]
    number: int = 0
    """Its position among the batches of a large source."""
    fragments: list[Fragment] = field(default_factory=list)
    completed: dict[str, tuple[DropCounter, DropCounter]] = field(default_factory=dict)
    """For each source that ends in this batch: what its reader dropped, and what it mended."""


def hash_strings(*parts: str) -> int:
    """Return the 56-bit hash that usage ids consist of. Stored corrections depend on it."""
    encoded = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=7).digest())


def read_batches(
    sources: dict[str, Source], reading: ReadOptions, max_characters: float
) -> Iterator[Batch]:
    """Start a batch after ``max_characters``. Only a document longer than that is split."""
    batch, batch_size = Batch(list(sources)), 0
    for key, source in sources.items():
        tallies = DropCounter(), DropCounter()
        for document in source.read_documents(reading, *tallies):
            if batch_size >= max_characters:
                yield batch
                batch, batch_size = Batch(batch.source_keys, batch.number + 1), 0
            fragment = Fragment(key, replace(document, content=()), _get_id_prefix(document))
            batch.fragments.append(fragment)
            fragment_size = 0
            for part in document.content:
                if fragment_size >= max_characters:
                    if isinstance(part, str):
                        fragment.parts.append(head := "".join(slice_at_breaks([part], 0, 1)))
                        part = part[len(head) :]
                    yield batch
                    fragment = _continue_fragment(fragment)
                    batch = Batch(batch.source_keys, batch.number + 1, [fragment])
                    batch_size = fragment_size = 0
                fragment.parts.append(part)
                fragment_size += (size := len(get_text(part)))
                batch_size += size
        batch.completed[key] = tallies
    yield batch


def get_text(part: Part) -> str:
    return part if isinstance(part, str) else part.text


def _continue_fragment(fragment: Fragment) -> Fragment:
    opening = "".join(part for part in fragment.parts if isinstance(part, str))[:CHUNK_LENGTH]
    return replace(
        fragment,
        parts=[],
        is_continuation=True,
        opening=fragment.opening or opening,
        preceding=fragment.parts[-2:],
    )


def _get_id_prefix(document: Document) -> str:
    if document.name == document.place and isinstance(document.content, list):
        # A row's number changes as rows are added, and its text doesn't.
        return f"{hash_strings(document.date, *map(get_text, document.content)):014x}"
    return document.name.rpartition("/")[2]
