"""Turn the user's inputs and options into a selection of documents and a query for words."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sensedrift.corpus.files import File, PathLike
from sensedrift.corpus.loading import convert_to_pandas
from sensedrift.corpus.periods import Calendar
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.selection import Condition, MetadataTable
from sensedrift.corpus.targets import clean_targets, split_words
from sensedrift.corpus.word_lists import WORD_COLUMNS, read_targets
from sensedrift.errors import InputError
from sensedrift.indexing.corpus import Index, get_reading, open_index
from sensedrift.indexing.corpus import Inputs as Inputs
from sensedrift.languages.language import language
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.matching import make_target
from sensedrift.usages.query import DocumentQuery, WordQuery

_WORD_LIST_SUFFIXES = {".txt", ".csv", ".tsv", ".xlsx", ".rtf"}
type Words = PathLike | Iterable[str] | pd.DataFrame | None
"""A string with commas, a list or a column of words, or a file of them."""


def open_inputs(
    inputs: Sequence[Inputs],
    asked: list[str] | None,
    settings: Settings,
    workers: Workers,
    keeps_undated: bool = False,
) -> tuple[Index, DocumentQuery, WordQuery]:
    """Options are checked before the inputs are indexed."""
    calendar = Calendar.from_options(settings.split, settings.every)
    where, lookup, dropped = tuple(map(Condition.parse, settings.where)), None, DropCounter()
    if settings.metadata:
        path = Path(settings.metadata)
        lookup = MetadataTable.read(File(path, path.name), settings.encoding, dropped)
    index = open_index(inputs, settings, workers)
    index.dropped.update(dropped)
    calendar = replace(calendar, keeps_undated=keeps_undated)
    by = normalize_column_name(settings.by or "")
    query = make_word_query(asked or index.targets, index.settings.lang, settings)
    return index, DocumentQuery(get_reading(settings), calendar, where, lookup, by), query


def make_word_query(asked: list[str] | None, lang: str, settings: Settings) -> WordQuery:
    """Parse added forms, as in ``ship=fhip``, and merge entries that differ only in case."""
    words, forms = dict[object, str](), []
    for entry in asked or ():
        word, *added = [part.strip() for part in re.split(r"(?<=[\w ])=(?=[\w ])", entry)]
        # A capital distinguishes words where it marks a noun.
        capital = make_target(word, language(lang)).capital
        word = words.setdefault((word if settings.match_case else word.lower(), capital), word)
        forms += [(word, form) for form in added]
    return WordQuery(
        lang,
        tuple(words.values()) or None,
        forms=tuple(forms),
        exact=settings.exact,
        match_case=settings.match_case,
        exclude=settings.exclude,
    )


def parse_requested_words(
    words: Words, targets: PathLike | None, settings: Settings
) -> list[str] | None:
    if words is not None and targets is not None:
        raise InputError("Give --words or --targets, not both.")
    is_file = (
        isinstance(words, str)
        and Path(words).suffix in _WORD_LIST_SUFFIXES
        and os.path.isfile(words)
    )
    if is_file or isinstance(words, os.PathLike):
        targets = words  # type: ignore[assignment]
    if targets is not None:
        path = Path(targets).expanduser()
        return read_targets(File(path, path.name), settings.encoding)
    if words is None or isinstance(words, os.PathLike):
        return None
    if isinstance(words, str):
        return clean_targets(split_words(words))
    if isinstance(words := convert_to_pandas(words), pd.DataFrame):
        named = [
            name
            for name in words
            if normalize_column_name(str(name)) in WORD_COLUMNS or words.shape[1] == 1
        ]
        if not named:
            raise InputError("The table of words needs a column called 'word'.")
        return clean_targets(words[named[0]])
    return clean_targets(words)
