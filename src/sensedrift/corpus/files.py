"""Read files on disk or in a zip archive, compressed or not, as bytes or text."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self, cast

import chardet

from sensedrift.errors import InputError

PathLike = str | os.PathLike[str]
BLOCK_SIZE = 1 << 20
MAX_DOCUMENT_SIZE = 256 << 20
"""The limit in bytes for anything loaded at once: a table's cell or line, or an XML file."""
MAX_EXPANSION = 100
EXPANSION_CHECK_THRESHOLD = 1 << 30
"""``MAX_EXPANSION`` applies only to archives that unpack to more than this many bytes."""
_OPENERS_BY_SUFFIX: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    # Reddit's dumps are compressed with the maximum window size.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
}
HEAD_LENGTH = 8000
DETECTED_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "cp1251",
    "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "iso8859-2", "koi8-r",
    "mac-roman", "gb18030", "big5", "cp932", "euc-jp", "cp949",
)  # fmt: skip
"""Rarer encodings are excluded, since short Western texts are often misdetected as them."""
_READ_ERRORS = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    zstd.ZstdError,
)


class UnreadableError(InputError):
    """A file has no extractable text. Within a directory, it is counted under ``reason``."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason

    @classmethod
    def from_parser_error(cls, file: File, error: Exception) -> Self:
        message = f"Can't read {file}: it is damaged or locked ({error})."
        return cls(message, "a file that is damaged or locked")


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """The path relative to the input, in NFC."""
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def uncompressed_name(self) -> PurePosixPath:
        """``name`` without a compression suffix such as ``.gz``."""
        name = PurePosixPath(self.name)
        return name.with_suffix("") if name.suffix.lower() in _OPENERS_BY_SUFFIX else name

    @property
    def suffix(self) -> str:
        return self.uncompressed_name.suffix.lower()

    @property
    def size(self) -> int:
        if self.member:
            return _get_archive(self.path).getinfo(self.member).file_size
        return self.path.stat().st_size

    def get_sha256(self) -> str:
        return self._sha256

    @cached_property
    def _sha256(self) -> str:
        with self._open_raw() as stream:
            return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()

    @contextmanager
    def _open_raw(self) -> Iterator[IO[bytes]]:
        try:
            opened = (
                _get_archive(self.path).open(self.member) if self.member else self.path.open("rb")
            )
            with opened as stream:
                yield stream
        except _READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
            raise InputError(f"Can't read {self}: {cause}.") from error

    @contextmanager
    def open_binary(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream = stack.enter_context(self._open_raw())
            if open_compressed := _OPENERS_BY_SUFFIX.get(PurePosixPath(self.name).suffix.lower()):
                stream = io.BufferedReader(
                    _ExpansionLimitedStream(stack.enter_context(open_compressed(stream)), self),
                    BLOCK_SIZE,
                )
            yield stream

    @contextmanager
    def open_text(
        self, encoding: str | None = None, newline: str | None = None
    ) -> Iterator[IO[str]]:
        encoding = encoding or self.detected_encoding
        with self.open_binary() as stream:
            try:
                text = io.TextIOWrapper(stream, encoding, newline=newline)
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
            except UnicodeError as error:
                raise InputError(
                    f"{self} isn't {encoding} text throughout. Name its encoding with --encoding."
                ) from error

    def read_sample(self) -> bytes:
        """Return the first block that isn't ASCII, or the last block if all are."""
        sample = b""
        with self.open_binary() as stream:
            while sample.isascii() and (block := stream.read(BLOCK_SIZE)):
                sample = block
        return sample

    @cached_property
    def detected_encoding(self) -> str:
        detected = chardet.detect(
            self.read_sample(),
            include_encodings=DETECTED_ENCODINGS,
            max_bytes=BLOCK_SIZE,
            compat_names=False,
        )
        if not detected["encoding"]:
            message = f"{self} isn't text: its content is {detected['mime_type']}."
            raise UnreadableError(message, "a file that isn't text")
        return detected["encoding"]

    def read_head(self, encoding: str | None = None) -> str:
        with self.open_text(encoding) as stream:
            return stream.read(HEAD_LENGTH)

    def read_text(self, encoding: str | None = None) -> str:
        with self.open_text(encoding) as stream:
            if len(text := stream.read(MAX_DOCUMENT_SIZE + 1)) > MAX_DOCUMENT_SIZE:
                raise InputError(f"{self} is over {MAX_DOCUMENT_SIZE >> 20} MB. Split it.")
        return text

    def read_bytes(self) -> bytes:
        with self.open_binary() as stream:
            if len(content := stream.read(MAX_DOCUMENT_SIZE + 1)) > MAX_DOCUMENT_SIZE:
                raise InputError(f"{self} is over {MAX_DOCUMENT_SIZE >> 20} MB. Split it.")
        return content

    def read_zip_container(self) -> io.BytesIO:
        """Load a zip-based file, such as .docx or .xlsx, and check its expansion ratio."""
        content = io.BytesIO(self.read_bytes())
        with suppress(zipfile.BadZipFile):
            members = zipfile.ZipFile(content).infolist()
            check_expansion(self, self.size, sum(member.file_size for member in members))
        return content

    def read_lines(self, encoding: str | None = None, newline: str | None = None) -> Iterator[str]:
        with self.open_text(encoding, newline) as stream:
            while line := stream.readline(MAX_DOCUMENT_SIZE):
                if len(line) == MAX_DOCUMENT_SIZE:
                    raise InputError(f"{self} has a line of over {MAX_DOCUMENT_SIZE >> 20} MB.")
                yield line


