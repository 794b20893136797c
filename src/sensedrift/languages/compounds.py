"""Hyphenated compounds as spellings of closed ones: ``co-operation`` and ``cooperation``."""

from functools import lru_cache
from typing import NamedTuple

from sensedrift.languages.forms import analyze_form, find_lemma
from sensedrift.languages.language import Language
from sensedrift.runtime.memory import LRU_CACHE_SIZE

HYPHENS = ("-", "‐", "‑")
MIN_COMPOUND_LENGTH = 4
"""Letters. A shorter sequence is usually an abbreviation or a word that is spelled out."""


class Compound(NamedTuple):
    """The analysis of two words with a hyphen between them, as if they were one."""

    closed: str
    """Its spelling without the hyphen."""
    lemma: str
    keys: tuple[str, ...]
    """As in ``Form``. Empty if the closed spelling is another word, or can't be one."""


@lru_cache(LRU_CACHE_SIZE)
def analyze_compound(first: str, second: str, language: Language) -> Compound:
    suffix = language.script.lower(second)
    closed = first + (second if second.isupper() and first.isupper() else suffix)
    if len(closed) < MIN_COMPOUND_LENGTH or any(map(str.isdigit, closed)) or language.segmented:
        return Compound(closed, "", ())
    if language.rules.hyphenates_clitics and language.fold(second) in language.function_words:
        return Compound(closed, "", ())
    second_lemma = language.script.lower(find_lemma(second, language))
    prefix = language.script.lower(first)
    if any(f"{prefix}-{ending}" in language.rules.distinct for ending in (suffix, second_lemma)):
        return Compound(closed, "", ())
    if language.lemmatiser.is_listed(closed):
        form = analyze_form((closed, None, None, None, False), language)
        return Compound(closed, form.lemma, form.keys)
    # A compound inflects like its last part, and a full analysis of an unlisted form is slow.
    lemma = (first if language.capitalises_nouns else prefix) + second_lemma
    return Compound(closed, lemma, tuple(dict.fromkeys(map(language.fold, (lemma, closed)))))
