"""Reopen a run's texts and its model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sensedrift.analysis.reader import UsageReader
from sensedrift.api.run_inputs import locate_file, locate_inputs, open_run_index, verify_sources
from sensedrift.corpus.files import PathLike
from sensedrift.encoder import shipped
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.languages.language import language
from sensedrift.results.data import RunData
from sensedrift.runtime.workers import open_workers
from sensedrift.senses.space import create_sense_space
from sensedrift.settings import Settings, Split, Where, normalize_conditions
from sensedrift.usages.documents import select_documents
from sensedrift.usages.hits import Hits
from sensedrift.usages.inputs import Inputs, open_inputs, parse_requested_words
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import Selection

MAX_FALLBACK_WORDS = 100
"""In a run of up to this many words, an id without a word is looked up in every word's hits."""
_PERIOD_SETTINGS = {"split", "every", "group_column"}
_SETTINGS_FOR_ANY_TEXTS = ("split", "every", "lemmatiser", "exact", "match_case", "exclude")
_SETTINGS_FOR_RUN_TEXTS = (
    "groups",
    "text_column",
    "date_column",
    "group_column",
    "encoding",
    "where",
)


@dataclass(frozen=True)
class TextOptions:
    """The options of ``compare`` that queries on hits accept."""

    where: Where = None
    metadata: PathLike | None = None
    split: Split = None
    every: int | None = None
    text_column: str | None = None
    date_column: str | None = None
    group_column: str | None = None
    encoding: str | None = None
    lang: str | None = None

    def apply_to(self, settings: Mapping[str, Any]) -> Settings:
        """Return ``settings`` overridden by these options. ``where`` conditions are combined."""
        overrides = {name: value for name, value in vars(self).items() if value}
        if overrides.keys() & _PERIOD_SETTINGS:
            overrides = dict.fromkeys(_PERIOD_SETTINGS) | overrides
        where = (*settings.get("where", ()), *normalize_conditions(self.where))
        return Settings(**{**settings, **overrides, "where": where})


@dataclass(frozen=True)
class Texts:
    selection: Selection
    query: WordQuery

    @classmethod
    def from_run(
        cls, run: RunData, inputs: Sequence[Inputs] = (), options: TextOptions = TextOptions()
    ) -> Texts:
        """Open the run's own texts or ``inputs``, which need no dates, for the run's words."""
        record, given, is_run_input = run.record, run.record.given, not inputs
        if record.command != "compare":
            raise InputError("This run is of people's judgments, and has no texts to look in.")
        inherited = (
            (*_SETTINGS_FOR_ANY_TEXTS, *_SETTINGS_FOR_RUN_TEXTS)
            if is_run_input
            else _SETTINGS_FOR_ANY_TEXTS
        )
        defaults = {name: getattr(record.settings, name) for name in inherited}
        defaults |= {"lang": record.texts.lang, "force_lang": is_run_input}
        if given and "metadata" in given.files and is_run_input:
            defaults["metadata"] = locate_file(given.files["metadata"], run)
        settings = options.apply_to(defaults)
        if is_run_input:
            # These options change the text, so the files must be read again.
            must_reread = any(
                getattr(settings, name) != defaults[name]
                for name in ("text_column", "encoding", "lang")
            )
            inputs = [(None if must_reread else open_run_index(run)) or locate_inputs(run)]
        words = (given and given.words) or run.words
        with open_workers(None) as workers:
            index, documents, query = open_inputs(
                inputs, words, settings, workers, not is_run_input
            )
        selection = select_documents(
            verify_sources(index, record) if is_run_input else index, documents
        )
        is_search = bool(record.texts.searched_vocabulary)
        return cls(selection, replace(query, words=tuple(run.words), lemmas_only=is_search))

    @classmethod
    def from_inputs(cls, inputs: Inputs, word: str, options: TextOptions) -> Texts:
        settings = options.apply_to({})
        words = parse_requested_words([word], None, settings)
        with open_workers(None) as workers:
            index, documents, query = open_inputs([inputs], words, settings, workers, True)
        return cls(select_documents(index, documents), query)

    def find_hits(self, words: Sequence[str]) -> Hits:
        return Hits(self.selection, self.query, words)


def resolve_model(run: RunData, model: PathLike | Encoder | None) -> str | Encoder:
    resolved = model or run.live.model or (run.record.given and run.record.given.model)
    if not resolved:
        raise InputError("This run was made with a model of your own. Give it again, as model=.")
    return os.fspath(resolved) if isinstance(resolved, os.PathLike) else resolved


def open_usage_reader(
    run: RunData, model: PathLike | Encoder | None = None, device: str | None = None
) -> UsageReader:
    """Return a reader whose vectors are comparable with the run's stored ones."""
    record, settings = run.record, run.record.settings
    encoder = open_model(
        resolve_model(run, model), settings.window, device or "auto", settings.precision
    )
    assert record.source and record.source.model
    if (description := encoder.describe())["revision"] != record.source.model["revision"]:
        advice = " Repeat the run: its corrections carry over." * (
            description["name"] in shipped.FILES
        )
        raise InputError(f"The model isn't the one that this run was made with.{advice}")
    space = create_sense_space(encoder, language(record.texts.lang))
    return UsageReader.from_method(space, record.method, bool(record.texts.running_text))
