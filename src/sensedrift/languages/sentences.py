"""Sentences from running text that arrives in pieces."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import sentencex

from sensedrift.languages.spelling import LINE_END_HYPHEN

CHUNK_LENGTH = 1 << 18
MAX_UNSPLIT_LENGTH = 1 << 16
"""Text that runs on for this many characters without an ending is cut at a space."""
MAX_QUOTED_LENGTH = 1000
"""Characters. In a longer sentence, quotation marks and brackets don't prevent a split."""
_OPENING_MARK = re.compile(
    r"[(\[（「『《„‚]|(?<![^\s(\[])[\"'“‘«»‹”](?=\S)|(?<=[。！？：，])[“‘]|«(?=\s)"
)
_CLOSING_MARK = re.compile(r"[)\]）」』》\"“”«»‹›]|(?<!\w)['‘’]|['‘’](?!\w)")
_ENDS = re.compile(r"[.!?。！？][\"'”’»)\]]*\s*$")
_BLANK_LINE = re.compile(r"\n[ \t]*\n\s*")


def sentences(pieces: Iterable[str], lang: str, opening: str = "") -> Iterator[str]:
    """Each sentence as it stands in the text, in memory that doesn't grow with the text.

    Its ``opening`` says what its line breaks are. Give it if the pieces begin later.
    """
    held, wrapped = "", is_wrapped(opening) if opening else None
    for piece in pieces:
        for first in range(0, len(piece), CHUNK_LENGTH):
            held += piece[first : first + CHUNK_LENGTH]
            if len(held) >= CHUNK_LENGTH:
                wrapped = is_wrapped(held) if wrapped is None else wrapped
                # The last word may be unfinished, and the last sentence too.
                cut = _find_last_space(held)
                found = _split_text(held[:cut], lang, wrapped)
                unfinished = found.pop() if found and len(found[-1]) < MAX_UNSPLIT_LENGTH else ""
                held = (held[held.rfind(unfinished, 0, cut) :]) if unfinished else held[cut:]
                yield from found
    yield from _split_text(held, lang, is_wrapped(held) if wrapped is None else wrapped)


def is_wrapped(text: str) -> bool:
    """Whether line breaks are only layout, rather than the ends of sentences or paragraphs."""
    text = text[:CHUNK_LENGTH]
    lines = text.split("\n")
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks or not re.search("[.!?。！？]", text):
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(
        len(line) + len(following.lstrip().partition(" ")[0]) >= 0.7 * width
        and not _ENDS.search(line[-12:])
        for line, following in breaks
    )
    return width <= 200 and full >= len(breaks) / 2


def _find_last_space(text: str) -> int:
    cut = max(text.rfind(" ", -MAX_UNSPLIT_LENGTH), text.rfind("。", -MAX_UNSPLIT_LENGTH) + 1 or -1)
    return cut if cut > 0 else max(text.rfind("\n", -MAX_UNSPLIT_LENGTH), 0) or len(text)


def _split_text(text: str, lang: str, wrapped: bool) -> list[str]:
    blocks = _BLANK_LINE.split(text)
    if not wrapped:
        blocks = [line for block in blocks for line in _split_lines(block)]
    found = []
    for block in blocks:
        at = 0
        for sentence in _segment_line(block.replace("\n", " ").replace("\r", " "), lang):
            end = at + len(sentence)
            if sentence.strip():
                found.append(block[at:end].strip())
            at = end
    return found


def _segment_line(line: str, lang: str) -> Iterator[str]:
    """Yield segments that have the lengths of the sentences of ``line``.

    sentencex splits nowhere between two quotation marks or brackets, even if the first was never
    closed. An overlong sentence is therefore split again with those masked.
    """
    for sentence in sentencex.segment(lang, line):
        if len(sentence) <= MAX_QUOTED_LENGTH:
            yield sentence
        else:
            masked = _CLOSING_MARK.sub(" ", _OPENING_MARK.sub("X", sentence))
            yield from sentencex.segment(lang, masked)


def _split_lines(block: str) -> list[str]:
    """Split at line breaks, except those inside a hyphenated word."""
    if "\n" not in block:
        return [block]
    inside = {block.index("\n", match.start()) for match in LINE_END_HYPHEN.finditer(block)}
    cuts = [match.start() for match in re.finditer("\n", block) if match.start() not in inside]
    return [block[start:end] for start, end in pairwise([0, *cuts, len(block)])]
