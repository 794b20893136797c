"""Garbage collector and allocator tuning for workloads with millions of small objects."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

LRU_CACHE_SIZE = 1 << 18
GC_THRESHOLD = 200_000
"""Allocations between two runs of the cycle collector."""


@contextmanager
def raise_gc_threshold() -> Iterator[None]:
    previous_threshold = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*previous_threshold)


def release_memory() -> None:
    """Return freed memory to the OS. glibc retains it: up to a gigabyte with an encoder loaded."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
