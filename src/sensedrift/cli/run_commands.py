"""The commands on a finished run: correcting, tagging, querying and exporting."""

from pathlib import Path
from typing import Annotated

import typer

import sensedrift
from sensedrift.cli import options as o
from sensedrift.cli import printing, run_printing
from sensedrift.cli.options import make_option
from sensedrift.errors import InputError

app = typer.Typer()
Source = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or any texts.")]
Word = Annotated[str, typer.Argument(metavar="WORD")]
RunWords = Annotated[str | None, make_option("Left out, all the run's words.", metavar="A,B,C")]
TableFile = Annotated[
    Path | None, make_option("Write all rows to a .csv, .xlsx or .parquet.", metavar="FILE")
]
Sense = Annotated[str | None, make_option("Only this sense: its id, or how its label begins.")]
Window = Annotated[int, make_option("Words on each side that count as near.")]
Repeatable = list[str] | None


def _parse_assignments(values: Repeatable, flag: str) -> dict[str, str]:
    if invalid := [pair for pair in values or () if "=" not in pair]:
        raise InputError(f"{flag} takes SENSE=TEXT, not '{invalid[0]}'.")
    return {
        sense.strip(): text for sense, _, text in (pair.partition("=") for pair in values or ())
    }


@app.command()
def correct(
    run: o.Run,
    labels: Annotated[
        Path | None, make_option("A table of sense, with id or word and number.", metavar="FILE")
    ] = None,
    word: Annotated[str | None, make_option("The word whose senses the next options name.")] = None,
    rename: Annotated[
        Repeatable, make_option("Give a sense a name. Repeatable.", metavar="SENSE=NAME")
    ] = None,
    gloss: Annotated[
        Repeatable, make_option("Give it another gloss. Repeatable.", metavar="SENSE=TEXT")
    ] = None,
    merge: Annotated[
        Repeatable, make_option("Make these senses one, the first.", metavar="SENSE,SENSE")
    ] = None,
    split: Annotated[
        Repeatable, make_option("Split a sense in two. Repeatable.", metavar="SENSE")
    ] = None,
    finer: Annotated[bool, make_option("Split the loosest sense.", "--finer")] = False,
    coarser: Annotated[bool, make_option("Merge the two nearest senses.", "--coarser")] = False,
    not_this_word: Annotated[
        Repeatable, make_option("Set a whole sense apart.", metavar="SENSE")
    ] = None,
    spread: Annotated[
        bool, make_option("Let labels speak for the usages that are like them.")
    ] = True,
    blind: Annotated[
        bool, make_option("Record that you saw no dates or periods.", "--blind")
    ] = False,
    undo: Annotated[
        bool, make_option("Take back the last correction, or the word's.", "--undo")
    ] = False,
    out: Annotated[
        Path | None, make_option("Leave DIR as it is, and write here.", metavar="DIR2")
    ] = None,
    encoding: o.Encoding = None,
) -> None:
    """Correct senses, and work the verdicts out again. Alone, it lists the senses."""
    keywords = dict(locals())
    keywords |= {
        "rename": _parse_assignments(rename, "--rename"),
        "gloss": _parse_assignments(gloss, "--gloss"),
    }
    keywords["merge"] = [sense for names in merge or () for sense in names.split(",")]
    if not any([labels, rename, gloss, merge, split, finer, coarser, not_this_word, undo, out]):
        result = sensedrift.load(run)
        run_printing.print_senses(result, result.select_words([word] if word else None))
        return
    result = sensedrift.correct(**keywords)
    run_printing.print_senses(result, result.revised)
    printing.print_lines(
        *result.notes, f"Saved in {out or run}." + " --undo takes it back." * (not undo)
    )


@app.command()
def offer(
    run: o.Run,
    out: Annotated[Path, make_option("A .csv or .xlsx to fill in.", metavar="FILE")],
    words: RunWords = None,
    count: Annotated[int, make_option("Usages a word.")] = 20,
) -> None:
    """Write out the usages whose labels would teach the most, without their dates."""
    usages = sensedrift.offer(run, words, count=count, out=out)
    printing.print_lines(
        f"Wrote {len(usages):,} usages to {out}. Under 'sense', give each a sense's id or label, a "
        "new name, or 'not this word'. Then:",
        f"sensedrift correct {run} --labels {out}",
    )


