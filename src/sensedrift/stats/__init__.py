"""Estimates, intervals and tests, computed from arrays. No I/O."""
