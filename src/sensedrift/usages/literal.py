"""``--exact`` and ``--match-case``: which hits are left if a target is taken as it was typed."""

import re
from collections.abc import Iterable, Sequence

from sensedrift.corpus.targets import compile_wildcard, split_variants
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import plain


class Literal:
    def __init__(
        self,
        words: Sequence[str],
        forms: Iterable[Sequence[str]],
        language: Language,
        exact: bool,
        match_case: bool,
    ) -> None:
        self.language, self.exact, self.match_case = language, exact, match_case
        self.typed = {word: split_variants(word) for word in words}
        for word, form in forms:
            self.typed[word].append(form)

    def admits(self, text: str, word: str, start: int, end: int) -> bool:
        found = _split_parts(text[start:end])
        return any(self._matches_parts(_split_parts(typed), found) for typed in self.typed[word])

    def _matches_parts(self, typed: list[str], found: list[str]) -> bool:
        if self.exact:
            own, printed = (self.language.script.lower(" ".join(p)) for p in (typed, found))
            if not compile_wildcard(own).fullmatch(printed):
                return False
        # An ending may follow what was typed, and has no say.
        return not self.match_case or all(
            a.isupper() == b.isupper()
            for own, printed in zip(typed, found, strict=False)
            for a, b in zip(own.partition("*")[0], printed, strict=False)
        )


def _split_parts(text: str) -> list[str]:
    return re.split(r"[\s_\-‐‑–]+", plain(text))
