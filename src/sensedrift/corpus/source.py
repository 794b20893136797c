"""A file or an in-memory table, and the reader that converts it to documents."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import pandas as pd

from sensedrift.corpus import tables
from sensedrift.corpus.cleaning.cleaner import Cleaner
from sensedrift.corpus.columns import ColumnSelector
from sensedrift.corpus.dates import apply_day_order, detect_day_first, has_ambiguous_order
from sensedrift.corpus.davies import get_source_cells
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.file_metadata import FileMetadata
from sensedrift.corpus.files import File, UnreadableError
from sensedrift.corpus.layouts import BINARY_SUFFIXES, get_reader
from sensedrift.corpus.periods import Period
from sensedrift.corpus.plausibility import check_dates, check_decoding
from sensedrift.corpus.rows import read_frame_rows
from sensedrift.corpus.semeval import read_semeval
from sensedrift.runtime.drop_counter import DropCounter


@dataclass(eq=False)
class Source:
    """One input file or data frame, with the metadata from its path and from sibling files."""

    content: File | pd.DataFrame
    layout: str = ""
    """``semeval`` or a key of ``READERS_BY_LAYOUT``. If empty, the file's suffix decides."""
    twin: File | None = None
    """A sidecar file: SemEval's lemmas, ParlaMint's speech table or COCA's source table."""
    described: FileMetadata = field(default_factory=FileMetadata)
    folder: str = ""
    date_in_name: str = ""
    alone: bool = True
    """Whether the user named this file directly, so that a read error stops the run."""
    period: Period | None = None
    """Set when each input is a period."""
    requires_dates: bool = False
    """Whether periods are cut by date, so that a table of mostly undated rows stops the run."""

    @property
    def name(self) -> str:
        return str(self.content) if isinstance(self.content, File) else "data in memory"

    @cached_property
    def size(self) -> int:
        if isinstance(self.content, File):
            return self.content.size
        return int(self.content.memory_usage(deep=True).sum())

    @cached_property
    def sha256(self) -> str:
        if isinstance(self.content, File):
            return self.content.get_sha256()
        return hashlib.sha256(self.content.to_csv(index=False).encode(errors="replace")).hexdigest()

    @property
    def is_table(self) -> bool:
        file = self.content
        if isinstance(file, pd.DataFrame) or self.layout in {"table", "json"}:
            return True
        return not self.layout and file.suffix in tables.SUFFIXES

    def compute_fingerprint(self) -> list[Any]:
        """Return every value that determines which documents the source yields."""
        name = self.content.name if isinstance(self.content, File) else ""
        context = [self.described, self.folder, self.date_in_name, self.alone, self.period]
        return [self.sha256, name, self.layout, self.twin and self.twin.get_sha256(), *context]

    def read_documents(
        self, options: ReadOptions, counter: DropCounter, repaired: DropCounter | None = None
    ) -> Iterator[Document]:
        """Yield the cleaned documents, and count what is dropped in ``counter``.

        Repairs and choices by content are counted in ``repaired``, which defaults to ``counter``.
        """
        documents = self._read_with_metadata(options, counter, repaired or counter)
        if self.requires_dates and self.is_table:
            return check_dates(documents)
        return documents

    def _read_with_metadata(
        self, options: ReadOptions, counter: DropCounter, repaired: DropCounter
    ) -> Iterator[Document]:
        @cache
        def is_day_first() -> bool | None:
            documents = self._read_raw(options, DropCounter())
            return detect_day_first(date for document in documents for date in document.dates)

        metadata = self.described
        for document in self._read_cleaned(options, counter, repaired):
            dates = [
                apply_day_order(d, is_day_first()) if has_ambiguous_order(d) else d
                for d in document.dates
            ]
            # A row's empty date cell is a missing date, whatever year the file is named for.
            fallback = () if document.place and dates else (self.date_in_name,)
            document.dates = (*metadata.dates, *dates, *fallback)
            document.rival = metadata.rival if metadata.dates else document.rival
            document.group = metadata.group or document.group or self.folder
            if metadata.about:
                document.about = {**document.about, **dict(metadata.about)}
            yield document

    def _read_cleaned(
        self, options: ReadOptions, counter: DropCounter, repaired: DropCounter
    ) -> Iterator[Document]:
        file, cleaner = self.content, Cleaner(options.lang, counter, repaired)
        file_name = file.name if isinstance(file, File) else "table"
        try:
            if isinstance(file, File) and not (options.encoding or file.suffix in BINARY_SUFFIXES):
                check_decoding(file, repaired)
            for document in self._read_raw(options, counter):
                for note in document.notes:
                    repaired.add(note, file_name)
                cleaner.clean_document(document)
                yield document
        except UnreadableError as error:
            if self.alone:
                raise
            counter.add(error.reason, file_name)

    def _read_raw(self, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
        file = self.content
        if isinstance(file, pd.DataFrame):
            return tables.read_documents(partial(read_frame_rows, "table", file), options, counter)
        if self.layout == "semeval":
            return read_semeval(file, self.twin, options)
        documents = get_reader(file, self.layout)(file, options, counter)
        return _add_metadata(documents, self.twin, options, counter) if self.twin else documents


def _add_metadata(
    documents: Iterator[Document], table: File, options: ReadOptions, counter: DropCounter
) -> Iterator[Document]:
    """Describe each document by its row in ParlaMint's ``-meta.tsv`` or COCA's ``sources.txt``."""
    columns, speeches = ColumnSelector(options), None
    if table.suffix == ".tsv":
        rows = tables.read_rows(
            table, lambda names: "id" in names, counter, options.encoding, False
        )
        speeches = {cells["id"]: cells for _, cells in rows}
    for document in documents:
        if speeches is None:
            cells = get_source_cells(table, document.name, options.encoding)
        else:
            cells = speeches.get(document.name, {})
        if cells:
            document.dates = (*columns.get_dates(cells), *document.dates)
            document.group = columns.get_group(cells)
            document.about = cells if speeches else {**cells, **document.about}
        yield document
