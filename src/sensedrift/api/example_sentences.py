"""A few sentences of a corpus as they were read, for checking the text and the dates."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from sensedrift.languages.spelling import plain
from sensedrift.usages.selection import PLACE, Selection

MAX_SENTENCES = 6
MAX_SENTENCES_PER_PERIOD = 3
MAX_TEXT_LENGTH = 300


class ExampleSentence(NamedTuple):
    period: str
    document: str
    date: str
    text: str


def select_example_sentences(
    selection: Selection, periods: Mapping[str, Sequence[int]]
) -> list[ExampleSentence]:
    """Return sentences that are spread evenly over the periods, and over each one's documents.

    ``periods`` maps each label to positions in ``selection.periods``.
    """
    documents = selection.documents.filter(pl.col("word_count") > 0).select(
        "shard", "fragment", "period", "date", document=PLACE
    )
    nonempty = set(documents["period"].unique())
    labels = [label for label, numbers in periods.items() if nonempty.intersection(numbers)]
    if len(labels) > MAX_SENTENCES:
        last = len(labels) - 1
        labels = [labels[n * last // (MAX_SENTENCES - 1)] for n in range(MAX_SENTENCES)]
    sentences: list[ExampleSentence] = []
    for label in labels:
        count = min(MAX_SENTENCES // len(labels), MAX_SENTENCES_PER_PERIOD)
        rows = documents.filter(pl.col("period").is_in(periods[label]))
        sentences += _read_sentences(selection, label, rows, count)
    return list(dict.fromkeys(sentences))


def _read_sentences(
    selection: Selection, period: str, documents: pl.DataFrame, count: int
) -> Iterator[ExampleSentence]:
    """Yield a sentence from the centre of each of ``count`` equal parts of ``documents``."""
    for part in range(count):
        index, fraction = divmod((part + 0.5) * len(documents) / count, 1)
        row = documents.row(int(index), named=True)
        table = selection.shards[row["shard"]].scan_table("sentences")
        texts = table.filter(fragment=row["fragment"]).select("text").collect().to_series()
        if len(texts):
            # The longest of three, since a heading or a paragraph number shows little.
            text = plain(max(texts.slice(int(fraction * len(texts)), 3), key=len)).strip()
            if len(text) > MAX_TEXT_LENGTH:
                text = text[: MAX_TEXT_LENGTH - 1] + "…"
            yield ExampleSentence(period, row["document"], row["date"] or "", text)
