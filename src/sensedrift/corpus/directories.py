"""Which files of a directory are sources, and which describe or accompany them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from sensedrift.corpus import davies, tables
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.file_metadata import FileMetadata, read_metadata
from sensedrift.corpus.files import File, UnreadableError
from sensedrift.corpus.layouts import READERS_BY_SUFFIX, detect_layout
from sensedrift.corpus.path_dates import extract_path_date, extract_path_dates
from sensedrift.corpus.source import Source
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

_UNSUPPORTED_SUFFIXES = {".doc", ".xls", ".ods", ".tar", ".tgz"}
_DOCUMENTATION = re.compile(r"(?i)(00)?(readme|licen[cs]e|copying|changelog|citation|targets)$")
_PARLAMINT_METADATA = re.compile(r"(-ana)?-meta(-en)?\.tsv$")
_LEIPZIG_AUXILIARY = re.compile(r"-(?:words\w*|co_[ns]|inv_(?:so|w)|sources|meta|sim_w_co)$")


def open_file(file: File, options: ReadOptions) -> Source:
    """Open a file that the user named, with the sibling table that describes its documents."""
    if file.suffix in _UNSUPPORTED_SUFFIXES:
        remedy = "Unpack it first" if file.suffix in {".tar", ".tgz"} else "See docs/inputs.md"
        raise InputError(f"{file} is in a format that isn't read. {remedy}.")
    names = [f"{_get_stem(file)}-meta{suffix}.tsv" for suffix in ("", "-en")]
    paths = [path for name in names if (path := file.path.with_name(name)).is_file()]

    def find_sources_table() -> File | None:
        siblings = [File(path, path.name) for path in sorted(file.path.parent.glob("*ources*.txt"))]
        return _find_sources_table(siblings, options)

    files_by_name = {path.name: File(path, path.name) for path in paths}
    source = _create_source(file, options, files_by_name, find_sources_table)
    source.date_in_name = extract_path_date(file.name)
    return source


def open_directory(
    files: Sequence[File], options: ReadOptions, dropped: DropCounter
) -> list[Source]:
    """Return the sources among ``files``, and count the other files in ``dropped``."""
    files_by_name = {file.name: file for file in files}
    find_sources_table = cache(lambda: _find_sources_table(files, options))
    sources: dict[File, Source] = {}
    for file in _select_readable(files, find_sources_table(), dropped):
        try:
            sources[file] = _create_source(file, options, files_by_name, find_sources_table)
        except UnreadableError as error:
            dropped.add(error.reason, file.name)
    for file, source in list(sources.items()):
        is_ocr = source.layout in {"alto", "page"} or file.suffix == ".hocr"
        if is_ocr and f"{_get_stem(file)}.txt" in files_by_name:
            dropped.add("an OCR file whose text is beside it as .txt", file.name)
            del sources[file]
    metadata = _remove_metadata_tables(sources, options, dropped)
    # If the files are in subdirectories, the subdirectories are the groups.
    parents = [file.uncompressed_name.parent for file in sources]
    shared_depth = len(Path(os.path.commonpath(parents or [PurePosixPath()])).parts)
    dates = extract_path_dates([file.name for file in sources])
    for (file, source), parent, date in zip(sources.items(), parents, dates, strict=True):
        source.alone, source.date_in_name = False, date
        source.described = metadata.get(file, FileMetadata())
        source.folder = "".join(parent.parts[shared_depth:][:1])
    return list(sources.values())


def _select_readable(
    files: Sequence[File], sources_table: File | None, dropped: DropCounter
) -> Iterator[File]:
    runs = tuple(f.name.removesuffix("run.json") for f in files if f.name.endswith("/run.json"))
    stems = {_get_stem(file).removesuffix(".ana") for file in files}
    for file in files:
        is_auxiliary = (
            _DOCUMENTATION.match(file.uncompressed_name.stem)
            or (sources_table and davies.AUXILIARY_NAME.fullmatch(file.uncompressed_name.name))
            or (
                _LEIPZIG_AUXILIARY.search(_get_stem(file))
                and _LEIPZIG_AUXILIARY.sub("-sentences", _get_stem(file)) in stems
            )
        )
        if file.name.startswith(runs):
            dropped.add("a file of an earlier run", file.name)
        elif is_auxiliary:
            dropped.add("a file about the corpus, not of it", file.name)
        elif file == sources_table or (
            _PARLAMINT_METADATA.search(file.name)
            and _PARLAMINT_METADATA.sub("", file.name) in stems
        ):
            continue
        elif file.suffix not in READERS_BY_SUFFIX:
            dropped.add("a file of a type that isn't read", file.name)
        else:
            yield file


def _remove_metadata_tables(
    sources: dict[File, Source], options: ReadOptions, dropped: DropCounter
) -> dict[File, FileMetadata]:
    """Delete the tables that describe other files from ``sources``, and return their metadata."""
    others = [file for file, source in sources.items() if not source.is_table]
    metadata: dict[File, FileMetadata] = {}
    # JSON without a JSON suffix is a dump of posts.
    for table in [f for f, s in sources.items() if others and s.is_table and s.layout != "json"]:
        if table_metadata := read_metadata(table, others, options, dropped):
            metadata |= table_metadata
        elif tables.has_texts(table, options):
            continue
        else:
            dropped.add("a table with neither texts nor these files' dates", table.name)
        del sources[table]
    return metadata


def _create_source(
    file: File,
    options: ReadOptions,
    files_by_name: dict[str, File],
    find_sources_table: Callable[[], File | None],
) -> Source:
    """``files_by_name`` has the siblings of ``file``."""
    sidecars = (files_by_name.get(f"{_get_stem(file)}-meta{suffix}.tsv") for suffix in ("", "-en"))
    sidecar = next(filter(None, sidecars), None)
    layout = "speeches" if sidecar and file.suffix == ".txt" else detect_layout(file, options)
    if not sidecar and layout in {"davies", "vertical"}:
        sidecar = find_sources_table()
    return Source(file, layout, sidecar)


def _find_sources_table(files: Sequence[File], options: ReadOptions) -> File | None:
    return next((file for file in files if davies.is_sources_table(file, options.encoding)), None)


def _get_stem(file: File) -> str:
    return str(file.uncompressed_name.with_suffix(""))
