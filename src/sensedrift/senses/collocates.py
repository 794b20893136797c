"""Collocates that distinguish one sense or period of a target from the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log

from sensedrift.encoder.protocol import Span
from sensedrift.languages.language import Language
from sensedrift.languages.names import may_be_name
from sensedrift.usages.neighbours import analyze_content_words

WINDOW_CHARS = 50
"""Characters on each side of the target; a third of that in Chinese and Japanese."""


@lru_cache(maxsize=1 << 14)
def _extract_content_forms(text: str, language: Language) -> list[tuple[int, str]]:
    """Return (offset, form) pairs. Lemmas would read oddly out of context: "unite state"."""
    return [
        (start, text[start:end] if language.capitalises_nouns else text[start:end].lower())
        for start, end, lemma in zip(*analyze_content_words(text, language), strict=True)
        if lemma and not may_be_name(text, start, end, language)
    ]


def weight_context_words(span: Span, language: Language) -> dict[str, float]:
    """Return the nearby content words, without names, weighted by distance from 1 down to 0.5."""
    window = WINDOW_CHARS // 3 if language.segmented else WINDOW_CHARS
    target_form = span.text[span.start : span.end].lower()
    return {
        word: 1
        - min(abs(start + len(word) - span.start), abs(start - span.end), window) / window / 2
        for start, word in _extract_content_forms(span.text, language)
        if span.start - window <= start < span.start or span.end <= start < span.end + window
        if word.lower() != target_form
    }


def find_distinctive_words(
    contexts: Sequence[dict[str, float]], groups: Iterable[int], max_words: int = 6
) -> dict[int, list[str]]:
    """For each group, the words that are frequent in its contexts and rare in the others'."""
    counts: dict[int, Counter[str]] = {}
    sizes, overall = Counter[int](), Counter[str]()
    for context, group in zip(contexts, groups, strict=True):
        counts.setdefault(group, Counter()).update(context)
        sizes[group] += 1
        overall.update(context)

    def rank_words(group: int) -> list[str]:
        group_counts, other_count = counts[group], len(contexts) - sizes[group]
        weights = {
            word: count
            * log(count / sizes[group] * (other_count + 20) / (overall[word] - count + 0.5) + 1)
            for word, count in group_counts.items()
            if count > 1 or sizes[group] < 20
        }
        return sorted(weights, key=lambda word: (-weights[word], word))[:max_words]

    return {group: rank_words(group) for group in counts}
