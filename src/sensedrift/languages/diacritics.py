"""Spellings of a word that differ only in diacritics and ligatures."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, islice, product

MAX_DIACRITICS, MAX_SPELLINGS = 3, 40
"""Limits on the diacritics that are added to a word, and on the spellings that are generated."""
MIN_VARIANT_LENGTH = 4
"""Letters. Shorter words that differ in a diacritic are usually different words."""
ALPHABET_SAMPLE_SIZE = 30_000
MIN_LETTER_SHARE = 0.002
"""A letter that fewer of a lexicon's words have occurs only in loanwords."""
_DIACRITICS = re.compile("[\u0300-\u036f\u093c\u09bc\u0a3c]")
"""Accents and nuktas. Indic vowel signs and the voicing marks of kana are part of a letter."""
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ĳ": "ij"})
_STROKED_LETTERS = str.maketrans("łđøı", "ldoi")


def expand_ligatures(word: str) -> str:
    return word.translate(_LIGATURES)


def strip_diacritics(word: str) -> str:
    """Return the base letters of the lowercase ``word``.

    >>> strip_diacritics("manœuvré")
    'manoeuvre'
    """
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", expand_ligatures(word).translate(_STROKED_LETTERS))
    return unicodedata.normalize("NFC", _DIACRITICS.sub("", decomposed))


def collect_accented_letters(words: Iterable[str]) -> dict[str, list[str]]:
    """Map each base letter to the accented letters that are common in ``words``."""
    sample = list(islice(words, ALPHABET_SAMPLE_SIZE))
    letters: dict[str, list[str]] = {}
    for letter, count in Counter("".join(sample).lower()).most_common():
        if count >= MIN_LETTER_SHARE * len(sample) and (base := strip_diacritics(letter)) != letter:
            letters.setdefault(base, []).append(letter)
    return letters


def generate_spellings(word: str, accented_letters: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield ``word`` without ligatures, without diacritics, and with further diacritics.

    One diacritic never replaces another, since that usually makes another word: près, prés.
    """
    expanded = expand_ligatures(word)
    positions = [index for index, letter in enumerate(expanded) if letter in accented_letters]

    def generate() -> Iterator[str]:
        yield from (expanded, strip_diacritics(word))
        for count in range(1, MAX_DIACRITICS + 1):
            for chosen in combinations(positions, count):
                letters = list(expanded)
                for accented in product(*(accented_letters[expanded[index]] for index in chosen)):
                    for index, letter in zip(chosen, accented, strict=True):
                        letters[index] = letter
                    yield "".join(letters)

    return islice(generate(), MAX_SPELLINGS)
