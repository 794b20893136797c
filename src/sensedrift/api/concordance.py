"""Queries on all of a word's hits: concordance, collocations, frequencies and attestations."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from sensedrift.analysis import attestations as attestation_tables
from sensedrift.analysis.collocations import build_collocation_table, list_collocate_sets
from sensedrift.api.labels import SenseResolver
from sensedrift.api.result import Result, Run, resolve_run
from sensedrift.api.tag import EDIT_TRACKING_COLUMNS, HIT_COLUMNS, HitTagger, list_metadata_keys
from sensedrift.api.texts import TextOptions, Texts
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.selection import Condition
from sensedrift.corpus.targets import clean_targets
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.languages.language import Language, language
from sensedrift.methods.word import iter_original_spans
from sensedrift.results.metadata import format_citations, resolve_column, with_metadata
from sensedrift.results.run_directory import RECORD_FILE
from sensedrift.results.schema import get_metadata_columns
from sensedrift.results.spreadsheet import check_not_input, check_table_file, write_table
from sensedrift.runtime.progress import show_progress
from sensedrift.settings import Split, Where, normalize_conditions
from sensedrift.usages.inputs import Inputs
from sensedrift.usages.neighbours import MAX_WINDOW, WINDOW, collocate
from sensedrift.usages.vocabulary import count_collocates

SORT_KEYS = ("date", "left", "right", "probability", "corpus")
MAX_CONTEXT_SIZE = 20
_LINE_COLUMNS = ["id", "word", "period", "document", "date", "left", "hit", "right"]


class WordHits:
    """All the hits of one word, in a run's texts or in any others."""

    def __init__(
        self,
        source: Run | Inputs,
        word: str,
        options: TextOptions,
        context_size: int = 0,
        model: PathLike | Encoder | None = None,
    ) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.run: Result | None = None
        if isinstance(source, Result) or (is_path and Path(source, RECORD_FILE).exists()):  # type: ignore[arg-type]
            self.run = resolve_run(source)  # type: ignore[arg-type]
            self.texts = Texts.from_run(self.run, options=options)
            self.word = self.run.find_word(word) or clean_targets([word])[0]
        else:
            self.texts = Texts.from_inputs(source, word, options)
            (self.word,) = self.texts.query.words or ()
        self.model, self.language = model, language(self.texts.query.lang)
        self.hits = self.texts.find_hits([self.word])
        self.table = with_metadata(
            self.hits.of(self.word, context_size), list_metadata_keys(self.hits)
        )
        self.sizes = {name: period.words for name, period in self.hits.account.periods.items()}

    def write_output(self, table: pd.DataFrame, out: PathLike | None) -> pd.DataFrame:
        if self.run:
            self.run.check_output(out)
        check_not_input(out, [s.record.name for s in self.texts.selection.index.sources])
        return _write_output(table, out)

    def add_senses(self, encodes: bool = True) -> None:
        """Add senses to ``table``. If ``encodes`` is false, only the run's own usages get one."""
        has_senses = self.run and self.run.basis and self.word in self.run.words
        if self.run and (encodes or (has_senses and self.run.basis.constants["scale"])):  # type: ignore[union-attr]
            self.run.resolve_word(self.word)
            self.table = HitTagger(self.run, self.model)(self.table, encodes)
        elif encodes:
            raise InputError("Senses come from a run. Give its folder in place of the texts.")

    def filter_by_sense(self, sense: str) -> None:
        name = (
            SenseResolver(self.run, self.run.resolve_word(self.word)).find(sense)
            if self.run
            else ""
        )
        self.add_senses()
        self.table = self.table[self.table["sense"] == name]


def filter_hits(
    hits: pd.DataFrame,
    lang: Language,
    where: Where,
    contains: str | None = None,
    near: str | None = None,
    window: int = WINDOW,
) -> pd.DataFrame:
    for condition in map(Condition.parse, normalize_conditions(where)):
        values = hits[resolve_column(hits, condition.column, "--where")].astype("str").fillna("")
        hits = hits[values.isin(list(filter(condition.is_satisfied_by, values.unique())))]
    if contains:
        texts = (
            hits["text"].str.replace(r"\s+", " ", regex=True) if " " in contains else hits["text"]
        )
        hits = hits[texts.str.contains(" ".join(contains.split()), case=False, regex=False)]
    if near:
        names = {near, collocate(near, lang)}
        hits = hits[
            np.array(
                [
                    bool(names & collocates)
                    for collocates in list_collocate_sets(hits, lang, window)
                ],
                bool,
            )
        ]
    return hits


