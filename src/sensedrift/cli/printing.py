"""Print results to the terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from sensedrift.api.index import IndexSummary
    from sensedrift.api.inspect import Inspection
    from sensedrift.api.result import Result
    from sensedrift.evaluation.evaluate import Evaluation
    from sensedrift.evaluation.thresholds import ThresholdFit
    from sensedrift.results.record import TextsRecord

MAX_ROWS = 30


def _strip_control_characters(text: object) -> str:
    """Replace control characters, so that corpus text can't inject escape sequences."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def print_lines(*lines: str) -> None:
    for line in lines:
        print(_strip_control_characters(line))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], wrapping: int = 0) -> None:
    """Print a table. The last ``wrapping`` columns may span several lines."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rich_table = Table(box=None, pad_edge=False)
    for column, name in enumerate(header):
        rich_table.add_column(
            Text(_strip_control_characters(name)),
            no_wrap=column < len(header) - wrapping,
            overflow="fold",
        )
    for row in rows:
        rich_table.add_row(*(Text(_strip_control_characters(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print(rich_table)


def _print_corpus_notes(texts: TextsRecord) -> None:
    from sensedrift.report.methods import describe_design

    print_lines(*describe_design(texts))
    for title, lines in texts.format_accounts().items():
        print_lines(*(f"{title}: {line}" for line in lines))
    if texts.lemmatised is False:
        print_lines(
            f"There is no lemmatiser for '{texts.lang}': only the forms as typed were counted."
        )


def _format_score(row: Mapping[Any, Any]) -> str:
    if isnan(row["score"]):
        return ""
    low, high = (row.get(end, row.get(f"effect_{end}")) for end in ("low", "high"))
    return f"{row['score']:.2f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")


def _format_change_time(row: Mapping[Any, Any]) -> str:
    if "from" in row:
        return f"{row['from']} / {row['to']}"
    time = row.get("stands_apart") or row.get("when", "")
    return f"{row.get('shape', '')} {time}".strip() if row["changed"] else ""


def print_result(run: Result, out: Path | None) -> None:
    from sensedrift.report.summary_text import Summarizer, drop_redundant_preposition
    from sensedrift.report.verdicts import format_short_verdict

    stories, verdicts, texts = Summarizer(run), run.verdicts, run.record.texts
    is_search, is_series = texts.searched_vocabulary, run.series is not None
    # Among a thousand words, the highest scores that aren't significant are mostly noise.
    displayed = verdicts[verdicts["changed"].fillna(False)] if is_search else verdicts
    if (finds := run.finds) is not None:
        displayed = finds[["word"]].merge(displayed)
    displayed = displayed.head(MAX_ROWS if is_search else 4 * MAX_ROWS)
    has_many_periods = len(run.periods) > 2
    rows = [
        [
            row["word"],
            *[_format_change_time(row)] * has_many_periods,
            _format_score(row),
            format_short_verdict(row),
        ]
        + [stories.format_share_change(row, column) for column in ("rising", "falling")]
        for row in displayed.to_dict("records")
    ]
    sense_headers = (
        ["rising sense", "falling sense"] if texts.ordered else ["more in 2nd", "more in 1st"]
    )
    time_header = "periods" if not is_series else "when" if texts.ordered else "stands apart"
    print_lines("", f"{', '.join(run.periods)} (language: {texts.lang})", "")
    if rows:
        print_table(
            ["word", *[time_header] * has_many_periods, "score (95%)", "changed", *sense_headers],
            rows,
            wrapping=2,
        )
    with_notes = displayed.query("note != ''").drop_duplicates(["word", "note"])
    print_lines(
        "",
        *(
            f"{word}: {drop_redundant_preposition(note)}"
            for word, note in with_notes[["word", "note"]].to_numpy()
        ),
    )
    print_lines(f"{len(run.changed_words):,} of {verdicts['word'].nunique():,} words changed.")
    if "too_few" in list(displayed.get("assurance", ())):
        print_lines("'no: too few' means that the texts are too few to rule a change out.")
    if is_series:
        print_lines("These verdicts are on all periods together, as in series.csv.")
    if finds is not None:
        _print_finds(finds)
    if run.turnover is not None and len(run.turnover):
        print_lines(
            f"{run.turnover['word'].nunique():,} words appeared or vanished: see turnover.csv."
        )
    _print_findings(run, list(displayed["word"].unique()))
    _print_corpus_notes(texts)
    if corrected := run.record.corrected:
        print_lines(f"These words show a person's corrections: {', '.join(corrected)}.")
    print_lines(*run.notes)
    if out:
        # Saving deletes the previous report, and only logs a failure to write the new one.
        report = out / "report.html"
        advice = f"Open {report} for the evidence. " if report.is_file() else ""
        print_lines(f"{advice}Every row is in {out / 'changes.csv'}.")


def _print_finds(finds: pd.DataFrame) -> None:
    from sensedrift.analysis.search.finds import UNCONFIRMED

    groups = finds[finds["changed_with"] != ""].groupby("changed_with", sort=False)["word"]
    print_lines(
        *(
            f"Changed together, beside {collocate}: {', '.join(words)}"
            for collocate, words in [*groups][:5]
        )
    )
    if unconfirmed := finds["word"][finds["status"] == UNCONFIRMED].tolist():
        print_lines(f"Unconfirmed, but worth a look: {', '.join(unconfirmed)}.")


def _print_findings(run: Result, words: list[str]) -> None:
    from sensedrift.report.paper_tables import build_paper_table

    if run.findings is not None and words:
        header, *rows = build_paper_table(run, "findings", words)
        print_lines("")
        print_table([name.lower() for name in header], rows, wrapping=3)
    if run.group_changes is not None and words:
        header, *rows = build_paper_table(run, "groups", words)
        print_lines("", f"By {run.record.grouped_by}, the earliest change first:")
        print_table([name.lower() for name in header], rows[: 2 * MAX_ROWS], wrapping=2)
        print_lines(
            "group_changes.csv and group_shares.csv have all groups, also counted by speakers."
        )
    print_lines("")


def print_inspection(summary: Inspection) -> None:
    texts, counts = summary.texts, summary.counts
    print_lines(f"Language: {texts.lang}", "")
    periods = [[p.name, f"{p.documents:,}", f"{p.words:,}"] for p in texts.periods]
    print_table(["period" if texts.ordered else "group", "documents", "words"], periods)
    if len(summary.sentences):
        print_lines("", "Sentences as read:")
    for period, document, date, text in summary.sentences.itertuples(index=False):
        print_lines(f"  [{period}] {document}, {date or 'no date'}", f"    {text}")
    if texts.searched_vocabulary:
        print_lines("", f"{len(counts):,} words are frequent enough to be searched.")
        counts = counts.loc[counts.sum(axis=1).nlargest(MAX_ROWS // 2).index]
    if len(counts):
        print_lines("")
        print_table(["word", *counts.columns], counts.itertuples())
    if len(forms := summary.forms.sum(axis=1)):
        print_lines("", "Forms that were counted:")
    for word in counts.index.intersection(forms.index.unique("word")):
        form_counts = [f"{form} {count:,}" for form, count in forms[word].items()]
        overflow = [f"and {len(form_counts) - MAX_ROWS} more"] * (len(form_counts) > MAX_ROWS)
        print_lines(f"  {word}: {', '.join(form_counts[:MAX_ROWS] + overflow)}")
    print_lines("")
    _print_corpus_notes(texts)
    if not texts.dropped.entries:
        print_lines("Nothing was dropped.")
    if len(periods) < 2:
        print_lines(
            "A comparison needs two periods: two inputs, a group column, or dates and --split."
        )


def print_index(summary: IndexSummary) -> None:
    sizes = summary.file_count, summary.document_count, summary.word_count
    print_table(
        ["language", "files", "documents", "words"], [[summary.lang, *(f"{n:,}" for n in sizes)]]
    )
    print_lines("", *(f"Dropped: {line}" for line in summary.dropped.format_lines()))
    print_lines(f"Give {summary.directory} as the input of any command.")


def print_evaluation(scores: Evaluation) -> None:
    metrics = {
        "Spearman": scores.spearman,
        "Accuracy": scores.accuracy,
        "Balanced accuracy": scores.balanced_accuracy,
        "F1": scores.f1,
        "Majority baseline": scores.majority and f"{scores.majority:.3f}",
    }
    print_table(["measure", "value (95% interval)"], [row for row in metrics.items() if row[1]])
    print_lines("", f"{len(scores.table)} gold words, {len(scores.unscored)} unscored.")
    if scores.unscored:
        print_lines(f"Ranked last and counted as wrong: {', '.join(scores.unscored[:MAX_ROWS])}")


def print_threshold_fit(threshold_fit: ThresholdFit) -> None:
    print_lines(f"Learnt on: {', '.join(threshold_fit.held_out)}", "")
    print_table(
        ["from", "threshold", "accuracy on the other words, by the threshold alone"],
        [
            [
                "Bayesian optimisation",
                f"{threshold_fit.threshold:.4f}",
                f"{threshold_fit.accuracy:.3f}",
            ],
            [
                "Exact sweep",
                f"{threshold_fit.swept_threshold:.4f}",
                f"{threshold_fit.swept_accuracy:.3f}",
            ],
            ["Sweep of the other words themselves", "", f"{threshold_fit.ceiling:.3f}"],
        ],
    )
