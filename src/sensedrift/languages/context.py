"""Which of a form's lemmas it is in one sentence, where its neighbours or its capital tell."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from sensedrift.languages.language import Language
from sensedrift.languages.lemmas import Readings
from sensedrift.runtime.memory import LRU_CACHE_SIZE

_LAST_TWO_REVERSED = re.compile(r"[\s'’]+(\w+)(?:[\s'’]+(\w+))?")
"""Matched against reversed text, which is far faster than a search that is anchored at its end."""
_CLAUSE = re.compile(r"[^,.;:!?–—()»«“”\"]*")
MIN_UNCASED_WORD_COUNT = 10
"""Words. So long a sentence without a capital inside is from a text that gives nouns none."""
_OPENERS = ".!?:„“»«\"‚‘'(–—"


def depends_on_context(form: str, language: Language) -> bool:
    if language.rules.particles or language.capitalises_nouns:
        return True
    if language.lemmatiser.plainly(form):
        return False
    found = language.lemmatiser.modern(form)
    return bool(found.doubtful or language.lemmatiser.readings(found.form).nouns)


def find_lemmas_in_context(text: str, start: int, end: int, language: Language) -> tuple[str, ...]:
    """Likeliest first. Where nothing tells them apart that is all of them, and the form itself."""
    rules, form = language.rules, _analyze_form(text[start:end], language, False)
    if form.doubtful and language.has_old_spelling(text, text[start:end]):
        form = _analyze_form(text[start:end], language, True)
    if form.verbs and (verb := _find_separable_verb(text, start, end, form, language)):
        return (verb,)
    if language.capitalises_nouns:
        if form.modern[0].isupper():
            untelling = is_sentence_start(text, start)
        else:
            untelling = text[1:].islower() and (
                text.islower() or text.count(" ") >= MIN_UNCASED_WORD_COUNT
            )
        return _find_lemmas_in_any_case(form.modern, language) if untelling else form.lemmas
    lemmas, nouns = form.readings
    if nouns and (
        match := _LAST_TWO_REVERSED.match(text[max(start - 30, 0) : start].lower()[::-1])
    ):
        last, second_last = (word[::-1] for word in match.groups(""))
        # "Je les porte": an article after a pronoun is a pronoun too.
        after_pronoun = second_last in rules.before_verbs and last in {"le", "la", "les", "l"}
        if last in rules.before_verbs or after_pronoun:
            return lemmas
        if last in rules.before_nouns:
            return nouns
    return form.lemmas


def is_sentence_start(text: str, start: int) -> bool:
    before = text[:start].rstrip()
    return not before or before[-1] in _OPENERS


class _FormAnalysis(NamedTuple):
    """What is known of a form before its sentence is looked at."""

    modern: str
    doubtful: bool
    readings: Readings
    lemmas: tuple[str, ...]
    """All that it may be; where a capital marks nouns, all that its own case allows."""
    verbs: tuple[str, ...]
    """Those that may have a particle."""


@lru_cache(LRU_CACHE_SIZE)
def _analyze_form(form: str, language: Language, old_text: bool) -> _FormAnalysis:
    rules, modern = language.rules, language.modernize_form(form, old_text)
    readings = language.lemmatiser.readings(modern)
    lemmas = (*readings.lemmas, *readings.nouns, modern)
    if language.capitalises_nouns:
        capital = modern[0].isupper()
        lemmas = tuple(lemma for lemma in lemmas if lemma[0].isupper() == capital)
        if modern.isupper() if capital else not any(map(language.lemmatiser.is_lemma, lemmas)):
            lemmas = _find_lemmas_in_any_case(modern, language)
    verbs = (v for v in readings.lemmas if rules.particles and v.endswith(rules.infinitives))
    return _FormAnalysis(
        modern, language.lemmatiser.modern(form).doubtful, readings, lemmas, (*verbs,)
    )


@lru_cache(LRU_CACHE_SIZE)
def _find_lemmas_in_any_case(form: str, language: Language) -> tuple[str, ...]:
    """A noun is given with its capital, and any other word without one."""
    cases = form.capitalize(), form.lower()
    own, *others = map(language.lemmatiser.readings, (form, *cases))
    further = (lemma for each in others for lemma in (*each.lemmas, *each.nouns))
    return (*own.lemmas, *own.nouns, form, *further, *cases)


def _find_separable_verb(
    text: str, start: int, end: int, form: _FormAnalysis, language: Language
) -> str:
    """The separable verb whose particle ends the clause: "wir *fangen* morgen *an*"."""
    rules = language.rules
    if text[start].isupper() and (
        form.readings.lemmas[0][0].isupper() or not is_sentence_start(text, start)
    ):
        return ""
    clause = _CLAUSE.match(text, end, end + 200)
    words = [*takewhile(lambda w: w not in rules.conjunctions, clause[0].split() if clause else ())]
    if not words or (particle := language.modernize_form(words[-1])) not in rules.particles:
        return ""
    return next(filter(language.lemmatiser.is_lemma, (particle + v for v in form.verbs)), "")
