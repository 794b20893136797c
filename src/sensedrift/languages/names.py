"""Tell a name from an ordinary word, by its capitals and the words around it."""

import re
from collections.abc import Sequence
from functools import lru_cache

import simplemma

from sensedrift.corpus.document import Token
from sensedrift.languages.language import Language

ARTICLES = re.compile(
    r"\b(?i:d(er|ie|as|e[mns])|(k|m|d|s)?ein\w*|ihr\w*|unser\w*|dies\w+|jede\w*|[aiu]m|"
    r"zu[mr]|vom|beim|[ai]ns|aufs)( [a-zäöüß]+(e|en|er|es|em),?){0,2} $"
)
"""What stands before a German noun, and seldom before a name."""
_TITLES = re.compile(
    r"\b(Herrn?|Frau|Fräulein|Doktor|Dr\.|Professor|Graf|Gräfin|Baron(in)?|Onkel|Tante|St\.) $"
)
_WITHIN_NAME = re.compile(r" |-|['’]s? |(?<=\b[A-Z])\. |(?<=\b[MD]r)\. |(?<=\bMrs)\. ")
_LINK = re.compile(r" ((of|for|on)( the)?|de( la)?|du|des|del|di|della|da|do|van) ")
_CONTEXT_LENGTH = 120


def find_enclosing_name(text: str, start: int, end: int, language: Language) -> str:
    """The name that ``text[start:end]`` is part of, or "" if it isn't plainly in one.

    A capital alone isn't enough: older print gives one to any noun that it respects.

    >>> from sensedrift.languages.language import language
    >>> find_enclosing_name("We thank the Security Council.", 13, 21, language("en"))
    'Security Council'
    >>> find_enclosing_name("We thank the Government of that country.", 13, 23, language("en"))
    ''
    >>> find_enclosing_name("A fund to combat AIDS.", 17, 21, language("en"))
    'AIDS'
    """
    if not (form := text[start:end]).istitle():
        return form if _is_acronym(text, start, end, language) else ""
    if language.capitalises_nouns:
        title = _TITLES.search(text[max(start - 12, 0) : start])
        return title[0] + form if title else ""
    left = max(start - _CONTEXT_LENGTH, 0)
    runs = _find_capitalised_runs(text[left : end + _CONTEXT_LENGTH], language)
    own = next((run for run in runs if run[0].start <= start - left < run[-1].end), [])
    name = text[left + own[0].start : left + own[-1].end] if own else ""
    if len(name) <= end - start or _has_irregular_capitals(text[left:], runs, language):
        return ""
    return name


def may_be_name(text: str, start: int, end: int, language: Language) -> bool:
    """Whether a word could be someone's name. It errs towards yes."""
    if not text[start].isupper():
        return False
    if not language.capitalises_nouns or not ARTICLES.search(text[max(start - 50, 0) : start]):
        return True
    form = text[start:end]
    return not language.is_known(form) or _is_name_in_english(language.find_lemmas(form)[0])


def is_isolated_uppercase(text: str, start: int, end: int) -> bool:
    """Whether a word is all capitals on its own. In a heading, its neighbours are too."""
    if not text[start:end].isupper() or text == text.upper():
        return False
    before, after = text[max(start - 30, 0) : start].split(), text[end : end + 30].split()
    near = [word for word in (*before[-1:], *after[:1]) if sum(map(str.isalpha, word)) > 1]
    return not any(map(str.isupper, near))


def _is_acronym(text: str, start: int, end: int, language: Language) -> bool:
    """One that the language lists, and that is spelt like a form of an ordinary word."""
    form = text[start:end]
    if not is_isolated_uppercase(text, start, end) or form not in (
        lemmas := language.find_lemmas(form)
    ):
        return False
    return any(each.islower() and each != form.lower() for each in lemmas)


@lru_cache(maxsize=1 << 14)
def _is_name_in_english(lemma: str) -> bool:
    """Names travel, and English keeps a capital for them alone: *der heilige Peter*."""
    return simplemma.is_known(lemma, "en") and simplemma.lemmatize(lemma, "en")[0].isupper()


def _find_capitalised_runs(text: str, language: Language) -> list[list[Token]]:
    """Capitalised words that follow one another, directly or as in ``Bank of England``."""
    runs: list[list[Token]] = []
    for word in language.tokenize(text):
        form = text[word.start : word.end]
        common = language.fold(form) in language.function_words
        if not form[0].isupper() or (common and _is_sentence_initial(text, word)) or form == "I":
            continue
        between = text[runs[-1][-1].end : word.start] if runs else ""
        if runs and (
            _WITHIN_NAME.fullmatch(text, runs[-1][-1].end, word.start) or _LINK.fullmatch(between)
        ):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _is_sentence_initial(text: str, word: Token) -> bool:
    return not re.search(r"[\w,;]\s+$", text[max(word.start - 4, 0) : word.start])


def _has_irregular_capitals(text: str, runs: Sequence[Sequence[Token]], language: Language) -> bool:
    """Whether many ordinary words have a capital on their own, as in English of 1700."""
    lone = [
        word
        for word, *others in runs
        if not others
        and not _is_sentence_initial(text, word)
        and language.is_known(text[word.start : word.end].lower())
    ]
    return len(lone) >= 4
