"""A word's senses after replaying a user's corrections on the model's assignment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from math import nan

import numpy as np

from sensedrift.encoder.protocol import Vectors
from sensedrift.lexicon.dictionary import Sense, build_short_label
from sensedrift.senses import label_propagation
from sensedrift.senses.distributions import Assignment, SenseInfo
from sensedrift.senses.induction import MIN_SENSE_USAGES, Granularity
from sensedrift.senses.smoothing import smooth_vectors
from sensedrift.senses.space import Scale
from sensedrift.senses.steps import (
    NOT_THIS_WORD,
    Label,
    Merge,
    Rename,
    SenseRecord,
    Snapshot,
    Split,
    Step,
    sense_from_json,
)
from sensedrift.senses.subsenses import MIN_SUBSENSE_USAGES, Indices, UsageGroups, find_subsenses
from sensedrift.senses.tagging import Tagger


class Revision:
    """Rows are the usages that the model assigned, followed by others that may be labelled."""

    def __init__(
        self,
        word: str,
        model: Assignment,
        vectors: Vectors,
        rows: Mapping[str, Sequence[int]],
        scale: Scale,
    ) -> None:
        """``rows`` maps each usage id to its row indices."""
        self.word, self.vectors, self.rows, self.scale = word, vectors, rows, scale
        self.rest, self.scored = f"{word}#other", len(model.weights)
        pairs = zip(model.senses, model.get_sense_infos(), strict=True)
        self.senses = {sense.id: SenseRecord(sense, finding) for sense, finding in pairs}
        padded = np.pad(model.weights, [(0, len(vectors) - self.scored), (0, 0)])
        self.weights = dict(zip(self.senses, padded.T.copy(), strict=True))
        self.origins = self.get_sense_indices()
        """Each row's sense index in the model's assignment."""
        self.labels: dict[int, str] = {}
        """The sense of each row that a user labelled directly."""
        self.followed: set[int] = set()
        """The rows that labels were propagated to."""
        self.unspread: set[int] = set()
        """The rows that were moved with ``spread`` off, which must not attract other hits."""

    def apply_steps(self, steps: Sequence[Step], stamp: str) -> None:
        """``stamp`` identifies the model's senses in this run."""
        snapshots = [step for step in steps if isinstance(step, Snapshot)]
        # This run's own snapshot is derived from the earlier ones, so it is skipped.
        if earlier := snapshots[:-1] if snapshots and snapshots[-1].stamp == stamp else snapshots:
            self._restore_snapshots(earlier)
        for step in steps:
            if isinstance(step, Rename):
                self._apply_rename(step)
            elif isinstance(step, Merge):
                self._apply_merge(step)
            elif isinstance(step, Split):
                self._apply_split(step)
            elif isinstance(step, Label):
                self._apply_labels(step)
        for sense in [sense for sense, column in self.weights.items() if not column.any()]:
            del self.senses[sense], self.weights[sense]

    def get_weight_matrix(self) -> Vectors:
        return np.column_stack(list(self.weights.values()))

    def get_sense_indices(self) -> Indices:
        """Return each row's index in ``senses``, or -1 for a row without weights."""
        weights = self.get_weight_matrix()
        return np.where(weights.any(1), weights.argmax(1), -1)

    def get_members(self) -> dict[str, Indices]:
        indices = self.get_sense_indices()
        return {sense: np.flatnonzero(indices == n) for n, sense in enumerate(self.senses)}

    def get_regular_members(self) -> dict[str, Indices]:
        """Return the rows of each non-empty sense, except the residual and excluded groups."""
        members = self.get_members().items()
        return {s: rows for s, rows in members if s not in (self.rest, NOT_THIS_WORD) and len(rows)}

    @cached_property
    def _smoothed_vectors(self) -> Vectors:
        """``Granularity.sense`` is defined as a cohesion of smoothed vectors."""
        return smooth_vectors(self.vectors, self.scale, Granularity.reach)

    def compute_cohesion(self, groups: Sequence[Indices]) -> np.ndarray:
        sums = np.stack([self._smoothed_vectors[rows].sum(0) for rows in groups])
        return UsageGroups.from_sums(
            sums, np.array([len(rows) for rows in groups], float), self.scale
        ).cohesion

    def get_label(self, id_: str) -> str | None:
        return next(filter(None, map(self.labels.get, self.rows.get(id_, ()))), None)

    def bisect_sense(self, sense: str) -> list[Indices]:
        """Return the two sides of the top split in the sense's tree, or [] if it is too small."""
        rows = self.get_members()[sense]
        leaves, paths = find_subsenses(self.vectors[rows], self.scale, np.inf)
        is_left = np.array([path.startswith("a") for path in paths])[leaves]
        sides = sorted([rows[is_left], rows[~is_left]], key=len, reverse=True)
        return sides if len(sides[1]) else []

    def find_least_cohesive(self) -> list[str]:
        """Return the sense that a finer granularity would split first, or [] if none can be."""
        halves = {sense: self.bisect_sense(sense) for sense in self.get_regular_members()}
        cohesion = {
            sense: self.compute_cohesion(sides)[0, 1] for sense, sides in halves.items() if sides
        }
        return sorted(cohesion, key=cohesion.__getitem__)[:1]

    def find_closest_pair(self) -> list[str]:
        """Return the two senses that a coarser granularity would merge first, larger first."""
        senses = sorted(self.get_regular_members().items(), key=lambda item: -len(item[1]))
        if len(senses) < 2:
            return []
        cohesion = np.triu(self.compute_cohesion([rows for _, rows in senses]), 1)
        return [senses[index][0] for index in np.unravel_index(cohesion.argmax(), cohesion.shape)]

    def build_tagger(self) -> Tagger:
        """Build a tagger whose sense indices follow the order of ``senses``."""
        groups, members = [], self.get_members()
        # If most usages are labelled, few are left for the labels to propagate to.
        is_sparse = 2 * len(self.labels) < self.scored
        if is_sparse:
            members = {
                s: sense_rows[~np.isin(sense_rows, list(self.unspread))]
                for s, sense_rows in members.items()
            }
        followed = {
            s
            for s, sense_rows in members.items()
            if not self.labels.keys() >= set(sense_rows.tolist())
        }
        for index, (sense, sense_rows) in enumerate(members.items()):
            if sense == self.rest and any(len(rows) for s, rows in members.items() if s != sense):
                continue
            origins = self.origins[sense_rows]
            large = [o for o in np.unique(origins) if (origins == o).sum() >= MIN_SENSE_USAGES]
            parts, others = (
                [sense_rows[origins == o] for o in large],
                sense_rows[~np.isin(origins, large)],
            )
            parts += [others] if len(others) >= (MIN_SUBSENSE_USAGES if parts else 1) else []
            moved = sense not in followed and is_sparse
            groups += [(index, rows, moved) for rows in parts]
        return Tagger(self.vectors, groups, len(members), self.scale)

    def _find_rows(self, ids: Iterable[str]) -> Indices:
        return np.array(sorted({row for id_ in ids for row in self.rows.get(id_, ())}), np.intp)

    def _assign_to_groups(self, rows: Indices, groups: Sequence[Indices]) -> Indices:
        """Return for each of ``rows`` the first group that contains it, or else the nearest."""
        non_empty = [
            (index, group_rows, False) for index, group_rows in enumerate(groups) if len(group_rows)
        ]
        tagger = Tagger(self.vectors, non_empty, len(groups), self.scale)
        nearest = tagger.find_nearest_senses(self.vectors[rows])
        for index, group_rows, _ in reversed(non_empty):
            nearest[np.isin(rows, group_rows)] = index
        return nearest

    def _add_sense(self, sense: str) -> None:
        if sense == self.rest:
            named = SenseRecord(Sense(sense, ""), SenseInfo(rest=True))
        else:
            named = SenseRecord(Sense(sense, sense), SenseInfo(named=True, corrected=("new",)))
        self.senses.setdefault(sense, named)
        self.weights.setdefault(sense, np.zeros(len(self.vectors), np.float32))

    def _move_rows(self, rows: Indices, sense: str) -> None:
        for name, column in self.weights.items():
            column[rows] = name == sense

    def _record_correction(self, sense: str, action: str, **changes: object) -> None:
        definition, finding = self.senses[sense]
        corrected = tuple(dict.fromkeys([*finding.corrected, action]))
        finding = replace(finding, corrected=corrected, **changes)  # type: ignore[arg-type]
        self.senses[sense] = SenseRecord(definition, finding)

    def _restore_snapshots(self, snapshots: Sequence[Snapshot]) -> None:
        """Replace this run's senses by those of earlier runs, keeping the senses that are new."""
        earlier: dict[str, SenseRecord] = {}
        ids: dict[str, list[str]] = {}
        for step in snapshots:
            for stored in step.senses:
                earlier.setdefault(stored["id"], sense_from_json(stored))
                ids.setdefault(stored["id"], []).extend(step.members[stored["id"]])
        earlier.pop(self.rest, None)
        groups = [self._find_rows(ids[sense]) for sense in earlier]
        known, non_empty = (
            np.concatenate([[], *groups]),
            [sense_rows for sense_rows in groups if len(sense_rows)],
        )
        current, residual_rows = (
            dict(self.senses),
            self.get_members().get(self.rest, np.empty(0, np.intp)),
        )
        new, reassigned = {}, [residual_rows[np.isin(residual_rows, known)]]
        for sense, sense_rows in self.get_regular_members().items():
            if non_empty and (
                np.isin(sense_rows, known).sum() >= MIN_SUBSENSE_USAGES
                or self.compute_cohesion([sense_rows, *non_empty])[0, 1:].max() >= Granularity.sense
            ):
                reassigned.append(sense_rows)
            else:
                names = (f"{sense}#{number}" if number > 1 else sense for number in count(1))
                name = next(n for n in names if n not in earlier and n not in new)
                new[name] = (
                    sense_rows,
                    current[sense]._replace(sense=replace(current[sense][0], id=name)),
                )
        self.senses = earlier | {name: named for name, (_, named) in new.items()}
        self.weights = {sense: np.zeros(len(self.vectors), np.float32) for sense in self.senses}
        if len(residual_rows):
            self._add_sense(self.rest)
            self._move_rows(residual_rows, self.rest)
        for name, (sense_rows, _) in new.items():
            self._move_rows(sense_rows, name)
        if non_empty:
            nearest = self._assign_to_groups(rows := np.concatenate(reassigned), groups)
            for number, sense in enumerate(earlier):
                self._move_rows(rows[nearest == number], sense)

    def _apply_rename(self, step: Rename) -> None:
        if step.sense not in self.senses:
            return
        if step.label is not None:
            action = "renamed" if step.gloss is None else "glossed"
            self._record_correction(step.sense, action, named=True, confidence=nan, runners_up=())
        if step.gloss is not None:
            self._record_correction(
                step.sense, "glossed", entry="", confidence=nan, runners_up=(), like=()
            )
        sense, finding = self.senses[step.sense]
        gloss = sense.gloss if step.gloss is None else step.gloss
        # Without a stored label, one that was made from the old gloss is made again from the new.
        label = step.label or (sense.label if finding.named else build_short_label([], gloss))
        self.senses[step.sense] = SenseRecord(replace(sense, label=label, gloss=gloss), finding)

    def _apply_merge(self, step: Merge) -> None:
        if step.senses[0] == NOT_THIS_WORD:
            self._add_sense(NOT_THIS_WORD)
        if not (present := [sense for sense in step.senses if sense in self.senses]):
            return
        first, *others = present
        for other in others:
            self.weights[first] += self.weights.pop(other)
            pos = "".join(dict.fromkeys(self.senses[first][1].pos + self.senses.pop(other)[1].pos))
            self._record_correction(first, "merged", phrase="", pos=pos)
            self.labels = {row: first if s == other else s for row, s in self.labels.items()}

    def _apply_split(self, step: Split) -> None:
        groups = [self._find_rows(ids) for ids in step.members.values()]
        if step.sense not in self.senses or not any(map(len, groups)):
            return
        self._record_correction(step.sense, "split")
        (sense, finding), weights = self.senses.pop(step.sense), self.weights.pop(step.sense)
        nearest = self._assign_to_groups(np.arange(len(weights)), groups)
        for index, name in enumerate(step.members):
            self.senses[name] = SenseRecord(replace(sense, id=name), finding)
            self.weights[name] = weights * (nearest == index)
        names = list(step.members)
        self.labels = {
            r: names[nearest[r]] if s == step.sense else s for r, s in self.labels.items()
        }

    def _apply_labels(self, step: Label) -> None:
        new_labels = {
            row: sense for id_, sense in step.senses.items() for row in self.rows.get(id_, ())
        }
        for sense in dict.fromkeys(new_labels.values()):
            self._add_sense(sense)
        names, before = list(self.senses), self.get_sense_indices()
        if unassigned := [row for row in new_labels if before[row] < 0]:
            before[unassigned] = self._assign_to_groups(
                np.array(unassigned), list(self.get_members().values())
            )
        self.labels |= new_labels
        after = before.copy()
        if step.spread:
            self._propagate_labels(new_labels, before, after)
        after[list(self.labels)] = [names.index(sense) for sense in self.labels.values()]
        changed = after != before
        self.followed.update(np.flatnonzero(changed).tolist())
        if step.spread:
            self.unspread -= new_labels.keys()
        else:
            self.unspread.update(row for row in new_labels if changed[row])
        changed[list(new_labels)] = True
        for index in np.unique([*before[changed], *after[changed]]):
            self._record_correction(names[index], "labelled")
            self._move_rows(np.flatnonzero(changed & (after == index)), names[index])
        # If the labels emptied a sense, redistribute its weight over each usage's other senses.
        for sense, rows in self.get_members().items():
            if not len(rows) and self.senses[sense].finding.corrected:
                remaining = (1 - self.weights[sense]).clip(1e-12)
                self.weights = {s: w * (s != sense) / remaining for s, w in self.weights.items()}

    def _propagate_labels(
        self, new_labels: Mapping[int, str], before: Indices, after: Indices
    ) -> None:
        """Update ``after`` in place: ``new_labels`` select the rows, all labels classify them."""
        names, vectors, scale = list(self.senses), self.vectors, self.scale
        special = (self.rest, NOT_THIS_WORD)
        examples = [(row, names.index(s)) for row, s in new_labels.items() if s not in special]
        rows, labels = np.array(examples, np.intp).reshape(-1, 2).T
        if len(
            reached := label_propagation.find_reached_rows(vectors, before, rows, labels, scale)
        ):
            known = {row: names.index(s) for row, s in self.labels.items() if s not in special}
            rows, labels = np.array(list(known.items())).T
            after[reached] = label_propagation.predict_labels(vectors, before, rows, labels, scale)[
                reached
            ]
        excluded_rows = np.array(
            [row for row, sense in new_labels.items() if sense == NOT_THIS_WORD], np.intp
        )
        for sense in np.unique(before[excluded_rows]):
            sense_rows, labelled_rows = (
                np.flatnonzero(before == sense),
                excluded_rows[before[excluded_rows] == sense],
            )
            if len(labelled_rows) > 1:
                is_near = (
                    label_propagation.compute_relatedness_gap(
                        vectors, sense_rows, labelled_rows, scale
                    )
                    > label_propagation.EXCLUSION_MARGIN
                )
                after[sense_rows[is_near]] = names.index(NOT_THIS_WORD)
