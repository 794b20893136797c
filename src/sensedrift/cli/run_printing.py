"""Print a run's senses and the tables of queries on its hits."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sensedrift.cli.printing import MAX_ROWS, print_lines, print_table

if TYPE_CHECKING:
    import pandas as pd

    from sensedrift.api.result import Result
    from sensedrift.api.tag import Tagged

MAX_LINES = 50
MAX_COLLOCATES = 8


def print_senses(result: Result, words: Sequence[str]) -> None:
    from sensedrift.report.summary_text import to_percent

    summaries = {} if result.findings is None else result.findings.set_index("word")["summary"]
    for word in words[:MAX_ROWS]:
        word_senses, rows = result.senses[result.senses["word"] == word], []
        for sense, periods in word_senses.groupby("sense", sort=False):
            shares = [f"{to_percent(share)}%" if share >= 0 else "" for share in periods["share"]]
            first = periods.iloc[0]
            note = f" [{first['corrected']}]" if first.get("corrected") else ""
            rows.append([sense, *shares, first["label"] + note])
        print_lines("", f"{word}: {summaries.get(word, '')}")
        print_table(["sense", *result.periods, "label"], rows, wrapping=1)
    print_lines(
        *[f"And {len(words) - MAX_ROWS:,} more words. --word shows one."] * (len(words) > MAX_ROWS),
        "",
    )


def print_tag_counts(tags: Tagged, out: Path) -> None:
    counts = tags.counts
    rows = [
        [word, *period_counts, label]
        for (word, _, label), *period_counts in counts.head(4 * MAX_ROWS).itertuples()
    ]
    print_table(["word", *counts.columns, "sense"], rows, wrapping=1)
    print_lines("", *(f"Dropped: {line}" for line in tags.dropped.format_lines()))
    print_lines(f"Wrote {counts.to_numpy().sum():,} hits to {out}.")


def _print_row_count(
    printed_count: int, frame: pd.DataFrame, out: Path | None, row_noun: str
) -> None:
    if out:
        print_lines("", f"Wrote {len(frame):,} {row_noun} to {out}.")
    else:
        print_lines(
            "",
            f"{len(frame):,} {row_noun}."
            + " --out FILE writes them all." * (len(frame) > printed_count),
        )


def print_concordance(frame: pd.DataFrame, out: Path | None, has_context: bool) -> None:
    from rich.cells import cell_len, set_cell_size

    context_width = max((shutil.get_terminal_size((160, 0)).columns - 56) // 2, 15)
    for row in [] if out else frame.head(MAX_LINES).to_dict("records"):
        left, hit, right = (row[name].replace("\n", " ") for name in ("left", "hit", "right"))
        if has_context:
            print_lines("", f"{left}[{hit}]{right}", f"  {row['citation']}. {row.get('label', '')}")
            continue
        left = set_cell_size(left[::-1], context_width)[::-1]
        right = set_cell_size(right, max(context_width + 12 - cell_len(hit), 0))
        print_lines(
            f"{row['date'] or row['period']:<10.10} {left}[{hit}]{right} {row.get('label', ''):.28}"
        )
    _print_row_count(MAX_LINES, frame, out, "lines")


def print_collocations(frame: pd.DataFrame, out: Path | None) -> None:
    rows = []
    for period, period_rows in frame.groupby("period", sort=False):
        strongest = (
            period_rows[period_rows["together"] > 1]
            .nlargest(MAX_COLLOCATES, "log_dice")
            .itertuples()
        )
        cell = ", ".join(f"{r.collocate} {r.log_dice:.1f} ({r.together:,})" for r in strongest)
        rows.append([period, f"{period_rows['hits'].iloc[0]:,}", cell])
    print_table(["period", "hits", "collocate, logDice (together)"], rows, wrapping=1)
    for trend in ("rose", "fell"):
        shares = frame[frame["trend"] == trend].groupby("collocate")["share"]
        names = (shares.max() - shares.min()).nlargest(MAX_COLLOCATES).index
        counts = frame[frame["collocate"].isin(names)].groupby("collocate")["together"]
        if len(names):
            print_lines("")
            print_table(
                [trend, *(row[0] for row in rows)], ([n, *counts.get_group(n)] for n in names)
            )
    _print_row_count(0, frame, out, "rows")


def print_frequencies(frame: pd.DataFrame, out: Path | None) -> None:
    by_sense = frame.groupby(["word", "sense"], sort=False)
    rows = [
        [
            word,
            *(f"{r.per_million:.1f} ({r.hits:,})" for r in sense_rows.itertuples()),
            sense_rows["label"].iloc[0],
        ]
        for (word, _), sense_rows in by_sense
    ]
    print_lines("Per million words (hits)", "")
    print_table(["word", *frame["period"].unique(), "sense"], rows[: 4 * MAX_ROWS], wrapping=1)
    _print_row_count(len(frame), frame, out, "rows")


def print_attestations(frame: pd.DataFrame, out: Path | None) -> None:
    for (word, label, attestation), candidates in (
        [] if out else frame.groupby(["word", "label", "attestation"], sort=False)
    ):
        print_lines("", f"{word}, {label}: {attestation}")
        for row in candidates.to_dict("records"):
            quoted = " ".join(f"{row['left'][-70:]}[{row['hit']}]{row['right'][:70]}".split())
            mark = "*" if row["best"] else " "
            print_lines(f"{mark} {row['credibility']:4.0%}  {row['citation']}", f"        {quoted}")
    print_lines(
        "", "The first credible hit is the best (*). Read the others, and confirm or correct them."
    )
    _print_row_count(len(frame), frame, out, "candidates")
