"""Line breaks that are only layout: double spacing, and words broken at a hyphen."""

import re
from itertools import pairwise

from sensedrift.corpus.cleaning.word_list import IsWord, RepairResult

HYPHENS = "-‐¬⸗\u00ad"
MAX_LINE_LENGTH = 200
EVIDENCE_WINDOW = 10_000
"""Characters on each side of a break that are searched for other spellings of its word."""
MIN_EVIDENCE_LENGTH = 2000
"""A text of this many characters would have a common word twice."""
MIN_CONTINUED_SHARE = 0.4
"""Of the lines of a double-spaced text, at least this share continues a sentence."""
# A hyphen before one of these is suspended: pre- and post-war, Ein- und Ausgang.
_CONJUNCTIONS = {
    "and", "or", "nor", "to", "but", "rather", "versus", "vs", "und", "oder", "bis", "sowie", "bzw",
    "als", "wie", "noch", "en", "of", "tot", "och", "eller", "og", "samt", "ja", "tai", "sekä",
    "või", "és", "vagy", "et", "ou", "y", "o", "e", "i", "a", "lub", "nebo", "и", "или", "та",
}  # fmt: skip
_NEVER_SYLLABLES = {"and", "und", "oder", "sowie", "bzw"}
_HYPHEN_BREAK = r"{0}(?<=[^\W\d_]{0})([ \t]*+\n\s*+|[ \u00a0]{{1,2}}+)([^\W\d_]++)"
_HYPHEN_BREAKS = {hyphen: re.compile(_HYPHEN_BREAK.format(hyphen)) for hyphen in HYPHENS}
_LAST_WORD = re.compile(r"[^\W\d_]*")
_LINE_END_HYPHEN = re.compile(rf"(?<=[^\W\d_][{HYPHENS}])[ \t]*+\n\s*+(?=[^\W\d_])")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’»)\]]*$")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace by a space, except a line break within a broken word."""
    first, *others = _LINE_END_HYPHEN.split(text) if "\n" in text else [text]
    lines = (("\n" if line[0].islower() else " ") + " ".join(line.split()) for line in others)
    return " ".join(first.split()) + "".join(lines)


def is_sentence_continued(line: str, next_line: str) -> bool:
    return next_line.lstrip()[:1].islower() and not _SENTENCE_END.search(line.rstrip()[-8:])


def collapse_double_spacing(text: str) -> RepairResult:
    """Remove the blank line after each line of wrapped text, where it would end a sentence."""
    head = text[:4000].strip()
    if head.count("\n") < 4:
        return text, 0
    lines = _BLANK_LINES.split(head)
    if len(lines) < 3 or any(len(line) > MAX_LINE_LENGTH or "\n" in line for line in lines):
        return text, 0
    continued_count = sum(is_sentence_continued(*pair) for pair in pairwise(lines))
    if continued_count < max(2, MIN_CONTINUED_SHARE * (len(lines) - 1)):
        return text, 0

    def collapse(blank_lines: re.Match[str]) -> str:
        return "\n" if blank_lines[0].count("\n") == 2 else blank_lines[0]

    return _BLANK_LINES.sub(collapse, text), 1


def join_broken_words(text: str, is_word: IsWord) -> RepairResult:
    """Normalize breaks at a hyphen, so that the tokenizer reads the word that was written.

    The tokenizer joins across a hyphen and one newline, so that form is kept wherever it is right.
    A hyphen before a space may be a dash or a typing error, so there the dictionary decides.
    """
    join_count = 0
    for hyphen, pattern in _HYPHEN_BREAKS.items():
        if hyphen in text and pattern.search(text):
            text, count = _join_matches(pattern, text, is_word)
            join_count += count
    return text, join_count


def _join_matches(pattern: re.Pattern[str], text: str, is_word: IsWord) -> RepairResult:
    join_count = 0

    def replace_break(match: re.Match[str]) -> str:
        nonlocal join_count
        left, hyphen, right = _get_word_before(text, match.start()), match[0][0], match[2]
        newline_count, is_ambiguous = match[1].count("\n"), hyphen in "-‐"
        if not (right[0].islower() or (len(left) > 1 and (left + right).isupper())):
            return match[0]
        if not newline_count:
            nearby = text[max(match.start() - EVIDENCE_WINDOW, 0) : match.end() + EVIDENCE_WINDOW]
            if is_ambiguous and not _is_broken_word(left, right, nearby, is_word):
                return match[0]
            join_count += 1
            return right
        is_conjunction = right in _CONJUNCTIONS and not text.startswith("-", match.end())
        if is_ambiguous and is_conjunction and _is_suspended(left, right, is_word):
            return f"{hyphen} {right}"
        join_count += newline_count > 1
        return f"{hyphen}\n{right}" if newline_count > 1 else match[0]

    return pattern.sub(replace_break, text), join_count


def _get_word_before(text: str, index: int) -> str:
    reversed_word = _LAST_WORD.match(text[max(index - 40, 0) : index][::-1])
    return reversed_word[0][::-1] if reversed_word else ""


def _is_suspended(left: str, conjunction: str, is_word: IsWord) -> bool:
    """False where the conjunction is a word's last syllable: ``spok- en``, ``emper- or``."""
    if len(conjunction) > 2 and not is_word(left + conjunction):
        return True
    # In old spellings neither form is in the dictionary, and a short syllable is the likelier.
    return is_word(left) and is_word(conjunction) and not is_word(left + conjunction)


def _is_broken_word(left: str, right: str, text: str, is_word: IsWord) -> bool:
    """Whether the text's ``left- right`` is one word, whose lines were joined with a space."""
    if right in _NEVER_SYLLABLES or f"{left}-{right}" in text or is_word(f"{left}-{right}"):
        return False
    if right in _CONJUNCTIONS and is_word(right):
        return not is_word(left) and is_word(left + right) and not left.isupper()
    if is_word(left + right) or f" {left}{right}" in text:
        return True
    # In names and old spellings the first part is no word, and the second occurs nowhere else.
    is_rare = not is_word(right) or len(text) >= MIN_EVIDENCE_LENGTH
    return len(left) > 1 and not is_word(left) and is_rare and text.count(f" {right}") < 2
