"""Detect or check the language of sources before they are indexed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.source import Source
from sensedrift.indexing.batches import get_text
from sensedrift.indexing.build import hash_implementation
from sensedrift.languages.detection import resolve_language
from sensedrift.runtime.cache import Cache, compute_digest
from sensedrift.runtime.drop_counter import DropCounter

SAMPLE_LENGTH, SAMPLED_SOURCES = 6000, 8


def detect_language(sources: Sequence[Source], reading: ReadOptions, expected: str | None) -> str:
    """Return the language of all periods of ``sources``. Raise if it isn't ``expected``."""

    # Otherwise the cleaning stage would identify the language too, to look up broken words.
    reading = replace(reading, lang=expected or "en")

    def detect() -> str:
        samples = {
            f"'{period.label}'" if period else "The text": _sample_text(list(own_sources), reading)
            for period, own_sources in groupby(sources, lambda source: source.period)
        }
        return resolve_language(samples, expected)

    fingerprints = [source.compute_fingerprint() for source in sources]
    key = compute_digest("language", hash_implementation(), fingerprints, reading, expected)
    return str(Cache("scans").get_or_compute(key, detect))


def _sample_text(sources: Sequence[Source], reading: ReadOptions) -> str:
    chosen = sources[:: len(sources) // SAMPLED_SOURCES + 1]
    length, texts = SAMPLE_LENGTH // len(chosen), []
    for source in chosen:
        text = ""
        for part in (
            p
            for document in source.read_documents(reading, DropCounter())
            for p in document.content
        ):
            text += f" {get_text(part)}"
            if len(text) > 10 * length:
                break
        # The middle, since files often open with a title page or a notice in English.
        start = max(0, len(text) - length) // 2
        texts.append(re.sub(r"_(?:nn|vb)\b", "", text[start : start + length]))
    return " ".join(texts)
