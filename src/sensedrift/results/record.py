"""The record of how a run was made, and its form in ``run.json``."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sensedrift.analysis.load_corpus import LoadedCorpus
from sensedrift.analysis.origins import Origins
from sensedrift.corpus.files import File
from sensedrift.encoder import shipped
from sensedrift.indexing.corpus import get_absolute_path
from sensedrift.languages.language import language
from sensedrift.results.corrections import CorrectedWord
from sensedrift.results.schema import FORMAT_VERSION
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.senses.source import SenseSource
from sensedrift.settings import FILE_SETTINGS, Settings
from sensedrift.usages.near_forms import NearForm

if TYPE_CHECKING:
    from sensedrift.methods.protocol import Method


def get_release() -> str:
    return version("sensedrift")


@dataclass(frozen=True)
class InputFile:
    name: str
    sha256: str


def hash_input_files(settings: Settings) -> list[InputFile]:
    paths = [path for path in map(Path, settings.files) if path.is_file()]
    return [InputFile(str(path), File(path, path.name).get_sha256()) for path in paths]


@dataclass(frozen=True)
class PeriodRecord:
    name: str
    documents: int
    words: int
    years: list[int] | None = None
    """The earliest and the latest year of its documents."""


@dataclass(frozen=True)
class Given:
    """A run's arguments other than its settings."""

    inputs: dict[str, str | None]
    """Absolute paths by input name; None for texts in memory."""
    words: list[str] | None
    """As typed. None if no words were named."""
    model: str | None
    """None for a custom encoder object."""
    files: dict[str, str]
    """The absolute path of each file that a setting names."""
    snapshot: str | None = None
    """The id under which the cache keeps the manifest of the indexed texts."""
    descriptions: str | None = None
    """``Index.hash_descriptions`` of the texts."""

    @classmethod
    def from_intake(
        cls, intake: LoadedCorpus, model: object, settings: Settings, snapshot: str
    ) -> Self:
        query, name = intake.query, model or shipped.NAME
        words = [
            "=".join([word, *(form for target, form in query.forms if target == word)])
            for word in (() if intake.search else query.words or ())
        ]
        is_name = isinstance(name, str) and (name in shipped.FILES or not os.path.exists(name))
        paths = {key: getattr(settings, key) for key in FILE_SETTINGS}
        files = {
            key: os.path.abspath(path) for key, path in paths.items() if path in settings.files
        }
        index, model_name = intake.index, str(name) if is_name else get_absolute_path(name)
        descriptions = index.hash_descriptions()
        return cls(index.given_paths, words or None, model_name, files, snapshot, descriptions)


