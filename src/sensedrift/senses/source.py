"""The model and dictionary that produced a run's senses."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SenseSource:
    model: dict[str, Any] | None
    """The model's metadata: at least its ``name`` and ``revision``."""
    dictionary: str | None
    screening: dict[str, Any] | None = None
    """The metadata of the model that screened a search's words, if it was a different one."""
