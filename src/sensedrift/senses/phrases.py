"""Short phrases around a target that best illustrate one of its senses."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sensedrift.encoder.protocol import Span
from sensedrift.languages.grammar import can_make_phrase
from sensedrift.languages.language import Language
from sensedrift.languages.names import may_be_name

MIN_FIXED_PHRASE_SHARE = 0.7
"""A sense is a fixed phrase if this share of its usages have the same adjacent word."""
MAX_CONTEXT_WORDS = 3
_WINDOW_CHARS = 45
_WORD_SEPARATOR = re.compile(r"[ \-‐'’]?")


class Phrase(NamedTuple):
    text: str
    beside: tuple[str, ...]
    """Its case-folded words, with "" at the target's position."""


@lru_cache(maxsize=1 << 12)
def extract_phrases(span: Span, language: Language) -> list[Phrase]:
    """Return every short n-gram that contains the target, and no name or punctuation."""
    left = max(span.start - _WINDOW_CHARS, 0)
    text, start, end = (
        span.text[left : span.end + _WINDOW_CHARS],
        span.start - left,
        span.end - left,
    )
    words = language.tokenize(text)[
        bool(left) : -1 if len(span.text) > span.end + _WINDOW_CHARS else None
    ]
    before, after = [(start, "")], [(end, "")]
    for word in reversed([word for word in words if word.end <= start][-MAX_CONTEXT_WORDS:]):
        if not _can_extend_phrase(
            text, word.start, word.end, text[word.end : before[-1][0]], language
        ):
            break
        before.append((word.start, language.fold(text[word.start : word.end])))
    for word in [word for word in words if word.start >= end][:MAX_CONTEXT_WORDS]:
        if not _can_extend_phrase(
            text, word.start, word.end, text[after[-1][0] : word.start], language
        ):
            break
        after.append((word.end, language.fold(text[word.start : word.end])))
    return [
        Phrase(text[first:last], tuple(w for _, w in [*before[b:0:-1], *after[: a + 1]]))
        for b, (first, _) in enumerate(before)
        for a, (last, _) in enumerate(after)
        if 0 < a + b <= MAX_CONTEXT_WORDS
    ]


def _can_extend_phrase(text: str, start: int, end: int, gap: str, language: Language) -> bool:
    is_function_word = language.fold(text[start:end]) in language.function_words
    is_allowed = is_function_word or not may_be_name(text, start, end, language)
    return is_allowed and text[start:end].isalpha() and bool(_WORD_SEPARATOR.fullmatch(gap))


def find_fixed_phrase(spans: Sequence[Span], language: Language) -> str:
    """Return the phrase of nearly all ``spans`` (``climate change``, ``on foot``), or ""."""
    pairs = [
        phrase
        for span in dict.fromkeys(spans)
        for phrase in extract_phrases(span, language)
        if len(phrase.beside) == 2 and can_make_phrase("".join(phrase.beside), language)
    ]
    counts = Counter(phrase.beside for phrase in pairs)
    context, count = (counts.most_common(1) or [((), 0)])[0]
    if count < max(3, MIN_FIXED_PHRASE_SHARE * len(set(spans))):
        return ""
    return Counter(p.text for p in pairs if p.beside == context).most_common(1)[0][0]


def rank_typical_phrases(
    spans: Sequence[Span], collocates: Sequence[str], language: Language
) -> list[str]:
    """Return a sense's phrases, best first. ``spans`` must be sorted most typical first."""
    phrases_by_span = [extract_phrases(span, language) for span in spans]
    counts = Counter(phrase.beside for phrases in phrases_by_span for phrase in phrases)
    collocate_weights = {
        language.fold(word): 1 - rank / (2 * len(collocates))
        for rank, word in enumerate(collocates)
    }

    def score_phrase(phrase: Phrase, rank: int) -> float:
        function_words = language.function_words
        content = [word for word in phrase.beside if word and word not in function_words]
        return float(
            (counts[phrase.beside] - 1) ** 0.5 * (0.8 if content else 0.1)
            + max((0.8 + collocate_weights.get(word, 0) for word in content), default=0)
            + 0.1 * min(len(content), 2)
            - 0.1 * len(phrase.beside)
            - (phrase.beside[-1] in function_words)
            - 0.2 * (phrase.beside[0] in function_words)
            - 1.2 * rank / len(spans)
        )

    ranked = [
        (-score_phrase(p, rank), p.text)
        for rank, phrases in enumerate(phrases_by_span)
        for p in phrases
    ]
    return list(dict.fromkeys(text for _, text in sorted(ranked)))
