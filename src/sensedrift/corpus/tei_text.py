"""The text of TEI elements as it is printed, with the words that the markup identifies."""

import re
from collections.abc import Iterator, Sequence

from sensedrift.corpus.cleaning.characters import GAP
from sensedrift.corpus.cleaning.line_breaks import collapse_whitespace
from sensedrift.corpus.document import AnnotatedText, Token
from sensedrift.corpus.tagged import clean_lemma, normalize_pos_tag
from sensedrift.corpus.xml_trees import Element

_BLOCK_TAGS = {
    "p", "ab", "head", "lg", "item", "cell", "sp", "speaker", "stage", "u", "s", "div", "opener",
    "closer", "trailer", "titlePart", "byline", "dateline", "salute", "signed", "label", "text",
}  # fmt: skip
_NON_TEXT_TAGS = {"teiHeader", "fw", "del", "figDesc", "desc", "rdg", "facsimile", "standOff"}
_CHOICE_PRIORITY = ("orig", "corr", "expan", "reg", "sic", "abbr")
# XML can't hold these characters, so they can stand for markup while the text is put together.
_JOIN, _BREAK, _OPEN, _CLOSE, _PAGE, _GAP = map(chr, range(1, 7))
_GAP_IN_WORD = re.compile(rf"(?<=\w){_GAP}+|{_GAP}++(?=\w)")
_LARGER_THAN_WORD = re.compile(r"word|line|page|para|span|lea[fv]|foreign|duplicate|blank")
WordAnalyses = list[tuple[str | None, str | None, str | None]]
"""The lemma, part of speech and modern spelling of each analysis of a word."""


def extract_tei_text(elements: Sequence[Element], with_notes: bool = True) -> str | AnnotatedText:
    """Return the text of ``elements``, followed by their notes if ``with_notes`` is true."""
    reader = _TextExtractor()
    pieces = [piece for element in elements for piece in reader.read_element(element)]
    for note in reader.notes if with_notes else ():  # It grows with notes within notes.
        pieces += ["\n\n", *reader.read_children(note)]
    text = re.sub("  +", " ", "".join(pieces))
    if _GAP in text:
        text = _GAP_IN_WORD.sub(GAP, text).replace(_GAP, "").replace("  ", " ")
    if any(mark in text for mark in (_JOIN, _BREAK, _PAGE)):
        breaks = f"[{_JOIN}{_BREAK}{_PAGE}][ \n{_JOIN}{_BREAK}{_PAGE}]*+"
        text = re.sub(f"([-‐¬⸗\u00ad]?)( ?{breaks})", _replace_breaks, text)
    text = text.replace("∣", "")
    if not reader.analyses:
        return text
    parts, words, offset = re.split(f"[{_OPEN}{_CLOSE}]", text), [], 0
    for before, form, analyses in zip(parts[::2], parts[1::2], reader.analyses, strict=False):
        start = offset + len(before) + len(form) - len(form.lstrip())
        offset += len(before) + len(form)
        if any(map(str.isalnum, form)):
            words += [Token(start, start + len(form.strip()), *analysis) for analysis in analyses]
    return AnnotatedText("".join(parts), words)


def _replace_breaks(match: re.Match[str]) -> str:
    """Replace a run of line, column and page breaks, with the hyphen that may precede it."""
    hyphen, breaks = match.groups()
    if _JOIN in breaks:
        return "\n\n" * ("\n\n" in breaks)
    is_word_break = _BREAK in breaks or match.string[match.end() : match.end() + 1].islower()
    if hyphen and is_word_break and "\n\n" not in breaks:
        return f"{hyphen}\n"
    return hyphen + re.sub(f" ?{_BREAK} ?", " ", re.sub("  +", " ", breaks.replace(_PAGE, "")))


class _TextExtractor:
    def __init__(self) -> None:
        self.notes: list[Element] = []
        self.analyses: list[WordAnalyses] = []
        self._within_word = False

    def read_element(self, element: Element) -> Iterator[str]:
        if element.tag in _NON_TEXT_TAGS or not isinstance(element.tag, str):
            return
        if element.tag == "note":
            self.notes.append(element)
        elif element.tag in {"lb", "pb", "cb"}:
            is_joined = element.get("break") == "no"
            yield _JOIN if is_joined else _BREAK if element.tag == "lb" else _PAGE
        elif element.tag == "gap":
            size = " ".join(element.get(name, "") for name in ("extent", "unit", "reason"))
            yield " " if _LARGER_THAN_WORD.search(size) else _GAP
        elif element.tag == "g" and element.get("ref", "").endswith(("EOLhyphen", "EOLunhyphen")):
            yield _JOIN
        elif element.tag == "choice":
            choices = [
                child for tag in _CHOICE_PRIORITY for child in element.iterfind(tag)
            ] or list(element)
            modern = (
                element.xpath("normalize-space(reg)") if element.find("orig") is not None else ""
            )
            analyses: WordAnalyses = [(None, None, modern)] * bool(re.fullmatch(r"\w{2,}", modern))
            for child in choices[:1]:
                yield from self._read_word(child, analyses)
        elif element.tag in {"w", "pc"}:
            yield from self._read_word(element, _get_analyses(element))
            following = element.getnext()
            is_attached = element.get("join") in {"right", "both"}
            if following is not None and following.tag == "w" and not (element.tail or is_attached):
                yield "" if following.get("join") in {"left", "both"} else " "
        else:
            separator = "\n\n" if element.tag in _BLOCK_TAGS else " " if element.tag == "l" else ""
            yield separator
            yield from self.read_children(element)
            yield separator

    def read_children(self, element: Element) -> Iterator[str]:
        yield _normalize_spaces(element.text)
        for child in element:
            yield from self.read_element(child)
            tail = _normalize_spaces(child.tail)
            following = child.getnext()
            is_attached = child.get("join") in {"right", "both"} or (
                following is not None and following.get("join") in {"left", "both"}
            )
            yield tail.strip() if is_attached else tail

    def _read_word(self, element: Element, analyses: WordAnalyses) -> Iterator[str]:
        if self._within_word or not analyses:
            yield from self.read_children(element)
            return
        self.analyses.append(analyses)
        self._within_word = True
        yield from (_OPEN, *self.read_children(element), _CLOSE)
        self._within_word = False


def _normalize_spaces(text: str | None) -> str:
    # The dots preserve leading and trailing whitespace.
    return collapse_whitespace(f".{text}.")[1:-1] if text else ""


def _get_analyses(word: Element) -> WordAnalyses:
    """A contraction has a nested ``w`` element for each of its parts."""
    analyses: WordAnalyses = []
    for part in word.iter("w"):
        universal = re.search(r"UPosTag=(\w+)", part.get("msd", ""))
        tag = universal[1] if universal else part.get("pos", "")
        lemma, modern = clean_lemma(part.get("lemma", ""), tag), part.get("reg") or part.get("norm")
        if lemma or modern:
            analyses.append((lemma, normalize_pos_tag(tag), modern))
    return analyses
