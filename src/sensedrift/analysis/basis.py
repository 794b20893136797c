"""The model's stored output, from which any word's rows are recomputed without encoding."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sensedrift.analysis.drift import Drift, Peer
from sensedrift.analysis.study import Study
from sensedrift.methods.word import Role, UnscoredUsages, Word
from sensedrift.runtime.cache import compute_digest
from sensedrift.runtime.disk_store import DiskStore
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.exclusion import ExclusionKind
from sensedrift.senses.steps import sense_from_json, sense_to_json
from sensedrift.stats.design import Design
from sensedrift.stats.scores import Observations

_TEXT_COLUMNS = [
    "id",
    "period",
    "document",
    "date",
    "identifier",
    "text",
    "unit",
    "speaker",
    "stratum",
    "kind",
    "read_as",
    "role",
]
_INTEGER_COLUMNS = ("start", "end", "copies")
USAGE_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXT_COLUMNS),
        *((name, pa.int64()) for name in _INTEGER_COLUMNS),
        ("about", pa.string()),
        ("branch", pa.string()),
        ("weights", pa.list_(pa.float32())),
    ]
)


class StoredWord:
    def __init__(
        self,
        facts: str,
        rows: pa.Table,
        vectors: NDArray[np.float16],
        shelf: DiskStore | None = None,
    ) -> None:
        """``facts`` is JSON. With a ``shelf``, ``rows`` and ``vectors`` are offloaded to it."""
        self.facts = facts
        self._rows = shelf.put(rows) if shelf else lambda: rows
        self._vectors = shelf.put(vectors) if shelf else lambda: vectors

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredWord, (self.facts, self.rows, self.vectors)

    def offload(self, shelf: DiskStore) -> Self:
        return type(self)(self.facts, self.rows, self.vectors, shelf)

    @property
    def rows(self) -> pa.Table:
        """The scored usages, followed by the unscored ones, in the schema ``USAGE_SCHEMA``."""
        return self._rows()

    @property
    def vectors(self) -> NDArray[np.float16]:
        return self._vectors()

    @classmethod
    def from_word(cls, word: Word) -> Self:
        assignment, spare = word.assignment, word.spare
        senses = (
            zip(assignment.senses, assignment.get_sense_infos(), strict=True) if assignment else ()
        )
        facts = {
            "counts": word.counts,
            "reprinted": word.reprinted,
            "retested": word.retested,
            "allowance": word.allowance,
            "note": word.note,
            "meant": sorted(word.meant),
            "senses": [sense_to_json(*pair) for pair in senses],
        }
        table, scored_count = word.get_all_usages(), len(word.usages)
        unscored_count = len(table) - scored_count
        columns = {name: table[name].tolist() for name in (*_TEXT_COLUMNS, *_INTEGER_COLUMNS)} | {
            "about": [json.dumps(about, ensure_ascii=False) for about in table["about"].tolist()],
            "branch": ((assignment and assignment.branches) or [""] * scored_count)
            + [""] * unscored_count,
            "weights": (assignment.weights.tolist() if assignment else [[]] * scored_count)
            + [[]] * unscored_count,
        }
        parts = [v for v in (word.vectors, spare.vectors if spare else None) if v is not None]
        vectors = np.vstack(parts) if parts else np.empty((0, 0))
        return cls(json.dumps(facts), pa.table(columns, USAGE_SCHEMA), vectors.astype(np.float16))

    def to_word(self, name: str) -> Word:
        facts, columns = json.loads(self.facts), self.rows.to_pydict()
        weights, branches = columns.pop("weights"), columns.pop("branch")
        columns["about"] = list(map(json.loads, columns["about"]))
        table = pd.DataFrame(columns, dtype=object).astype(dict.fromkeys(_INTEGER_COLUMNS, int))
        table, scored_count = table.assign(word=name), columns["role"].count(Role.SCORED)
        word = Word(name, facts["counts"], table[:scored_count], reprinted=facts["reprinted"])
        word.retested, word.note = facts["retested"], facts["note"]
        word.allowance = facts.get("allowance", 1.0)
        word.meant = frozenset(map(ExclusionKind, facts["meant"]))
        if len(vectors := self.vectors.astype(np.float32)):
            word.vectors, word.spare = (
                vectors[:scored_count],
                UnscoredUsages(table[scored_count:], vectors[scored_count:]),
            )
        if facts["senses"]:
            senses, findings = map(list, zip(*map(sense_from_json, facts["senses"]), strict=True))
            scored_branches = branches[:scored_count] if any(branches) else None
            word.assignment = Assignment(
                senses, np.array(weights[:scored_count], "f"), findings, scored_branches
            )
        return word

    @cached_property
    def has_senses(self) -> bool:
        return bool(json.loads(self.facts)["senses"])

    @cached_property
    def fingerprint(self) -> str:
        """A hash that two runs share only if they give the same senses to the same usages."""
        rows = self.rows
        rows = rows.filter(pc.equal(rows["role"], Role.SCORED.value))
        senses = [int(np.argmax(weights or [0])) for weights in rows["weights"].to_pylist()]
        sense_ids = [sense["id"] for sense in json.loads(self.facts)["senses"]]
        return "r" + compute_digest(rows["id"].to_pylist(), senses, sense_ids).hex()[:10]


@dataclass
class Basis:
    constants: dict[str, Any]
    """The study's parameters that the run's record doesn't have."""
    words: dict[str, StoredWord] = field(default_factory=dict)
    peers: dict[str, str] = field(default_factory=dict)
    """The words from which the drift is estimated, as JSON."""

    @classmethod
    def from_study(cls, study: Study) -> Self:
        scale = study.scale and asdict(study.scale)
        return cls({"min_uses": study.min_uses, "needed": study.needed, "scale": scale})

    def store_drift(self, drift: Drift) -> None:
        self.constants["nearest"] = drift.nearest
        for peer in drift.peers:
            design = [
                None if column is None else column.tolist()
                for column in _list_design_columns(peer.seen.design)
            ]
            stored = [peer.frequency, peer.weight, sorted(peer.present), design]
            self.peers[peer.name] = json.dumps([*stored, peer.seen.weights.tolist()])

    def restore_drift(self, study: Study) -> Drift | None:
        if "nearest" not in self.constants:
            return None
        drift = Drift(study, self.constants["nearest"])
        for name, stored in self.peers.items():
            frequency, weight, present, columns, weights = json.loads(stored)
            design = Design(*(column and np.array(column, np.intp) for column in columns))
            observations = Observations(design, np.array(weights, np.float32))
            drift.peers.append(Peer(name, frequency, observations, set(present), weight))
        return drift


def _list_design_columns(design: Design) -> list[Any]:
    return [design.period, design.document, design.speaker, design.stratum, design.uncut]
