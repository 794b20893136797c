"""``correct`` and ``offer``: replace the model's senses with a user's."""

import itertools
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from sensedrift.analysis.revised_word import RevisedWord
from sensedrift.api.labels import Labels, SenseResolver, read_labels, validate_sense_name
from sensedrift.api.recompute import load_revised_word, require_basis, restore_study
from sensedrift.api.result import Result, Run, resolve_run
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.judgment_store import JUDGMENTS_DIRECTORY
from sensedrift.corpus.metadata import clean_line, normalize_value
from sensedrift.encoder.protocol import Encoder, Span
from sensedrift.errors import InputError
from sensedrift.results.corrections import Correction, Corrections
from sensedrift.results.run_directory import lock_corrections, read_record
from sensedrift.results.spreadsheet import write_table
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.senses.label_propagation import select_informative_rows
from sensedrift.senses.steps import (
    NOT_THIS_WORD,
    Label,
    Merge,
    Rename,
    Snapshot,
    Split,
    Step,
    sense_to_json,
)
from sensedrift.senses.subsenses import Indices, sample_evenly

STORED_EXAMPLE_COUNT = 12
"""This many usages of each sense are stored with a correction, for runs that don't sample them."""
Senses = str | Iterable[str] | None
"""Senses given by id, by label, or by a prefix of the label."""


def correct(
    run: Run,
    labels: Labels | None = None,
    *,
    word: str | None = None,
    rename: Mapping[str, str] | None = None,
    gloss: Mapping[str, str] | None = None,
    merge: Senses = None,
    split: Senses = None,
    finer: bool = False,
    coarser: bool = False,
    not_this_word: Senses = None,
    spread: bool = True,
    blind: bool = False,
    undo: int = 0,
    out: PathLike | None = None,
    encoding: str | None = None,
    model: PathLike | Encoder | None = None,
) -> Result:
    """Correct a run's senses, and recompute its shares, scores and verdicts.

    A sense is named by its id, its label or a unique prefix of its label. All corrections except
    ``labels`` and ``undo`` require ``word``. See docs/correcting.md.

    Args:
        run: A result, which is not modified, or a run directory, which is updated in place
            unless ``out`` is given.
        labels: Senses for single usages: a file, a data frame, or a mapping from id to sense.
        word: The word to correct.
        rename: A new label for each sense.
        gloss: A new definition for each sense.
        merge: Senses to merge, under the name of the first.
        split: Senses to split in two.
        finer: Split the least cohesive sense.
        coarser: Merge the two most similar senses.
        not_this_word: Senses whose usages are set apart.
        spread: Propagate ``labels`` to similar usages.
        blind: Record that the correction was made without seeing the usages' periods.
        undo: The number of corrections to revert: of ``word``, or else of the run.
        out: A directory to write the corrected run to.
        encoding: The text encoding of a ``labels`` file. It is detected by default.
        model: The run's encoder, for labelled usages that the run didn't sample.

    Returns:
        The corrected result.

    Example:
        sensedrift.correct("run", "labels.csv")
        sensedrift.correct("run", word="energy", rename={"energy#1": "vigour"})
    """
    in_place = Path(run) if out is None and not isinstance(run, Result) else None
    if in_place:
        read_record(in_place)
    with lock_corrections(in_place) if in_place else nullcontext():
        original = resolve_run(run)
        require_basis(original)
        draft = CorrectionBuilder(original, word)
        for _ in range(undo):
            draft.corrections = draft.corrections.without_last(draft.word)
        if labels is not None:
            draft.add_labels(labels, spread, encoding)
        draft.rename_senses(rename or {}, gloss or {})
        draft.merge_senses(_to_list(merge))
        draft.merge_senses([NOT_THIS_WORD, *_to_list(not_this_word)] if not_this_word else [])
        draft.split_senses(_to_list(split), finer)
        draft.merge_senses(draft.find_nearest_senses() if coarser else [])
        if undo and draft.steps:
            raise InputError("Undo first, and then correct.")
        result = original.with_corrections(draft.build_corrections(blind), model)
        result.notes = [f"Passed over: {line}" for line in draft.skipped.format_lines()]
        if out is not None:
            _copy_judgments(original.live.folder, Path(out))
        if directory := out or in_place:
            result.write_to(Path(directory))
        return result


