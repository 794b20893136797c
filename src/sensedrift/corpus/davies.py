"""COHA, COCA and Mark Davies's other corpora: their text files and their table of sources."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.runtime.drop_counter import DropCounter

TEXT_START = re.compile(r"(?:@@|##)(\d+)\b")
SOURCES_NAME = re.compile(r"(?i)(?:\w+[-_])?sources(?:[-_]\w+)?\.txt")
AUXILIARY_NAME = re.compile(r"(?i)(?:\w+[-_])?(?:lexicon|subgenreCodes)\.txt")
_GENRE = re.compile(r"(?:^|[/_])(fic|mag|news|nf|acad|spok|tvm|blog|web)(?:_\d|\.txt)")
_HEADERLESS_COLUMNS = ["id", "year", "genre", "subgenre", "source", "title"]


def get_genre(file: File) -> dict[str, str]:
    return {"genre": match[1]} if (match := _GENRE.search(file.name)) else {}


def read_davies(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """Each text follows its number. Ten ``@`` mark words that were removed."""
    name = file.name
    for line in file.read_lines(options.encoding):
        if start := TEXT_START.match(line):
            name, line = f"{file.name} @@{start[1]}", line[start.end() :]
        if line.strip():
            text = re.sub(r"\s*(?:<[ph]>|(?:@ ){9}@)\s*", "\n\n", line)
            yield Document(name, [text], about=get_genre(file))


def is_sources_table(file: File, encoding: str | None) -> bool:
    return bool(SOURCES_NAME.fullmatch(file.uncompressed_name.name)) and bool(
        re.match(r"(?i)\s*(?:text_?id\t|\d+\t\d{4}\t)", file.read_head(encoding))
    )


def get_source_cells(table: File, document_name: str, encoding: str | None) -> dict[str, str]:
    """Return the row of ``table`` for the text whose number ends ``document_name``."""
    header, lines = _index_sources(table, table.get_sha256(), encoding)
    number = TEXT_START.search(document_name)
    line = lines.get(number[1], "") if number else ""
    return dict(zip(header, map(str.strip, line.split("\t")), strict=False)) if line else {}


@lru_cache(maxsize=1)
def _index_sources(
    table: File, _sha256: str, encoding: str | None
) -> tuple[list[str], dict[str, str]]:
    """Return the header, which the 2020 release omits, and the unsplit lines by text number."""
    lines = filter(str.strip, table.read_lines(encoding))
    first = next(lines, "")
    has_header = not first[:1].isdigit()
    header = [*map(normalize_column_name, first.split("\t"))] if has_header else _HEADERLESS_COLUMNS
    return header, {line.partition("\t")[0].strip(): line for line in chain([first], lines)}
