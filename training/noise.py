"""Data augmentation that keeps the encoder from relying on a word's surface form."""

import random
from collections import Counter, defaultdict
from math import isqrt

from sources import Sense, Tag, TaggedText

CHARACTER_CONFUSIONS = {
    "s": "f", "f": "s", "e": "c", "c": "ek", "u": "vn", "v": "uw", "n": "u", "i": "yjl",
    "y": "i", "l": "1i", "h": "b", "a": "oä", "o": "0a", "t": "f", "r": "t",
    "е": "ѣ", "и": "і",
}  # fmt: skip


class WordSubstituter:
    """Replaces tagged words by other words, which then have a sense that no dictionary lists.

    Without that, the encoder learns to ignore the context of a word with one sense.
    """

    def __init__(self, sentences: list[TaggedText]) -> None:
        forms: dict[tuple[str, ...], dict[str, Sense]] = defaultdict(dict)
        counts = Counter[str]()
        for sentence in sentences:
            for tag in sentence.tags:
                if (form := sentence.text[tag.start : tag.end]).isalpha() and form.islower():
                    forms[self._get_substitution_key(form, tag)][form] = tag.sense
                    counts[form] += 1
        self.forms = {
            key: [pair for pair in senses_by_form.items() for _ in range(isqrt(counts[pair[0]]))]
            for key, senses_by_form in forms.items()
        }

    @staticmethod
    def _get_substitution_key(form: str, tag: Tag) -> tuple[str, ...]:
        """A word is replaced by one with the same language, part of speech and suffix."""
        ending = form[-2:]
        if tag.sense.language == "en":
            ending = next((e for e in ("ing", "ed", "ss", "s") if form.endswith(e)), "")
        return tag.sense.language, tag.pos, ending

    def __call__(self, sentence: TaggedText, rate: float, rng: random.Random) -> TaggedText:
        text, offset, tags = "", 0, []
        for tag in sorted(sentence.tags, key=lambda tag: tag.start):
            if tag.start < offset:
                continue
            form, substitute = sentence.text[tag.start : tag.end], None
            others = self.forms.get(self._get_substitution_key(form, tag))
            if others and form.islower() and tag.pos != "r" and rng.random() < rate:
                other = rng.choice(others)
                if other[1].lemma != tag.sense.lemma:
                    form, substitute = other
            text += sentence.text[offset : tag.start] + form
            offset = tag.end
            tags.append(
                tag._replace(start=len(text) - len(form), end=len(text), impostor=substitute)
            )
        return TaggedText(text + sentence.text[offset:], tuple(tags))


def add_character_noise(text: str, rng: random.Random) -> str:
    """Simulate historical spelling and OCR errors, preserving the length of ``text``."""
    rate = rng.uniform(0.01, 0.08)
    return "".join(
        rng.choice(CHARACTER_CONFUSIONS[letter])
        if letter in CHARACTER_CONFUSIONS and rng.random() < rate
        else letter
        for letter in text
    )
