"""Recompute a run's tables for the words whose corrections have changed."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sensedrift.analysis.basis import Basis, StoredWord
from sensedrift.analysis.reader import round_to_stored_precision
from sensedrift.analysis.revised_word import RevisedWord, index_rows_by_id
from sensedrift.analysis.rows import ChangeRow
from sensedrift.analysis.study import Study
from sensedrift.analysis.tables import TableBuilder, add_verdicts
from sensedrift.api.texts import open_usage_reader
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.languages.language import language
from sensedrift.methods.word import Role, UnscoredUsages, Word, get_normalized_spans
from sensedrift.results.corrections import Corrections
from sensedrift.results.data import RunData
from sensedrift.results.metadata import with_metadata
from sensedrift.results.schema import TABLES, apply_schema
from sensedrift.senses.space import Scale
from sensedrift.senses.steps import collect_usage_ids

logger = logging.getLogger(__name__)


def require_basis(run: RunData) -> Basis:
    if run.record.command != "compare":
        raise InputError("This run's senses are people's judgments, and have no model behind them.")
    if not run.basis:
        raise InputError("This run is from 0.1.0, which kept no vectors. Compare its texts again.")
    if not run.basis.constants["scale"]:
        raise InputError("This run has no vectors: it found no usages, or was made with Lesk.")
    return run.basis


def restore_study(run: RunData) -> Study:
    record, constants = run.record, require_basis(run).constants
    assert record.texts.origins
    return Study(
        periods=run.periods,
        ordered=record.texts.ordered,
        origins=record.texts.origins,
        language=language(record.texts.lang),
        seed=record.settings.seed,
        min_uses=constants["min_uses"],
        needed=constants["needed"],
        scale=Scale(**constants["scale"]),
        by=record.grouped_by,
        groups_sampled=record.grouped_by == normalize_column_name(record.settings.by or ""),
    )


def load_revised_word(
    run: RunData, word: str, corrections: Corrections | None = None
) -> RevisedWord | None:
    """Return ``word`` with its corrections replayed, or None if it has no senses."""
    basis, corrections = require_basis(run), corrections or run.corrections
    stored = basis.words[word]
    if not (model := stored.to_word(word)).assignment:
        return None
    scale = Scale(**basis.constants["scale"])
    return RevisedWord(
        model, scale, corrections.get_steps(word), corrections.passages, stored.fingerprint
    )


def apply_corrections(
    run: RunData, corrections: Corrections, model: PathLike | Encoder | None = None
) -> RunData:
    """Return ``run`` with ``corrections`` applied, skipping words that it doesn't have."""
    applied, has_vectors = run.record.corrected, run.basis and run.basis.constants["scale"]
    requested = {
        w: summary
        for w, summary in corrections.summarize_words().items()
        if has_vectors and w in run.words
    }
    for name, cause in run.invalid_tables.items():
        logger.warning(
            "%s isn't as it was saved (%s), so its rows were rebuilt from the model's files. "
            "Saving the run writes them back, and keeps a copy of that file.",
            (run.live.folder or Path()) / TABLES[name].file,
            cause,
        )
    stale = [w for w in run.words if run.invalid_tables or requested.get(w) != applied.get(w)]
    if not stale:
        return run.copy_with(corrections=corrections)
    run = run.copy_with(basis=_add_labelled_usages(run, stale, corrections, model))
    study, method = restore_study(run), run.record.method
    rows = TableBuilder(study, method, len(run.words))
    for word in stale:
        revised = load_revised_word(run, word, corrections)
        rows.add(revised.word if revised else require_basis(run).words[word].to_word(word), revised)
    _restore_drift(rows, run, stale)
    tables = _replace_word_rows(run, rows.build_tables(), stale)
    record = run.run | {"corrected": {word: asdict(summary) for word, summary in requested.items()}}
    tables = add_verdicts(tables, method, study.periods, study.ordered)
    run = run.copy_with(run=record, tables=tables, corrections=corrections)
    run.revised = stale
    return run


