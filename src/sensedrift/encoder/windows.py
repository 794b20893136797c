"""Convert text spans to token windows, the network's input."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil

from tokenizers import Tokenizer

from sensedrift.encoder.protocol import Span


@dataclass
class Window:
    """The token ids of one forward pass, and the token positions of each span in it."""

    ids: tuple[int, ...]
    targets: dict[int, range] = field(default_factory=dict)


class Windower:
    """Builds windows of at most ``size`` tokens, not counting special tokens.

    With ``markers``, each target is wrapped in them and pooled over its whole window, as XL-LEXEME
    expects.
    """

    def __init__(
        self, tokenizer: Tokenizer, size: int, markers: tuple[str, str] | None = None
    ) -> None:
        self.tokenizer, self.size = tokenizer, size
        probe = tokenizer.encode("a")
        inner = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.prefix, self.suffix = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self.markers = markers and [self._tokenize_text(marker) for marker in markers]
        # From here on, "[SEP]" in someone's text is split like any other text.
        tokenizer.encode_special_tokens = True

    def __call__(self, spans: Sequence[Span]) -> list[Window]:
        """Return windows for all ``spans``, longest first. Spans share a window where possible."""
        windows: dict[tuple[int, ...], Window] = {}
        token_windows = (
            self._build_marked_windows(spans) if self.markers else self._build_shared_windows(spans)
        )
        for index, (tokens, target) in enumerate(token_windows):
            ids = (*self.prefix, *tokens, *self.suffix)
            offset = len(self.prefix)
            positions = range(target.start + offset, target.stop + offset)
            window = windows.setdefault(ids, Window(ids))
            window.targets[index] = range(len(ids)) if self.markers else positions
        return sorted(windows.values(), key=lambda window: (-len(window.ids), window.ids))

    def _tokenize_text(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def _build_shared_windows(self, spans: Sequence[Span]) -> Iterator[tuple[list[int], range]]:
        texts = list(dict.fromkeys(span.text for span in spans))
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        tokenised = {
            text: (
                encoding.ids,
                [start for start, _ in encoding.offsets],
                [end for _, end in encoding.offsets],
            )
            for text, encoding in zip(texts, encodings, strict=True)
        }
        for text, start, end in spans:
            ids, starts, ends = tokenised[text]
            first = bisect_right(ends, start)
            stop = min(bisect_left(starts, end), first + self.size)
            if first >= stop:  # The tokenizer dropped the target: pool what there is.
                yield ids[: self.size], range(-len(self.prefix), min(len(ids), self.size))
                continue
            left = compute_window_start(len(ids), first, stop, self.size)
            yield ids[left : left + self.size], range(first - left, stop - left)

    def _build_marked_windows(self, spans: Sequence[Span]) -> Iterator[tuple[list[int], range]]:
        assert self.markers
        opening, closing = self.markers
        for text, start, end in spans:
            before, after = (
                self._tokenize_text(text[:start].rstrip()),
                self._tokenize_text(text[end:].lstrip()),
            )
            target = [*opening, *self._tokenize_text(text[start:end])[: self.size // 2], *closing]
            context_size = self.size - len(target)
            left = min(len(before), max(context_size // 2, context_size - len(after)))
            yield [*before[len(before) - left :], *target, *after[: context_size - left]], range(0)


def compute_window_start(length: int, first: int, stop: int, size: int) -> int:
    """Return the start of the window for tokens ``first`` to ``stop`` in ``length`` tokens.

    A long text has evenly spaced windows that overlap by half or more, and a target uses the one in
    which it is most central. Neighbouring targets thus share a pass, but a target's window never
    depends on the other targets.
    """
    max_start = length - size
    if max_start <= 0:
        return 0
    stride = max_start / ceil(max_start / (size / 2))
    centred = min(max((first + stop - size) / 2, 0), max_start)
    return min(max(round(round(centred / stride) * stride), stop - size), first)


def split_batches(windows: Sequence[Window], max_tokens: int) -> Iterator[list[Window]]:
    """Group consecutive windows into batches of at most ``max_tokens`` tokens."""
    batch: list[Window] = []
    token_count = 0
    for window in windows:
        if batch and token_count + len(window.ids) > max_tokens:
            yield batch
            batch, token_count = [], 0
        batch.append(window)
        token_count += len(window.ids)
    if batch:
        yield batch
