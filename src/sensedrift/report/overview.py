"""The data of a run's overview: a row per word, the inputs and the methods."""

from collections import defaultdict
from math import isnan
from pathlib import PurePath
from typing import Any

import pandas as pd

from sensedrift.analysis.findings import CHANGED, UNCHANGED, UNDETERMINED
from sensedrift.analysis.verdicts import Reason
from sensedrift.report.evidence import round_significant
from sensedrift.report.figures import COLOURS, build_figure_specs
from sensedrift.report.methods import (
    describe_design,
    describe_word_corrections,
    write_methods_paragraph,
)
from sensedrift.report.paper_tables import format_group_cells
from sensedrift.report.sense_order import Rows, order_senses
from sensedrift.report.summary_text import (
    Summarizer,
    describe_findings,
    drop_redundant_preposition,
    format_count,
    to_percent,
)
from sensedrift.report.verdicts import is_note_in_sentence
from sensedrift.report.workbook import substitute_sense_labels
from sensedrift.results.data import RunData
from sensedrift.results.schema import to_records

RIGHT_TO_LEFT = {"ar", "arc", "ckb", "dv", "fa", "he", "ps", "sd", "syr", "ug", "ur", "yi"}
_NUMERIC_COLUMNS = (
    "score",
    "low",
    "high",
    "p_value",
    "q_value",
    "log_bayes_factor",
    "drift",
    "effect",
)
_MEANING_BY_VERDICT = {True: CHANGED, False: UNCHANGED, None: UNDETERMINED}


def build_overview(result: RunData, people: pd.DataFrame | None = None) -> dict[str, Any]:
    run, texts = result.record, result.record.texts
    paragraph, references = write_methods_paragraph(result)
    return {
        "words": build_word_rows(result, people),
        "periods": [vars(period) for period in texts.periods],
        "ordered": texts.ordered,
        "lang": texts.lang,
        "rtl": texts.lang in RIGHT_TO_LEFT,
        "lemmatised": texts.lemmatised,
        "running": bool(texts.running_text),
        "searched": texts.searched_vocabulary,
        "judged": run.method.by_people,
        "dictionary": run.dictionary,
        "strata": " and ".join(texts.origins.strata) if texts.origins else "",
        # File names only: a report is shared, and paths reveal details of the sender's machine.
        "inputs": list(dict.fromkeys(PurePath(input_file.name).name for input_file in run.inputs)),
        "design": describe_design(texts),
        "accounts": texts.format_accounts(),
        "turnover": [] if result.turnover is None else to_records(result.turnover),
        "finds": [] if result.finds is None else to_records(result.finds),
        "paragraph": paragraph,
        "references": references,
        "specs": build_figure_specs(run),
        "colours": COLOURS,
    }


def _group_by_word(table: pd.DataFrame | None) -> dict[str, Rows]:
    rows_by_word = defaultdict(list)
    for row in [] if table is None else to_records(table):
        rows_by_word[row["word"]].append(row)
    return rows_by_word


