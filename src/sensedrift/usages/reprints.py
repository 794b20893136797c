"""Documents that print another of their period again, with at most small differences.

Each usage of a reprint could be recognised on its own only if its original were in the sample.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import polars as pl
from rapidfuzz.fuzz import partial_ratio

from sensedrift.languages.spelling import extract_letters
from sensedrift.runtime.cache import Cache, compute_digest
from sensedrift.runtime.workers import Workers
from sensedrift.usages.selection import Selection, ShardView

MAX_DOCUMENTS = 50_000
"""In a corpus with more, only duplicates of the sampled usages are found."""
MIN_LETTERS = 300
"""A shorter document is a passage, and is left to ``duplicates``."""
MIN_SIMILARITY = 90
"""Of 100: how alike two of three excerpts of a reprint must be to the original's."""
_MAX_READ, _WINDOW, _PROBE, _SHINGLE, _MAX_POSTINGS = 1 << 20, 800, 200, 16, 8


class Signature(NamedTuple):
    """Enough of a document to recognise it. Sorted, the earliest comes first."""

    date: str
    name: str
    row: int
    period: int
    length: int
    windows: list[str]
    """Its letters around a quarter, a half and three quarters of the way through."""


def mark_reprints(selection: Selection, workers: Workers) -> Selection:
    """Return ``selection`` with ``is_reprint`` set, and with the reprints in its account."""

    def find_rows() -> list[int]:
        columns = ["date", "name", "is_continuation"]
        signatures = selection.map_shards(_compute_signatures, workers, "Finding reprints", columns)
        return [reprint.row for reprint in _find_reprints(chain.from_iterable(signatures))]

    key = compute_digest(
        "reprints", selection.compute_hash(), selection.documents["date"].to_list()
    )
    if not (rows := Cache("scans").get_or_compute(key, find_rows)):
        return selection
    account, reprints = copy.deepcopy(selection.account), selection.documents[rows]
    for period in reprints["period"]:
        account.periods[selection.periods[period]].reprints += 1
    reason = "a reprint or near duplicate of another document (its hits are still counted)"
    account.dropped.add(reason, *reprints["name"], count=len(reprints))
    first_row = pl.when(~pl.col("is_continuation")).then("row").forward_fill()
    is_reprint = first_row.is_in(rows)
    return replace(selection.with_documents(is_reprint=is_reprint), account=account)


def _compute_signatures(view: ShardView) -> list[Signature]:
    texts = (
        view.read_sentences("text")
        .filter("is_selected", pl.col("marked_word").is_null())
        .group_by("row")
        .agg(pl.col("text").str.join(" "))
    )
    documents = view.documents.filter(~pl.col("is_continuation")).join(texts, "row")
    signatures = []
    for *key, text in documents.select("date", "name", "row", "period", "text").iter_rows():
        if len(own := extract_letters(text[:_MAX_READ])) >= MIN_LETTERS:
            windows = [_cut_around(own, len(own) * quarter // 4, _WINDOW) for quarter in (1, 2, 3)]
            length = len(own) if len(text) < _MAX_READ else len(text)
            signatures.append(Signature._make([*key, length, windows]))
    return signatures


def _find_reprints(signatures: Iterable[Signature]) -> list[Signature]:
    """Return all but the earliest print of each text."""
    ordered, reprints = sorted(signatures), []
    postings: dict[tuple[int, str], list[int]] = defaultdict(list)
    for number, signature in enumerate(ordered):
        period, middle = signature.period, signature.windows[1]
        probe = _cut_around(middle, len(middle) // 2, _PROBE)
        shingles = {probe[start : start + _SHINGLE] for start in range(len(probe) - _SHINGLE)}
        votes = Counter(other for text in shingles for other in postings.get((period, text), ()))
        likeliest = sorted(votes, key=lambda other: (-votes[other], other))[:3]
        if any(_is_reprint(signature, ordered[other]) for other in likeliest):
            reprints.append(signature)
            continue
        for start in range(0, len(middle) - _SHINGLE, _SHINGLE):
            if len(numbers := postings[period, middle[start : start + _SHINGLE]]) < _MAX_POSTINGS:
                numbers.append(number)
    return reprints


def _cut_around(text: str, centre: int, length: int) -> str:
    return text[max(centre - length // 2, 0) : centre + length // 2]


def _is_reprint(one: Signature, other: Signature) -> bool:
    if min(one.length, other.length) < 0.8 * max(one.length, other.length):
        return False
    alike = [
        partial_ratio(_cut_around(own, len(own) // 2, _PROBE), theirs) >= MIN_SIMILARITY
        for own, theirs in zip(one.windows, other.windows, strict=True)
    ]
    return sum(alike) >= 2
