"""The content words that stand near a hit."""

from bisect import bisect_left
from functools import lru_cache

from sensedrift.languages import forms
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import LINE_END_HYPHEN, mask_non_words

WINDOW = 4
"""Words on each side, within the sentence."""
MAX_WINDOW = 10
collocate = forms.find_collocate


@lru_cache(maxsize=1 << 14)
def analyze_content_words(text: str, language: Language) -> tuple[list[int], list[int], list[str]]:
    """The starts and ends of all its words, and the ``collocate`` of each."""
    words = language.tokenize(text)
    found = [collocate(text[word.start : word.end], language) for word in words]
    return [word.start for word in words], [word.end for word in words], found


def list_forms(text: str, language: Language) -> list[str]:
    if language.segmented or ("\n" in text and LINE_END_HYPHEN.search(text)):
        return [text[word.start : word.end] for word in language.tokenize(text)]
    return language.word.findall(mask_non_words(text))


def find_collocates(
    text: str, start: int, end: int, language: Language, window: int = WINDOW
) -> list[str]:
    """The ``collocate`` of each word within ``window`` words of the span."""
    if language.segmented:
        starts, _, found = analyze_content_words(text, language)
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        return found[max(first - window, 0) : first] + found[last : last + window]
    # Signs may stand between the words.
    most = 2 * window + 1
    left = list_forms(" ".join(text[:start].rsplit(" ", most)[-most:]), language)
    right = list_forms(" ".join(text[end:].split(" ", most)[:most]), language)
    return [collocate(form, language) for form in left[-window:] + right[:window]]
