"""Documents from web pages and PDFs."""

import io
import logging
from collections.abc import Iterator

from sensedrift.corpus.chats import find_telegram_messages, read_telegram_rows
from sensedrift.corpus.cleaning.markup import extract_html_text, parse_html
from sensedrift.corpus.cleaning.running_heads import PAGE_BREAK
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File, UnreadableError
from sensedrift.corpus.ocr import extract_hocr_text
from sensedrift.corpus.plain_text import split_documents, strip_gutenberg_boilerplate
from sensedrift.corpus.tables import convert_rows_to_documents
from sensedrift.runtime.drop_counter import DropCounter

_DATE_XPATH = (
    "//meta[@property='article:published_time' or @name='date' or @name='DC.date']/@content"
)
_METADATA_XPATHS = {
    "title": "//head/title",
    "author": "//meta[@name='author' or @name='DC.creator']/@content",
    "url": "//link[@rel='canonical']/@href",
}


def read_html(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    markup = file.read_text(options.encoding)
    root = parse_html(markup.replace("<title/>", ""))
    if messages := find_telegram_messages(root):
        yield from convert_rows_to_documents(read_telegram_rows(messages, file), options, counter)
        return
    dates = tuple(map(str, root.xpath(_DATE_XPATH)))
    metadata = {
        name: str(root.xpath(f"normalize-space({path})")) for name, path in _METADATA_XPATHS.items()
    }
    text = extract_hocr_text(root, file, counter) if "ocr_page" in markup else ""
    content = strip_gutenberg_boilerplate([text or extract_html_text(root)], file.name, counter)
    yield Document(file.name, content, dates, about=metadata)


def read_pdf(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    content = io.BytesIO(file.read_bytes())
    try:
        pages = [page.extract_text().strip() for page in pypdf.PdfReader(content).pages]
    except pypdf.errors.FileNotDecryptedError as error:
        raise UnreadableError(
            f"{file} needs a password. Save a copy without one.", "a PDF that needs a password"
        ) from error
    except Exception as error:  # A damaged PDF makes pypdf raise errors of every kind.
        raise UnreadableError.from_parser_error(file, error) from error
    if not any(pages):
        raise UnreadableError(
            f"{file} is a scanned PDF: it has pictures of pages and no text. Run OCR on it first.",
            "a scanned PDF without text, which needs OCR",
        )
    if empty_pages := [str(number) for number, text in enumerate(pages, 1) if not text]:
        counter.add(
            "a PDF's page without text",
            f"{file.name} page {empty_pages[0]}",
            count=len(empty_pages),
        )
    # In TeX's fonts the form feed is the code of the fi ligature.
    text = PAGE_BREAK.join(page.replace(PAGE_BREAK, "\0") for page in pages)
    return split_documents(file.name, text.encode(errors="replace").decode(), counter)
