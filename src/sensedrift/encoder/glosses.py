"""Format a dictionary gloss as encoder input, identically in training and inference."""

import textwrap

from sensedrift.encoder.protocol import Span

MAX_GLOSS_LENGTH = 90
"""In characters. A longer gloss is truncated at a word boundary."""


def make_gloss_span(lemma: str, gloss: str, infinitive: bool = False) -> Span:
    """Return the span of ``lemma`` in the text "lemma: gloss".

    >>> make_gloss_span("plane", "make even or smooth", infinitive=True)
    Span(text='to plane: make even or smooth', start=3, end=8)
    """
    prefix = "to " if infinitive else ""
    truncated = (textwrap.wrap(gloss, MAX_GLOSS_LENGTH) or [""])[0]
    return Span(f"{prefix}{lemma}: {truncated}", len(prefix), len(prefix) + len(lemma))
