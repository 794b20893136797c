"""Remove text that repeats by position: running heads, page numbers, stamps, rolling captions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rapidfuzz import fuzz

from sensedrift.corpus.cleaning.line_breaks import MAX_LINE_LENGTH, is_sentence_continued
from sensedrift.corpus.cleaning.word_list import RepairResult

PAGE_BREAK = "\f"
MAX_MARGIN_LINES = 4
PAGE_WINDOW = 4
"""A running head recurs within this many pages, even if left and right pages differ."""
MIN_SIMILARITY = 90
"""Percent. OCR misreads a running head differently on each page."""
MIN_PAGE_LINES = 3
_NUMBER = re.compile(r"\d+|^\W*[ivxl]{1,7}\W*$")
_NUMBERED_LINE = re.compile(
    r"\n[ \t]*+((?:[-–—\[(] ?)?\d{1,4}+(?![.)]\s+\S)[^\n]{0,70}+|[^\n]{1,75}+(?:(?<=\d)|(?<=\d )))"
    r"(?=\n)"
)
_NUMBER_AT_LINE_BREAK = re.compile(r"\n(?:(?<=\d\n)|(?<=\d \n)|[-–—\[( \t]*+\d++(?![.)]\s+\S))")
_PAGE_NUMBER = re.compile(r"^\W*(\d{1,4})\b|\b(\d{1,4})\W*$")


def join_pages(text: str) -> RepairResult:
    """Drop the lines that recur at the top or bottom of pages, and remove the page breaks."""
    if PAGE_BREAK not in text:
        return text, 0
    original = [page.split("\n") for page in text.split(PAGE_BREAK)]
    pages = [list(lines) for lines in original]
    dropped_count = sum(
        _drop_margin_lines(pages, from_top) for _ in range(MAX_MARGIN_LINES) for from_top in (1, 0)
    )
    if 2 * _count_nonempty_pages(pages) <= _count_nonempty_pages(original):
        # The pages themselves repeat, as those of a form do.
        pages, dropped_count = original, 0
    pieces = ["\n".join(pages[0])]
    for page in map("\n".join, pages[1:]):
        before, after = pieces[-1].rstrip(), page.lstrip()
        whitespace = pieces[-1][len(before) :] + page[: len(page) - len(after)]
        if after:
            ends_block = whitespace.count("\n") > 1 and not is_sentence_continued(before, after)
            pieces[-1:] = [before, "\n\n" if ends_block else "\n", after]
    return "".join(pieces), dropped_count


def _count_nonempty_pages(pages: list[list[str]]) -> int:
    return sum(any(map(str.strip, lines)) for lines in pages)


def _drop_margin_lines(pages: list[list[str]], from_top: int) -> int:
    """Delete each page's first (or last) non-empty line if nearby pages have it too."""
    margins = []
    for lines in pages:
        indexes = range(len(lines)) if from_top else reversed(range(len(lines)))
        if (index := next((i for i in indexes if lines[i].strip()), None)) is not None:
            margins.append((lines, index, _normalize_line(lines[index])))
    min_recurrences = 2 if len(margins) > PAGE_WINDOW + 1 else 1
    dropped_count = 0
    for position, (lines, index, key) in enumerate(margins):
        nearby = margins[max(position - PAGE_WINDOW, 0) : position + PAGE_WINDOW + 1]
        if len(key) <= MAX_LINE_LENGTH and min_recurrences < sum(
            fuzz.ratio(key, other) >= MIN_SIMILARITY for *_, other in nearby
        ):
            del lines[index]
            dropped_count += 1
    return dropped_count


def _normalize_line(line: str) -> str:
    """Left and right pages have their number on opposite sides."""
    return " ".join(_NUMBER.sub(" ", line.strip().lower()).split())


def drop_numbered_heads(text: str) -> RepairResult:
    """Drop running heads from text without page breaks, where their rising numbers reveal them.

    Headings such as "Article 7" rise too, but they never interrupt a sentence.
    """
    if len(_NUMBER_AT_LINE_BREAK.findall(text)) < 2:
        return text, 0
    series = defaultdict(list)
    for match in _NUMBERED_LINE.finditer(f"\n{text}\n"):
        if number := _PAGE_NUMBER.search(match[1]):
            span = match.start(), match.end() - 1
            series[_normalize_line(match[1])].append((int(number[1] or number[2]), *span))
    spans = sorted(
        (start, end)
        for lines in series.values()
        if _is_page_series(text, lines)
        for _, start, end in lines
    )
    if not spans:
        return text, 0
    bounds = pairwise([(0, 0), *spans, (len(text), 0)])
    first, *pages = (text[previous[1] : following[0]] for previous, following in bounds)
    # Once the page breaks are known, stamps beside the heads can be found too.
    joined, stamp_count = join_pages(PAGE_BREAK.join([first, *pages]))
    return joined, len(spans) + stamp_count


def _is_page_series(text: str, lines: list[tuple[int, int, int]]) -> bool:
    """``lines`` has the number, start and end of each line with the same normalized text."""
    if len(lines) < 3:
        return False
    regular_count = sum(
        0 < following[0] - previous[0] <= PAGE_WINDOW
        and text.count("\n", previous[2], following[1]) >= MIN_PAGE_LINES
        for previous, following in pairwise(lines)
    )
    if regular_count < 0.75 * (len(lines) - 1):
        return False
    interrupting_count = sum(
        is_sentence_continued(text[max(start - 20, 0) : start], text[end : end + 20])
        for _, start, end in lines
    )
    first_line = text[lines[0][1] : lines[0][2]]
    is_title = first_line.isupper() and len(first_line.split()) > 3
    return is_title or interrupting_count >= len(lines) / 4


def drop_rolling_lines(cues: Iterable[tuple[list[str], bool]]) -> Iterator[tuple[list[str], int]]:
    """Yield each cue's new lines, and the number that it repeats from the cue before it.

    ``cues`` has the lines of each cue, and whether it starts as the previous one ends.
    """
    previous: list[str] = []
    for lines, is_contiguous in cues:
        sizes = range(min(len(previous), len(lines)), 0, -1) if is_contiguous else ()
        overlap = next((size for size in sizes if previous[-size:] == lines[:size]), 0)
        new_lines = lines[overlap:]
        if is_contiguous and not overlap and lines and previous:
            # A line that grows word by word.
            last = len(previous) - 1
            if previous[:last] == lines[:last] and "\n".join(lines[last:]).startswith(
                f"{previous[last]} "
            ):
                new_lines = [lines[last][len(previous[last]) + 1 :], *lines[last + 1 :]]
                overlap = len(previous)
        yield new_lines, overlap
        previous = lines or previous
