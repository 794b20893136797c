"""Tables for a paper, in Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from sensedrift.errors import InputError
from sensedrift.report.summary_text import describe_findings, format_sense_label, to_percent
from sensedrift.report.verdicts import Row, format_short_verdict
from sensedrift.report.workbook import substitute_sense_labels
from sensedrift.results.data import RunData

PAPER_TABLES = ("findings", "senses", "changes", "groups")
Cells = Sequence[str]
LINE_LENGTH, SMALL_LINE_LENGTH = 66, 74
"""Characters per line of an article, at normal and at footnote size."""
_LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
}


def build_paper_table(result: RunData, name: str, words: Sequence[str]) -> list[Cells]:
    """Return the header followed by the rows."""
    builders = {
        "findings": _build_findings_table,
        "senses": _build_senses_table,
        "changes": _build_changes_table,
        "groups": _build_groups_table,
    }
    if name not in builders:
        raise InputError(f"--table is one of {', '.join(PAPER_TABLES)}.")
    return [[" ".join(cell.split()) for cell in row] for row in builders[name](result, words)]


def render_markdown(rows: Sequence[Cells]) -> str:
    lines = [
        " | ".join(re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row) for row in rows
    ]
    lines.insert(1, " | ".join(["---"] * len(rows[0])))
    return "".join(f"| {line} |\n" for line in lines)


def render_latex(rows: Sequence[Cells]) -> str:
    """Render a table that needs booktabs and tabularx. A wide one is set small and wrapped."""
    lines = [
        " & ".join(cell.translate(str.maketrans(_LATEX_ESCAPES)) for cell in row) + r" \\"
        for row in rows
    ]
    body = [r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"]
    columns = list(zip(*rows, strict=True))
    lengths = [max(map(len, cells)) for cells in columns]
    if sum(length + 2 for length in lengths) <= LINE_LENGTH:
        table = [rf"\begin{{tabular}}{{{'l' * len(columns)}}}", *body, r"\end{tabular}"]
    else:
        specifiers = "".join(
            rf">{{\raggedright\arraybackslash\hsize={weight:.3f}\hsize}}X"
            for weight in _compute_column_weights(columns, lengths)
        )
        table = [
            r"{\footnotesize\setlength{\tabcolsep}{3pt}%",
            rf"\begin{{tabularx}}{{\linewidth}}{{{specifiers}}}",
            *body,
            r"\end{tabularx}}",
        ]
    return "\n".join([r"% \usepackage{booktabs,tabularx}", *table, ""])


def _compute_column_weights(columns: Sequence[Cells], lengths: Sequence[int]) -> list[float]:
    """Each column fits its longest word, and the spare width goes to those with the most to wrap.

    The weights have a mean of 1, as tabularx requires.
    """
    minimums = np.array([max(map(len, " ".join(cells).split()), default=0) for cells in columns])
    excess = np.array(lengths) - minimums + 1e-6
    spare = max(SMALL_LINE_LENGTH - (minimums + 2).sum(), 0)
    widths = minimums + 1 + spare * excess / excess.sum()
    return list(widths / widths.mean())


def _select_rows(
    result: RunData, name: str, words: Sequence[str], missing_message: str = ""
) -> list[Row]:
    if (table := result.tables.get(name)) is None:
        raise InputError(missing_message)
    word_indices = {word: index for index, word in enumerate(words)}
    rows = substitute_sense_labels(table[table["word"].isin(words)], result).to_dict("records")
    return sorted(rows, key=lambda row: word_indices[row["word"]])


def _build_findings_table(result: RunData, words: Sequence[str]) -> Iterator[Cells]:
    yield "Word", "Meaning", "Contexts", "Frequency"
    for row in _select_rows(
        result, "findings", words, "This run has no findings. Try --table changes."
    ):
        yield row["word"], *describe_findings(row, result)


def _build_senses_table(result: RunData, words: Sequence[str]) -> Iterator[Cells]:
    yield "Word", "Sense", *result.periods
    for word in words:
        rows, count = _select_rows(result, "senses", [word]), len(result.periods)
        for first in range(0, len(rows), count):
            shares = [
                "–"
                if isnan(r["share"])
                else "{}% ({}–{})".format(*(to_percent(r[k]) for k in ("share", "low", "high")))
                for r in rows[first : first + count]
            ]
            yield (
                "" if first else word,
                format_sense_label(rows[first], result, whole=True),
                *shares,
            )
        sizes = result.usages["period"][result.usages["word"] == word].value_counts()
        yield "" if rows else word, "Usages", *(f"{sizes.get(p, 0):,}" for p in result.periods)


def _format_p_value(value: float) -> str:
    return "–" if isnan(value) else "< 0.001" if value < 0.001 else f"{value:.2g}"


def _build_changes_table(result: RunData, words: Sequence[str]) -> Iterator[Cells]:
    yield "Word", "Periods", "Hits", "Score (95%)", "q", "Changed", "Rising sense"
    for row in _select_rows(result, "changes", words):
        score = "–" if isnan(row["score"]) else "{score:.2f} ({low:.2f}–{high:.2f})".format_map(row)
        sides = "{from} / {to}".format_map(row), "{uses_from:,} / {uses_to:,}".format_map(row)
        yield (
            row["word"],
            *sides,
            score,
            _format_p_value(row["q_value"]),
            format_short_verdict(row),
            row["rising"],
        )


def _build_groups_table(result: RunData, words: Sequence[str]) -> Iterator[Cells]:
    yield "Word", "Group", "Usages", "Changed", "Rising sense", "Differs from the others"
    for row in _select_rows(result, "group_changes", words, "This run has no groups. Give --by."):
        if row["counted"] == "usages":
            yield row["word"], row["group"], f"{row['usages']:,}", *format_group_cells(row)


def format_group_cells(row: Row) -> tuple[str, str, str]:
    """Return when the group changed, its rising sense, and whether it differs from the others."""
    answers = {True: "yes", False: "no", None: "can't tell"}
    interval = " to ".join(dict.fromkeys([row["when_low"], row["when_high"]]))
    when = row["when"] + f" ({interval})" * (interval not in ("", row["when"]))
    differs = answers[row["differs"]]
    if row["differs"] and row["difference_when"]:
        differs += f", most in {row['difference_when']}"
    return (
        (when, row["rising"], differs) if row["changed"] else (answers[row["changed"]], "", differs)
    )
