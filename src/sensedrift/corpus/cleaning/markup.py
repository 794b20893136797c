"""Markup within a text: HTML, BBCode, character references and part-of-speech tags."""

import html
import re
from typing import Any

import lxml.html
from lxml import etree

from sensedrift.corpus.cleaning.line_breaks import collapse_whitespace
from sensedrift.corpus.cleaning.word_list import RepairResult

MAX_CHARACTERS_PER_TAG = 400
"""A text with sparser tags that doesn't start with one is about HTML, not in HTML."""
MIN_TAGGED_SHARE = 0.8
_NON_TEXT_TAGS = (
    "head", "script", "style", "noscript", "template", "nav", "svg", "button", "select", "rt", "rp",
)  # fmt: skip
_BLOCK_TAGS = (
    "p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "td", "th", "tr", "pre",
    "blockquote", "section", "article", "header", "footer", "aside", "caption", "figcaption", "hr",
)  # fmt: skip
_INLINE_TAGS = (
    "a", "b", "i", "u", "em", "strong", "span", "font", "br", "img", "ul", "ol", "sup", "sub",
    "html", "body", "table", "code",
)  # fmt: skip
_HTML_TAG = re.compile(
    rf"<(?:/?(?:{'|'.join(_BLOCK_TAGS + _INLINE_TAGS)})(?:\s+[\w:-]+=[^<>]{{0,2000}})?\s?/?>"
    r"|!--|!doctype html)",
    re.IGNORECASE,
)
# Platforms remove scripts from the markup of posts, so prose that has one is quoting code.
_QUOTED_CODE = re.compile(r"(?i)</?script\b|<\w+\s[^<>]{0,300}\bon[a-z]+=")
_BBCODE_TAG = re.compile(
    r"(?i)\[/?(?:b|i|u|quote|url|img|colou?r|size|font|spoiler|center)(?:=[^\[\]\n]{0,300})?\]"
)
_CHARACTER_REFERENCE = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,6}|#x[\da-fA-F]{1,5});")
# word_TAG, word_TAG_lemma, and the Brown corpus's word/tag.
_TAGGED_TOKENS = (
    re.compile(r"(?<!\S)(_?[^\s_]{1,80})_[^\s_]{1,24}(?:_\S{1,80})?(?!\S)"),
    re.compile(r"(?<!\S)([^\s/]{1,80}(?:/\d+)?)/[^\s/\d][^\s/]{0,23}(?!\S)"),
)
_BLOCK_SEPARATOR = "\u2029"


def parse_html(markup: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        return lxml.html.document_fromstring(markup.encode(errors="replace"), parser)
    except etree.ParserError:
        return lxml.html.Element("html")


def extract_html_text(root: Any, keep_whitespace: bool = False) -> str:
    """Return the visible text of ``root``, with a blank line between blocks. Modifies the tree."""
    etree.strip_elements(root, *_NON_TEXT_TAGS, etree.Comment, with_tail=False)
    pieces = []
    for event, element in etree.iterwalk(root, ("start", "end")):
        if element.tag in _BLOCK_TAGS:
            pieces.append(_BLOCK_SEPARATOR)
        elif element.tag == "br" and event == "start":
            pieces.append("\n")
        pieces.append((element.text if event == "start" else element.tail) or "")
    normalize = str.strip if keep_whitespace else collapse_whitespace
    return "\n\n".join(filter(None, map(normalize, "".join(pieces).split(_BLOCK_SEPARATOR))))


def strip_markup(text: str) -> RepairResult:
    """Remove HTML and BBCode, and resolve character references, which aren't counted."""
    if "<" in text and _is_html(text):
        # The text may be one chunk of a file, so the whitespace at its end is significant.
        ending = text[len(text.rstrip()) :]
        return extract_html_text(parse_html(text), keep_whitespace=True) + ending, 1
    if "&" in text:
        text = _CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text)
    if "[/" in text and any(tag[1] == "/" for tag in _BBCODE_TAG.findall(text)):
        return _BBCODE_TAG.sub(lambda tag: "" if len(tag[0]) <= 4 else " ", text), 1
    return text, 0


def _is_html(text: str) -> bool:
    tags = _HTML_TAG.findall(text)
    if not tags:
        return False
    if text.lstrip().startswith(tags[0]):
        return True
    return len(text) <= MAX_CHARACTERS_PER_TAG * len(tags) and not _QUOTED_CODE.search(text)


def strip_word_tags(text: str) -> RepairResult:
    """Remove the tags of a text in which nearly every token has one."""
    head = text[:1000]
    if max(head.count("_"), head.count("/")) < max(3, head.count(" ") / 2):
        return text, 0
    token_count = len(head.split())
    for pattern in _TAGGED_TOKENS:
        if len(pattern.findall(head)) >= max(3, MIN_TAGGED_SHARE * token_count):
            return pattern.sub(r"\1", text), 1
    return text, 0
