"""A language's words, their spellings and their lemmas."""

import json
import re
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from sensedrift.corpus.document import Token
from sensedrift.languages.lemmas import Lemmatiser
from sensedrift.languages.rules import load_rules, read_rule_fields
from sensedrift.languages.script import Script
from sensedrift.languages.segmenters import segment_words
from sensedrift.languages.spelling import LINE_END_HYPHEN, compile_word_pattern, mask_non_words
from sensedrift.runtime.cache import compute_digest

_FUNCTION_WORDS = Path(__file__).parents[1] / "data/function_words/function_words.json"


class Language:
    def __init__(self, code: str) -> None:
        self.code, self.rules = code, load_rules(code)
        self.script = Script(self.rules)
        self.lemmatiser = Lemmatiser(self.rules, self.script)
        self.word = compile_word_pattern(self.rules.inner_marks)
        self.capitalises_nouns = self.rules.capitalises_nouns
        self.segmented = bool(self.rules.segmenter)
        self.fold = lru_cache(1 << 17)(self.script.compute_key)
        self._is_modern = lru_cache(1 << 17)(self._has_only_modern_words)

    def __reduce__(self) -> tuple[Any, ...]:
        return language, (self.code,)

    @property
    def has_lemmas(self) -> bool:
        return bool(self.rules.lemmatisers) or self.segmented

    @cached_property
    def rules_hash(self) -> str:
        return compute_digest(read_rule_fields(self.code)).hex()

    @cached_property
    def function_words(self) -> frozenset[str]:
        lists = json.loads(_FUNCTION_WORDS.read_bytes())
        codes = (self.code, *self.rules.lemmatisers)
        return frozenset(self.fold(word) for code in codes for word in lists.get(code, ()))

    def modernize_form(self, form: str, old_text: bool = False) -> str:
        """``form`` as it is spelt today. In an ``old_text``, that is guessed more freely."""
        found = self.lemmatiser.modern(form)
        return found.form if old_text or not found.doubtful else self.script.standardize(form)

    def has_old_spelling(self, text: str, but: str = "") -> bool:
        """Whether a word of ``text`` other than ``but``, and no name, is in an old spelling."""
        forms = (form for form in self.word.findall(text) if form.islower() and form != but)
        return any(self.lemmatiser.modern(form).form != form for form in forms)

    def _has_only_modern_words(self, text: str) -> bool:
        return all(self.lemmatiser.modern(form).form == form for form in self.word.findall(text))

    def modernize_span(self, text: str, start: int, end: int) -> tuple[str, int, int]:
        """Plain ``text`` in the spelling that an encoder knows, and where the span is in it."""
        parts = [text[:start], text[start:end], text[end:]]
        if self.segmented or not self.rules.lemmatisers:
            before, word, after = map(self.script.standardize, parts)
        elif self._is_modern(text) and self._is_modern(parts[1]):
            return text, start, end
        else:

            def respelt(match: re.Match[str]) -> str:
                found = self.lemmatiser.modern(match[0])
                return (
                    match[0]
                    if found.doubtful and not self.has_old_spelling(text, match[0])
                    else found.form
                )

            before, word, after = (self.word.sub(respelt, part) for part in parts)
        return before + word + after, len(before), len(before) + len(word)

    def find_lemmas(self, form: str) -> list[str]:
        """What ``form`` may be a form of, likeliest first."""
        lemmas, nouns = self.lemmatiser.readings(self.modernize_form(form))
        return [*lemmas, *(noun for noun in nouns if noun not in lemmas)]

    def is_known(self, form: str) -> bool:
        """In today's spelling or an old one."""
        return self.lemmatiser.is_listed(self.modernize_form(form.strip()))

    def tokenize(self, text: str) -> list[Token]:
        text = mask_non_words(text)
        if self.segmented:
            return segment_words(text, self.script)
        words = []
        for match in self.word.finditer(text):
            if "\n" in match[0] and self._is_compound(match[0]):
                at = match.start()
                words += [
                    Token(at + m.start(), at + m.end()) for m in re.finditer(r"\w+", match[0])
                ]
            else:
                words.append(Token(*match.span()))
        return words

    def _is_compound(self, broken: str) -> bool:
        """Whether the hyphen at a line's end is the word's own, as in ``well-known``."""
        parts = LINE_END_HYPHEN.split(broken)
        if len(parts) == 1:
            return True
        return "-" in broken and not self.is_known(broken) and all(map(self.is_known, parts))


@cache
def language(code: str) -> Language:
    return Language(code)
