"""Temporary disk storage for large values."""

import os
import pickle
import threading
import weakref
from collections.abc import Callable
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from sensedrift.runtime.cache import get_cache_dir, make_cache_error

T = TypeVar("T")
MAX_IN_MEMORY_BYTES = 32 << 20
"""The size up to which no file is created."""


class DiskStore:
    """Its file is anonymous: it is deleted with the last value, or if the process is killed."""

    def __init__(self) -> None:
        # The system's temporary directory may itself be in memory (tmpfs).
        self._file = SpooledTemporaryFile(MAX_IN_MEMORY_BYTES, dir=str(get_cache_dir()))  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, value: T) -> Callable[[], T]:
        """Store ``value``, and return a function that loads it."""
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            try:
                pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise make_cache_error(error) from error
        return partial(self._load, offset)

    def _load(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)
