"""Documents from TEI files."""

import re
from collections.abc import Iterator

from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.tei_text import extract_tei_text
from sensedrift.corpus.xml_trees import Element, parse_xml
from sensedrift.runtime.drop_counter import DropCounter

# The XPaths of the work's date, in order of priority. The file's publicationStmt, its revisions and
# later editions date the edition, and are never used.
_DATE_XPATHS = (
    "teiHeader/profileDesc/creation//date | teiHeader/profileDesc/creation[not(.//date)]",
    "teiHeader//sourceDesc//*[@type='firstEdition']//date",
    "standOff//event[@type='written' or @type='print' or @type='premiere']",
    "teiHeader//origDate | teiHeader//correspAction[@type='sent']/date",
    "teiHeader//sourceDesc//date[@type='firstPublication' or @type='creation' or @type='written']",
    "teiHeader//sourceDesc//date[not(ancestor::*[@type='digitalSource' or @type='printSource'])]",
    "teiHeader//settingDesc//date | text/front//docDate",
)
_FIELD_XPATHS = {
    "author": "fileDesc/titleStmt/author",
    "title": "fileDesc/titleStmt/title",
    "editor": "fileDesc/titleStmt/editor",
    "publisher": "fileDesc/sourceDesc//publisher",
    "place": "fileDesc/sourceDesc//pubPlace",
    "country": "fileDesc/sourceDesc//country",
    "language": "profileDesc/langUsage/language/@ident",
    "url": "fileDesc//*[self::idno or self::ref]/self::*[starts-with(., 'http')]",
}
_DESCRIPTION_XPATH = (
    "teiHeader/profileDesc/textDesc/* | teiHeader/profileDesc/textClass/classCode"
    " | teiHeader/profileDesc/textClass/keywords/term | teiHeader/fileDesc//biblScope"
    " | teiHeader/fileDesc/publicationStmt//idno | teiHeader/fileDesc/notesStmt/note[@type]"
)


def read_tei(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    root = parse_xml(file.read_text(options.encoding), file)
    works = list(root.iter("TEI", "TEI.2"))
    if not works:
        counter.add("an XML file that isn't TEI, ALTO or PAGE", file.name)
    for number, work in enumerate(works, 1):
        name, dates = (
            file.name if len(works) == 1 else f"{file.name} #{number}",
            (_find_date(work),),
        )
        header = _read_header(work)
        # In a transcript, the text between utterances is the clerks' notes, and is skipped.
        for speech in (speeches := work.xpath("text//u[@who]")):
            speech_id = speech.get("{http://www.w3.org/XML/1998/namespace}id") or name
            metadata = header | {"author": "", "speaker": speech.get("who").lstrip("#")}
            yield Document(
                speech_id, [extract_tei_text([speech], with_notes=False)], dates, about=metadata
            )
        if not speeches:
            yield Document(name, [extract_tei_text(work.findall("text"))], dates, about=header)


def _read_header(work: Element) -> dict[str, str]:
    """Return the standard fields, and the descriptive elements under their own names."""
    metadata = {
        column: str(work.xpath(f"normalize-space(teiHeader/{path})"))
        for column, path in _FIELD_XPATHS.items()
    }
    for element in work.xpath(_DESCRIPTION_XPATH):
        scheme = re.split("[#/]", element.get("scheme") or element.getparent().get("scheme", ""))
        column = normalize_column_name(
            element.get("type") or element.get("unit") or scheme[-1] or element.tag
        )
        value = " ".join("".join(element.itertext()).split()) or element.get("key", "")
        if value and column not in _FIELD_XPATHS:
            metadata[column] = f"{metadata[column]}; {value}" if column in metadata else value
    return metadata


def _find_date(work: Element) -> str:
    for path in _DATE_XPATHS:
        texts = [_get_date_text(element) for element in work.xpath(path)]
        if dated := [(date, text) for text in texts if (date := parse_date(text))]:
            return min(dated)[1]
    return ""


def _get_date_text(date: Element) -> str:
    if when := date.get("when") or date.get("when-iso"):
        return str(when)
    if year := date.get("notAfter") if date.tag == "event" and not date.get("notBefore") else "":
        return str(year)
    for names in (("from", "to"), ("notBefore", "notAfter")):
        if all(bounds := [parse_date(date.get(name, "")) for name in names]):
            return " to ".join(str(end.first[0]) for end in bounds if end)
    text = " ".join("".join(date.itertext()).split())
    year = re.search(r"(?<!\d)\d{4}(?!\d)", text)
    return year[0] if year and not parse_date(text) else text