def build_word_rows(result: RunData, people: pd.DataFrame | None, only: str | None = None) -> Rows:
    """Return a row per word, most changed first, or just the row of the word ``only``."""
    if only:
        tables = {
            name: table[table["word"] == only]
            for name, table in result.tables.items()
            if name not in ("pairs", "usages", "set_apart")
        }
        result = result.copy_with(tables=tables)
    summarizer, period_indices = (
        Summarizer(result),
        {period: n for n, period in enumerate(result.periods)},
    )
    steps, series, findings = map(_group_by_word, (result.changes, result.series, result.findings))
    senses, groups = (
        _group_by_word(result.senses[["word", "sense", "label", "share"]]),
        build_group_tables(result),
    )
    judged, changed, words = (
        {row["word"]: row for row in ([] if people is None else to_records(people))},
        set(result.changed_words),
        [],
    )
    for word in dict.fromkeys(result.verdicts["word"].tolist()):
        word_steps = sorted(
            steps[word], key=lambda row: (period_indices[row["from"]], period_indices[row["to"]])
        )
        step_rows = [
            _format_row(r, summarizer.summarize_change(r)) | {"between": f"{r['from']} / {r['to']}"}
            for r in word_steps
        ]
        row, summarize = (
            (series[word][0], summarizer.summarize_series)
            if series
            else (word_steps[0], summarizer.summarize_change)
        )
        headline = _format_row(row, summarize(row)) | {
            "brief": drop_redundant_preposition(summarize(row, brief=True))
        }
        verdict: Any = word in changed or headline["changed"]
        phrases = (
            describe_findings(findings[word][0], result)
            if findings
            else (_MEANING_BY_VERDICT[verdict], "", "")
        )
        hits = {row[side]: row[f"uses_{side}"] for row in word_steps for side in ("from", "to")}
        ranked = order_senses(result, word, senses[word])
        charted = [sense for sense in ranked if sense.is_charted]
        words.append(
            headline
            | {"word": word, "changed": verdict, "hits": sum(hits.values())}
            | {"unread": row["reason"] == Reason.SCREENED_OUT}
            | dict(zip(("meaning", "contexts", "frequency"), phrases, strict=True))
            | {
                "summary": findings[word][0]["summary"] if findings else "",
                "labels": [sense.rows[0]["label"] for sense in ranked],
                "spark": [
                    [_to_optional_percent(row["share"]) for row in sense.rows] for sense in charted
                ],
                "palette": [sense.colour for sense in charted],
                "steps": step_rows if series or len(step_rows) > 1 else [],
                "people": _describe_judgments(judged[word], len(period_indices) > 2)
                if word in judged
                else "",
                "corrected": describe_word_corrections(result, word)
                if word in result.record.corrected
                else "",
                "groups": groups.get(word),
            }
        )
    return words


def build_group_tables(result: RunData) -> dict[str, Rows]:
    """Return, for each word, a row per group and counting mode."""
    if result.group_changes is None or result.group_shares is None:
        return {}
    shares: dict[tuple[str, ...], dict[str, Any]] = defaultdict(lambda: defaultdict(dict))
    for row in to_records(result.group_shares):
        cell = shares[row["word"], row["group"], row["counted"]][row["period"]]
        cell["n"] = row[row["counted"]]
        cell.setdefault("shares", {})[row["sense"]] = [
            to_percent(row[k]) for k in ("share", "low", "high")
        ]
    rows_by_word = _group_by_word(substitute_sense_labels(result.group_changes, result))
    return {
        word: [
            {key: row[key] for key in ("group", "counted", "usages")}
            | dict(zip(("changed", "rising", "differs"), format_group_cells(row), strict=True))
            | {
                "column": result.record.grouped_by,
                "periods": shares[word, row["group"], row["counted"]],
            }
            for row in rows
        ]
        for word, rows in rows_by_word.items()
    }


def _to_optional_percent(share: float) -> int | None:
    return None if isnan(share) else to_percent(share)


def _describe_judgments(row: dict[str, Any], has_many_periods: bool) -> str:
    details = format_count(row["judgments"], "judgment")
    if row["shared"]:
        alpha = "all alike" if pd.isna(row["alpha"]) else f"agreement α = {row['alpha']:.2f}"
        details += f"; {format_count(row['shared'], 'pair')} judged by several, {alpha}"
    return f"{row['verdict']} ({details})" + f", in {row['from']} / {row['to']}" * has_many_periods


def _format_row(row: dict[str, Any], summary: str) -> dict[str, Any]:
    row = {"low": row.get("effect_low"), "high": row.get("effect_high")} | row
    return {name: round_significant(row.get(name), 6) for name in _NUMERIC_COLUMNS} | {
        "changed": row["changed"],
        "story": drop_redundant_preposition(summary),
        "note": "" if is_note_in_sentence(row) else drop_redundant_preposition(row["note"]),
    }
