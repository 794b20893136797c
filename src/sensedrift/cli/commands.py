"""The main commands. Each imports its dependencies lazily, so that help is fast."""

import shutil
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

import sensedrift
from sensedrift.cli import options as o
from sensedrift.cli import printing, run_commands
from sensedrift.errors import InputError
from sensedrift.settings import Settings

_READING_SETTINGS = (
    "lang", "force_lang", "text_column", "date_column", "group_column", "encoding", "lemmatiser",
    "cluster",
)  # fmt: skip
_SELECTING_SETTINGS = (
    "split", "every", "groups", "where", "metadata", "unit", "control_for", "exact", "match_case",
    "exclude", "min_uses",
)  # fmt: skip
app = typer.Typer(
    help="Which words changed meaning between these texts, in what way, and how sure can I be?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"sensedrift {version('sensedrift')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _to_validated_keywords(arguments: dict[str, Any], *positional: str) -> dict[str, Any]:
    """Convert a command's arguments to keywords, and validate them before any heavy import."""
    arguments = arguments | arguments.get("settings", {})
    Settings.from_arguments(arguments)
    return o.to_keywords(arguments, "settings", *positional)


@app.command(name="app")
def open_app(
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A run to open, or a folder for studies.")
    ] = None,
    port: o.Port = 0,
    browser: o.Browser = True,
) -> None:
    """Do all of it in a browser."""
    from sensedrift.app.server import serve
    from sensedrift.app.workspace import Workspace

    serve(Workspace(directory), port, browser)


@app.command()
def demo(
    out: o.Out = Path("sensedrift-demo"),
    discover: Annotated[
        bool, typer.Option("--discover", help="Search the whole vocabulary, which takes longer.")
    ] = False,
    model: o.Model = None,
    method: o.Method = Settings.method,
    quiet: o.Quiet = False,
) -> None:
    """Compare early and recent State of the Union addresses."""
    keywords = _to_validated_keywords(locals())
    printing.print_result(sensedrift.demo(**keywords), out)


@app.command()
@o.add_settings(*(field.name for field in fields(Settings)))
def compare(
    inputs: o.Inputs,
    out: o.Out,
    words: o.Words = None,
    targets: o.Targets = None,
    model: o.Model = None,
    corrections: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A run whose corrections carry over.")
    ] = None,
    quiet: o.Quiet = False,
    **settings: Any,
) -> None:
    """Find which words changed meaning between periods."""
    keywords = _to_validated_keywords(locals(), "inputs")
    printing.print_result(sensedrift.compare(*inputs, **keywords), out)


@app.command()
@o.add_settings(*_SELECTING_SETTINGS, *_READING_SETTINGS)
def inspect(
    inputs: o.Inputs,
    words: o.Words = None,
    targets: o.Targets = None,
    quiet: o.Quiet = False,
    **settings: Any,
) -> None:
    """Show what is understood of the inputs, without loading a model."""
    keywords = _to_validated_keywords(locals(), "inputs")
    printing.print_inspection(sensedrift.inspect(*inputs, **keywords))


@app.command()
@o.add_settings(*_READING_SETTINGS)
def index(
    inputs: o.Inputs,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new directory, or an index to add the inputs to.")
    ],
    quiet: o.Quiet = False,
    **settings: Any,
) -> None:
    """Read the inputs once, into a directory that every command takes as its input."""
    keywords = _to_validated_keywords(locals(), "inputs")
    printing.print_index(sensedrift.index(*inputs, **keywords))


app.add_typer(run_commands.app)


@app.command()
@o.add_settings(
    "alpha", "prior", "blocks", "split", "every", "groups", "lang", "encoding", "threshold",
    "significance", "seed",
)  # fmt: skip
def judgments(
    wug: Annotated[Path, typer.Argument(metavar="WUG", help="A word usage graph data set.")],
    out: o.Out,
    quiet: o.Quiet = False,
    **settings: Any,
) -> None:
    """Run the Pólya test on people's similarity judgments."""
    keywords = _to_validated_keywords(locals(), "wug")
    printing.print_result(sensedrift.judgments(wug, **keywords), out)


@app.command()
def evaluate(
    run: o.Run,
    gold: Annotated[Path, typer.Option(help="SemEval truth files or a WUG's statistics.")],
    seed: o.Seed = Settings.seed,
) -> None:
    """Hold a finished run against gold data."""
    printing.print_evaluation(sensedrift.evaluate(run, gold, seed))


@app.command()
def threshold(
    run: o.Run,
    gold: Annotated[Path | None, typer.Option(help="Labelled words to learn it from.")] = None,
    value: Annotated[float | None, typer.Option(help="The threshold, if you know it.")] = None,
    held_out: Annotated[int, typer.Option(help="How many labelled words to learn on.")] = 8,
    significance: Annotated[
        float | None, typer.Option(help="A new false discovery rate; 1 asks for no test.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the run with its new verdicts here.")
    ] = None,
    seed: o.Seed = Settings.seed,
) -> None:
    """Give a finished run new verdicts, from a threshold that is given or learnt."""
    if (gold is None) == (value is None):
        raise InputError("Give either --gold or --value.")
    result = sensedrift.load(run)
    if gold:
        fit = sensedrift.tune_threshold(result, gold, held_out, seed)
        printing.print_threshold_fit(fit)
        value = fit.threshold
    result = result.rethreshold(value, significance)
    if out:
        result.save(out)
    printing.print_result(result, out)


@app.command()
def answers(
    run: o.Run,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put task1/ and task2/.")],
) -> None:
    """Write a run in the answer format of SemEval-2020 Task 1."""
    from sensedrift.evaluation.answers import write_answers

    for path in write_answers(sensedrift.load(run), out):
        print(path)


@app.command()
def annotate(
    run: o.Run,
    words: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The words to judge. Left out, the top 20.")
    ] = None,
    port: o.Port = 0,
    browser: o.Browser = True,
) -> None:
    """Judge pairs of usages yourself, in the app."""
    from sensedrift.app.actions import get_open_run
    from sensedrift.app.server import serve
    from sensedrift.app.workspace import Workspace
    from sensedrift.corpus.targets import clean_targets, split_words
    from sensedrift.results.run_directory import read_record

    read_record(run)
    workspace = Workspace(run, None if words is None else clean_targets(split_words(words)))
    get_open_run(workspace, workspace.get_study(workspace.first)).get_session()
    serve(workspace, port, browser, judging=True)


@app.command()
def fetch(
    name: Annotated[str | None, typer.Argument(help="Left out, the names are listed.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Left out, the cache.")] = None,
    mirror: Annotated[str | None, typer.Option(help="Another address that has NAME.zip.")] = None,
) -> None:
    """Download a public data set, and print where it is."""
    from sensedrift.corpus.datasets import DATASETS

    print(sensedrift.fetch(name, out, mirror) if name else "\n".join(DATASETS))


@app.command()
def cache(
    action: Annotated[str, typer.Argument(metavar="[show|clear]", show_default=False)] = "show",
) -> None:
    """Show the cache of indexes and vectors, or clear it."""
    from sensedrift.runtime.cache import get_cache_dir, list_cache_files

    if action not in {"show", "clear"}:
        raise InputError("Say 'sensedrift cache show' or 'sensedrift cache clear'.")
    print(get_cache_dir())
    for path in list_cache_files():
        files = filter(Path.is_file, (path, *path.rglob("*")))
        size = f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"
        if action == "clear":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            size += " cleared"
        print(f"  {path.stem}: {size}")