def to_concordance_lines(hits: pd.DataFrame, first: Iterable[str] = ()) -> pd.DataFrame:
    """Add ``left``, ``hit``, ``right`` and ``citation``, and put the columns ``first`` first."""
    text, start, end = (
        pl.col("text").cast(pl.String),
        pl.col("start").cast(int),
        pl.col("end").cast(int),
    )
    parts = (
        pl.from_pandas(hits[["text", "start", "end"]])
        .select(
            left=text.str.head(start),
            hit=text.str.slice(start, end - start),
            right=text.str.slice(end),
        )
        .to_pandas()
        .set_index(hits.index)
    )
    lines = pd.concat([hits, parts], axis=1).assign(
        citation=pd.array(format_citations(hits), "str")
    )
    if "before" in lines:
        lines["left"] = (lines["before"] + " " + lines["left"]).str.lstrip()
        lines["right"] = (lines["right"] + " " + lines["after"]).str.rstrip()
    columns = [
        *first,
        *_LINE_COLUMNS,
        *HIT_COLUMNS[-3:],
        "citation",
        *get_metadata_columns(hits),
        *HIT_COLUMNS,
        *EDIT_TRACKING_COLUMNS,
    ]
    return lines[[name for name in dict.fromkeys(columns) if name in lines]].reset_index(drop=True)


def compute_sort_order(
    hits: pd.DataFrame, sort: str, periods: list[str], lang: Language
) -> np.ndarray:
    if sort == "date":
        return np.argsort(attestation_tables.compute_time_keys(hits, periods), kind="stable")
    if sort == "probability":
        return np.argsort(-hits["probability"].fillna(-1).to_numpy(), kind="stable")
    if sort == "corpus":
        return np.arange(len(hits))
    spans = iter_original_spans(hits)
    words = re.compile("." if lang.segmented else r"\w+").findall
    if sort == "left":
        keys = [
            words(text[max(start - 50, 0) : start].casefold())[::-1] for text, start, _ in spans
        ]
    else:
        keys = [words(text[end : end + 50].casefold()) for text, _, end in spans]
    joined = [" ".join(key) for key in keys]
    return np.array(sorted(range(len(joined)), key=joined.__getitem__), np.intp)


