"""Encode definitions with a sentence encoder. They are the training targets for usages."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from sensedrift.encoder import shipped
from sensedrift.encoder.cached import CachedEncoder, EncoderConfig
from sensedrift.encoder.protocol import Span
from sensedrift.encoder.runtime import choose_runtime


def encode_definitions(texts: Iterable[str], device: str) -> Tensor:
    """Return unit vectors. They are cached, so later rounds reuse them."""
    setup = EncoderConfig(
        *shipped.GLOSS, (shipped.GLOSS_LAYER,), shipped.GLOSS_WINDOW, choose_runtime(device)
    )
    vectors = CachedEncoder(setup).encode([Span.from_text(text) for text in texts])
    return functional.normalize(torch.tensor(vectors).float())
