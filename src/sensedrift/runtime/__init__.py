"""Shared infrastructure: the cache, workers, progress bars and counters of dropped items."""
