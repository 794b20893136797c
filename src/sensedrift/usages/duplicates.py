"""Usages that repeat one passage, letter for letter or nearly so."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from sensedrift.languages.spelling import extract_letters as extract_letters

MIN_LETTERS = 100
"""Shorter passages can be nearly alike by chance, so they must be identical."""
PASSAGE_LETTERS = 80
"""Compared on each side of the word."""
MAX_EDIT_SHARE = 0.1
"""Near duplicates differ in at most this share of their letters."""
MAX_COMPARED = 10_000
"""Beyond so many usages of a word in a period, near duplicates are looked for among these."""
_REACH = 2 * PASSAGE_LETTERS
_CORE_LETTERS, _MAX_CORE_EDITS, _CHUNK_SIZE = 16, 10, 64
_MAX_EDITS = int(MAX_EDIT_SHARE * 2 * PASSAGE_LETTERS)


def find_originals(
    texts: Sequence[str], starts: Sequence[int], leads: Sequence[str], draws: Sequence[float]
) -> list[int]:
    """Return for each usage the index of the first one of its passage."""
    lefts = [
        extract_letters((lead + text[:start])[-_REACH:])[-PASSAGE_LETTERS:]
        for text, start, lead in zip(texts, starts, leads, strict=True)
    ]
    rights = [
        extract_letters(text[start : start + _REACH])[:PASSAGE_LETTERS]
        for text, start in zip(texts, starts, strict=True)
    ]
    first_rows: dict[tuple[str, str], int] = {}
    passages = zip(lefts, rights, strict=True)
    originals = [first_rows.setdefault(passage, row) for row, passage in enumerate(passages)]
    rows = list(first_rows.values())
    for later, earlier in _find_similar_pairs(list(first_rows)):
        row, original = rows[later], rows[earlier]
        # Equal draws are one word twice in a sentence.
        if originals[row] == row and draws[row] != draws[original]:
            originals[row] = originals[original]
    return [originals[row] for row in originals]


def _find_similar_pairs(passages: list[tuple[str, str]]) -> list[list[int]]:
    """Return the index of each passage that is like an earlier one, and that one's."""
    # Few pairs are alike right beside the word, and that is fast to check.
    cores = [left[-_CORE_LETTERS:] + right[:_CORE_LETTERS] for left, right in passages]
    sides = np.array(passages, object).T
    lengths = np.array([len(left) + len(right) for left, right in passages])
    pairs: list[list[int]] = []
    for start in range(0, len(cores), _CHUNK_SIZE):
        end = start + _CHUNK_SIZE
        core_edits = cdist(
            cores[start:end],
            cores[: min(end, MAX_COMPARED)],
            scorer=Levenshtein.distance,
            dtype=np.uint8,
        )
        later, earlier = np.nonzero(np.tril(core_edits <= _MAX_CORE_EDITS, start - 1))
        later += start
        length = np.minimum(lengths[later], lengths[earlier])
        allowed_edits = np.where(length >= MIN_LETTERS, MAX_EDIT_SHARE * length, -1)
        for side in sides:
            if len(later):
                allowed_edits -= cpdist(
                    side[later], side[earlier], scorer=Levenshtein.distance, score_cutoff=_MAX_EDITS
                )
                is_similar = allowed_edits >= 0
                later, earlier = later[is_similar], earlier[is_similar]
                allowed_edits = allowed_edits[is_similar]
        pairs += np.column_stack([later, earlier]).tolist()
    return pairs