def concordance(
    source: Run | Inputs,
    word: str,
    *,
    sense: str | None = None,
    senses: bool = False,
    sort: str = "date",
    where: Where = None,
    contains: str | None = None,
    near: str | None = None,
    window: int = WINDOW,
    context: int = 0,
    out: PathLike | None = None,
    lang: str | None = None,
    metadata: PathLike | None = None,
    split: Split = None,
    every: int | None = None,
    text_column: str | None = None,
    date_column: str | None = None,
    encoding: str | None = None,
    model: PathLike | Encoder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """List every hit of ``word`` in its context.

    Senses require a run, and each hit is encoded once for them. See docs/concordance.md.

    Args:
        source: A result, a run directory, or any input of ``compare``.
        word: The target word. It needn't be one of the run's.
        sense: Keep only the hits of this sense, given by its id or a prefix of its label.
        senses: Tag every hit with its sense.
        sort: ``date``, ``left``, ``right``, ``probability``, or ``corpus`` for the texts' order.
        where: Conditions as in ``compare``, on any column of the table.
        contains: Keep only sentences that contain this text, ignoring case.
        near: Keep only hits with this collocate within ``window``.
        window: The number of words on each side that count as near.
        context: The number of sentences to add on each side, up to 20.
        out: A .csv, .xlsx or .parquet file to write the table to.
        lang, metadata, split, every, text_column, date_column, encoding: As in ``compare``. The
            defaults for a run are its own.
        model: The run's encoder, if it was a custom object.
        progress: Show progress bars.

    Returns:
        A row per hit, with ``left``, ``hit``, ``right``, ``citation`` and the metadata.

    Example:
        sensedrift.concordance("run", "energy", sort="left", where="date=1970..")
    """
    if sort not in SORT_KEYS or not 0 <= context <= MAX_CONTEXT_SIZE:
        raise InputError(
            f"--sort is one of {', '.join(SORT_KEYS)}, and --context is 0 to {MAX_CONTEXT_SIZE}."
        )
    _check_options(out, window)
    options = TextOptions(
        None, metadata, split, every, text_column, date_column, None, encoding, lang
    )
    with show_progress(progress):
        word_hits = WordHits(source, word, options, context, model)
        tag_conditions = [
            c for c in normalize_conditions(where) if Condition.parse(c).column in HIT_COLUMNS[-3:]
        ]
        other_conditions = [c for c in normalize_conditions(where) if c not in tag_conditions]
        word_hits.table = filter_hits(
            word_hits.table, word_hits.language, other_conditions, contains, near, window
        )
        if sense:
            word_hits.filter_by_sense(sense)
        else:
            word_hits.add_senses(senses or sort == "probability" or bool(tag_conditions))
    hits = filter_hits(word_hits.table, word_hits.language, tag_conditions)
    order = compute_sort_order(hits, sort, word_hits.hits.periods, word_hits.language)
    return word_hits.write_output(to_concordance_lines(hits.iloc[order]), out)


def collocations(
    source: Run | Inputs,
    word: str,
    *,
    sense: str | None = None,
    window: int = WINDOW,
    min_count: int = 3,
    where: Where = None,
    out: PathLike | None = None,
    lang: str | None = None,
    metadata: PathLike | None = None,
    split: Split = None,
    every: int | None = None,
    text_column: str | None = None,
    date_column: str | None = None,
    encoding: str | None = None,
    model: PathLike | Encoder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Count and score the content words near ``word`` in each period.

    ``concordance(..., near=collocate)`` lists the hits behind a row.

    Args:
        source: A result, a run directory, or any input of ``compare``.
        word: The target word. It needn't be one of the run's.
        sense: Use only the hits of this sense, given by its id or a prefix of its label.
        window: The number of words on each side that count as near.
        min_count: The co-occurrence count that a collocate must reach in at least one period.
        where: Conditions that select a subcorpus, as in ``compare``.
        out: A .csv, .xlsx or .parquet file to write the table to.
        lang, metadata, split, every, text_column, date_column, encoding: As in ``compare``. The
            defaults for a run are its own.
        model: The run's encoder, if it was a custom object.
        progress: Show progress bars.

    Returns:
        A row per collocate and period, with the columns that docs/concordance.md describes.

    Example:
        sensedrift.collocations("run", "intervention").query("trend == 'rose'")
    """
    _check_options(out, window)
    options = TextOptions(
        where, metadata, split, every, text_column, date_column, None, encoding, lang
    )
    with show_progress(progress):
        word_hits = WordHits(source, word, options, model=model)
        if sense:
            word_hits.filter_by_sense(sense)
        neighbours = list_collocate_sets(word_hits.table, word_hits.language, window)
        return word_hits.write_output(
            compute_collocations(word_hits, word_hits.table, window, min_count, neighbours), out
        )


def compute_collocations(
    word_hits: WordHits, hits: pd.DataFrame, window: int, min_count: int, neighbours: list[set[str]]
) -> pd.DataFrame:
    totals = count_collocates(word_hits.texts.selection)
    table = build_collocation_table(
        hits, neighbours, totals, word_hits.sizes, window, min_count, word_hits.hits.ordered
    )
    return pd.concat([pd.Series(word_hits.word, table.index, "str", "word"), table], axis=1)


def frequencies(
    run: Run,
    words: str | Iterable[str] | None = None,
    *,
    where: Where = None,
    out: PathLike | None = None,
    model: PathLike | Encoder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Count each sense in all hits, not only in the sample. Each hit is encoded once.

    Args:
        run: A result or a run directory.
        words: The words to include. The default is all of the run's words.
        where: Conditions that select a subcorpus, as in ``compare``.
        out: A .csv, .xlsx or .parquet file to write the table to.
        model: The run's encoder, if it was a custom object.
        progress: Show progress bars.

    Returns:
        A row per word, sense and period, with ``hits`` and ``per_million`` words.

    Example:
        sensedrift.frequencies("run", "energy")[["label", "period", "per_million"]]
    """
    _check_options(out)
    (result := resolve_run(run)).check_output(out)
    with show_progress(progress):
        tagged_words = _iterate_tagged_hits(result, words, where, model)
        tables = [
            attestation_tables.compute_sense_frequencies(hits.table, hits.sizes)
            for hits in tagged_words
        ]
    return _write_output(pd.concat(tables, ignore_index=True), out)


def attestations(
    run: Run,
    words: str | Iterable[str] | None = None,
    *,
    count: int = 3,
    where: Where = None,
    out: PathLike | None = None,
    model: PathLike | Encoder | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """List candidates for each sense's earliest and latest hit.

    To review them, put an x under ``confirmed`` or change ``sense``, and pass the table to
    ``correct``.

    Args:
        run: A result or a run directory.
        words: The words to include. The default is all of the run's words.
        count: The number of earliest and of latest candidates per sense.
        where: Conditions that select a subcorpus, as in ``compare``.
        out: A .csv, .xlsx or .parquet file to write the table to.
        model: The run's encoder, if it was a custom object.
        progress: Show progress bars.

    Returns:
        A concordance line per candidate, with its ``credibility``. ``best`` marks the first
        credible one.

    Example:
        sensedrift.attestations("run", "energy").query("best")
    """
    _check_options(out)
    result, first_columns = (
        resolve_run(run),
        ["word", "label", "attestation", "best", "credibility"],
    )
    result.check_output(out)
    if not result.record.texts.ordered and not (result.usages["date"] != "").any():
        raise InputError("These texts have no dates and no order, so no hit is the earliest.")
    with show_progress(progress):
        tagged_words = _iterate_tagged_hits(result, words, where, model)
        tables = [
            attestation_tables.find_attestations(hits.table, hits.hits.periods, count)
            for hits in tagged_words
        ]
    return _write_output(
        pd.concat([to_concordance_lines(t, first_columns) for t in tables], ignore_index=True), out
    )


def _iterate_tagged_hits(
    run: Result, words: str | Iterable[str] | None, where: Where, model: PathLike | Encoder | None
) -> Iterable[WordHits]:
    for word in run.select_words(words):
        word_hits = WordHits(run, word, TextOptions(where), model=model)
        word_hits.add_senses()
        yield word_hits


def _check_options(out: PathLike | None, window: int = WINDOW) -> None:
    if not 1 <= window <= MAX_WINDOW:
        raise InputError(f"--window is 1 to {MAX_WINDOW} words.")
    if out is not None:
        check_table_file(Path(out))


def _write_output(table: pd.DataFrame, out: PathLike | None) -> pd.DataFrame:
    if out is not None:
        write_table([table], Path(out))
    return table
