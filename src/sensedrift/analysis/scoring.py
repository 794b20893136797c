"""Score all the words of a run, in parallel on the available cores or workers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from math import isnan
from typing import TypeVar

import pandas as pd

from sensedrift.analysis.basis import Basis, StoredWord
from sensedrift.analysis.drift import Drift
from sensedrift.analysis.rows import SenseRow
from sensedrift.analysis.study import Study
from sensedrift.analysis.tables import TableBuilder
from sensedrift.methods.protocol import Method
from sensedrift.methods.word import Word
from sensedrift.runtime.disk_store import DiskStore
from sensedrift.runtime.progress import get_listener, track_step
from sensedrift.runtime.workers import Workers

T = TypeVar("T")
MIN_PARALLEL_SIZE = 300
"""In words times periods. Smaller runs finish before worker processes would have started."""
SHARD_SIZE = 16


def split_into_shards[T](items: Iterable[T], size: int = SHARD_SIZE) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def score_words(
    words: Iterable[Word],
    count: int,
    study: Study,
    method: Method,
    drift: Drift | None = None,
    basis: Basis | None = None,
    workers: Workers | None = None,
) -> dict[str, pd.DataFrame]:
    """Return the tables of ``words``, without verdicts. ``basis`` gets the model's output."""
    rows, is_large = (
        TableBuilder(study, method, count),
        count * len(study.periods) >= MIN_PARALLEL_SIZE,
    )
    score = partial(_score_shard, study, method, count, basis is not None)
    shards, store = split_into_shards(words, SHARD_SIZE if is_large else 1), DiskStore()
    with track_step("Scoring", count) as advance:
        for shard_rows, stored in (workers or Workers()).map(
            score, shards, is_large and bool(workers)
        ):
            rows.extend(shard_rows)
            if basis:
                basis.words |= {name: word.offload(store) for name, word in stored.items()}
            _notify_listener(shard_rows)
            advance(len(shard_rows.frequencies))
    if drift:
        rows.add_drift(drift, rows.list_rows_needing_drift())
    return rows.build_tables()


def _score_shard(
    study: Study, method: Method, word_count: int, stores_output: bool, words: list[Word]
) -> tuple[TableBuilder, dict[str, StoredWord]]:
    rows = TableBuilder(study, method, word_count)
    for word in words:
        rows.add(word)
    to_store = (
        replace(w, usages=w.usages[:0]) if w.screened_out else w for w in words if stores_output
    )
    return rows, {word.name: StoredWord.from_word(word) for word in to_store}


def _notify_listener(rows: TableBuilder) -> None:
    if notify := get_listener():
        for word, hits in rows.frequencies.items():
            shares = [
                [row.label, row.period, None if isnan(row.share) else round(100 * row.share)]
                for row in rows.rows[SenseRow]
                if row.word == word
            ]
            notify({"word": word, "hits": hits, "shares": shares})