def _to_list(senses: Senses) -> list[str]:
    return [senses] if isinstance(senses, str) else list(senses or ())


def _copy_judgments(source: Path | None, out: Path) -> None:
    if (
        source
        and (source / JUDGMENTS_DIRECTORY).is_dir()
        and not (out / JUDGMENTS_DIRECTORY).exists()
    ):
        shutil.copytree(source / JUDGMENTS_DIRECTORY, out / JUDGMENTS_DIRECTORY)


class CorrectionBuilder:
    """Collects the steps of one correction. Senses are named as the run displays them."""

    def __init__(self, run: Result, word: str | None) -> None:
        self.run, self.word, self.corrections = (
            run,
            word and run.resolve_word(word),
            run.corrections,
        )
        self.steps: list[Step] = []
        self.passages: dict[str, Span] = {}
        self.offered, self.skipped = False, DropCounter()

    @cached_property
    def revised(self) -> RevisedWord:
        if not self.word:
            raise InputError("Say whose senses these are, with --word.")
        return self._get_revised(self.word)

    def _get_revised(self, word: str) -> RevisedWord:
        if not (revised := load_revised_word(self.run, word)):
            raise InputError(f"'{word}' has no senses in this run.")
        return revised

    def _find_sense(self, name: str) -> str:
        return SenseResolver(self.run, self.revised.model.name).find(name)

    def add_labels(self, labels: Labels, spread: bool, encoding: str | None) -> None:
        parsed = read_labels(labels, self.run, self.word, encoding)
        self.skipped, self.offered = parsed.skipped, parsed.blind
        if not parsed.senses:
            skipped_note = "".join(
                f" Passed over: {line}." for line in parsed.skipped.format_lines()
            )
            raise InputError(f"The table has no labels.{skipped_note}")
        for word, senses in parsed.senses.items():
            revision = self._get_revised(word).revision
            new_labels = {i: s for i, s in senses.items() if revision.get_label(i) != s}
            if repeated_count := len(senses) - len(new_labels):
                self.skipped.add("a label that was given before", count=repeated_count)
            if new_labels:
                self.steps.append(Label(word, new_labels, spread))
                self.passages |= {id_: parsed.passages[id_] for id_ in new_labels}
        if not self.steps:
            # Record an empty step, or the next undo would revert an earlier correction.
            self.steps += [Label(word, {}, spread=False) for word in parsed.senses]

    def rename_senses(self, labels: Mapping[str, str], glosses: Mapping[str, str]) -> None:
        for name, label in labels.items():
            word, sense = self.revised.model.name, self._find_proper_sense(name)
            if SenseResolver(self.run, word).keys.get(normalize_value(label), sense) != sense:
                raise InputError(f"Another sense of '{word}' is called '{label}'. Merge the two.")
            self.steps.append(Rename(word, sense, label=validate_sense_name(label)))
        for name, gloss in glosses.items():
            if not (gloss := clean_line(gloss)):
                raise InputError("A gloss can't be empty.")
            word, sense = self.revised.model.name, self._find_proper_sense(name)
            renamed = {step.sense: step.label for step in self.steps if isinstance(step, Rename)}
            label = renamed.get(sense) or self.run.get_sense_labels(word)[sense]
            self.steps.append(Rename(word, sense, label, gloss))

    def _find_proper_sense(self, name: str) -> str:
        if (sense := self._find_sense(name)) not in self.revised.revision.get_regular_members():
            raise InputError(f"'{name}' is no sense. To make one of its usages, label them.")
        return sense

    def merge_senses(self, names: Sequence[str]) -> None:
        if not names:
            return
        if len(senses := list(dict.fromkeys(map(self._find_sense, names)))) < 2:
            raise InputError("Name two senses or more to merge.")
        self.steps.append(Merge(self.revised.model.name, senses))

    def find_nearest_senses(self) -> list[str]:
        if len(senses := self.revised.revision.find_closest_pair()) < 2:
            raise InputError(f"'{self.word}' has only one sense.")
        return senses

    def split_senses(self, names: Sequence[str], finer: bool) -> None:
        if not (names or finer):
            return
        revision = self.revised.revision
        senses = [
            *map(self._find_proper_sense, names),
            *(revision.find_least_cohesive() if finer else ()),
        ]
        if not senses:
            raise InputError(f"No sense of '{self.word}' has usages enough to be split.")
        for sense in dict.fromkeys(senses):
            if not (halves := revision.bisect_sense(sense)):
                raise InputError(f"{sense} has too few usages to be split.")
            ids = (f"{sense}.{number}" for number in itertools.count(1))
            unused_ids = (name for name in ids if name not in revision.senses)
            members = {
                next(unused_ids): self._record_members(self.revised, rows) for rows in halves
            }
            self.steps.append(Split(self.revised.model.name, sense, members))

    def _record_members(self, revised: RevisedWord, rows: Indices) -> list[str]:
        usages = revised.usages.iloc[rows]
        examples = usages.iloc[sample_evenly(len(rows), STORED_EXAMPLE_COUNT)][
            ["id", *Span._fields]
        ]
        self.passages |= {id_: Span(*span) for id_, *span in examples.to_numpy().tolist()}
        return list(usages["id"])

    def build_corrections(self, blind: bool) -> Corrections:
        if not self.steps:
            return self.corrections
        baselines = [
            step
            for word in dict.fromkeys(s.word for s in self.steps)
            for step in self._build_baseline_steps(word)
        ]
        blind = blind or (self.offered and all(isinstance(s, Label | Rename) for s in self.steps))
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return self.corrections.with_entry(
            Correction(time, blind, (*baselines, *self.steps)), self.passages
        )

    def _build_baseline_steps(self, word: str) -> Iterator[Snapshot]:
        """Yield the senses that the word's corrections start from, unless already recorded."""
        stamp = require_basis(self.run).words[word].fingerprint
        baselines = [
            step for step in self.corrections.get_steps(word) if isinstance(step, Snapshot)
        ]
        if not baselines or baselines[-1].stamp != stamp:
            revised = self._get_revised(word)
            baseline = RevisedWord(
                revised.model, revised.revision.scale, baselines, self.corrections.passages, stamp
            )
            senses, members = baseline.revision.senses.values(), baseline.revision.get_members()
            ids = {sense: self._record_members(baseline, rows) for sense, rows in members.items()}
            yield Snapshot(word, stamp, [sense_to_json(*entry) for entry in senses], ids)


