"""The default senses: clusters of a word's usages, labelled from a dictionary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from sensedrift.corpus.targets import split_pos
from sensedrift.encoder.protocol import PARTS_OF_SPEECH, Span, Vectors
from sensedrift.lexicon.dictionary import Dictionary, Entries, Sense
from sensedrift.senses.distributions import Assignment, SenseInfo
from sensedrift.senses.induction import induce_senses
from sensedrift.senses.naming import EntryMatch, choose_entry, compute_entry_features
from sensedrift.senses.phrases import MIN_FIXED_PHRASE_SHARE, find_fixed_phrase
from sensedrift.senses.space import SenseSpace

MIN_POS_SHARE = 0.25
"""A sense has every part of speech that at least this share of its usages has."""
REUSED_ENTRY_PENALTY = 1.0
"""Subtracted from an entry's log odds once it labels another sense of the word."""
MIN_SHARED_ENTRY_RELATEDNESS = 0.3
"""Senses with a lower relatedness can't share a dictionary entry."""


class SenseClusterer:
    def __init__(
        self, entries: Entries | None, space: SenseSpace, dictionary: Dictionary | None = None
    ) -> None:
        """``dictionary`` is used to look up fixed phrases and inflected forms."""
        self.entries, self.space, self.dictionary = entries or {}, space, dictionary
        self.tables = space.encode_entries(self.entries)

    def __call__(
        self, word: str, spans: Sequence[Span], vectors: Vectors, sources: NDArray[np.intp]
    ) -> Assignment:
        """``sources`` has each usage's document index, or sentence index if documents are few."""
        pos_probabilities = self.space.predict_pos(vectors)
        tree = induce_senses(vectors, sources, pos_probabilities, self.space.scale)
        sense_count = tree.weights.shape[1] - tree.has_rest
        members = tree.weights.argmax(1) == np.arange(sense_count)[:, None]
        sense_spans = [
            [spans[row] for row in np.flatnonzero(selection).tolist()] for selection in members
        ]
        phrases = [find_fixed_phrase(selection, self.space.language) for selection in sense_spans]
        forms = [_find_dominant_form(selection, word) for selection in sense_spans]
        matches = self._match_entries(word, members.astype(np.float32), vectors, phrases, forms)
        senses, findings, id_counts, lemma = [], [], Counter[str](), split_pos(word)[0].lower()
        for selection, phrase, match in zip(members, phrases, matches, strict=True):
            senses.append(_assign_unique_id(word, match and match.entry, id_counts))
            finding = self._build_sense_info(
                match, phrase, _infer_pos(word, pos_probabilities, selection, match)
            )
            if not finding.entry:
                others = [
                    w for w in self.space.find_similar_words(vectors[selection]) if w != lemma
                ]
                finding = replace(finding, like=tuple(others[:3]))
            findings.append(finding)
        if tree.has_rest:
            senses.append(Sense(f"{word}#other", ""))
            findings.append(SenseInfo(rest=True))
        return Assignment(senses, tree.weights, findings, tree.branches)

    def _match_entries(
        self, word: str, groups: Vectors, vectors: Vectors, phrases: list[str], forms: list[str]
    ) -> list[EntryMatch | None]:
        """Match each group to an entry, the most confident group first.

        Two groups rarely share an entry, and never if they are unrelated, so that a new meaning
        isn't hidden under an old label.
        """
        if not self.entries.get(word):
            return [None] * len(groups)
        candidates = [
            self._score_candidates(word, group, vectors, phrase, form)
            for group, phrase, form in zip(groups, phrases, forms, strict=True)
        ]
        means = groups @ vectors / groups.sum(1, keepdims=True)
        relatedness = self.space.scale.to_relatedness(means @ means.T)
        matches: list[EntryMatch | None] = [None] * len(groups)
        entry_groups: dict[Sense | None, int] = {}
        uncertainties = [-log_softmax(log_odds)[:-1].max() for _, log_odds in candidates]
        for group in np.argsort(uncertainties, kind="stable"):
            entries, log_odds = candidates[group]
            for index, entry in enumerate(entries):
                if entry in entry_groups:
                    log_odds[index] -= (
                        REUSED_ENTRY_PENALTY
                        if relatedness[group, entry_groups[entry]] >= MIN_SHARED_ENTRY_RELATEDNESS
                        else 100
                    )
            matches[group] = match = choose_entry(log_odds, entries)
            entry_groups.setdefault(match.entry, group)
        return matches

    def _score_candidates(
        self, word: str, group: Vectors, vectors: Vectors, phrase: str, form: str
    ) -> tuple[list[Sense], Vectors]:
        """Return a group's candidate entries and their log odds, followed by that of no entry.

        If an entry of ``phrase`` fits, the phrase's entries replace the word's. The entries of
        ``form`` (such as *leading*) are added to the word's.
        """

        def compute_log_odds(entries: list[Sense], table: Vectors) -> Vectors:
            (features,) = compute_entry_features(self.space, group[None], vectors, entries, table)
            return self.space.odds(features)

        if entries := self._look_up_entries(phrase):
            # The word's part of speech needn't be the phrase's: "take stock" is a verb.
            without_pos = [replace(entry, pos="") for entry in entries]
            phrase_log_odds = compute_log_odds(without_pos, self.space.encode_senses(entries))
            if choose_entry(phrase_log_odds, entries).entry:
                return entries, phrase_log_odds
        entries, table = list(self.entries[word]), self.tables[word]
        if form_entries := [entry for entry in self._look_up_entries(form) if entry not in entries]:
            entries, table = (
                entries + form_entries,
                np.vstack([table, self.space.encode_senses(form_entries)]),
            )
        return entries, compute_log_odds(entries, table)

    def _look_up_entries(self, text: str) -> list[Sense]:
        return (
            self.dictionary.get_senses(text.replace("-", " ")) if self.dictionary and text else []
        )

    def _build_sense_info(self, match: EntryMatch | None, phrase: str, pos: str) -> SenseInfo:
        if not match:
            return SenseInfo(pos, phrase)
        calibrated = self.space.odds.is_calibrated
        return SenseInfo(
            pos,
            phrase,
            entry=match.entry.id if match.entry else "",
            confidence=match.confidence if calibrated else nan,
            runners_up=tuple(match.runners_up) if calibrated else (),
        )