@dataclass(frozen=True)
class TextsRecord:
    """The corpus as read. The fields after ``origins`` are None where no text was scanned."""

    lang: str
    periods: list[PeriodRecord]
    ordered: bool
    dropped: DropCounter
    origins: Origins | None = None
    """None in runs of 0.1.0."""
    mended: DropCounter | None = None
    unsearched: DropCounter | None = None
    near_forms: list[NearForm] = field(default_factory=list)
    lemmatised: bool | None = None
    running_text: bool | None = None
    searched_vocabulary: bool | None = None

    @classmethod
    def from_intake(cls, intake: LoadedCorpus) -> Self:
        account = intake.sample.account
        return cls(
            lang=intake.lang,
            periods=[
                PeriodRecord(label, period.documents, period.words, period.years)
                for label, period in account.periods.items()
            ],
            ordered=intake.sample.ordered,
            dropped=account.dropped,
            origins=intake.layout.origins,
            mended=account.mended,
            unsearched=intake.search.unsearched if intake.search else DropCounter(),
            near_forms=intake.sample.near_forms,
            lemmatised=language(intake.lang).has_lemmas,
            running_text=intake.running_text,
            searched_vocabulary=intake.search is not None,
        )

    def format_accounts(self) -> dict[str, list[str]]:
        """Return the lines on dropped and repaired items, by heading."""
        counters = {"Dropped": self.dropped, "Mended": self.mended, "Not searched": self.unsearched}
        lines = {
            title: counter.format_lines() if counter else [] for title, counter in counters.items()
        }
        return lines | {"Perhaps missed": [form.format_line() for form in self.near_forms]}

    def to_json(self) -> dict[str, Any]:
        stored = {
            "lang": self.lang,
            "lemmatised": self.lemmatised,
            "periods": [asdict(period) for period in self.periods],
            "ordered": self.ordered,
            "running_text": self.running_text,
            "searched_vocabulary": self.searched_vocabulary,
            "design": asdict(self.origins) if self.origins else None,
            "dropped": self.dropped.entries,
            "near_forms": [form._asdict() for form in self.near_forms] or None,
            "mended": self.mended.entries if self.mended else None,
            "unsearched": self.unsearched.entries if self.unsearched else None,
        }
        return {key: value for key, value in stored.items() if value is not None}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            lang=stored["lang"],
            periods=[PeriodRecord(**period) for period in stored["periods"]],
            ordered=stored["ordered"],
            dropped=DropCounter(stored["dropped"]),
            origins=Origins(**stored["design"]) if "design" in stored else None,
            mended=DropCounter(stored["mended"]) if "mended" in stored else None,
            unsearched=DropCounter(stored["unsearched"]) if "unsearched" in stored else None,
            near_forms=[NearForm(**form) for form in stored.get("near_forms", ())],
            lemmatised=stored.get("lemmatised"),
            running_text=stored.get("running_text"),
            searched_vocabulary=stored.get("searched_vocabulary"),
        )


@dataclass(frozen=True)
class RunRecord:
    command: str
    settings: Settings
    inputs: list[InputFile]
    texts: TextsRecord
    resampled: str
    """The units of the tests and intervals, in the plural."""
    source: SenseSource | None = None
    """None if the senses come from human judgments."""
    control_words: list[str] = field(default_factory=list)
    given: Given | None = None
    """None in runs of 0.1.0, and of human judgments."""
    grouped_by: str = ""
    corrected: dict[str, CorrectedWord] = field(default_factory=dict)
    """The corrections that are applied in the tables."""
    release: str = field(default_factory=get_release)

    @property
    def method(self) -> Method:
        # Imported here, since `inspect` needs this module but none of the methods.
        from sensedrift.methods.registry import create_method

        return create_method(self.settings, self.command)

    @property
    def fingerprint(self) -> str:
        """A hash of the input texts, equal for two runs on the same ones."""
        setting_files = set(self.settings.files)
        return compute_digest(
            sorted(
                source_file.sha256
                for source_file in self.inputs
                if source_file.name not in setting_files
            )
        ).hex()

    @property
    def dictionary(self) -> str | None:
        return self.source.dictionary if self.source else None

    def to_json(self) -> dict[str, Any]:
        settings = asdict(self.settings)
        del settings["cluster"]
        return {
            "format_version": FORMAT_VERSION,
            "sensedrift": self.release,
            "command": self.command,
            "seed": self.settings.seed,
            "settings": settings,
            "inputs": [asdict(source_file) for source_file in self.inputs],
            **self.texts.to_json(),
            **(asdict(self.source) if self.source else {}),
            "resampled": self.resampled,
            "control_words": self.control_words,
            "given": self.given and asdict(self.given),
            "grouped_by": self.grouped_by,
            "corrected": {
                word: asdict(corrections) for word, corrections in self.corrected.items()
            },
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        models = [stored.get(name) for name in ("model", "dictionary", "screening")]
        return cls(
            command=stored["command"],
            settings=Settings.restore(stored["settings"]),
            inputs=[InputFile(**source_file) for source_file in stored["inputs"]],
            texts=TextsRecord.from_json(stored),
            resampled=stored["resampled"],
            source=SenseSource(*models) if "model" in stored else None,
            control_words=stored.get("control_words", []),
            given=Given(**stored["given"]) if stored.get("given") else None,
            grouped_by=stored.get("grouped_by", ""),
            corrected={
                w: CorrectedWord(**corrections)
                for w, corrections in stored.get("corrected", {}).items()
            },
            release=stored["sensedrift"],
        )
