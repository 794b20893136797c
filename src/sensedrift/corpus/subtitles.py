"""Documents from subtitles: SubRip, WebVTT, SubStation, SubViewer and TTML."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from sensedrift.corpus.cleaning.running_heads import drop_rolling_lines
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File, UnreadableError
from sensedrift.corpus.metadata import clean_line
from sensedrift.runtime.drop_counter import DropCounter

FORMATS = {
    ".srt": "srt", ".sbv": "srt", ".vtt": "vtt", ".ass": "ass", ".ssa": "ssa", ".ttml": "ttml",
}  # fmt: skip
MAX_CONTIGUOUS_GAP_MS = 50
MIN_PAUSE_MS = 3000
"""A longer silence ends a block, because automatic captions have no punctuation."""
_WORD_TIMESTAMP = re.compile(r"<[\d:.]{5,14}>")


def read_subtitles(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    events = _parse_events(file, options)
    gaps = [
        event.start - before.end for before, event in zip(events[:1] + events, events, strict=False)
    ]
    # After a blank line in a WebVTT cue come comments and the next cue's identifier.
    texts = (event.plaintext.partition("\n\n")[0] for event in events)
    cues = (
        ([*filter(None, map(clean_line, text.split("\n")))], gap <= MAX_CONTIGUOUS_GAP_MS)
        for text, gap in zip(texts, gaps, strict=True)
    )
    pieces, repeated_count = [], 0
    for (lines, overlap), gap in zip(drop_rolling_lines(cues), gaps, strict=True):
        pieces += ["\n\n" * (gap >= MIN_PAUSE_MS), *(f"{line} " for line in lines)]
        repeated_count += overlap
    if repeated_count:
        counter.add("a line that a rolling caption repeats", file.name, count=repeated_count)
    yield Document(file.name, ["".join(pieces).strip()])


def _parse_events(file: File, options: ReadOptions) -> list[Any]:
    import pysubs2

    content = _WORD_TIMESTAMP.sub("", file.read_text(options.encoding))
    try:
        with warnings.catch_warnings(action="ignore"):
            subtitles = pysubs2.SSAFile.from_string(content, FORMATS.get(file.suffix))
            events = [event for event in subtitles if event.is_text]
    except Exception as error:  # pysubs2 raises built-in errors on malformed fields.
        raise UnreadableError.from_parser_error(file, error) from error
    if not events:
        raise UnreadableError(f"{file} has no subtitle cues.", "a subtitle file without cues")
    return events
