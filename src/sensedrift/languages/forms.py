"""The analysis of a distinct word form, which the index stores and the matcher reads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sensedrift.corpus.document import Token
from sensedrift.languages.context import depends_on_context
from sensedrift.languages.diacritics import MIN_VARIANT_LENGTH, expand_ligatures, strip_diacritics
from sensedrift.languages.grammar import is_function_word
from sensedrift.languages.language import Language
from sensedrift.runtime.memory import LRU_CACHE_SIZE

SYMBOL_SUFFIXES = ("++", "# ")
"""A form that precedes one of these is part of a name such as ``C++``."""


class Form(NamedTuple):
    """A row of the index's table of forms. A new field becomes a new column."""

    surface: str
    spelling: str | None
    """An editor's modern spelling, if the source gives one."""
    given_lemma: str | None
    pos: str | None
    precedes_symbol: bool
    folded: str
    """``Language.fold`` of the spelling, or else of the surface form."""
    folded_modern: str
    keys: tuple[str, ...]
    """The folded lemmas and spellings under which a target matches it, likeliest first."""
    is_ambiguous: bool
    """Whether its sentence decides which of the ``keys`` apply."""
    is_known: bool
    lemma: str
    """The one lemma under which a vocabulary counts it."""
    collocate: str

    @property
    def text(self) -> str:
        return self.spelling or self.surface

    @property
    def is_annotated(self) -> bool:
        return bool(self.spelling or self.given_lemma)


class FormToken(NamedTuple):
    start: int
    end: int
    form: Form


FormKey = tuple[str, str | None, str | None, str | None, bool]
"""The first five fields of a ``Form``, which determine the others."""


def list_form_keys(text: str, tokens: Iterable[Token]) -> Iterator[FormKey]:
    for start, end, lemma, pos, spelling in tokens:
        yield text[start:end], spelling, lemma, pos, text.startswith(SYMBOL_SUFFIXES, end)


def analyze_tokens(text: str, tokens: Sequence[Token], language: Language) -> list[FormToken]:
    return [
        FormToken(token.start, token.end, analyze_form(key, language))
        for token, key in zip(tokens, list_form_keys(text, tokens), strict=True)
    ]


@lru_cache(LRU_CACHE_SIZE)
def analyze_form(key: FormKey, language: Language) -> Form:
    surface, spelling, given_lemma, *_ = key
    text, fold = spelling or surface, language.fold
    # Most forms have one listed lemma and match no spelling rule, which is much faster to look up.
    only_lemma = language.lemmatiser.plainly(text)
    if given_lemma:
        readings = given_lemma.split("|")
    else:
        readings = [only_lemma, text] if only_lemma else _list_readings(text, language)
    return Form(
        *key,
        folded=fold(text),
        folded_modern=fold(text if only_lemma else language.modernize_form(text)),
        keys=tuple(dict.fromkeys(map(fold, readings))),
        is_ambiguous=depends_on_context(text, language),
        is_known=bool(only_lemma) or language.is_known(text),
        lemma=find_lemma(text, language, given_lemma),
        collocate=find_collocate(surface, language),
    )


def _list_readings(text: str, language: Language) -> list[str]:
    modern = language.modernize_form(text, old_text=True)
    lemmas, nouns = language.lemmatiser.readings(modern)
    readings = [*lemmas, *nouns, modern, text]
    if language.capitalises_nouns and text.islower():
        readings += language.find_lemmas(text.capitalize())
    return readings + list_variant_spellings(modern, language)


def list_variant_spellings(text: str, language: Language) -> list[str]:
    """Return the spellings under which an unlisted word matches its variants in diacritics."""
    lemmatiser, lowercase = language.lemmatiser, language.script.lower(text)
    if not language.rules.lemmatisers:
        # Without a lexicon, a diacritic may well make another word.
        return [expand_ligatures(lowercase)]
    if (
        len(text) < MIN_VARIANT_LENGTH
        or lowercase in language.rules.distinct
        or lemmatiser.is_listed(text)
    ):
        return []
    if listed := lemmatiser.find_listed_spellings(text):
        lemmas = {lemmatiser.readings(spelling).lemmas[0] for spelling in listed}
        return list(listed) if len(lemmas) == 1 else []
    base = strip_diacritics(lowercase)
    return [base.capitalize() if text[0].isupper() else base]


def find_lemma(text: str, language: Language, given_lemma: str | None = None) -> str:
    """Return the likeliest lemma, in lower case unless the language capitalizes nouns."""
    lemma = (given_lemma or "").partition("|")[0] or _find_first_lemma(text, language)
    return lemma if language.capitalises_nouns else language.script.lower(lemma)


def _find_first_lemma(text: str, language: Language) -> str:
    return language.lemmatiser.plainly(text) or language.find_lemmas(text)[0]


@lru_cache(LRU_CACHE_SIZE)
def find_collocate(text: str, language: Language) -> str:
    """Return the lemma under which ``text`` counts as a collocate, or "" for a non-content word."""
    lemma = _find_first_lemma(text, language)
    if len(lemma) < 2 or not lemma.isalpha():
        return ""
    if is_function_word(text, language) or is_function_word(lemma, language):
        return ""
    if language.capitalises_nouns:
        return lemma
    # A capitalized form stays uninflected: "United" is not a form of "unite".
    return language.script.lower(text if text.istitle() and text.isalpha() else lemma)
