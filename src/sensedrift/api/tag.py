"""``tag``: assign a run's senses to every hit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import nan
from pathlib import Path

import pandas as pd

from sensedrift.analysis.reader import UsageReader, round_to_stored_precision
from sensedrift.analysis.tagging import Tag, WordTagger
from sensedrift.api.labels import TAG_SEPARATOR
from sensedrift.api.recompute import load_revised_word, require_basis
from sensedrift.api.result import Result, Run, resolve_run
from sensedrift.api.texts import TextOptions, Texts, open_usage_reader
from sensedrift.corpus.files import PathLike
from sensedrift.encoder.protocol import Encoder
from sensedrift.methods.word import get_normalized_spans
from sensedrift.results.metadata import with_metadata
from sensedrift.results.schema import RESERVED_COLUMNS
from sensedrift.results.spreadsheet import check_not_input, check_table_file, write_table
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.progress import show_progress, track_step
from sensedrift.senses.steps import NOT_THIS_WORD
from sensedrift.settings import Split, Where
from sensedrift.usages.hits import Hits
from sensedrift.usages.inputs import Inputs

HIT_COLUMNS = [
    "id",
    "word",
    "period",
    "document",
    "date",
    "text",
    "start",
    "end",
    "sense",
    "label",
    "probability",
]
EDIT_TRACKING_COLUMNS = ["confirmed", "tagged_as", "run"]
"""These columns let ``correct`` detect which rows were edited."""
TAGGING_CHUNK_SIZE = 2048
_UNTAGGED: Tag = "", "", nan


class HitTagger:
    """Assigns a run's senses to hits. The model is loaded only if a hit isn't in the run."""

    def __init__(
        self, run: Result, model: PathLike | Encoder | None = None, device: str | None = None
    ) -> None:
        self.run, self.basis, self.model, self.device = run, require_basis(run), model, device
        self.tagger = lru_cache(4096)(self._create_word_tagger)

    @cached_property
    def reader(self) -> UsageReader:
        return open_usage_reader(self.run, self.model, self.device)

    def _create_word_tagger(self, word: str) -> WordTagger | None:
        revised = load_revised_word(self.run, word) if word in self.basis.words else None
        return WordTagger(revised, self.run.get_sense_labels(word)) if revised else None

    def __call__(self, hits: pd.DataFrame, encodes: bool = True) -> pd.DataFrame:
        """Return ``hits`` with tags. If ``encodes`` is false, only the run's usages get one."""
        tags: list[Tag | None] = [_UNTAGGED] * len(hits)
        for word, rows in hits.groupby("word").indices.items():
            if tagger := self.tagger(word):
                for row, tag in zip(
                    rows.tolist(), tagger.get_known_tags(hits.iloc[rows]), strict=True
                ):
                    tags[row] = tag
        if encodes and (unseen := [row for row, tag in enumerate(tags) if tag is None]):
            for row, tag in self._encode_and_tag(hits.iloc[unseen]):
                tags[unseen[row]] = tag
        tag_table = pd.DataFrame([tag or _UNTAGGED for tag in tags], hits.index, HIT_COLUMNS[-3:])
        tag_table = tag_table.astype({"sense": "str", "label": "str", "probability": float})
        stamps = {
            w: self.basis.words[w].fingerprint for w in set(hits["word"]) & self.basis.words.keys()
        }
        return pd.concat([hits, tag_table], axis=1).assign(
            confirmed="",
            tagged_as=(tag_table["sense"] + TAG_SEPARATOR + tag_table["label"]).where(
                tag_table["sense"] != "", ""
            ),
            run=hits["word"].map(stamps).astype("str").fillna(""),
        )

    def _encode_and_tag(self, hits: pd.DataFrame) -> Iterator[tuple[int, Tag]]:
        spans = get_normalized_spans(hits)
        vectors = self.reader.encode(hits, spans, "Tagging")
        for word, rows in hits.groupby("word").indices.items():
            tagger = self.tagger(word)
            assert tagger
            tags = tagger(
                [spans[row] for row in rows], round_to_stored_precision(vectors[rows]), self.reader
            )
            yield from zip(rows.tolist(), tags, strict=True)


def list_metadata_keys(hits: Hits) -> list[str]:
    return [
        key
        for key, is_informative in hits.keys.items()
        if is_informative or key not in RESERVED_COLUMNS
    ]


@dataclass(frozen=True)
class Tagged:
    counts: pd.DataFrame
    """Hits by word, sense and label (rows) and by period (columns)."""
    dropped: DropCounter
    hits: pd.DataFrame | None
    """A row per hit, unless they were written to a file."""


def tag(
    run: Run,
    *inputs: Inputs,
    out: PathLike | None = None,
    words: str | Iterable[str] | None = None,
    where: Where = None,
    metadata: PathLike | None = None,
    split: Split = None,
    every: int | None = None,
    text_column: str | None = None,
    date_column: str | None = None,
    group_column: str | None = None,
    encoding: str | None = None,
    model: PathLike | Encoder | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Tagged:
    """Assign one of the run's senses to every hit in its texts, or in ``inputs``.

    Args:
        run: A result or a run directory.
        inputs: Other texts to tag, as for ``compare``. Those with dates get the run's periods.
        out: A .csv, .xlsx or .parquet file, which is written incrementally.
        words: The words to tag. The default is all of the run's words.
        where, metadata, split, every, text_column, date_column, group_column, encoding, device,
        progress: As in ``compare``.
        model: The run's encoder, if it was a custom object.

    Returns:
        An object with ``counts`` (senses by periods), ``dropped``, and ``hits``, a row per hit
        with its ``sense``, ``label`` and ``probability``. With ``out``, ``hits`` is None.

    Example:
        sensedrift.tag("run", out="tagged.csv").counts
    """
    result = resolve_run(run)
    tagger, target_words = HitTagger(result, model, device), result.select_words(words)
    if out is not None:
        check_table_file(Path(out))
    result.check_output(out)
    check_not_input(out, [*inputs, metadata])
    options = TextOptions(
        where, metadata, split, every, text_column, date_column, group_column, encoding
    )
    counts = Counter[tuple[str, str, str, str]]()

    def iterate_chunks() -> Iterator[pd.DataFrame]:
        keys = list_metadata_keys(hits)
        with track_step("Tagging", hits.count) as advance:
            for chunk in hits.iterate_tables(TAGGING_CHUNK_SIZE):
                with show_progress(False):
                    chunk = tagger(chunk)
                labels = chunk["label"].where(chunk["sense"] != NOT_THIS_WORD, NOT_THIS_WORD)
                counts.update(
                    zip(chunk["word"], chunk["sense"], labels, chunk["period"], strict=True)
                )
                table = with_metadata(chunk[[*HIT_COLUMNS, "about"]], keys)
                yield pd.concat([table, chunk[EDIT_TRACKING_COLUMNS]], axis=1)
                advance(len(chunk))

    with show_progress(progress):
        hits, table = Texts.from_run(result, inputs, options).find_hits(target_words), None
        if out is None:
            table = pd.concat(iterate_chunks(), ignore_index=True)
        else:
            check_table_file(Path(out), hits.count)
            write_table(iterate_chunks(), Path(out))
    index = pd.MultiIndex.from_tuples(counts, names=["word", "sense", "label", "period"])
    totals = pd.Series(list(counts.values()), index, int).unstack(fill_value=0)
    totals = totals.reindex(columns=hits.periods, fill_value=0).rename_axis(columns=None)
    return Tagged(totals, hits.account.dropped, table)
