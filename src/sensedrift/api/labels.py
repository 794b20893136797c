"""Read a table of labels, and validate each row against a run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from sensedrift.api.recompute import require_basis
from sensedrift.api.texts import MAX_FALLBACK_WORDS, Texts
from sensedrift.corpus.document import MarkedUsage
from sensedrift.corpus.files import File, PathLike
from sensedrift.corpus.loading import convert_to_pandas
from sensedrift.corpus.metadata import clean_line, normalize_value
from sensedrift.corpus.rows import NoHeaderError, Row, read_frame_rows
from sensedrift.corpus.tables import parse_offset, read_rows
from sensedrift.encoder.protocol import Span
from sensedrift.errors import InputError
from sensedrift.languages.language import language
from sensedrift.methods.word import Role
from sensedrift.results.data import RunData
from sensedrift.results.spreadsheet import unescape_cell
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.senses.steps import NOT_THIS_WORD, Snapshot
from sensedrift.usages.duplicates import extract_letters
from sensedrift.usages.spans import validate_span

type Labels = PathLike | pd.DataFrame | Mapping[str, str]
"""A file, a table, or each usage's sense by its id."""
TAG_SEPARATOR = " | "
"""In ``tagged_as``, separates the sense from the label that a row was written with."""
MAX_SENSE_NAME_LENGTH = 200
_FALSE_VALUES = {"", "no", "n", "false", "0", "nein", "non", "falsch", "faux"}


@dataclass
class ParsedLabels:
    senses: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each usage's sense, keyed by word and usage id."""
    passages: dict[str, Span] = field(default_factory=dict)
    blind: bool = True
    """Whether every row is as ``offer`` wrote it, with no column that reveals its period."""
    skipped: DropCounter = field(default_factory=DropCounter)


class SenseResolver:
    """Resolves the names that a user may give to a word's senses."""

    def __init__(self, run: RunData, word: str) -> None:
        self.word, self.labels = word, run.get_sense_labels(word)
        baselines = [step for step in run.corrections.get_steps(word) if isinstance(step, Snapshot)]
        self.former_senses = {sense for step in baselines for sense in step.members}
        ids = run.senses["sense"][run.senses["word"] != word]
        self.other_words_senses = set(ids[ids.str.contains(r"#\d|%\d:")].tolist())
        special = {NOT_THIS_WORD: NOT_THIS_WORD, f"{word}#other": f"{word}#other"}
        self.keys = {
            normalize_value(label): sense for sense, label in (special | self.labels).items()
        }
        self.keys |= {normalize_value(sense): sense for sense in self.labels}

    def find(self, name: str) -> str:
        """Return the sense with the id or label ``name``, or with that unique label prefix."""
        key = normalize_value(name)
        prefix_matches = {
            sense for label, sense in self.keys.items() if key and label.startswith(key)
        }
        if sense := self.keys.get(key) or (len(prefix_matches) == 1 and prefix_matches.pop()):
            return sense
        listed = "; ".join(f"{sense} ({label})" for sense, label in self.labels.items())
        raise InputError(f"'{self.word}' has no one sense '{name}'. It has: {listed or 'none'}.")

    def find_or_add(self, name: str) -> str:
        name = validate_sense_name(name)
        if normalize_value(name) not in self.keys and name in self.former_senses:
            raise InputError(f"'{self.word}' no longer has the sense {name}.")
        if normalize_value(name) not in self.keys and name in self.other_words_senses:
            raise InputError(f"{name} is a sense of another word than '{self.word}'.")
        return self.keys.setdefault(normalize_value(name), name)


def validate_sense_name(name: str) -> str:
    if not 0 < len(name := clean_line(name)) <= MAX_SENSE_NAME_LENGTH:
        raise InputError(f"A sense's name has 1 to {MAX_SENSE_NAME_LENGTH} characters.")
    return name


def read_labels(
    labels: Labels, run: RunData, word: str | None, encoding: str | None
) -> ParsedLabels:
    """Raise InputError at the first invalid row. ``word`` is the default for rows without one."""
    reader = _LabelParser(run, word)
    for location, cells in _read_label_rows(labels, encoding):
        try:
            reader.add_row(location, {name: unescape_cell(cell) for name, cell in cells.items()})
        except InputError as error:
            raise InputError(f"{location}: {error} Nothing was changed.") from error
    return reader.parsed


def _read_label_rows(labels: Labels, encoding: str | None) -> Iterator[Row]:
    def is_header(names: Sequence[str]) -> bool:
        return "sense" in names and ("id" in names or "number" in names)

    dropped = DropCounter()
    try:
        if isinstance(labels, str | os.PathLike):
            path = Path(labels).expanduser()
            yield from read_rows(File(path, path.name), is_header, dropped, encoding)
        elif isinstance(labels, Mapping):
            table = pd.DataFrame(list(labels.items()), columns=["id", "sense"])
            yield from read_frame_rows("labels", table, is_header, dropped)
        else:
            yield from read_frame_rows("labels", convert_to_pandas(labels), is_header, dropped)
    except NoHeaderError as error:
        raise InputError(f"{error}, and labels need sense, with id or word and number.") from error
    for reason in ("a row with more cells than the header", "a line that isn't a JSON object"):
        if reason in dropped.entries:
            raise InputError(
                f"{dropped.entries[reason]['first'][0]} is {reason}. Nothing was changed."
            )


