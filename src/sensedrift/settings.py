"""The settings that determine a comparison's result, validated before any work starts."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from sensedrift.errors import InputError

METHODS = ("senses", "sscs", "polya", "apd", "prt")
MEASURES = ("js", "kl", "bray-curtis", "canberra", "chebyshev", "cosine", "euclidean")
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
LESK = "lesk"
FILE_SETTINGS = ("dictionary", "sense_vectors", "metadata")
NO_COLUMN = "none"
"""For --unit and --control-for: disables the detection of a column."""
Split = int | str | Iterable[int | str] | None
"""Years or dates at which a period begins: one, several, or a comma-separated string."""
Columns = str | Iterable[str] | None
"""Names of columns: one, several, or a comma-separated string."""
Where = str | Iterable[str] | Mapping[str, str | int | Iterable[str | int]] | None
"""``"country=USA,FRA"``, several such strings, or ``{"country": ["USA", "FRA"]}``."""


def normalize_conditions(where: Where) -> tuple[str, ...]:
    if isinstance(where, Mapping):
        return tuple(
            f"{column}={','.join(_to_string_tuple(values))}" for column, values in where.items()
        )
    return (where,) if isinstance(where, str) else tuple(where or ())


def _to_string_tuple(value: Split) -> tuple[str, ...]:
    parts = str(value).split(",") if isinstance(value, str | int) else map(str, value or ())
    return tuple(part.strip() for part in parts if part.strip())


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of ``compare``, whose docstring describes each."""

    lang: str | None = None
    force_lang: bool = False
    split: tuple[str, ...] = ()
    every: int | None = None
    groups: bool = False
    text_column: str | None = None
    date_column: str | None = None
    group_column: str | None = None
    encoding: str | None = None
    lemmatiser: str | None = None
    unit: str | None = None
    control_for: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    metadata: str | None = None
    by: str | None = None
    exact: bool = False
    match_case: bool = False
    exclude: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    method: str = "senses"
    dictionary: str | None = None
    fetch_dictionary: str | None = None
    sense_vectors: str | None = None
    measure: str = "js"
    top_k: int = 2
    max_uses: int = 100
    min_uses: int | None = None
    threshold: float | None = None
    significance: float = 0.05
    alpha: float = 1.0
    prior: float = 0.5
    blocks: int = 3
    seed: int = 0
    window: int = 64
    device: str = "auto"
    precision: str = "auto"
    cluster: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        normalized = {
            "split": _to_string_tuple(self.split),
            "control_for": _to_string_tuple(self.control_for),
            "where": normalize_conditions(self.where),
            "exclude": _to_string_tuple(self.exclude),
            "also": _to_string_tuple(self.also),
            "metadata": self.metadata and os.fspath(self.metadata),
            "method": (self.method or "senses").lower(),
            "measure": self.measure.lower().replace("_", "-").replace("yc", "y-c"),
            "max_uses": self.max_uses or 0,
            "lemmatiser": self.lemmatiser and os.fspath(self.lemmatiser),
            "dictionary": self.dictionary and os.fspath(self.dictionary),
            "sense_vectors": self.sense_vectors and os.fspath(self.sense_vectors),
        }
        for name, value in normalized.items():
            object.__setattr__(self, name, value)
        for is_invalid, message in self._list_checks():
            if is_invalid:
                raise InputError(message)
        if self.encoding:
            try:
                "".encode(self.encoding)
            except LookupError as error:
                raise InputError(f"There is no encoding called '{self.encoding}'.") from error

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build from a function's ``locals()``, ignoring names that aren't settings."""
        names = {setting.name for setting in fields(cls)}
        return cls(**{name: value for name, value in arguments.items() if name in names})

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """Restore a run's settings without validation: its files may not be on this machine."""
        settings = cls()
        vars(settings).update(
            {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
        )
        return settings

    @property
    def files(self) -> list[str]:
        """The paths of the dictionary, sense vector and metadata files."""
        vectors = None if self.sense_vectors == LESK else self.sense_vectors
        return [name for name in (self.dictionary, vectors, self.metadata) if name]

    def _list_checks(self) -> list[tuple[object, str]]:
        choices = {"method": METHODS, "measure": MEASURES, "precision": PRECISIONS}
        minimums = {"top_k": 1, "max_uses": 0, "min_uses": 2, "every": 1, "window": 8, "seed": 0}
        has_sscs_options = self.sense_vectors or self.measure != "js" or self.top_k != 2
        return [
            *(
                (getattr(self, name) not in allowed, f"--{name} is one of {', '.join(allowed)}.")
                for name, allowed in choices.items()
            ),
            *(
                (value < minimum, f"--{name.replace('_', '-')} must be at least {minimum}.")
                for name, minimum in minimums.items()
                if (value := getattr(self, name)) is not None
            ),
            *((not Path(f).exists(), f"There is no file {f}.") for f in self.files),
            (
                has_sscs_options and self.method != "sscs",
                "--measure, --top-k and --sense-vectors go with --method sscs.",
            ),
            (
                self.dictionary and self.fetch_dictionary,
                "Give --dictionary or --fetch-dictionary, not both.",
            ),
            (self.max_uses == 1, "--max-uses must be at least 2, or 0 for no cap."),
            (not 0 < self.significance <= 1, "--significance must be above 0 and at most 1."),
            (not 0 < self.alpha < float("inf"), "--alpha must be above 0."),
            (not 0 < self.prior < 1, "--prior must lie between 0 and 1."),
            (self.blocks not in (3, 4), "--blocks is 3 or 4."),
            (self.force_lang and not self.lang, "--force-lang needs --lang."),
            (self.date_column and self.group_column, "Give a date column or a group column."),
            (
                self.group_column and (self.split or self.every),
                "--split and --every cut dates, so they don't go with --group-column.",
            ),
        ]