def _find_dominant_form(spans: Sequence[Span], word: str) -> str:
    """Return the inflected form that nearly all of ``spans`` have, or ""."""
    forms = Counter(text[start:end].lower() for text, start, end in spans)
    form, count = (forms.most_common(1) or [("", 0)])[0]
    return (
        form
        if count >= MIN_FIXED_PHRASE_SHARE * len(spans) and form != split_pos(word)[0].lower()
        else ""
    )


def _assign_unique_id(word: str, entry: Sense | None, id_counts: Counter[str]) -> Sense:
    """Use the id ``plane%1:06:01::``, or ``plane%1:06:01::#2`` for that entry's second sense."""
    stem = entry.id if entry else word
    id_counts[stem] += 1
    if not entry:
        return Sense(f"{word}#{id_counts[stem]}", "")
    return entry if id_counts[stem] == 1 else replace(entry, id=f"{stem}#{id_counts[stem]}")


def _infer_pos(
    word: str, pos_probabilities: Vectors | None, mask: NDArray[np.bool_], match: EntryMatch | None
) -> str:
    """Return letters of ``PARTS_OF_SPEECH``, most frequent first."""
    if pos_probabilities is None:
        return split_pos(word)[1] or (match.entry.pos if match and match.entry else "")
    shares = pos_probabilities[mask].mean(0)
    return "".join(PARTS_OF_SPEECH[i] for i in np.argsort(-shares) if shares[i] >= MIN_POS_SHARE)