class _ExpansionLimitedStream(io.RawIOBase):
    """A decompressed stream that raises as soon as it exceeds the expansion limit."""

    def __init__(self, stream: Any, file: File) -> None:
        self.stream, self.file, self.compressed_size = stream, file, file.size

    def readinto(self, buffer: Any) -> int:
        check_expansion(self.file, self.compressed_size, self.stream.tell())
        return int(self.stream.readinto(buffer))

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self.stream.seek(offset, whence))

    def readable(self) -> bool:
        return True

    seekable = readable


def check_expansion(archive: object, compressed_size: int, uncompressed_size: int) -> None:
    if uncompressed_size > max(EXPANSION_CHECK_THRESHOLD, MAX_EXPANSION * compressed_size):
        raise InputError(
            f"{archive} unpacks to over 1 GB and over {MAX_EXPANSION} times its size, which text "
            "doesn't. If it is what you mean to read, unpack it first."
        )


@lru_cache(maxsize=4)
def _open_archive(path: Path, _version: tuple[int, int]) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _get_archive(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _open_archive(path, (status.st_mtime_ns, status.st_size))


def list_files(path: Path) -> list[File]:
    """List the non-hidden files of a directory or zip, sorted by name, or the single file."""
    if not os.path.exists(path):
        raise InputError(f"There is no file or folder {str(path)[:300]}.")
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"{path} is read more than once, so it must be a file, not a pipe.")
        return (
            _list_members(path, "")
            if path.suffix.lower() == ".zip"
            else [File(path, _normalize_name(path.name))]
        )
    files = []
    for file_path in _walk_directory(path, frozenset()):
        name = _normalize_name(file_path.relative_to(path).as_posix())
        is_zip = file_path.suffix.lower() == ".zip"
        files += _list_members(file_path, f"{name}/") if is_zip else [File(file_path, name)]
    return sorted(files, key=lambda file: file.name)


def _walk_directory(directory: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    try:
        entries = [] if directory.resolve() in ancestors else sorted(directory.iterdir())
    except OSError as error:
        raise InputError(f"Can't read {directory}: {error.strerror}.") from error
    for entry in entries:
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk_directory(entry, ancestors | {directory.resolve()})
        elif entry.is_file():
            yield entry
        else:
            raise InputError(f"{entry} is a broken link or no ordinary file.")


def _list_members(path: Path, prefix: str) -> list[File]:
    try:
        members = [member for member in _get_archive(path).infolist() if not member.is_dir()]
    except _READ_ERRORS as error:
        raise InputError(f"Can't read {path}: it is damaged ({error}).") from error
    check_expansion(path, path.stat().st_size, sum(member.file_size for member in members))
    files = [
        File(path, prefix + _normalize_name(_decode_member_name(member)), member.filename)
        for member in members
        if not any(map(_is_hidden, member.filename.split("/")))
    ]
    return sorted(files, key=lambda file: file.name)


def _decode_member_name(member: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 names without setting the UTF-8 flag."""
    if member.flag_bits & 0x800:
        return member.filename
    return member.filename.encode("cp437", "replace").decode(errors="replace")


def _is_hidden(name: str) -> bool:
    return name not in {".", ".."} and name.startswith((".", "__MACOSX", "~$"))


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