def _add_labelled_usages(
    run: RunData, words: Sequence[str], corrections: Corrections, model: PathLike | Encoder | None
) -> Basis:
    """Return the basis, extended by the usages that ``corrections`` name and the run lacks.

    Their vectors are cached after ``tag``, or after the run that the corrections were made in.
    """
    basis, reader = require_basis(run), None
    stored = dict(basis.words)
    for name in words:
        word, referenced_ids = (
            stored[name].to_word(name),
            collect_usage_ids(corrections.get_steps(name)),
        )
        passages = {
            id_: span for id_, span in corrections.passages.items() if id_ in referenced_ids
        }
        known = index_rows_by_id(word.get_all_usages(), passages)
        unseen = [(id_, *span) for id_, span in passages.items() if id_ not in known]
        if unseen and word.assignment:
            usages = pd.DataFrame(unseen, columns=["id", "text", "start", "end"]).assign(word=name)
            reader = reader or open_usage_reader(run, model)
            vectors = round_to_stored_precision(
                reader.encode(usages, get_normalized_spans(usages), "Corrections")
            )
            stored[name] = StoredWord.from_word(_append_spare_usages(word, usages, vectors))
    return replace(basis, words=stored) if reader else basis


def _append_spare_usages(word: Word, usages: pd.DataFrame, vectors: np.ndarray) -> Word:
    assert word.spare
    usages = usages.assign(role=Role.TAUGHT.value, copies=0, about=[{}] * len(usages))
    usages = usages.reindex(columns=word.spare.usages.columns, fill_value="")
    combined = pd.concat([word.spare.usages, usages], ignore_index=True)
    return replace(word, spare=UnscoredUsages(combined, np.vstack([word.spare.vectors, vectors])))


def _restore_drift(rows: TableBuilder, run: RunData, words: Sequence[str]) -> None:
    """Reuse the stored drift of other words between two periods, and compute any that is new."""
    old = run.tables.get("changes", apply_schema("changes", pd.DataFrame()))
    old = old[old["word"].isin(words) & old["score"].notna()]
    known = old.set_index(["word", "from", "to"])["drift"].to_dict()
    unknown = []
    for row in rows.list_rows_needing_drift():
        if isinstance(row, ChangeRow) and (key := (row.word, row.from_, row.to)) in known:
            row.drift = known[key]
        else:
            unknown.append(row)
    if unknown and (drift := require_basis(run).restore_drift(rows.study)):
        rows.add_drift(drift, unknown)


def _replace_word_rows(
    run: RunData, new_tables: Mapping[str, pd.DataFrame], words: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Return the run's tables, with the rows of ``words`` replaced by those of ``new_tables``."""
    tables, word_indices = dict(run.tables), {word: index for index, word in enumerate(run.words)}
    periods = {period: index for index, period in enumerate(run.periods)}
    for name in (tables.keys() | new_tables.keys()) - {"turnover", "finds"}:
        old, new = (
            tables.get(name, apply_schema(name, pd.DataFrame())),
            new_tables.get(name, pd.DataFrame()),
        )
        if name == "findings":
            new = new.merge(old[["word", *old.columns.difference(new.columns)]], on="word")
        new = apply_schema(name, with_metadata(new) if "about" in new else new)
        combined = pd.concat([old, new], ignore_index=True)
        sort_keys = [combined[end].map(periods) for end in ("to", "from") if name == "changes"]
        codes, names = pd.factorize(combined["word"])
        order = np.lexsort(
            [*sort_keys, np.array([word_indices[word] for word in names], int)[codes]]
        )
        is_replaced = np.pad(old["word"].isin(words), (0, len(new)))
        tables[name] = _take_rows(combined, order[~is_replaced[order]])
        if "corrected" in combined and not tables[name]["corrected"].fillna("").any():
            tables[name] = tables[name].drop(columns="corrected")
    return {name: table for name, table in tables.items() if len(table) or name != "set_apart"}


def _take_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Select ``rows``. A few contiguous ranges are sliced, which avoids copying their text."""
    ranges = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    if not len(rows) or len(ranges) > 20:
        return table.iloc[rows].reset_index(drop=True)
    return pd.concat(
        [table.iloc[indices[0] : indices[-1] + 1] for indices in ranges], ignore_index=True
    )
