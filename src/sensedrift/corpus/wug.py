"""Word usage graph (WUG) data sets: ``data/<word>/uses.csv`` and ``judgments.csv``."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from sensedrift.corpus.document import NO_GROUP, Document, MarkedUsage, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import NoHeaderError, Row
from sensedrift.corpus.tables import parse_offset, read_rows
from sensedrift.corpus.targets import split_pos
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_NON_METADATA_PREFIXES = ("context", "indexes_", "identifier", "lemma", "grouping")
"""Prefixes of the names of the columns that aren't metadata."""


def find_wug_files(files: Sequence[File], stem: str) -> list[File]:
    """Return the ``uses`` or ``judgments`` tables, excluding side studies such as ``misc/``.

    The DURel tool exports them as ``WORD_uses.csv`` and ``WORD_annotations.csv``.
    """
    name = re.compile(r"(.+_)?uses" if stem == "uses" else r"(.+_)?(judgments|annotations)")
    matches = [
        file
        for file in files
        if file.suffix in {".csv", ".tsv"}
        and (match := name.fullmatch(file.uncompressed_name.stem.lower()))
        if not match[1] or "identifier" in next(file.read_lines("latin-1"), "").replace("\0", "")
    ]
    depth = min((len(file.uncompressed_name.parts) for file in matches), default=0)
    return [file for file in matches if len(file.uncompressed_name.parts) == depth]


def get_wug_word(file: File, lemma: str = "") -> str:
    """Return a usage's ``lemma``, with the part of speech from its file or directory name."""
    path_word = file.uncompressed_name.stem.rpartition("_")[0]
    path_word = path_word or file.uncompressed_name.parent.name or file.path.resolve().parent.name
    lemma = unicodedata.normalize("NFC", lemma.strip())
    return path_word if not lemma or split_pos(path_word)[0].lower() == lemma.lower() else lemma


def read_wug_rows(
    file: File, required: set[str], counter: DropCounter, encoding: str | None
) -> Iterator[Row]:
    try:
        yield from read_rows(file, required.issubset, counter, encoding, quoted=False)
    except NoHeaderError as error:
        raise InputError(f"{error}, but needs {', '.join(sorted(required))}.") from error


def get_document_name(identifier: str) -> str:
    """Strip the last two parts of a DWUG identifier, which is document-sentence-token."""
    return re.sub(r"-\d+-\d+$", "", identifier)


def read_uses(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    seen = set()
    for location, cells in read_wug_rows(file, {"identifier"}, counter, options.encoding):
        identifier, word = cells["identifier"].strip(), get_wug_word(file, cells.get("lemma", ""))
        if (word, identifier) in seen:
            counter.add("a usage whose identifier came before", location)
            continue
        seen.add((word, identifier))
        start, _, end = cells.get("indexes_target_token", "").partition(":")
        text = cells.get("context", "")
        usage = MarkedUsage(word, text, parse_offset(start), parse_offset(end), identifier)
        group = cells.get("grouping", "").strip() or NO_GROUP
        metadata = {
            name: cell
            for name, cell in cells.items()
            if not name.startswith(_NON_METADATA_PREFIXES)
        }
        dates = (cells.get("date", ""),)
        yield Document(get_document_name(identifier), [usage], dates, group, location, metadata)