def offer(
    run: Run,
    words: str | Iterable[str] | None = None,
    *,
    count: int = 20,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Select the usages whose labels would be most informative, with their periods hidden.

    Args:
        run: A result or a run directory.
        words: The words to offer usages of. The default is all of the run's words.
        count: The number of usages per word.
        out: A .csv, .xlsx or .parquet file to write the table to.

    Returns:
        A row per usage. Fill in ``sense``, and pass the table to ``correct``.

    Example:
        sensedrift.offer("run", "energy", out="energy.xlsx")
    """
    result, rows = resolve_run(run), []
    result.check_output(out)
    if count < 1:
        raise InputError("--count must be at least 1.")
    study = restore_study(result)
    for word in result.select_words(words):
        if not (revised := load_revised_word(result, word)):
            continue
        revision = revised.revision
        is_candidate = revision.get_sense_indices() >= 0
        labelled = [row for row in revision.labels if is_candidate[row]]
        indices, is_candidate[labelled] = np.flatnonzero(is_candidate), False
        labelled_indices = np.searchsorted(indices, labelled).tolist()
        best = select_informative_rows(
            revision.vectors[indices],
            labelled_indices,
            is_candidate[indices],
            count,
            revision.scale,
        )
        # Shuffle, because a run's usages are ordered by period.
        chosen = revised.usages.iloc[study.create_rng(word, "offer").permutation(indices[best])]
        stamp = require_basis(result).words[word].fingerprint
        rows += [
            (id_, word, text[:start], text[start:end], text[end:], "", "blind", stamp)
            for id_, text, start, end in chosen[["id", *Span._fields]].to_numpy().tolist()
        ]
    columns = ["id", "word", "left", "hit", "right", "sense", "offered", "run"]
    table = pd.DataFrame(rows, columns=columns, dtype="str")
    if out is not None:
        write_table([table], Path(out))
    return table
