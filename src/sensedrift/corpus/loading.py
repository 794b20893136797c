"""The entry point of reading: convert the user's inputs to a list of document sources."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sensedrift.corpus.directories import open_directory, open_file
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.file_metadata import FileMetadata
from sensedrift.corpus.files import File, list_files
from sensedrift.corpus.ordering import order_names
from sensedrift.corpus.path_dates import extract_directory_date
from sensedrift.corpus.periods import Period
from sensedrift.corpus.plausibility import check_has_letters
from sensedrift.corpus.semeval import find_semeval_files
from sensedrift.corpus.source import Source
from sensedrift.corpus.wug import find_wug_files
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

type Input = str | os.PathLike[str] | Sequence[str] | pd.Series | pd.DataFrame
"""A file or directory, a list of texts, or a table."""
MAX_CHECKED_BYTES = 1 << 20
"""A larger input isn't parsed an extra time to see whether it is empty."""


@dataclass
class Corpus:
    sources: list[Source] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    """The inputs' names, when each is a period."""
    dropped: DropCounter = field(default_factory=DropCounter)
    targets: File | None = None
    """The word list in a SemEval directory."""
    given: dict[str, Input] = field(default_factory=dict)
    """The inputs by their names, in the order of their periods."""


def convert_to_pandas(value: Any) -> Any:
    """Convert a Polars, Arrow or similar table or column to pandas. Return other values as is."""
    if isinstance(value, str | os.PathLike | list | tuple | pd.DataFrame | pd.Series):
        return value
    import narwhals

    wrapped = narwhals.from_native(value, allow_series=True, pass_through=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        wrapped = wrapped.collect()
    return (
        wrapped.to_pandas() if isinstance(wrapped, narwhals.DataFrame | narwhals.Series) else value
    )


def open_corpus(
    inputs: Sequence[Input] | Mapping[str, Input], options: ReadOptions, by_date: bool = False
) -> Corpus:
    """Each of several inputs is a period, unless ``by_date`` is true."""
    if not inputs:
        raise InputError("Give at least one input.")
    named = dict(inputs) if isinstance(inputs, Mapping) else name_inputs(inputs)
    named = {str(name): value for name, value in named.items()}
    ordered_names = order_names(list(named)).names
    corpus = Corpus(given={name: named[name] for name in ordered_names})
    for name, value in named.items():
        if isinstance(value, str | os.PathLike):
            sources = _open_path(Path(value).expanduser(), name, options, corpus)
        elif isinstance(value, pd.DataFrame):
            sources = [Source(value)]
        else:
            texts = {options.text_column or "text": list(value)}
            sources = [Source(pd.DataFrame(texts, dtype=object))]
        if len(named) > 1 and not by_date:
            corpus.periods.append(Period(name, (ordered_names.index(name),)))
            sources = [replace(source, period=corpus.periods[-1]) for source in sources]
        corpus.sources += sources
    for source in corpus.sources:
        source.requires_dates = by_date and not (options.date_column or options.group_column)
    if options.text_column and not any(source.is_table for source in corpus.sources):
        raise InputError(
            f"--text-column names '{options.text_column}', but no input is a table that has it."
        )
    return corpus


def name_inputs(inputs: Sequence[Input]) -> dict[str, Input]:
    """Name each input after its file or directory, with enough of the path to be unique."""
    paths = [
        Path(os.path.abspath(value)) if isinstance(value, str | os.PathLike) else Path(str(number))
        for number, value in enumerate(inputs, 1)
    ]
    stems = [p.name if os.path.isdir(p) else File(p, p.name).uncompressed_name.stem for p in paths]
    choices = (
        stems,
        [f"{path.parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)],
        [path.name for path in paths],
        [f"{stem} ({number})" for number, stem in enumerate(stems, 1)],
    )
    names = next(names for names in choices if len(set(names)) == len(names))
    return dict(zip(names, inputs, strict=True))


def _open_path(path: Path, name: str, options: ReadOptions, corpus: Corpus) -> list[Source]:
    files = list_files(path)
    if uses := find_wug_files(files, "uses"):
        return [Source(file, "wug") for file in uses]
    if texts := find_semeval_files(files):
        corpus.targets = next((f for f in files if f.uncompressed_name.name == "targets.txt"), None)
        return [
            Source(file, "semeval", lemma_file, FileMetadata(group=group))
            for file, lemma_file, group in texts
        ]
    if path.is_file() and path.suffix.lower() != ".zip":
        sources = [open_file(files[0], options)]
    elif not (sources := open_directory(files, options, corpus.dropped)):
        raise InputError(f"{path} has no files that can be read as a corpus.")
    enclosing_date = extract_directory_date(
        Path(os.path.abspath(path if path.is_dir() else path.parent))
    )
    for source in sources:
        source.date_in_name = source.date_in_name or enclosing_date
    if sum(source.size for source in sources) <= MAX_CHECKED_BYTES:
        dropped = DropCounter()
        documents = (
            document for source in sources for document in source.read_documents(options, dropped)
        )
        check_has_letters(documents, name, dropped)
    return sources
