"""Documents from the output of OCR and handwriting recognition: ALTO, PAGE and hOCR."""

from collections.abc import Iterable, Iterator
from typing import Any

from sensedrift.corpus.cleaning.running_heads import PAGE_BREAK
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.xml_trees import Element, parse_xml
from sensedrift.runtime.drop_counter import DropCounter

_MARGIN_REGION = "a region that OCR marks as a page's header, footer or number"
_PAGE_MARGIN_TYPES = ("header", "footer", "page-number", "catch-word", "signature-mark")
_HOCR_LINES = ("ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat")


def read_alto(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    root = parse_xml(file.read_text(options.encoding), file)
    _remove_margins(root.xpath("//TopMargin[.//String] | //BottomMargin[.//String]"), file, counter)
    pages = (
        _join_blocks(map(_read_alto_line, b.iter("TextLine")) for b in page.iter("TextBlock"))
        for page in root.iter("Page")
    )
    yield Document(file.name, [PAGE_BREAK.join(pages)])


def _read_alto_line(line: Element) -> str:
    """``SUBS_TYPE`` marks the halves of a hyphenated word, whether or not ``HYP`` follows."""
    words = line.findall("String")
    text = " ".join(word.get("CONTENT", "") for word in words)
    is_broken = line.find("HYP") is not None or (
        bool(words) and words[-1].get("SUBS_TYPE") == "HypPart1"
    )
    return f"{text.rstrip('-¬')}\u00ad" if is_broken else text


def read_page_xml(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    root = parse_xml(file.read_text(options.encoding), file)
    _remove_margins(filter(_is_page_margin, root.findall(".//TextRegion")), file, counter)
    order = {region_id: index for index, region_id in enumerate(_list_reading_order(root))}
    regions = root.xpath("//TextRegion[not(TextRegion)] | //TextRegion[TextLine] | //TableCell")
    regions.sort(key=lambda region: order.get(region.get("id"), len(order)))
    blocks = (
        [*filter(None, map(_read_text_equiv, region.findall("TextLine")))]
        or [_read_text_equiv(region)]
        for region in regions
    )
    yield Document(file.name, [_join_blocks(blocks)])


def _is_page_margin(region: Element) -> bool:
    """Transkribus has the type in ``custom``, as ``structure {type:header;}``."""
    custom = region.get("custom", "")
    return any(region.get("type") == t or f"type:{t};" in custom for t in _PAGE_MARGIN_TYPES)


def _list_reading_order(group: Element) -> Iterator[str]:
    children = group.xpath("Page/ReadingOrder/* | *[contains(name(), 'Group') or @regionRef]")
    for child in sorted(children, key=_get_index):
        yield child.get("regionRef", "")
        yield from _list_reading_order(child)


def _get_index(element: Element) -> int:
    index = element.get("index", "")
    return int(index) if index.isdecimal() and len(index) < 10 else 0


def _read_text_equiv(element: Element) -> str:
    """Of alternative readings, the one with the lowest index is the main one."""
    if readings := element.findall("TextEquiv"):
        return str(min(readings, key=_get_index).findtext("Unicode", ""))
    return " ".join(map(_read_text_equiv, element.findall("Word")))


def extract_hocr_text(root: Any, file: File, counter: DropCounter) -> str:
    """Return the text of an HTML tree with ``ocr_page`` elements, otherwise an empty string."""
    if not (pages := _find_classes(root, "ocr_page")):
        return ""
    # Tesseract's ocr_header is any heading, so it is kept.
    _remove_margins(_find_classes(root, "ocr_pageno", "ocr_footer"), file, counter)
    texts = []
    for page in pages:
        blocks: dict[Any, list[str]] = {}
        for line in _find_classes(page, *_HOCR_LINES):
            words = [word.text_content() for word in _find_classes(line, "ocrx_word")]
            if not _find_classes(line, *_HOCR_LINES):
                text = " ".join(" ".join(words or [line.text_content()]).split())
                blocks.setdefault(line.getparent(), []).append(text)
        texts.append(_join_blocks(blocks.values()))
    return PAGE_BREAK.join(texts) if any(texts) else ""


def _find_classes(element: Any, *names: str) -> list[Any]:
    descendants = element.iterfind(".//*[@class]")
    return [node for node in descendants if not set(names).isdisjoint(node.get("class").split())]


def _remove_margins(margins: Iterable[Any], file: File, counter: DropCounter) -> None:
    for margin in list(margins):
        margin.getparent().remove(margin)
        counter.add(_MARGIN_REGION, file.name)


def _join_blocks(blocks: Iterable[Iterable[str]]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks)))
