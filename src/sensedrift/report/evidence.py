"""Each word's evidence in the compact form that the pages and the figures read."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from sensedrift.report.sense_order import OTHER_COLOUR, OrderedSense, Rows, order_senses
from sensedrift.report.summary_text import format_sense_label, is_doubtful, to_percent
from sensedrift.results.data import RunData
from sensedrift.results.metadata import format_citations
from sensedrift.results.schema import to_records

OTHER_SENSES_LABEL = "other senses"
_SHARE_COLUMNS = ("share", "low", "high", "standardised")
_DESCRIPTION_COLUMNS = ("gloss", "collocates", "pos", "phrase", "like", "runners_up", "corrected")


def round_significant(value: float | None, digits: int = 3) -> float | None:
    return None if value is None or isnan(value) else float(f"{value:.{digits}g}")


class StringPool(dict[str, int]):
    """Assigns an index to each distinct string, so that it is stored once."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


class Evidence:
    """Builds a word's evidence. The more words a result has, the fewer points each map shows."""

    def __init__(self, result: RunData, is_interactive: bool = False) -> None:
        """With ``is_interactive``, for a few words, rows aren't indexed and maps are large."""
        self.result, self.periods, self.is_interactive = result, result.periods, is_interactive
        self.has_large_maps = is_interactive or len(result.words) <= 300
        self._row_indices: dict[str, dict[str, np.ndarray]] = {}

    def _get_word_rows(self, name: str, word: str) -> pd.DataFrame:
        table = self.result.set_apart if name == "set_apart" else self.result.tables[name]
        if self.is_interactive:
            return table[table["word"] == word]
        if name not in self._row_indices:
            self._row_indices[name] = table.groupby("word").indices
        rows = self._row_indices[name].get(word, np.empty(0, int))
        is_contiguous = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        return table.iloc[rows[0] : rows[-1] + 1] if is_contiguous else table.take(rows)

    def __call__(self, word: str, pool: StringPool | None = None) -> dict[str, Any]:
        """Return the evidence for ``word``. Without a ``pool``, its strings are under ``texts``."""
        sizes = [max(period.words, 1) for period in self.result.record.texts.periods]
        hit_counts = (
            self._count_hits(self._get_word_rows("changes", word))
            if self.is_interactive
            else self._all_hit_counts
        )
        counts = [hit_counts.get((word, period)) for period in self.periods]
        rates = [
            n and round_significant(1e6 * n / size) for n, size in zip(counts, sizes, strict=True)
        ]
        has_sample = self.is_interactive or word in self._sampled_words
        sample = self._describe_sample(word, pool) if has_sample else self._empty_sample
        return {"periods": self.periods, "counts": counts, "rates": rates} | sample

    @staticmethod
    def _count_hits(changes: pd.DataFrame) -> dict[tuple[str, str], int]:
        """Return the hit count for each word and period."""
        return {
            (word, period): count
            for side in ("from", "to")
            for word, period, count in changes[["word", side, f"uses_{side}"]].to_numpy().tolist()
        }

    @cached_property
    def _all_hit_counts(self) -> dict[tuple[str, str], int]:
        return self._count_hits(self.result.changes)

    @cached_property
    def _sampled_words(self) -> set[str]:
        tables = self.result.senses, self.result.usages, self.result.set_apart
        return {word for table in tables for word in table["word"].unique()}

    @cached_property
    def _empty_sample(self) -> dict[str, Any]:
        """The sample of a word that has none, as most words of a search do."""
        return self._describe_sample("", None)

    def _describe_sample(self, word: str, pool: StringPool | None) -> dict[str, Any]:
        sense_records, table = (
            to_records(self._get_word_rows("senses", word)),
            self._get_word_rows("usages", word),
        )
        ranked, texts = (
            order_senses(self.result, word, sense_records),
            StringPool() if pool is None else pool,
        )
        senses, charted_count = (
            self._describe_senses(ranked),
            sum(sense.is_charted for sense in ranked),
        )
        sense_indices = {sense["id"]: s for s, sense in enumerate(senses)}
        usages = {
            name: table[name].to_numpy() for name in ("number", "x", "y", "typicality", "novelty")
        }
        usages["p"] = np.array([self.periods.index(p) for p in table["period"].tolist()], int)
        usages["s"] = np.array([sense_indices.get(s, -1) for s in table["sense"].tolist()], int)
        usages["drawn"] = np.minimum(usages["s"], charted_count)
        pairs = self._get_word_rows("pairs", word)[["first", "second", "rating"]].to_numpy(
            copy=True
        )
        # A correction may have left gaps in the usage numbers.
        pairs[:, :2] = np.searchsorted(usages["number"], pairs[:, :2])
        charted = senses[:charted_count] + [
            _combine_senses([s.rows for s in ranked[charted_count:]])
        ] * (len(senses) > charted_count)
        usage_columns = {
            "text": [texts[text] for text in table["text"].tolist()],
            "source": [texts[line] for line in format_citations(table)],
            "date": [texts[date] for date in table["date"].tolist()],
            **{name: table[name].tolist() for name in ("start", "end")},
            **{name: usages[name].tolist() for name in ("p", "s")},
        }
        return {
            "sampled": np.bincount(usages["p"], minlength=len(self.periods)).tolist(),
            "collocates": [row["period_collocates"] for row in sense_records[: len(self.periods)]],
            "senses": charted,
            "rare": senses[charted_count:],
            "names": [sense["name"] for sense in charted],
            "palette": [sense["colour"] for sense in charted],
            "usages": usage_columns,
            "typical": [_select_typical_usages(usages, s) for s in range(len(senses))],
            "novel": _select_novel_usages(table, usages),
            "apart": list(self._describe_set_apart(self._get_word_rows("set_apart", word), table)),
            "map": self._build_map(usages, pairs),
            "matrix": self._build_matrix(usages, pairs),
            "texts": list(texts) if pool is None else None,
        }

    def _describe_senses(self, ranked: list[OrderedSense]) -> Rows:
        senses: Rows = []
        for ordered in ranked:
            rows = ordered.rows
            first, label = rows[0], format_sense_label(rows[0], self.result)
            is_duplicate = any(sense["name"] == label for sense in senses)
            shares = {key: [row[key] for row in rows] for key in _SHARE_COLUMNS if key in first}
            senses.append(
                {"id": first["sense"], "ids": [first["sense"]], "label": first["label"]}
                | {"name": f"{label} ({ordered.key})" if is_duplicate else label}
                | {"key": ordered.key, "colour": ordered.colour}
                | {
                    "whole": format_sense_label(first, self.result, whole=True),
                    "listed": first["listed"],
                }
                | {key: first.get(key, "") for key in _DESCRIPTION_COLUMNS}
                | {
                    "confidence": round_significant(first.get("confidence")),
                    "doubtful": is_doubtful(first),
                }
                | _round_shares(shares)
            )
        return senses

    def _describe_set_apart(
        self, set_apart: pd.DataFrame, usages: pd.DataFrame
    ) -> Iterator[dict[str, Any]]:
        """Yield, for each kind of excluded hit, what it was read as and how often."""
        if set_apart.empty:
            return
        rows, sources = to_records(set_apart), format_citations(set_apart)
        sampled = Counter([*set_apart["period"].tolist(), *usages["period"].tolist()])
        for kind in sorted({row["kind"] for row in rows}):
            indices = [index for index, row in enumerate(rows) if row["kind"] == kind]
            readings, counts = (
                Counter(rows[n][key] for n in indices) for key in ("read_as", "period")
            )
            example = next(
                n for n in indices if rows[n]["read_as"] == readings.most_common(1)[0][0]
            )
            text, start, end = (rows[example][key] for key in ("text", "start", "end"))
            yield {
                "kind": kind,
                "readings": readings.most_common(6),
                "more": max(len(readings) - 6, 0),
                "counts": [[counts[period], sampled[period]] for period in self.periods],
                "example": {
                    "left": text[:start],
                    "hit": text[start:end],
                    "right": text[end:],
                    "source": sources[example],
                },
            }

    def _build_map(
        self, usages: dict[str, np.ndarray], pairs: np.ndarray
    ) -> dict[str, list[int]] | None:
        indices, is_judged = (
            np.flatnonzero(~np.isnan(usages["x"])),
            self.result.record.method.by_people,
        )
        indices = indices[
            :: 1 if is_judged else len(indices) // (400 if self.has_large_maps else 80) + 1
        ]
        if len(indices) < 3:
            return None
        points = np.column_stack([usages["x"], usages["y"]])[indices]
        points = (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
        x, y = (points * 199).round().astype(int).T.tolist()
        map_data = {
            "x": x,
            "y": y,
            "s": usages["drawn"][indices].tolist(),
            "p": usages["p"][indices].tolist(),
        }
        if is_judged:
            related = np.unique(pairs[pairs[:, 2] > 2.5, :2].astype(int), axis=0)
            map_data["a"], map_data["b"] = related[:: len(related) // 600 + 1].T.tolist()
        return map_data

    def _build_matrix(
        self, usages: dict[str, np.ndarray], pairs: np.ndarray
    ) -> dict[str, Any] | None:
        """Encode the ratings among the most rated usages as a row-major string of digits."""
        if not len(pairs):
            return None
        endpoints = pairs[:, :2].astype(int)
        numbers, degrees = np.unique(endpoints, return_counts=True)
        kept = numbers[np.argsort(-degrees, kind="stable")[:80]]
        kept = kept[np.lexsort([usages[name][kept] for name in ("x", "s", "p")])]
        positions = np.full(len(usages["p"]), -1)
        positions[kept] = range(len(kept))
        is_kept = (positions[endpoints] >= 0).all(1)
        sums, counts = np.zeros((2, len(kept), len(kept)))
        np.add.at(sums, tuple(positions[endpoints[is_kept]].T), pairs[is_kept, 2])
        np.add.at(counts, tuple(positions[endpoints[is_kept]].T), 1)
        cells = np.floor((sums + sums.T) / np.maximum(counts + counts.T, 1) + 0.5).astype(np.uint8)
        np.fill_diagonal(cells, 4)
        edges = np.searchsorted(usages["p"][kept], range(len(self.periods) + 1))
        return {
            "size": len(kept),
            "cells": (cells + ord("0")).tobytes().decode(),
            "edges": edges.tolist(),
        }


def _round_shares(shares: dict[str, list[float]]) -> dict[str, Any]:
    """Round ``shares`` for plotting, and add them as integers under ``percent`` for display."""
    percentages = {
        key: [None if isnan(v) else to_percent(v) for v in values] for key, values in shares.items()
    }
    return {key: list(map(round_significant, values)) for key, values in shares.items()} | {
        "percent": percentages
    }


def _combine_senses(ranked: list[Rows]) -> dict[str, Any]:
    total = [sum(row["share"] for row in period) for period in zip(*ranked, strict=True)]
    names = {
        "id": "",
        "ids": [rows[0]["sense"] for rows in ranked],
        "name": OTHER_SENSES_LABEL,
        "whole": OTHER_SENSES_LABEL,
    }
    return (
        names
        | {"colour": OTHER_COLOUR}
        | _round_shares(dict.fromkeys(("share", "low", "high"), total))
    )


def _select_typical_usages(usages: dict[str, np.ndarray], sense: int) -> list[int]:
    """Return up to three of the most typical usages of ``sense``.

    They include one each from the first and the last period in which it has several usages.
    """
    indices = np.flatnonzero(usages["s"] == sense)
    indices = indices[np.argsort(-np.nan_to_num(usages["typicality"][indices]), kind="stable")]
    if not len(indices):
        return []
    periods = usages["p"][indices]
    common_periods = np.flatnonzero(np.bincount(periods) >= min(3, int(np.bincount(periods).max())))
    extremes = [
        int(indices[periods == period][0]) for period in (common_periods[0], common_periods[-1])
    ]
    return sorted(list(dict.fromkeys([*extremes, *indices[:3].tolist()]))[:3])


def _select_novel_usages(table: pd.DataFrame, usages: dict[str, np.ndarray]) -> list[int]:
    """Return the two usages of each period that are least similar to any usage of another."""
    # Headings are excluded: they seem novel only because they have no context.
    texts, lengths = table["text"].tolist(), (table["end"] - table["start"]).tolist()
    has_context = [
        not t.isupper() and len(t.encode()) - n >= 20 for t, n in zip(texts, lengths, strict=True)
    ]
    rated = np.flatnonzero(np.array(has_context, bool) & ~np.isnan(usages["novelty"]))
    rated = rated[np.argsort(-usages["novelty"][rated], kind="stable")]
    periods = usages["p"][rated]
    return [row for period in np.unique(periods) for row in rated[periods == period][:2].tolist()]