@app.command()
def tag(
    run: o.Run,
    out: Annotated[Path, make_option("A .csv, .xlsx or .parquet.", metavar="FILE")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[INPUT]...", help="Left out, the run's own texts."),
    ] = None,
    words: RunWords = None,
    where: o.Where = None,
    metadata: o.Metadata = None,
    split: o.Split = None,
    every: o.Every = None,
    text_column: o.TextColumn = None,
    date_column: o.DateColumn = None,
    group_column: o.GroupColumn = None,
    encoding: o.Encoding = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Give every hit its sense."""
    keywords = o.to_keywords(locals(), "run", "inputs")
    run_printing.print_tag_counts(sensedrift.tag(run, *inputs or (), **keywords), out)


@app.command()
def concordance(
    source: Source,
    word: Word,
    sense: Sense = None,
    senses: Annotated[bool, make_option("Show every line's sense.", "--senses")] = False,
    sort: Annotated[str, make_option("date, left, right, probability or corpus.")] = "date",
    where: o.Where = None,
    contains: Annotated[str | None, make_option("Only sentences with this text.")] = None,
    near: Annotated[str | None, make_option("Only lines with this collocate.")] = None,
    window: Window = 4,
    context: Annotated[int, make_option("Add so many sentences on each side.")] = 0,
    out: TableFile = None,
    lang: o.Lang = None,
    metadata: o.Metadata = None,
    split: o.Split = None,
    every: o.Every = None,
    text_column: o.TextColumn = None,
    date_column: o.DateColumn = None,
    encoding: o.Encoding = None,
    quiet: o.Quiet = False,
) -> None:
    """Show every hit of a word or a sense in its context."""
    keywords = o.to_keywords(locals())
    run_printing.print_concordance(sensedrift.concordance(**keywords), out, has_context=context > 0)


@app.command()
def collocations(
    source: Source,
    word: Word,
    sense: Sense = None,
    window: Window = 4,
    min_count: Annotated[int, make_option("How often one period must have a collocate.")] = 3,
    where: o.Where = None,
    out: TableFile = None,
    lang: o.Lang = None,
    metadata: o.Metadata = None,
    split: o.Split = None,
    every: o.Every = None,
    text_column: o.TextColumn = None,
    date_column: o.DateColumn = None,
    encoding: o.Encoding = None,
    quiet: o.Quiet = False,
) -> None:
    """Show the words beside a word or a sense, and which rose and fell."""
    keywords = o.to_keywords(locals())
    run_printing.print_collocations(sensedrift.collocations(**keywords), out)


@app.command()
def frequencies(
    run: o.Run,
    words: RunWords = None,
    where: o.Where = None,
    out: TableFile = None,
    quiet: o.Quiet = False,
) -> None:
    """Count each sense in all hits, per million words."""
    keywords = o.to_keywords(locals())
    run_printing.print_frequencies(sensedrift.frequencies(**keywords), out)


@app.command()
def attestations(
    run: o.Run,
    words: RunWords = None,
    count: Annotated[int, make_option("Candidates at each end of time.")] = 3,
    where: o.Where = None,
    out: TableFile = None,
    quiet: o.Quiet = False,
) -> None:
    """Show candidates for each sense's earliest and latest hit."""
    keywords = o.to_keywords(locals())
    run_printing.print_attestations(sensedrift.attestations(**keywords), out)


@app.command()
def export(
    run: o.Run,
    out: Annotated[
        Path,
        make_option(
            "By its ending: .xlsx, .md, .tex, .svg, .pdf, .png, .html or .npz.", metavar="FILE"
        ),
    ],
    words: RunWords = None,
    table: Annotated[
        str, make_option("For .md and .tex: findings, senses, changes or groups.")
    ] = "findings",
    kind: Annotated[str, make_option("For a figure: shares, frequency, map or matrix.")] = "shares",
    by: o.By = None,
    counted: Annotated[str, make_option("With --by: usages or speakers.")] = "usages",
) -> None:
    """Write a workbook, a table or a figure for print."""
    sensedrift.export(**locals())
    printing.print_lines(f"Wrote {out}.")


@app.command()
def repeat(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or its run.json.")],
    out: o.Out,
    add: Annotated[str | None, make_option("Further words.", metavar="A,B,C")] = None,
    max_uses: Annotated[int | None, make_option("Another cap on usages a period.")] = None,
    split: o.Split = None,
    every: o.Every = None,
    by: o.By = None,
    quiet: o.Quiet = False,
) -> None:
    """Make a run again, with its corrections, and perhaps with more words or other periods."""
    keywords = o.to_keywords(locals())
    printing.print_result(sensedrift.repeat(**keywords), out)
