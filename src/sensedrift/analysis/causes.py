"""Detect confounders: causes other than meaning that can raise a word's score.

Each check finds the usages that a cause affects, and the shift is measured again without them. The
cause explains the score only if the residual shift is shown to be small.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensedrift.corpus.targets import split_pos
from sensedrift.encoder.protocol import Span
from sensedrift.languages.language import Language
from sensedrift.languages.names import ARTICLES, is_isolated_uppercase
from sensedrift.stats.scores import Observations
from sensedrift.stats.shift import MIN_EFFECT
from sensedrift.stats.units import Indices

Mask = NDArray[np.bool_]
MIN_USAGE_COUNT = 5


class Usages(NamedTuple):
    """One word's usages on the two sides of a contrast."""

    word: str
    spans: Sequence[Span]
    units: Sequence[str]
    sides: Sequence[Mask]
    periods: Sequence[str]
    """The names of the sides."""
    language: Language


class Cause(NamedTuple):
    name: str
    note: str
    clear: Mask | None = None
    """A mask of the usages that the cause doesn't affect."""
    strata: Indices | None = None
    """If ``clear`` is None: groups of usages within which the cause is constant."""


class Causes(NamedTuple):
    notes: list[str]
    explained_by: str
    entangled: bool
    """Whether the shift disappears without a cause, but too few usages remain to confirm that."""


def find_other_causes(
    usages: Usages, observations: Observations, rng: np.random.Generator
) -> Causes:
    word, spans, units, sides, periods, language = usages
    causes = [
        *_detect_name(word, spans, sides, periods, language),
        *_detect_inflection(spans, sides, periods, language),
        *_detect_boilerplate(spans, sides, periods),
        *_detect_dominant_document(units, sides, periods),
        *_detect_ocr_noise(spans, sides, periods, language),
    ]
    explaining, is_entangled, raw_distance = [], False, observations.shift.distance
    for cause in causes:
        if cause.clear is None:
            assert cause.strata is not None
            remaining = observations.with_design(observations.design.stratify_by(cause.strata))
            if (remaining.design.whole_units.counts.min(0).sum()) < MIN_USAGE_COUNT:
                continue
        elif min((cause.clear & side).sum() for side in sides) < MIN_USAGE_COUNT:
            explaining.append(cause.name)
            continue
        else:
            remaining = observations[cause.clear]
        residual = remaining.shift.estimate_effect(rng)
        if residual.effect < MIN_EFFECT and residual.high < max(raw_distance, MIN_EFFECT):
            # A cause doesn't explain a shift that was already small.
            if residual.effect < raw_distance / 2:
                explaining.append(cause.name)
        elif residual.effect < raw_distance / 4 and cause.clear is not None:
            is_entangled = True
    return Causes([cause.note for cause in causes], next(iter(explaining), ""), is_entangled)


def _describe_share_change(
    flags: Mask, sides: Sequence[Mask], periods: Sequence[str], min_change: float
) -> str:
    """Describe the change in the share of ``flags``, or return "" if it is below ``min_change``."""
    before, after = (flags[side].mean() for side in sides)
    if abs(after - before) < min_change:
        return ""
    return f"{before:.0%} of usages in {periods[0]}, {after:.0%} in {periods[1]}"


def _detect_name(
    word: str,
    spans: Sequence[Span],
    sides: Sequence[Mask],
    periods: Sequence[str],
    language: Language,
) -> Iterator[Cause]:
    if language.capitalises_nouns:
        # All nouns are capitalised, so names are recognised by their lack of an article.
        lacks_article = np.array(
            [t[s].isupper() and not ARTICLES.search(t[:s][-50:]) for t, s, _ in spans]
        )
        shares = [lacks_article[side].mean() for side in sides]
        if max(shares) >= 0.8:
            note = f"may be a name: no article in {max(shares):.0%} of usages in "
            yield Cause("name", note + periods[int(np.argmax(shares))], ~lacks_article)
        return
    is_capitalised = np.array(
        [t[s:e].istitle() and any(map(str.isalpha, t[:s])) for t, s, e in spans]
    )
    # Acronyms, such as START. If the word is always one, the share doesn't change.
    is_capitalised |= [is_isolated_uppercase(*span) for span in spans]
    if language.rules.suffixed_articles:
        # These languages once capitalised nouns, which unlike names take a suffixed article.
        lemma = language.fold(split_pos(word)[0]).removesuffix("s")
        is_capitalised &= [language.fold(t[s:e]).removesuffix("s") == lemma for t, s, e in spans]
    if change := _describe_share_change(is_capitalised, sides, periods, 0.2):
        yield Cause("name", f"capitalised like a proper name in {change}", ~is_capitalised)


def _detect_inflection(
    spans: Sequence[Span], sides: Sequence[Mask], periods: Sequence[str], language: Language
) -> Iterator[Cause]:
    forms = np.array(
        [
            language.fold(language.modernize_form(text[start:end], True))
            for text, start, end in spans
        ]
    )
    before, after = (Counter(forms[side].tolist()) for side in sides)
    rising = max(after, key=lambda f: after[f] / after.total() - before[f] / before.total())
    if change := _describe_share_change(forms == rising, sides, periods, 0.4):
        note = f"its inflection shifted: '{rising}' is {change}"
        yield Cause("inflection", note, strata=np.unique(forms, return_inverse=True)[1])


def _detect_boilerplate(
    spans: Sequence[Span], sides: Sequence[Mask], periods: Sequence[str]
) -> Iterator[Cause]:
    wordings = [
        " ".join(re.findall(r"[^\W\d]+", text[max(start - 40, 0) : end + 40].lower())[1:-1])
        for text, start, end in spans
    ]
    for side, period in zip(sides, periods, strict=True):
        counts = Counter(wordings[row] for row in np.flatnonzero(side) if wordings[row])
        wording, count = (counts.most_common(1) or [("", 0)])[0]
        if count >= max(3, 0.25 * side.sum()):
            note = (
                f"{count / side.sum():.0%} of usages in {period} repeat one passage (boilerplate)"
            )
            is_unaffected = np.array([other != wording for other in wordings])
            # If other passages are repeated about as often, this one isn't boilerplate.
            if counts.most_common(2)[-1][1] <= count / 2 or len(counts) == 1:
                yield Cause("boilerplate", note, is_unaffected)


def _detect_dominant_document(
    documents: Sequence[str], sides: Sequence[Mask], periods: Sequence[str]
) -> Iterator[Cause]:
    names = np.array(documents, object)
    for side, period in zip(sides, periods, strict=True):
        name, count = Counter(names[side].tolist()).most_common(1)[0]
        if count > side.sum() / 2:
            share = count / side.sum()
            note = f"one document or author, {name}, supplies {share:.0%} of usages in {period}"
            yield Cause("one document", note, ~(side & (names == name)))


def _detect_ocr_noise(
    spans: Sequence[Span], sides: Sequence[Mask], periods: Sequence[str], language: Language
) -> Iterator[Cause]:
    if not language.rules.lemmatisers:
        return

    def is_garbled(span: Span) -> bool:
        words = language.word.findall(span.text[max(span.start - 40, 0) : span.end + 40])[1:-1]
        unknown = [word for word in words if not (word.isdigit() or language.is_known(word))]
        return len(words) >= 4 and len(unknown) >= 0.6 * len(words)

    is_noisy = np.array([is_garbled(span) for span in spans])
    if change := _describe_share_change(is_noisy, sides, periods, 0.25):
        yield Cause("OCR", f"stands in garbled text, perhaps OCR debris, in {change}", ~is_noisy)
