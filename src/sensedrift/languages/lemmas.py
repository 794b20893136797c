"""What a word's form, in a spelling of any age, may be a form of."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import simplemma
from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

from sensedrift.languages.diacritics import (
    MIN_VARIANT_LENGTH,
    collect_accented_letters,
    generate_spellings,
)
from sensedrift.languages.rules import Reading, Rule, Rules
from sensedrift.languages.script import Script
from sensedrift.languages.spelling import plain
from sensedrift.runtime.memory import LRU_CACHE_SIZE

MAX_WORD_LENGTH = 64
MIN_STEM_LENGTH = 5
"""A shorter unknown word with an ending is too often a name, or another word."""
MAX_RULE_APPLICATIONS, MAX_RESPELLINGS = 3, 60
"""A form is respelt by up to so many rules, and in up to so many ways."""


class Respelling(NamedTuple):
    form: str
    doubtful: bool = False
    """Whether a name or a new word could look like this, so that the text must be old for it."""


class Readings(NamedTuple):
    lemmas: tuple[str, ...]
    """The lemmatiser's, likeliest first."""
    nouns: tuple[str, ...] = ()
    """Those that it hides behind a verb: ``leaves``, ``voiles``, ``katten``."""


class Lemmatiser:
    def __init__(self, rules: Rules, script: Script) -> None:
        self.rules, self.script = rules, script
        self._may_be_old = _compile_any_search(
            pattern for pattern, _ in (*rules.certain, *rules.obsolete)
        )
        self._hides = _compile_any_search(
            each[0] for each in (*rules.second_readings, *rules.hidden_lemmas)
        )
        self.modern = lru_cache(LRU_CACHE_SIZE)(self._find_modern_spelling)
        self.plainly = lru_cache(LRU_CACHE_SIZE)(self._find_only_lemma)
        self.find_listed_spellings = lru_cache(LRU_CACHE_SIZE)(self._find_listed_spellings)
        self.readings = lru_cache(LRU_CACHE_SIZE)(self._find_readings)

    @cached_property
    def _dictionaries(self) -> list[Mapping[str, str]]:
        return [DEFAULT_DICTIONARY_FACTORY.get_dictionary(code) for code in self.rules.lemmatisers]

    @cached_property
    def _lemmas(self) -> frozenset[str]:
        lemmas = frozenset(self._dictionaries[0].values() if self._dictionaries else ())
        return (
            frozenset(map(self._remove_lemma_marks, lemmas)) if self.rules.lemma_marks else lemmas
        )

    @cached_property
    def _accented_letters(self) -> dict[str, list[str]]:
        return collect_accented_letters(self._dictionaries[0])

    def _remove_lemma_marks(self, lemma: str) -> str:
        return re.sub(self.rules.lemma_marks, "", lemma) if self.rules.lemma_marks else lemma

    def is_lemma(self, word: str) -> bool:
        """In just this case."""
        return word in self._lemmas

    def is_listed(self, form: str) -> bool:
        """Whether the lemmatiser has this standard form, with or without a capital."""
        small = self.script.lower(form)
        spellings = (small, small.capitalize()) if self.rules.capitalises_nouns else (small, form)
        return any(each.get(one) for each in self._dictionaries for one in spellings)

    def _find_only_lemma(self, form: str) -> str:
        """The only lemma of a form that is listed as it stands and that no rule touches, or "".

        Most forms are such, and this is much quicker than ``modern`` and ``readings``.
        """
        rules = self.rules
        if len(self._dictionaries) != 1 or rules.capitalises_nouns or not form.isalpha():
            return ""
        if _is_initialism(form):
            return ""
        small, entries = self.script.lower(form), self._dictionaries[0]
        if self._may_be_old(small) or self._hides(small) or self.script.standardize(form) != form:
            return ""
        lemma = entries.get(small) or ""
        only = form == small or (entries.get(form) or lemma) in {lemma, form}
        return self._remove_lemma_marks(lemma) if only else ""

    def _find_modern_spelling(self, form: str) -> Respelling:
        """``form`` as it is spelt today, with its capital; or as it is, if no rule helps."""
        if form in self.rules.distinct and not self._dictionaries:
            return Respelling(form)
        form, rules = self.script.standardize(plain(form)), self.rules
        if not (self._dictionaries and 2 < len(form) <= MAX_WORD_LENGTH):
            return Respelling(form)
        small, known = self.script.lower(form).replace("’", "'"), self.is_listed(form)
        if (known and not self._may_be_old(small)) or small[0].isdigit():
            return Respelling(form)
        sure = rules.certain if known else (*rules.certain, *rules.spellings)
        found = next(filter(self.is_listed, _generate_respellings(small, sure)), "")
        unsure = rules.obsolete if known else rules.doubtful
        if doubtful := bool(unsure and not found):
            found = next(filter(self.is_listed, _generate_respellings(small, (*sure, *unsure))), "")
        if not found:
            return Respelling(form)
        # The lemmatiser lists some old spellings too.
        found = next(filter(self.is_listed, _generate_respellings(found, rules.certain)), found)
        return Respelling(found.capitalize() if form[0].isupper() else found, doubtful)

    def _find_listed_spellings(self, form: str) -> tuple[str, ...]:
        """Return the listed forms that differ from an unlisted one in diacritics or ligatures."""
        min_length = MIN_VARIANT_LENGTH - form.isupper()
        if not (
            self._dictionaries and min_length <= len(form) <= MAX_WORD_LENGTH
        ) or self.is_listed(form):
            return ()
        if (lowercase := self.script.lower(form)) in self.rules.distinct:
            return ()
        spellings = dict.fromkeys(generate_spellings(lowercase, self._accented_letters))
        if self.rules.capitalises_nouns:
            listed = list(filter(self.is_listed, spellings))
        else:
            listed = [
                each for lookup in self._dictionaries for each in filter(lookup.get, spellings)
            ]
        # The diacritics that the form does have are evidence.
        listed = [each for each in listed if set(lowercase) <= set(each)] or listed
        return tuple(each.capitalize() if form[0].isupper() else each for each in listed)

    def _find_readings(self, form: str) -> Readings:
        """Of a standard form."""
        variants = list(map(self._read_as_spelled, self.find_listed_spellings(form)))
        # Many languages omit diacritics in capitals, so such a form counts for each of its words.
        if variants and (form.isupper() or len({each.lemmas[0] for each in variants}) == 1):
            lemmas = dict.fromkeys(lemma for each in variants for lemma in each.lemmas)
            return Readings(tuple(lemmas), variants[0].nouns)
        return self._read_as_spelled(form)

    def _read_as_spelled(self, form: str) -> Readings:
        codes = self.rules.lemmatisers
        if not codes or not 0 < len(form) <= MAX_WORD_LENGTH:
            return Readings((form,))
        small = self.script.lower(form)
        if self.rules.clitics and not self.is_listed(form):
            hosts = (small.removesuffix(clitic) for clitic in self.rules.clitics)
            small = form = next((h for h in hosts if len(h) > 1 and self.is_listed(h)), small)
        spellings = [small, form]
        if self.rules.capitalises_nouns:
            spellings = [form.title() if form.isupper() else form, small]
        found = (simplemma.lemmatize(each, codes) for each in dict.fromkeys(spellings))
        lemmas = [form] * _is_initialism(form) + list(map(self._remove_lemma_marks, found))
        if self.rules.endings and not self.is_listed(form):
            stems = (spellings[0].removesuffix(ending) for ending in self.rules.endings)
            lemmas += [stem for stem in stems if MIN_STEM_LENGTH <= len(stem) < len(form)]
        if not self._hides(spellings[0]):
            return Readings(tuple(dict.fromkeys(lemmas)))

        def further(readings: Sequence[Reading]) -> list[str]:
            return [
                lemma
                for pattern, replacement, usual in readings
                if (match := pattern.match(spellings[0])) and usual.search(lemmas[0])
                if (lemma := match.expand(replacement)) != lemmas[0] and self.is_lemma(lemma)
            ]

        nouns = dict.fromkeys(further(self.rules.second_readings))
        return Readings(tuple(dict.fromkeys(lemmas + further(self.rules.hidden_lemmas))), (*nouns,))


def _is_initialism(form: str) -> bool:
    """The lemmatiser takes two capitals for an inflected word, such as ``AI`` for ``be``."""
    return len(form) == 2 and form.isupper()


def _compile_any_search(patterns: Iterable[re.Pattern[str]]) -> Callable[[str], object]:
    return re.compile("|".join(f"(?:{each.pattern})" for each in patterns) or "(?!)").search


def _generate_respellings(form: str, rules: Sequence[Rule]) -> Iterator[str]:
    """Those with the fewest changes first."""
    seen, latest = {form}, [form]
    for _ in range(MAX_RULE_APPLICATIONS):
        sources, latest = latest, []
        for source in sources:
            for pattern, replacement in rules:
                for match in pattern.finditer(source) if pattern.search(source) else ():
                    new = (
                        source[: match.start()] + match.expand(replacement) + source[match.end() :]
                    )
                    if new not in seen:
                        seen.add(new)
                        latest.append(new)
                        yield new
            if len(seen) > MAX_RESPELLINGS:
                return
