"""The random number that each sentence draws from the seed and its own text.

A sample is the usages whose sentences drew the lowest. So it doesn't depend on the order of files
or on sharding, a larger cap only adds to it, a repeated sentence has no better chance than
another, and different words tend to keep the same sentences, which the encoder then reads once.
"""

import hashlib
import zlib

import polars as pl

from sensedrift.languages.spelling import extract_letters, plain

LEAD_COLUMNS = ("text", "identifier", "has_lead", "first_lead")
"""The columns of a shard's sentences that leads and draws are computed from."""
STORED_SEED = 0
"""The index stores the draws for this seed. Queries with another seed compute their own."""
CONTEXT_LENGTH = 400
"""A usage keeps its whole sentence, or at least this many characters on each side."""
MAX_SENTENCE_LENGTH = 3 * CONTEXT_LENGTH
"""A longer sentence is sampled and quoted in excerpts."""
LEAD_LENGTH = 130
"""A shorter sentence is a duplicate only if its lead, the end of the previous one, is too."""


def compute_draw(seed: int, identifier: str | None, text: str) -> float:
    """Return a number in [0, 1). ``text`` includes the lead."""
    if identifier:
        content = f"{identifier} {plain(text[: 4 * CONTEXT_LENGTH])[:CONTEXT_LENGTH]}"
    else:
        content = extract_letters(text)
    hashed = hashlib.blake2b(f"{seed} {content}".encode(errors="replace"), digest_size=6)
    return int.from_bytes(hashed.digest()) / 2**48


def compute_draws(sentences: pl.DataFrame, seed: int) -> dict[str, pl.Series]:
    """Return ``draw``, for samples of usages, and ``control_draw``, for samples of sentences."""
    texts, identifiers = sentences["text"].to_list(), sentences["identifier"].to_list()
    leads = get_leads(sentences, pl.int_range(len(sentences), eager=True))
    rows = zip(identifiers, leads.to_list(), texts, strict=True)
    draws = [compute_draw(seed, identifier, lead + text) for identifier, lead, text in rows]
    control_draws = [zlib.crc32(text.encode(), seed) / 2**32 for text in texts]
    return {
        "draw": pl.Series(draws, dtype=pl.Float64),
        "control_draw": pl.Series(control_draws, dtype=pl.Float64),
    }


def get_leads(sentences: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """Return the leads of these ``rows`` of a shard's ``sentences``."""
    previous = sentences.select(pl.col("text").shift(1), "first_lead", "has_lead")[rows]
    lead = pl.coalesce("text", "first_lead").str.tail(LEAD_LENGTH)
    return previous.select(pl.when("has_lead").then(lead).otherwise(pl.lit(""))).to_series()


def choose_excerpt(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the span to quote around a hit: whole words, on a grid that nearby hits share."""
    if len(text) <= MAX_SENTENCE_LENGTH:
        return 0, len(text)
    first = max(start // CONTEXT_LENGTH - 1, 0) * CONTEXT_LENGTH
    last = (end // CONTEXT_LENGTH + 2) * CONTEXT_LENGTH
    if first:
        first = text.find(" ", first, first + 40) + 1 or first
    if last < len(text):
        last = max(text.rfind(" ", last - 40, last), last - 40)
    return first, last
