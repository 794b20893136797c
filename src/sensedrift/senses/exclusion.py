"""Detect hits that aren't the target word: names, prefix uses and homographs.

Excluded hits are counted and reported, but don't affect the word's senses or score.
"""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from sensedrift.corpus.targets import POS_NAMES, split_pos, split_variants
from sensedrift.encoder.protocol import PARTS_OF_SPEECH, Span, Vectors
from sensedrift.languages.context import is_sentence_start
from sensedrift.languages.grammar import find_homograph_verb, is_prefix
from sensedrift.languages.language import Language
from sensedrift.languages.names import find_enclosing_name
from sensedrift.lexicon.wordnet import load_wordnet

MIN_POS_PROBABILITY = 0.9
"""A part of speech with a lower probability excludes no hit."""
MIN_REMAINING_USAGES = 3
"""A kind whose exclusion would leave fewer usages is taken to be the intended target."""


class ExclusionKind(StrEnum):
    """The reason for excluding a hit. The values are stored and must not change."""

    NAME = "name"
    PREFIX = "prefix"
    OTHER_WORD = "other word"
    MARKED = "marked"
    """Excluded by a user's correction."""


class Exclusion(NamedTuple):
    kind: ExclusionKind
    read_as: str
    """What the hit was recognized as: ``Security Council``, ``post-war``, ``billigen``."""


def find_exclusions(
    word: str, spans: Sequence[Span], pos_probabilities: Vectors | None, language: Language
) -> dict[int, Exclusion]:
    """Return the exclusions by index in ``spans``. ``pos_probabilities`` has a row per span."""
    # A capitalized target means that the user wants the name.
    detect_names = language.capitalises_nouns or split_pos(word)[0].islower()
    pos_tags = (
        [""] * len(spans)
        if pos_probabilities is None
        else list(map(_get_confident_pos, pos_probabilities))
    )
    exclusions: dict[int, Exclusion] = {}
    for index, (span, pos) in enumerate(zip(spans, pos_tags, strict=True)):
        if detect_names and (name := find_enclosing_name(*span, language)):
            exclusions[index] = Exclusion(ExclusionKind.NAME, name)
        elif compound := _find_prefix_compound(span, language):
            exclusions[index] = Exclusion(ExclusionKind.PREFIX, compound)
        elif joined := _find_joined_word(span, language):
            exclusions[index] = Exclusion(ExclusionKind.OTHER_WORD, joined)
        elif pos and (other := _find_homograph(span, pos, word, language)):
            exclusions[index] = Exclusion(ExclusionKind.OTHER_WORD, other)
    return exclusions


def find_intended_kinds(
    exclusions: Mapping[int, Exclusion], usage_count: int
) -> frozenset[ExclusionKind]:
    """Return the kinds that cover nearly all usages, and therefore must not be excluded."""
    kinds = [exclusion.kind for exclusion in exclusions.values()]
    return frozenset(
        kind for kind in kinds if usage_count - kinds.count(kind) < MIN_REMAINING_USAGES
    )


def _get_confident_pos(probabilities: Vectors) -> str:
    """Return the part of speech, or "" if uncertain. Adjective-or-adverb counts as adjective."""
    by_pos = dict(zip(PARTS_OF_SPEECH, probabilities.tolist(), strict=True))
    fallback = "a" if by_pos["a"] + by_pos["r"] >= MIN_POS_PROBABILITY else ""
    return next(
        (pos for pos, probability in by_pos.items() if probability >= MIN_POS_PROBABILITY), fallback
    )


def _find_prefix_compound(span: Span, language: Language) -> str:
    text, start, end = span
    form, suffix = text[start:end].lower(), re.match(r"[-‐–](\w+)", text[end:])
    if not suffix or not is_prefix(form, language):
        return ""
    # Older print hyphenates compounds that are now two words: post-office.
    if language.code == "en" and _is_in_wordnet(
        f"{form} {language.find_lemmas(suffix[1])[0]}", "n"
    ):
        return ""
    return form + suffix[0]


def _find_joined_word(span: Span, language: Language) -> str:
    """Return the word if it is also spelled without the hyphen, and so no hit: ``co-operate``."""
    text, start, end = span
    before = re.search(r"(?<![\w\-‐])(\w+)[-‐]$", text[max(start - 12, 0) : start].lower())
    if not before or before[1] not in language.rules.joining_prefixes:
        return ""
    form = text[start:end].lower()
    return before[0] + form if language.is_known(before[1] + form) else ""


def _find_homograph(span: Span, pos: str, word: str, language: Language) -> str:
    """Return the word that the hit is, if its ``pos`` rules out ``word``; otherwise ""."""
    form, (lemma, target_pos) = span.text[span.start : span.end], split_pos(word)
    if pos == target_pos:
        return ""
    # An attributive noun or participle is tagged as an adjective, so that tag is ignored.
    if target_pos and pos in "nr":
        return f"{form.lower()} ({POS_NAMES[pos]})"
    if not lemma.isalpha() or len(split_variants(word)) > 1:
        return f"{form.lower()} (verb)" if target_pos and pos == "v" else ""
    if language.capitalises_nouns and lemma[0].isupper():
        is_case_ambiguous = form.islower() or is_sentence_start(span.text, span.start)
        return form.lower() if is_case_ambiguous and pos != "n" else ""
    if language.capitalises_nouns and pos == "n":
        # "das Läuten" and "die Reichen" are still "läuten" and "reich", but "Leuten" isn't.
        derived = language.fold(form).startswith(language.fold(lemma))
        return form if form.istitle() and not derived else ""
    if pos != "v":
        return ""
    if target_pos:
        return find_homograph_verb(form, lemma, language) or f"{lemma} (verb)"
    is_verb = language.code == "en" and _is_in_wordnet(lemma, "v")
    return "" if is_verb else find_homograph_verb(form, lemma, language)


@lru_cache(1 << 12)
def _is_in_wordnet(lemma: str, pos: str) -> bool:
    return bool(load_wordnet().get_senses(lemma, pos))
