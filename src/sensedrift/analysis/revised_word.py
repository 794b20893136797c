"""Replay a user's corrections of one word over the model's output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from sensedrift.encoder.protocol import Span, Vectors
from sensedrift.methods.word import Role, UnscoredUsages, Word
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.exclusion import ExclusionKind
from sensedrift.senses.revision import Revision
from sensedrift.senses.space import Scale
from sensedrift.senses.steps import NOT_THIS_WORD, Step
from sensedrift.senses.tagging import NO_SENSE, Tagger

LABELLED_MARK, PROPAGATED_MARK = "labelled", "followed"


def index_rows_by_id(usages: pd.DataFrame, passages: Mapping[str, Span]) -> dict[str, list[int]]:
    """Map each id to its rows. An id in ``passages`` with no row maps to rows with its span."""
    rows: dict[str, list[int]] = {}
    by_text: dict[tuple[str, int, int], list[int]] = {}
    for row, (id_, *span) in enumerate(usages[["id", "text", "start", "end"]].to_numpy().tolist()):
        rows.setdefault(id_, []).append(row)
        by_text.setdefault(tuple(span), []).append(row)
    return {id_: by_text[span] for id_, span in passages.items() if span in by_text} | rows


class RevisedWord:
    def __init__(
        self,
        model: Word,
        scale: Scale,
        steps: Sequence[Step] = (),
        passages: Mapping[str, Span] | None = None,
        stamp: str = "",
    ) -> None:
        assert model.assignment and model.vectors is not None
        self.model, self.steps, self.usages = model, steps, model.get_all_usages()
        vectors = np.vstack([model.vectors, *([model.spare.vectors] if model.spare else [])])
        rows = index_rows_by_id(self.usages, passages or {})
        self.revision = Revision(model.name, model.assignment, vectors, rows, scale)
        self.revision.apply_steps(steps, stamp)

    @cached_property
    def tagger(self) -> Tagger:
        return self.revision.build_tagger()

    @cached_property
    def word(self) -> Word:
        """The word with its corrected senses. Each usage keeps its ``number``."""
        model, revision = self.model, self.revision
        assert model.assignment
        if not self.steps:
            return model
        names, numbers = np.array([*revision.senses, ""], object), revision.get_sense_indices()
        usage_senses, role = names[numbers], self.usages["role"].to_numpy()
        sampled = np.isin(role, [Role.SCORED, Role.APART])
        kept, marked = (
            sampled & ~np.isin(usage_senses, ["", NOT_THIS_WORD]),
            usage_senses == NOT_THIS_WORD,
        )
        usages = self.usages.assign(
            number=range(len(usage_senses)), corrected=self._mark_corrected_usages()
        )
        usages.loc[marked, ["kind", "read_as"]] = ExclusionKind.MARKED.value, "by a person"
        usages["role"] = np.where(kept, Role.SCORED, np.where(sampled, Role.APART, role))
        columns = names[:-1] != NOT_THIS_WORD
        weights = _renormalize_rows(
            revision.get_weight_matrix()[kept][:, columns], not columns.all()
        )
        senses = [entry for name, entry in revision.senses.items() if name != NOT_THIS_WORD]
        tree = model.assignment.branches
        branches = (
            tree
            and np.array([*tree, *[""] * (len(usage_senses) - len(tree))], object)[kept].tolist()
        )
        assignment = Assignment(
            [s.sense for s in senses], weights, [s.finding for s in senses], branches
        )
        has_changed = not np.array_equal(weights, model.assignment.weights)
        return replace(
            model,
            usages=usages[kept],
            assignment=assignment if kept.any() else None,
            vectors=revision.vectors[kept],
            spare=UnscoredUsages(usages[~kept], revision.vectors[~kept]),
            retested=model.retested or has_changed,
            note=model.note if kept.any() else "all its usages are marked as not this word",
        )

    def _mark_corrected_usages(self) -> np.ndarray:
        marks = np.full(len(self.usages), "", object)
        marks[list(self.revision.followed)] = PROPAGATED_MARK
        marks[list(self.revision.labels)] = LABELLED_MARK
        return marks

    def get_group_usages(self, with_further: bool) -> tuple[pd.DataFrame, Vectors]:
        """Return the usages for ``--by``, with their weights on ``senses``.

        ``with_further`` includes the extra usages that were sampled to fill the groups of one
        column. They would bias the groups of any other column.
        """
        revision = self.revision
        roles = [Role.SCORED, Role.APART, *[Role.GROUPED] * with_further]
        rows = np.flatnonzero(self.usages["role"].isin(roles))
        weights, is_extra = (
            revision.get_weight_matrix()[rows],
            self.usages["role"].iloc[rows] == Role.GROUPED,
        )
        untagged = is_extra.to_numpy() & ~weights.any(1)
        tags = self.tagger(revision.vectors[rows[untagged]])
        weights[untagged] = tags.weights
        unassigned = np.zeros(len(rows), np.float32)
        unassigned[untagged] = tags.senses == NO_SENSE
        names = list(revision.senses)
        kept = untagged | weights.any(1)
        if NOT_THIS_WORD in names:
            kept &= weights.argmax(1) != names.index(NOT_THIS_WORD)
        table = dict(zip(names, weights.T, strict=True))
        table[revision.rest] = table.get(revision.rest, 0) + unassigned
        columns = [table[name] for name in self.senses]
        return self.usages.iloc[rows[kept]], _renormalize_rows(np.column_stack(columns)[kept], True)

    @cached_property
    def senses(self) -> list[str]:
        """The ids of the senses that a usage can count towards. The last is the residual sense."""
        rest = self.revision.rest
        return [*(name for name in self.revision.senses if name not in (rest, NOT_THIS_WORD)), rest]


def _renormalize_rows(weights: Vectors, is_needed: bool) -> Vectors:
    """Rescale the rows of ``weights`` to sum to one, if ``is_needed``."""
    return weights / weights.sum(1, keepdims=True).clip(1e-12) if is_needed else weights
