"""An annotation session: select each annotator's next pair, and store their judgments."""

import secrets
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sensedrift.analysis.judging.migration import migrate_store
from sensedrift.analysis.judging.stopping_rule import AnnotationProgress
from sensedrift.analysis.judging.stores import (
    compute_agreement,
    compute_progress,
    find_unreadable_usages,
)
from sensedrift.api.result import Result
from sensedrift.corpus.judgment_store import UNREADABLE_COMMENTS, Judgment, WordStore
from sensedrift.corpus.metadata import normalize_value
from sensedrift.errors import InputError

DEFAULT_WORD_COUNT = 20
MAX_NAME_LENGTH = 40
OVERLAP_INTERVAL = 4
"""One in this many of an annotator's pairs is one that another annotator has judged."""


class AnnotationSession:
    def __init__(self, run: Path, result: Result, words: Sequence[str] | None = None) -> None:
        self.run, self.result, changes = run, result, result.changes
        usable = changes[(changes["scored_from"] > 1) & (changes["scored_to"] > 1)]
        # With more than two periods, a word is judged in the pair where it changed most.
        self.rows = usable.drop_duplicates("word").set_index("word")
        chosen = [
            result.find_word(word) or word for word in words or self.rows.index[:DEFAULT_WORD_COUNT]
        ]
        if missing := [word for word in chosen if word not in self.rows.index]:
            raise InputError(f"The run has no usages of {', '.join(missing)} in two periods.")
        if not chosen:
            raise InputError("The run has no word with usages in two periods.")
        self.stores: dict[str, WordStore] = {}
        self.states: dict[str, AnnotationProgress] = {}
        for word in chosen:
            self._open_store(word)
        # The page gets an opaque ticket per pair, since an identifier would reveal the period.
        self.tickets: dict[str, tuple[str, str, str]] = {}

    def _open_store(self, word: str) -> None:
        record, usages, row = self.result.record, self.result.usages, self.rows.loc[word]
        sizes = {period.name: (period.documents, period.words) for period in record.texts.periods}
        periods = {
            row[side]: (row[f"uses_{side}"], *sizes[row[side]]) * bool(record.texts.running_text)
            for side in ("from", "to")
        }
        word_usages = usages[usages["word"] == word]
        store = WordStore.open(self.run, word, word_usages, periods, record.fingerprint)
        self.stores[word] = migrate_store(store, writes=True)
        self.states[word] = compute_progress(self.stores[word])

    def resolve_annotator(self, raw_name: str) -> str:
        """Validate ``raw_name``, and return its first spelling, ignoring case and whitespace."""
        name = " ".join(unicodedata.normalize("NFC", raw_name).split())
        has_valid_characters = all(
            unicodedata.category(c)[0] in "LMN" or c in " .'’-_\u200c\u200d" for c in name
        )
        if not (has_valid_characters and name[:1].isalnum() and len(name) <= MAX_NAME_LENGTH):
            raise InputError(
                f"A name has up to {MAX_NAME_LENGTH} letters, digits, spaces, dots or hyphens."
            )
        known = (
            judgment.annotator for store in self.stores.values() for judgment in store.judgments
        )
        return next(
            (judgment for judgment in known if normalize_value(judgment) == normalize_value(name)),
            name,
        )

    def get_shared_state(self, annotator: str) -> dict[str, Any]:
        """Return the part of the state that other annotators' judgments can change."""
        pair_count, alpha = compute_agreement(self.stores.values())
        words = [
            {
                "word": name,
                "verdict": self.states[name].settlement.verdict,
                "judgments": len(store.judgments),
                "has_pair": self._select_pair(name, annotator) is not None,
            }
            for name, store in self.stores.items()
        ]
        return {
            "annotator": annotator,
            "words": words,
            "agreement": {"pairs": pair_count, "alpha": alpha},
        }

    def open_word(self, query: str) -> str:
        """Return the run's name for the word. Raises InputError if it can't be judged."""
        if (word := self.result.resolve_word(query)) not in self.rows.index:
            raise InputError(f"The run has no usages of '{word}' in two periods.")
        if word not in self.stores:
            self._open_store(word)
        return word

    def get_state(self, annotator: str, word: str | None = None) -> dict[str, Any]:
        """Return the page's state for ``word``, or for the first with a pair for ``annotator``."""
        if word:
            word = self.open_word(word)
        else:
            word = next(
                (w for w in self.stores if self._select_pair(w, annotator)), next(iter(self.stores))
            )
        can_undo = any(judgment.annotator == annotator for judgment in self.stores[word].judgments)
        state = self.get_shared_state(annotator) | {"word": word, "can_undo": can_undo}
        if pair := self._select_pair(word, annotator):
            ticket, (first, second) = secrets.token_hex(8), pair[:: secrets.choice([1, -1])]
            self.tickets[ticket] = word, first, second
            state |= {
                "ticket": ticket,
                "usages": [self._split_context(word, n) for n in (first, second)],
            }
        return state

    def judge(
        self, annotator: str, ticket: str, rating: object, garbled: int | None = None
    ) -> dict[str, Any]:
        """Store a rating. With 0, ``garbled`` is the index of a usage to exclude from now on."""
        if type(rating) is not int or not 0 <= rating <= 4:
            raise InputError("A judgment is 0, 1, 2, 3 or 4.")
        if ticket not in self.tickets:
            raise InputError("That pair is no longer on offer. Reload the page.")
        word, first, second = self.tickets[ticket]
        judgment = Judgment(
            first,
            second,
            annotator,
            rating,
            UNREADABLE_COMMENTS[garbled] if garbled in (0, 1) and not rating else "",
        )
        kept = [
            j
            for j in self.stores[word].judgments
            if (j.pair, j.annotator) != (judgment.pair, annotator)
        ]
        self._save(word, [*kept, judgment])
        del self.tickets[ticket]
        return self.get_state(annotator, word)

    def undo(self, annotator: str, word: str) -> dict[str, Any]:
        judgments = self.stores[word].judgments if word in self.stores else []
        if rows := [
            row for row, judgment in enumerate(judgments) if judgment.annotator == annotator
        ]:
            self._save(word, judgments[: rows[-1]] + judgments[rows[-1] + 1 :])
        return self.get_state(annotator, word)

    def _save(self, word: str, judgments: list[Judgment]) -> None:
        self.stores[word].save(judgments)
        self.states[word] = compute_progress(self.stores[word])

    def _select_pair(self, word: str, annotator: str) -> tuple[str, str] | None:
        store, next_pairs = self.stores[word], self.states[word].wanted
        judged_pairs = {
            judgment.pair for judgment in store.judgments if judgment.annotator == annotator
        }
        excluded = find_unreadable_usages(store)
        others = [
            j
            for j in store.judgments
            if j.rating and j.pair not in judged_pairs and not j.pair & excluded
        ]
        if others and (not next_pairs or len(judged_pairs) % OVERLAP_INTERVAL == 0):
            return others[0].first, others[0].second
        return next(((store.identifiers[a], store.identifiers[b]) for a, b in next_pairs), None)

    def _split_context(self, word: str, identifier: str) -> list[str]:
        store = self.stores[word]
        use = store.uses[store.identifiers.index(identifier)]
        start, end = map(int, use["indexes_target_token"].split(":"))
        return [use["context"][:start], use["context"][start:end], use["context"][end:]]
