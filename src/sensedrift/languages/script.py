"""A language's letters in one script and one encoding, and the key that spellings share."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from sensedrift.languages.diacritics import strip_diacritics
from sensedrift.languages.rules import Rules
from sensedrift.languages.spelling import fold, plain

_OTHER_WIDTH = re.compile("[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+")


def _normalize_widths(text: str) -> str:
    return _OTHER_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


@cache
def _load_opencc() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


CONVERTERS: dict[str, Callable[[str], str]] = {
    "widths": _normalize_widths,
    "simplified": lambda text: str(_load_opencc().convert(text)),
}


class Script:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        capitals = {old.capitalize(): new.capitalize() for old, new in rules.letters.items()}
        self._letters = capitals | rules.letters
        longest_first = sorted(map(re.escape, self._letters), key=len, reverse=True)
        self._any_letter = re.compile("|".join(longest_first)) if self._letters else None
        self._marks = str.maketrans(rules.marks)

    def standardize(self, text: str) -> str:
        """Plain ``text`` with each letter in its one standard form. No word becomes another."""
        for name in self.rules.converters:
            text = CONVERTERS[name](text)
        if self._any_letter:
            text = self._any_letter.sub(lambda match: self._letters[match[0]], text)
        if self._marks and not text.isascii():
            decomposed = unicodedata.normalize("NFD", text)
            text = unicodedata.normalize("NFC", decomposed.translate(self._marks))
        for pattern, replacement in self.rules.patterns:
            text = pattern.sub(replacement, text)
        return text

    def lower(self, word: str) -> str:
        if self.rules.dotless_i:
            word = word.replace("I", "ı")
        return word.replace("İ", "i").lower()

    def compute_key(self, word: str) -> str:
        """What all spellings of one word have in common."""
        word = plain(word)
        if (small := self.lower(word)) in self.rules.distinct:
            return small
        word = fold(self.lower(self.standardize(word)))
        if self.rules.optional_diacritics:
            word = strip_diacritics(word)
        for pattern, replacement in self.rules.same:
            # A search is several times faster than a substitution that finds nothing.
            if pattern.search(word):
                word = pattern.sub(replacement, word)
        return word
