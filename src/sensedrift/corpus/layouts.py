"""Select a file's reader by its suffix or, if that is ambiguous, by its first lines."""

import re
from collections.abc import Callable, Iterator

from sensedrift.corpus import subtitles, tables
from sensedrift.corpus.chats import MESSAGE_START, read_whatsapp
from sensedrift.corpus.columns import ColumnSelector
from sensedrift.corpus.davies import TEXT_START, read_davies
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.html_pdf import read_html, read_pdf
from sensedrift.corpus.json_records import TWITTER_ARCHIVE_PREFIX
from sensedrift.corpus.nexis import has_nexis_header
from sensedrift.corpus.ocr import read_alto, read_page_xml
from sensedrift.corpus.office import read_docx, read_epub, read_odt, read_rtf
from sensedrift.corpus.plain_text import read_leipzig, read_nexis_text, read_plain, read_speeches
from sensedrift.corpus.rows import is_plausible_header, normalize_column_name
from sensedrift.corpus.table_formats import R_DEFAULT_HEADER
from sensedrift.corpus.tei import read_tei
from sensedrift.corpus.treebanks import read_conllu
from sensedrift.corpus.verticals import is_vertical_format, read_vertical
from sensedrift.corpus.wug import read_uses
from sensedrift.runtime.drop_counter import DropCounter

Reader = Callable[[File, ReadOptions, DropCounter], Iterator[Document]]
READERS_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".rst", ""), read_plain),
    **dict.fromkeys(tables.SUFFIXES, tables.read_table),
    **dict.fromkeys((".xml", ".tei", ".alto"), read_tei),
    **dict.fromkeys((".conllu", ".conll"), read_conllu),
    **dict.fromkeys((".vrt", ".vert", ".vertical"), read_vertical),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".hocr"), read_html),
    **dict.fromkeys(subtitles.FORMATS, subtitles.read_subtitles),
    ".docx": read_docx,
    ".odt": read_odt,
    ".rtf": read_rtf,
    ".epub": read_epub,
    ".pdf": read_pdf,
}
READERS_BY_LAYOUT: dict[str, Reader] = {
    "table": tables.read_table,
    "json": tables.read_json_lines,
    "wug": read_uses,
    "vertical": read_vertical,
    "davies": read_davies,
    "speeches": read_speeches,
    "leipzig": read_leipzig,
    "whatsapp": read_whatsapp,
    "nexis": read_nexis_text,
    "subtitles": subtitles.read_subtitles,
    "rtf": read_rtf,
    "tei": read_tei,
    "alto": read_alto,
    "page": read_page_xml,
    "html": read_html,
}
BINARY_SUFFIXES = {".docx", ".odt", ".epub", ".pdf", *tables.BINARY_SUFFIXES}
_LAYOUT_BY_XML_ROOT = {
    "alto": "alto", "pcgts": "page", "html": "html", "tt": "subtitles", "tei": "tei",
    "teicorpus": "tei",
}  # fmt: skip
_XML_ROOT = re.compile(r"(?:\s|<\?[^>]*+>|<!--.*?-->|<![^>]*+>)*+<(?:[\w.-]+:)?([\w.-]+)", re.S)
_SUBTITLE_START = re.compile(r"WEBVTT\b|\d+\n\d\d?:\d\d:\d\d[,.]\d+ --> ")
MAX_TITLE_LINES = 5


def get_reader(file: File, layout: str) -> Reader:
    return READERS_BY_LAYOUT.get(layout) or READERS_BY_SUFFIX.get(file.suffix, read_plain)


def detect_layout(file: File, options: ReadOptions) -> str:
    """Return a key of ``READERS_BY_LAYOUT``, or an empty string if the suffix decides.

    Many programs save anything as ``.txt``, and many schemas share ``.xml``.
    """
    reader = get_reader(file, "")
    if reader not in (read_plain, read_tei) or file.suffix in {".md", ".markdown", ".rst"}:
        return ""
    head = file.read_head(options.encoding).lstrip()
    if (root := _XML_ROOT.match(head)) and root[1].lower() in _LAYOUT_BY_XML_ROOT:
        return _LAYOUT_BY_XML_ROOT[root[1].lower()]
    return _detect_text_layout(file, head, options) if reader is read_plain else ""


def _detect_text_layout(file: File, head: str, options: ReadOptions) -> str:
    lines = head.split("\n")
    if re.match(r'(?:\[\s*)?\{\s*"', head) or TWITTER_ARCHIVE_PREFIX.match(head):
        return "json"
    if head.startswith("{\\rtf"):
        return "rtf"
    if _SUBTITLE_START.match(head):
        return "subtitles"
    if MESSAGE_START.match(head) and any(map(_is_chat_message, lines)):
        return "whatsapp"
    if file.uncompressed_name.stem.endswith("-sentences") and re.match(r"\d+\t", head):
        return "leipzig"
    if _has_named_header(lines, options):
        return "table"
    if "\t" in "".join(lines[:9]) and is_vertical_format(lines[:100]):
        return "vertical"
    if names := _read_tab_header(lines):
        may_have_texts = len(names) > 2 and (options.text_column or tables.has_texts(file, options))
        if may_have_texts or ColumnSelector(options).has_period(names):
            return "table"
    if has_nexis_header(head):
        return "nexis"
    return "davies" if TEXT_START.match(head) else ""


def _is_chat_message(line: str) -> bool:
    return bool((start := MESSAGE_START.match(line)) and ": " in line[start.end() :][:62])


def _has_named_header(lines: list[str], options: ReadOptions) -> bool:
    """Whether one of the first lines names the text column, and isn't a sentence with commas."""
    columns = ColumnSelector(options)
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in " " if R_DEFAULT_HEADER.fullmatch(line) else "\t,;|":
            names = [normalize_column_name(name) for name in line[:4000].split(delimiter, 200)]
            if not (columns.has_text(names) and is_plausible_header(names)):
                continue
            next_line = "".join(lines[index + 1 : index + 2])
            is_continued = delimiter in next_line and (delimiter == "\t" or ", " not in line)
            if options.text_column or is_continued or (index == 0 and columns.has_period(names)):
                return True
    return bool(options.text_column) and normalize_column_name(lines[0]) in columns.texts


def _read_tab_header(lines: list[str]) -> list[str]:
    """Return the tab-separated names in the first line, if the second has as many cells."""
    cells, next_cells = lines[0].split("\t"), "".join(lines[1:2]).split("\t")
    names = [normalize_column_name(cell) for cell in cells]
    is_header = is_plausible_header(names) and not any(c.endswith((".", "?", "!")) for c in cells)
    return names if is_header and len(next_cells) - len(cells) in {0, 1} else []