class _LabelParser:
    def __init__(self, run: RunData, word: str | None) -> None:
        self.run, self.word, self.basis, self.parsed = run, word, require_basis(run), ParsedLabels()
        self.locations: dict[tuple[str, str], str] = {}
        self.names: dict[str, SenseResolver] = {}
        self.get_rows = cache(lambda word: self.basis.words[word].rows)
        self.usages: dict[str, dict[str, Span]] = {}
        self.hits: dict[str, dict[str, Span]] = {}

    def add_row(self, location: str, cells: Mapping[str, str]) -> None:
        query, stamp = cells.get("word", "").strip(), cells.get("run", "").strip()
        word = self.run.resolve_word(query) if query else self.word
        if word and stamp and stamp != self.basis.words[word].fingerprint:
            raise InputError("it is from another run, whose senses may be others.")
        if not (name := self._parse_sense(cells)):
            reason = "a row as it was tagged" if cells["sense"].strip() else "a row without a sense"
            self.parsed.skipped.add(reason)
            return
        word, id_, span = self._find_usage(word, cells)
        if word not in self.names:
            self.names[word] = SenseResolver(self.run, word)
        if not self.basis.words[word].has_senses:
            raise InputError(f"'{word}' has no senses in this run.")
        sense, word_labels = (
            self.names[word].find_or_add(name),
            self.parsed.senses.setdefault(word, {}),
        )
        if word_labels.setdefault(id_, sense) != sense:
            raise InputError(f"{self.locations[word, id_]} gives the same usage another sense.")
        self.locations[word, id_], self.parsed.passages[id_] = location, span
        self.parsed.blind &= "offered" in cells and not cells.keys() & {
            "period",
            "date",
            "document",
        }

    def _parse_sense(self, cells: Mapping[str, str]) -> str:
        """Return the row's sense. For a row from ``tag``, return "" unless changed or confirmed."""
        sense, label = cells["sense"].strip(), cells.get("label", "").strip()
        if not (tagged := " ".join(cells.get("tagged_as", "").split())):
            return sense
        if not f"{tagged} ".startswith(" ".join(sense.split()) + TAG_SEPARATOR):
            return sense
        if label and not tagged.endswith(TAG_SEPARATOR + " ".join(label.split())):
            return label
        return "" if cells.get("confirmed", "").strip().lower() in _FALSE_VALUES else sense

    def _find_usage(self, word: str | None, cells: Mapping[str, str]) -> tuple[str, str, Span]:
        if not (id_ := cells.get("id", "").strip().lower()):
            return self._find_usage_by_number(word, cells)
        # A vocabulary search has too many words to scan for one id.
        fallback_words = self.run.words if len(self.run.words) <= MAX_FALLBACK_WORDS else []
        words = [word] if word else self._words_by_id.get(id_, fallback_words)
        for get_spans in self._get_sampled_spans, self._get_hit_spans:
            if matches := [
                (candidate, id_, spans[id_])
                for candidate in words
                if id_ in (spans := get_spans(candidate))
            ]:
                if len(matches) > 1:
                    raise InputError(f"{id_} is a hit of several words. Add a column 'word'.")
                return matches[0]
            # The row was tagged with this run's senses, possibly in another corpus.
            if word and cells.get("run") and (span := self._parse_span(word, cells)):
                return word, id_, span
        word_clause = f" of '{word}'" if word else ""
        raise InputError(f"no usage{word_clause} in this run or its texts has the id '{id_}'.")

    def _find_usage_by_number(
        self, word: str | None, cells: Mapping[str, str]
    ) -> tuple[str, str, Span]:
        if not word:
            raise InputError("it needs an id, or a word and a number.")
        rows, number = self.get_rows(word), parse_offset(cells.get("number", ""))
        row = rows[number : number + 1].to_pylist() if number >= 0 else []
        scored_numbers = self.run.usages["number"][self.run.usages["word"] == word]
        if not row or (row[0]["role"] != Role.SCORED and number not in scored_numbers.to_numpy()):
            raise InputError(f"'{word}' has no usage with the number '{cells.get('number', '')}'.")
        span = Span(*(row[0][name] for name in Span._fields))
        if cells.get("text") and extract_letters(cells["text"]) != extract_letters(span.text):
            raise InputError(
                f"usage {number} of '{word}' has another text. Is it from another run?"
            )
        return word, row[0]["id"], span

    def _parse_span(self, word: str, cells: Mapping[str, str]) -> Span | None:
        start, end = (parse_offset(cells.get(name, "")) for name in ("start", "end"))
        text, lang = cells.get("text", ""), language(self.run.record.texts.lang)
        span = validate_span(MarkedUsage(word, text, start, end, ""), lang) if start >= 0 else None
        return span and Span(text, *span)

    @cached_property
    def _words_by_id(self) -> dict[str, list[str]]:
        words_by_id: dict[str, list[str]] = {}
        for word, stored in self.basis.words.items():
            for id_ in set(stored.rows["id"].to_pylist()):
                words_by_id.setdefault(id_, []).append(word)
        return words_by_id

    def _get_sampled_spans(self, word: str) -> dict[str, Span]:
        if word not in self.usages:
            self.usages[word] = _index_spans_by_id(self.get_rows(word).to_pandas())
        return self.usages[word]

    def _get_hit_spans(self, word: str) -> dict[str, Span]:
        if word not in self.hits:
            self.hits[word] = (
                _index_spans_by_id(self._texts.find_hits([word]).of(word)) if self._texts else {}
            )
        return self.hits[word]

    @cached_property
    def _texts(self) -> Texts | None:
        try:
            return Texts.from_run(self.run)
        except InputError:
            return None


def _index_spans_by_id(usages: pd.DataFrame) -> dict[str, Span]:
    rows = usages[["id", *Span._fields]].to_numpy().tolist()
    return {id_: Span(*span) for id_, *span in rows}
