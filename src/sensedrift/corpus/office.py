"""Documents from word processors' files and e-books: Word, OpenDocument, RTF and EPUB."""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from lxml import etree

from sensedrift.corpus.cleaning.markup import extract_html_text, parse_html
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File, UnreadableError
from sensedrift.corpus.path_dates import extract_path_date
from sensedrift.corpus.plain_text import split_documents, strip_gutenberg_boilerplate
from sensedrift.corpus.xml_trees import Element, parse_xml
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_WORD_RUNS = "(./w:r|./w:*[not(self::w:del or self::w:moveFrom)]/w:r|./w:sdt/w:sdtContent/w:r)"
# A text box is stored twice: as a drawing, and as a fallback for older versions of Word.
_WORD_PARAGRAPHS = "//*[local-name()='p'][not(ancestor::*[local-name()='Fallback'])]"
_WORD_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_EPUB_FIELDS = {"title": "title", "author": "creator", "publisher": "publisher"}


@contextmanager
def _open_container(file: File) -> Iterator[zipfile.ZipFile]:
    content = file.read_zip_container()
    try:
        yield zipfile.ZipFile(content)
    except UnreadableError:
        raise
    except Exception as error:  # Neither zipfile nor python-docx has one family of errors.
        raise UnreadableError.from_parser_error(file, error) from error


def read_docx(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """Paragraphs, tables and text boxes, then notes, with tracked changes accepted."""
    import docx
    from docx.oxml.parser import parse_xml as parse_word_xml
    from docx.oxml.text.paragraph import CT_P

    with _open_container(file) as container:
        assert container.fp
        notes = [container.read(name) for name in _WORD_NOTES if name in container.namelist()]
        parts = [docx.Document(container.fp).element, *map(parse_word_xml, notes)]
        paragraphs = [
            "".join(run.text for run in paragraph.xpath(_WORD_RUNS))
            for part in parts
            for paragraph in part.xpath(_WORD_PARAGRAPHS)
            if isinstance(paragraph, CT_P)
        ]
    return split_documents(file.name, "\n\n".join(paragraphs), counter)


def read_odt(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    with _open_container(file) as container:
        root = parse_xml(container.read("content.xml"), file)
    notes = root.findall(".//note-body")
    etree.strip_elements(root, "note", "annotation", "tracked-changes", with_tail=False)
    root.extend(notes)
    for element in root.iter("s", "tab", "line-break", "p", "h"):
        if element.tag in {"p", "h"}:
            element.text, element.tail = f"\n\n{element.text or ''}", f"\n\n{element.tail or ''}"
        else:
            element.text = "\n" if element.tag == "line-break" else " "
    blocks = "".join(root.itertext()).split("\n\n")
    return split_documents(file.name, "\n\n".join(filter(str.strip, blocks)), counter)


def read_rtf(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    from striprtf.striprtf import rtf_to_text

    content = file.read_text(options.encoding)
    try:
        text = rtf_to_text(content, errors="replace")
    except Exception as error:  # striprtf raises built-in errors on malformed groups.
        raise UnreadableError.from_parser_error(file, error) from error
    # Escapes are UTF-16 code units.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return split_documents(file.name, text.replace("\n", "\n\n"), counter)


def read_epub(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    """The chapters in the order of the spine, without the table of contents."""
    with _open_container(file) as container:
        manifest = parse_xml(container.read("META-INF/container.xml"), file)
        package_path = str(manifest.xpath("string(//rootfile/@full-path)"))
        package = parse_xml(container.read(package_path), file)
        paths = _list_chapters(package, posixpath.dirname(package_path))
        if "META-INF/encryption.xml" in container.namelist():
            encryption = parse_xml(container.read("META-INF/encryption.xml"), file)
            if not {*map(unquote, encryption.xpath("//CipherReference/@URI"))}.isdisjoint(paths):
                raise UnreadableError(
                    f"{file} is locked by DRM.", "a file that is damaged or locked"
                )
        chapters = [_read_chapter(container.read(path), file) for path in paths]
    metadata = {
        column: str(package.xpath(f"normalize-space(//metadata//{tag})"))
        for column, tag in _EPUB_FIELDS.items()
    }
    content = strip_gutenberg_boilerplate(["\n\n".join(filter(None, chapters))], file.name, counter)
    yield Document(file.name, content, _get_epub_dates(package, file), about=metadata)


def _list_chapters(package: Element, directory: str) -> list[str]:
    contents = package.xpath("//guide/reference[@type='toc'][not(contains(@href, '#'))]/@href")
    paths = {
        item.get("id"): posixpath.normpath(posixpath.join(directory, unquote(item.get("href", ""))))
        for item in package.iter("item")
        if "html" in item.get("media-type", "") and item.get("href") not in contents
        if "nav" not in item.get("properties", "").split()
    }
    spine = dict.fromkeys(package.xpath("//spine/itemref/@idref"))
    return [paths[item_id] for item_id in spine if item_id in paths]


def _read_chapter(content: bytes, file: File) -> str:
    """Try XML first: an HTML parser reads XHTML's ``<title/>`` as an unclosed element."""
    try:
        return extract_html_text(parse_xml(content, file))
    except InputError:
        return extract_html_text(parse_html(content.decode(errors="replace")))


def _get_epub_dates(package: Element, file: File) -> tuple[str, ...]:
    """``dc:date`` dates the edition (Gutenberg's: the upload), so the file name overrides it."""
    if extract_path_date(file.name) or package.xpath("//identifier[contains(., 'gutenberg')]"):
        return ()
    dates = package.xpath("//date[not(@*[local-name()='event']) or @*[contains(., 'publication')]]")
    return tuple(sorted(date.text or "" for date in dates)[:1])
