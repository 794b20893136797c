"""Check the spans that a data set supplies."""

from difflib import SequenceMatcher
from functools import lru_cache

from sensedrift.corpus.document import MarkedUsage
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import remove_combining_marks
from sensedrift.usages.matching import Matcher, make_target


@lru_cache(maxsize=256)
def _make_matcher(word: str, language: Language) -> Matcher:
    return Matcher([word], language, reads_context=False)


def validate_span(usage: MarkedUsage, language: Language) -> tuple[int, int] | None:
    """The usage's span, mended if need be, or None if the target isn't clearly anywhere."""
    word, text, start, end, _ = usage
    target = " ".join(make_target(word, language).parts)
    inside = 0 <= start < end <= len(text)
    if inside and language.segmented and language.fold(text[start:end]) == target.replace(" ", ""):
        return start, end
    words = language.tokenize(text)
    found = [(first, last) for _, first, last in _make_matcher(word, language).find(text, words)[1]]
    if inside:
        if touched := [span for span in found if span[0] < end and start < span[1]]:
            return touched[0]
        under = [each for each in words if each.start < end and start < each.end]
        if under and _is_variant(text[under[0].start : under[-1].end], target, language):
            return under[0].start, under[-1].end
    if language.segmented and text.count(whole := target.replace(" ", "")) == 1:
        found = [(text.index(whole), text.index(whole) + len(whole))]
    return found[0] if len(found) == 1 else None


def _is_variant(form: str, target: str, language: Language) -> bool:
    """Whether ``form`` can be the target, though the lemmatiser doesn't say so.

    Lemmatisers miss old spellings, scanning errors, rare inflections and the halves of
    separable verbs. A word that they do know as another one needs the target's whole stem.
    """
    bare, goal = (_normalize_word(each, language) for each in (form, target))
    if not language.is_known(form):
        return SequenceMatcher(None, bare, goal).ratio() >= 0.5
    if language.code == "en":
        return bare.startswith(goal) and len(bare) - len(goal) <= 4
    lemmas = [_normalize_word(lemma, language) for lemma in language.find_lemmas(form)]
    stem = goal[: max(3, len(goal) - 2)]
    return stem in bare[: len(stem) + 2] or any(
        (len(each) > 3 and goal.endswith(each)) or SequenceMatcher(None, each, goal).ratio() >= 0.7
        for each in (bare, *lemmas)
    )


def _normalize_word(word: str, language: Language) -> str:
    return remove_combining_marks(language.fold(word)).casefold().replace(" ", "")
