"""``export``: write a result as a workbook, a table, a figure, a report or vectors."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sensedrift.api.result import Run, resolve_run
from sensedrift.corpus.files import PathLike
from sensedrift.errors import InputError
from sensedrift.report.paper_tables import build_paper_table, render_latex, render_markdown
from sensedrift.report.print_figures import FIGURE_SUFFIXES
from sensedrift.report.workbook import save_workbook
from sensedrift.results.spreadsheet import write_atomically


def export(
    run: Run,
    out: PathLike,
    *,
    words: str | Iterable[str] | None = None,
    table: str = "findings",
    kind: str = "shares",
    by: str | None = None,
    counted: str = "usages",
) -> None:
    """Write a run in the format that the suffix of ``out`` selects.

    Args:
        run: A result or a run directory.
        out: The file to write. .xlsx is a workbook of all tables, .md and .tex are one ``table``,
            .html is the report, .svg, .pdf and .png are a figure, and .npz has the usages' ``id``
            and ``vectors``.
        words: The words to export. The default is all of the run's words.
        table: For .md and .tex: ``findings``, ``senses``, ``changes`` or ``groups``.
        kind: For a figure: ``shares``, ``frequency``, ``map`` or ``matrix``.
        by: A metadata column to group the usages by.
        counted: Whether a figure with ``by`` counts ``usages`` or ``speakers``.

    Example:
        sensedrift.export("run", "figure.pdf", words="energy,record")
    """
    result, path = resolve_run(run), Path(out)
    result.check_output(path)
    selected_words, suffix = result.select_words(words), path.suffix.lower()
    if suffix in FIGURE_SUFFIXES:
        result.figure(selected_words, path, kind, by, counted)
        return
    result = result.by(by, selected_words) if by else result
    if suffix == ".xlsx":
        save_workbook(result, None if words is None else selected_words, path)
    elif suffix in (".md", ".tex", ".html"):
        if suffix == ".html":
            text = result.report(
                result.read_human_verdicts(result.live.folder) if result.live.folder else None
            )
        else:
            text = (render_markdown if suffix == ".md" else render_latex)(
                build_paper_table(result, table, selected_words)
            )
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(text, "utf-8")
    elif suffix == ".npz":
        is_selected, vectors = (
            result.usages["word"].isin(selected_words).to_numpy(),
            result.vectors(),
        )
        columns = {
            c: result.usages[c][is_selected].to_numpy(str)
            for c in ("id", "word", "period", "sense")
        }
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez(file, vectors=vectors[is_selected], **columns)
    else:
        raise InputError(
            f"--out ends in .xlsx, .md, .tex, .html, .npz or {', '.join(FIGURE_SUFFIXES)}."
        )
