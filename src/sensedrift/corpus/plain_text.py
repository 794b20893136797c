"""Documents from plain text."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched

from sensedrift.corpus.cleaning.line_breaks import HYPHENS
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.nexis import is_nexis, split_articles
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

TEXT_CHUNK_SIZE = 1 << 18
_GUTENBERG_MARKER = re.compile(
    r"(?im)^[ \t]*(?:\*{3} ?(START|END) OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,300}\*{3}"
    r"|\*(END)\*? ?THE SMALL PRINT.*"
    r"|(End) of (?:the |this )?Project Gutenberg(?:'s| e-?(?:book|text)).*)"
)
_BREAK_PATTERNS = tuple(map(re.compile, (r"\n[ \t]*\n", r"\w{5}[.!?]\s|[。！？]", r"\w\n", " ")))
"""The positions at which a text may be split, in order of preference."""


def read_plain(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    yield Document(file.name, read_text_chunks(file, options, counter))


def read_nexis_text(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    return split_documents(file.name, file.read_text(options.encoding), counter)


def split_documents(name: str, text: str, counter: DropCounter) -> Iterator[Document]:
    """Yield the articles of a Nexis download, or else ``text`` as one document."""
    if is_nexis(text):
        yield from split_articles(name, text, counter)
    else:
        yield Document(name, [text])


def read_leipzig(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """A Leipzig corpus has one numbered sentence per line, in random or alphabetical order."""
    sentences = (line.partition("\t")[2].strip() for line in file.read_lines(options.encoding))
    chunks = ("\n\n".join(batch) + "\n\n" for batch in batched(sentences, 1000, strict=False))
    yield Document(file.name, chunks, shuffled=True)


def read_text_chunks(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[str]:
    def read_chunks() -> Iterator[str]:
        with file.open_text(options.encoding) as stream:
            while chunk := stream.read(TEXT_CHUNK_SIZE) + stream.readline(1000):
                # A word that is broken at a hyphen must be cleaned within one chunk.
                if chunk[-20:].rstrip().endswith(tuple(HYPHENS)):
                    chunk += stream.read(1000) + stream.readline(1000)
                if chunk.count("\0") > 3 + len(chunk) / 50:
                    raise InputError(f"{file} isn't text, or needs another --encoding.")
                yield chunk

    return strip_gutenberg_boilerplate(read_chunks(), file.name, counter)


def slice_at_breaks(chunks: Iterable[str], start: int, end: int) -> Iterator[str]:
    """Yield the text between the breaks after ``start`` and ``end``.

    Adjacent slices meet exactly.
    """
    offset = 0
    for chunk in chunks:
        if offset >= end:
            return
        yield chunk[_find_next_break(chunk, start - offset) : _find_next_break(chunk, end - offset)]
        offset += len(chunk)


def _find_next_break(chunk: str, offset: int) -> int:
    if offset <= 0:
        return 0
    matches = (pattern.search(chunk, offset) for pattern in _BREAK_PATTERNS)
    return next((match.end() for match in matches if match), len(chunk))


def strip_gutenberg_boilerplate(
    chunks: Iterable[str], name: str, counter: DropCounter
) -> Iterator[str]:
    """Keep only the text between Project Gutenberg's START and END, also in concatenated files."""
    is_in_book, book_count = True, 0
    for chunk in chunks:
        offset = 0
        has_marker = "utenberg" in chunk or "UTENBERG" in chunk
        for marker in _GUTENBERG_MARKER.finditer(chunk) if has_marker else ():
            # The oldest files end their small print before the book begins.
            is_start = (marker[1] or "").upper() == "START" or (bool(marker[2]) and not book_count)
            if is_in_book and (book_count or not is_start):
                yield chunk[offset : marker.start()]
            is_in_book, book_count, offset = is_start, book_count + is_start, marker.end()
        if is_in_book:
            yield chunk[offset:]
    if book_count:
        counter.add("Project Gutenberg's notice and licence around a book", name, count=book_count)


def read_speeches(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """Read ParlaMint's text: an id and a speech per line, with clerks' notes in double brackets."""
    for line in filter(str.strip, file.read_lines(options.encoding)):
        name, _, text = line.rpartition("\t")
        yield Document(name or file.name, [re.sub(r"\[\[.{0,500}?\]\]", " ", text)])
