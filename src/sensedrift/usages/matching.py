"""Find the targets in a sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from sensedrift.corpus.document import UNTAGGED, Token
from sensedrift.corpus.targets import compile_wildcard, has_wildcard, split_pos, split_variants
from sensedrift.languages.compounds import HYPHENS, analyze_compound
from sensedrift.languages.context import find_lemmas_in_context
from sensedrift.languages.forms import Form, FormToken, analyze_tokens, list_variant_spellings
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import fold as fold_typography
from sensedrift.runtime.memory import LRU_CACHE_SIZE

NEAR = "\0"
"""A hit for this and a word is no usage, but a form one letter from that word."""
MAX_RESPELLED_PARTS = 5
"""A longer phrase gets no variants in hyphens, whose number grows factorially."""
Hit = tuple[str, int, int]
_BETWEEN_PARTS = re.compile(r"[\s\-‐‑–_'’ʼ.]*")
_PART_SEPARATOR = re.compile(r"[\s_\-‐]+")
_SIGNS = re.compile(r"[+#@&$%=/°§€£]|^\.\w|\\\*")


class Target(NamedTuple):
    word: str
    parts: tuple[str, ...]
    """The keys of its words."""
    pos: str | None = None
    capital: bool | None = None
    """Where a capital marks nouns: whether it is one."""


def make_target(word: str, language: Language, typed: str = "") -> Target:
    """``typed`` is another form that is to count for ``word``."""
    lemma, pos = split_pos(word)
    lemma = typed or lemma
    if has_wildcard(lemma):
        keys = ("*".join(map(language.fold, p.split("*"))) for p in _PART_SEPARATOR.split(lemma))
        return Target(word, tuple(keys), pos)
    parts = [
        found.lemma or language.modernize_form(lemma[found.start : found.end])
        for found in language.tokenize(lemma)
    ] or [lemma]
    capital = None
    if language.capitalises_nouns and len(parts) == 1 and not typed:
        # Typed without its capital, a noun is still that noun, unless it is then another word.
        cases = filter(language.lemmatiser.is_lemma, (parts[0], parts[0].capitalize()))
        capital = next((case[0].isupper() for case in cases), None)
    return Target(word, tuple(map(language.fold, parts)), pos, capital)


def list_targets(typed: str, language: Language) -> list[Target]:
    """Return the target for ``typed``, and those for its spellings that have other keys."""
    target = make_target(typed, language)
    if has_wildcard(typed):
        # The rules that join spellings are written for whole words, and may not fit a fragment.
        printed = map(fold_typography, _PART_SEPARATOR.split(language.script.lower(typed)))
        return list(dict.fromkeys([target, target._replace(parts=tuple(printed))]))
    tokens, targets = language.tokenize(typed), [target]
    parts = [typed[token.start : token.end] for token in tokens]
    if len(parts) == 1 and not language.segmented:
        keys = map(
            language.fold, list_variant_spellings(language.modernize_form(parts[0]), language)
        )
        targets += [target._replace(parts=(key,)) for key in keys]
    elif 1 < len(parts) <= MAX_RESPELLED_PARTS and not language.segmented:
        targets += _list_hyphenated_targets(target, parts, language)
        for (first, second), (left, right) in zip(pairwise(parts), pairwise(tokens), strict=True):
            compound = analyze_compound(first, second, language)
            if typed[left.end : right.start] in HYPHENS and compound.keys:
                closed = typed[: left.start] + compound.closed + typed[right.end :]
                targets += list_targets(closed, language)
    return list(dict.fromkeys(targets))


def _list_hyphenated_targets(
    phrase: Target, parts: Sequence[str], language: Language
) -> Iterator[Target]:
    """Yield ``phrase`` with one of its ``parts`` as two tokens: ``technical co-operation``."""
    for index, part in enumerate(parts):
        for offset in range(2, len(part) - 2):
            first, second = part[:offset], part[offset:]
            if (
                language.lemmatiser.is_listed(second)
                and analyze_compound(first, second, language).keys
            ):
                keys = language.fold(first), language.fold(second)
                parts_before, parts_after = phrase.parts[:index], phrase.parts[index + 1 :]
                yield phrase._replace(parts=(*parts_before, *keys, *parts_after))


class Matcher:
    """A token matches a target if its form or its lemma does, unless its context rules that out.

    With ``lemmas_only``, each token counts for its likeliest lemma alone, so that a search of the
    whole vocabulary counts no occurrence twice.
    """

    def __init__(
        self,
        words: Sequence[str],
        language: Language,
        lemmas_only: bool = False,
        forms: Iterable[Sequence[str]] = (),
        reads_context: bool = True,
        finds_near: bool = False,
    ) -> None:
        """``forms`` are pairs of a word and another form that counts for it."""
        self.language, self.lemmas_only, self.reads_context = language, lemmas_only, reads_context
        self.symbol_patterns: list[tuple[str, re.Pattern[str]]] = []
        """The words that contain symbols, which are matched in the text instead of its tokens."""
        if lemmas_only:
            targets = [make_target(word, language) for word in words]
            targets = [t._replace(parts=(language.fold(t.word),), pos=None) for t in targets]
        else:
            targets = []
            typed = [(word, variant) for word in words for variant in split_variants(word)]
            for word, variant in typed:
                if _SIGNS.search(variant):
                    self.symbol_patterns.append((word, _compile_symbol_pattern(variant)))
                else:
                    own, pos = list_targets(variant, language), split_pos(word)[1]
                    targets += [target._replace(word=word, pos=pos) for target in own]
        self.wildcards = [
            (compile_wildcard(t.parts[0]), t) for t in targets if has_wildcard(t.parts[0])
        ]
        targets = [target for target in targets if not has_wildcard(target.parts[0])]
        self.near_words = {
            target.parts[0]: target.word
            for target in targets
            if finds_near and len(target.parts) == 1 and not language.segmented
        }
        targets += [make_target(word, language, form) for word, form in forms]
        self.targets_by_key: dict[str, list[Target]] = {}
        for target in targets:
            for key in self._list_first_keys(target):
                self.targets_by_key.setdefault(key, []).append(target)
        self.phrases = [t for t in (*targets, *(t for _, t in self.wildcards)) if len(t.parts) > 1]
        self.unspaced_targets = targets if language.segmented and not lemmas_only else []
        self._find_targets = lru_cache(LRU_CACHE_SIZE)(self._find_targets_uncached)
        self._select_words = lru_cache(LRU_CACHE_SIZE)(self._select_words_uncached)

    def find(self, text: str, words: Sequence[Token] | None) -> tuple[int, list[Hit]]:
        """Return the number of tokens in ``text`` and its hits. ``words`` are its given tokens."""
        given_tokens = self.language.tokenize(text) if words is None else words
        tokens, hits = analyze_tokens(text, given_tokens, self.language), list[Hit]()
        for start, end, form in tokens:
            if (matched := self.match_form(form)) is None:
                matched = self.match_in_context(form, text, start, end)
            hits += [(word, start, end) for word in matched]
        for left, right in pairwise(tokens):
            if text[left.end : right.start] in HYPHENS:
                parts = left.form.surface, right.form.surface
                keys = analyze_compound(*parts, self.language).keys
                hits += [(w, left.start, right.end) for w in self.match_compound(*parts, keys)]
        hits += [*self.find_sequences(text, tokens), *self.find_symbols(text)]
        # Two variants of a word may both match.
        return len(tokens), list(dict.fromkeys(hits))

    def list_single_word_keys(self) -> list[tuple[str, str]]:
        """Return the key and the word of each target that is one token."""
        targets = dict.fromkeys(t for own in self.targets_by_key.values() for t in own)
        return [(target.parts[0], target.word) for target in targets if len(target.parts) == 1]

    def match_form(self, form: Form) -> tuple[str, ...] | None:
        """Return the single words that ``form`` matches, or None if its context decides."""
        targets = [target for target in self._find_targets(form) if len(target.parts) == 1]
        if form.is_annotated:
            return tuple(dict.fromkeys(t.word for t in targets if self._fits_annotation(t, form)))
        if not targets or form.precedes_symbol:
            return ()
        return None if self._needs_context(form) else self._select_words(form, None)

    def match_compound(self, first: str, second: str, keys: Sequence[str]) -> tuple[str, ...]:
        """Return the single words that ``first-second`` spells. ``keys`` are its ``Compound``'s."""
        keys = keys[:1] if self.lemmas_only else keys
        # The key of a separable verb's stem leads to that verb too.
        targets = [t for k in keys for t in self.targets_by_key.get(k, ()) if t.parts == (k,)]
        for pattern, target in self.wildcards:
            # A part that fits the wildcard is a hit itself.
            is_in_part = any(pattern.fullmatch(self.language.fold(p)) for p in (first, second))
            if len(target.parts) == 1 and not is_in_part and any(map(pattern.fullmatch, keys)):
                targets.append(target)
        return tuple(dict.fromkeys(target.word for target in targets))

    def match_in_context(self, form: Form, text: str, start: int, end: int) -> tuple[str, ...]:
        return self._select_words(form, find_lemmas_in_context(text, start, end, self.language))

    def find_sequences(self, text: str, tokens: Sequence[FormToken]) -> Iterator[Hit]:
        """Yield the hits that span tokens. ``tokens`` may omit those that are part of no target."""
        for index, (start, _, form) in enumerate(tokens if self.phrases else ()):
            for target in self._find_targets(form):
                span = tokens[index : index + len(target.parts)]
                if len(target.parts) > 1 and _completes_phrase(target, text, span):
                    yield target.word, start, span[-1].end
        if self.unspaced_targets:
            yield from self._find_resegmented(tokens)

    def find_symbols(self, text: str) -> Iterator[Hit]:
        for word, pattern in self.symbol_patterns:
            yield from ((word, *match.span()) for match in pattern.finditer(text))

    def _list_first_keys(self, target: Target) -> set[str]:
        """Return its own key, and for a separable verb that of the verb without its particle."""
        key, particles = target.parts[0], self.language.rules.particles
        separable = self.reads_context and len(target.parts) == 1 and not target.capital
        return {key, *(key.removeprefix(self.language.fold(p)) for p in particles if separable)}

    def _needs_context(self, form: Form) -> bool:
        return self.reads_context and form.is_ambiguous and not form.given_lemma

    def _find_targets_uncached(self, form: Form) -> tuple[Target, ...]:
        """Return the targets that can start with ``form``."""
        keys = form.keys[:1] if self.lemmas_only and not self._needs_context(form) else form.keys
        targets = tuple(dict.fromkeys(t for key in keys for t in self.targets_by_key.get(key, ())))
        return (targets or self._find_near_target(form)) + tuple(
            target for pattern, target in self.wildcards if _fits_wildcard(pattern, form)
        )

    def _find_near_target(self, form: Form) -> tuple[Target, ...]:
        if not self.near_words or len(form.text) < 3 or form.is_known:
            return ()
        keys = self.near_words.keys()
        nearest = extractOne(form.folded, keys, scorer=Levenshtein.distance, score_cutoff=1)
        return (Target(NEAR + self.near_words[nearest[0]], (form.folded,)),) if nearest else ()

    def _find_resegmented(self, tokens: Sequence[FormToken]) -> Iterator[Hit]:
        """A segmenter may split a target differently in isolation and in a sentence."""
        keys = [self.language.fold(token.form.surface) for token in tokens]
        joined_keys = "".join(keys)
        for target in self.unspaced_targets:
            if (whole := "".join(target.parts)) not in joined_keys:
                continue
            for first in range(len(tokens)):
                last, spelled = first, keys[first]
                while len(spelled) < len(whole) and last + 1 < len(tokens):
                    last += 1
                    spelled += keys[last] if tokens[last - 1].end == tokens[last].start else " "
                if spelled == whole and last + 1 - first != len(target.parts):
                    yield target.word, tokens[first].start, tokens[last].end

    def _fits_annotation(self, target: Target, form: Form) -> bool:
        if not self._fits_pos(target, form):
            return False
        if target.parts[0] not in form.keys:
            return _ignores_lemma(target)
        # Some corpora write all their lemmas in lower case, but not their nouns.
        lemma = form.given_lemma
        return not lemma or target.capital in (None, lemma[0].isupper(), form.text[0].isupper())

    def _select_words_uncached(self, form: Form, lemmas: tuple[str, ...] | None) -> tuple[str, ...]:
        """``lemmas`` are those that the context allows, or None if it has no influence."""
        fold = self.language.fold
        targets = [target for target in self._find_targets(form) if len(target.parts) == 1]
        if lemmas is not None:
            if self.lemmas_only:
                lemmas = lemmas[:1]
            elif form.folded != fold(self.language.modernize_form(form.text, True)):
                lemmas += (form.text,)
            if not self.lemmas_only and form.text in lemmas:
                lemmas += tuple(list_variant_spellings(form.text, self.language))
            allowed = {(fold(x), case) for x in lemmas for case in (None, x[0].isupper())}
            targets = [
                t for t in targets if (t.parts[0], t.capital) in allowed or _ignores_lemma(t)
            ]
        return tuple(dict.fromkeys(t.word for t in targets if self._fits_pos(t, form)))

    def _fits_pos(self, target: Target, form: Form) -> bool:
        if (pos := form.pos) == UNTAGGED:
            return target.pos is None
        if pos:
            return pos not in {"name", "x"} if self.lemmas_only else target.pos in (None, pos)
        if target.pos == "n" and self.language.code == "en":
            return form.folded == target.parts[0] or not form.folded.endswith(("ed", "ing"))
        return True


def _completes_phrase(target: Target, text: str, span: Sequence[FormToken]) -> bool:
    return len(span) == len(target.parts) and all(
        _BETWEEN_PARTS.fullmatch(text, previous.end, max(token.start, previous.end))
        and _fits_part(part, token.form)
        for part, previous, token in zip(target.parts[1:], span, span[1:], strict=False)
    )


def _fits_part(key: str, form: Form) -> bool:
    if has_wildcard(key):
        return _fits_wildcard(compile_wildcard(key), form)
    return key == form.folded or key in form.keys


def _fits_wildcard(pattern: re.Pattern[str], form: Form) -> bool:
    spellings = form.folded, form.folded_modern, fold_typography(form.text)
    return any(map(pattern.fullmatch, spellings))


def _ignores_lemma(target: Target) -> bool:
    return target.word.startswith(NEAR) or has_wildcard(target.parts[0])


def _compile_symbol_pattern(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![\w+#]){compile_wildcard(word).pattern}(?![\w+#])")
