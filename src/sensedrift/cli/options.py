"""The options that commands share. Their names are those of ``Settings``."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from sensedrift.settings import Settings


def make_option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar)


def to_keywords(arguments: dict[str, Any], *positional: str) -> dict[str, Any]:
    """Convert a command's arguments, except ``positional``, to its function's keywords."""
    options = {name: value for name, value in arguments.items() if name not in positional}
    options["progress"] = not options.pop("quiet")
    return options


def add_settings[F: Callable[..., None]](*names: str) -> Callable[[F], F]:
    """Give a command that takes ``**settings`` an option for each of these fields of ``Settings``.

    The option of ``max_uses`` is ``MaxUses`` in this module, and its default is the field's.
    """

    def decorate(command: F) -> F:
        *parameters, _ = signature(command).parameters.values()
        for name in names:
            default = None if (value := getattr(Settings, name)) == () else value
            annotation = globals()[name.title().replace("_", "")]
            kind = Parameter.KEYWORD_ONLY
            parameters.append(Parameter(name, kind, default=default, annotation=annotation))
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...",
        help="Files or folders. Several are a period each; one carries its own dates or groups.",
    ),
]
Run = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished run.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the run to.")]
Words = Annotated[
    str | None,
    typer.Option(metavar="A,B,C", help="The words to compare. Left out, all are searched."),
]
Targets = Annotated[Path | None, typer.Option(metavar="FILE", help="A file with a word a line.")]
Seed = Annotated[int, typer.Option(help="Seeds the sampling and the tests.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]

Lang = Annotated[str | None, make_option("The language, such as en or de. Left out, detected.")]
ForceLang = Annotated[
    bool, make_option("Keep --lang though the text looks otherwise.", "--force-lang")
]
Split = Annotated[
    str | None, make_option("Years or dates at which a period begins.", metavar="1900,1950")
]
Every = Annotated[int | None, make_option("Periods of this many years.", metavar="YEARS")]
Groups = Annotated[bool, make_option("The inputs have no order: compare every two.", "--groups")]
TextColumn = Annotated[str | None, make_option("A table's column of texts.")]
DateColumn = Annotated[str | None, make_option("A table's column of dates.")]
GroupColumn = Annotated[str | None, make_option("A table's column of groups, such as genres.")]
Encoding = Annotated[str | None, make_option("Needed unless it is UTF-8, UTF-16 or Windows-1252.")]
Lemmatiser = Annotated[
    str | None, make_option("A spaCy pipeline that finds lemmas in context.", metavar="PIPELINE")
]
Unit = Annotated[
    str | None,
    make_option("Texts that share this column count as one source; or none.", metavar="COLUMN"),
]
ControlFor = Annotated[
    str | None,
    make_option(
        "Compare within each value of this column, as of a genre; or none.", metavar="COLUMN"
    ),
]
Where = Annotated[
    list[str] | None,
    make_option("Only documents with one of these values. Repeatable.", metavar="COLUMN=A,B"),
]
Metadata = Annotated[
    Path | None,
    make_option("A table that adds columns, such as each country's bloc.", metavar="FILE"),
]
By = Annotated[
    str | None, make_option("Follow each value of this column over time.", metavar="COLUMN")
]
Exact = Annotated[
    bool, make_option("Count only the forms as typed: no inflections or variants.", "--exact")
]
MatchCase = Annotated[
    bool, make_option("Count only forms with the capitals as typed.", "--match-case")
]
Exclude = Annotated[
    str | None, make_option("Phrases in which a word doesn't count.", metavar="PHRASE,PHRASE")
]
Also = Annotated[
    str | None,
    make_option("In a search: words to read in full, whatever is found.", metavar="A,B,C"),
]
MaxUses = Annotated[int, make_option("Usages sampled per word and period; 0 takes all.")]
MinUses = Annotated[
    int | None,
    make_option("Usages a period below which a word isn't scored: 5, or in a search 30."),
]

Method = Annotated[str, make_option("senses, sscs (Tang et al.), polya (Aida et al.), apd or prt.")]
Model = Annotated[
    str | None,
    make_option("accurate (the default), fast, or a Hugging Face encoder or its folder."),
]
Dictionary = Annotated[
    Path | None, make_option("WN-LMF, wiktextract, or a table of word and gloss.", metavar="FILE")
]
FetchDictionary = Annotated[
    str | None,
    make_option("Download one for the language: wiktionary or wordnet.", metavar="SOURCE"),
]
SenseVectors = Annotated[
    str | None,
    make_option("For sscs: an LMMS or ARES file, or 'lesk' for the baseline.", metavar="FILE"),
]
Measure = Annotated[
    str, make_option("For sscs: js, kl, bray-curtis, canberra, chebyshev, cosine or euclidean.")
]
TopK = Annotated[int, make_option("For sscs: how many senses share a usage.")]
Alpha = Annotated[float, make_option("The Pólya test's Dirichlet parameter.")]
Prior = Annotated[float, make_option("The Pólya test's prior probability of change.")]
Blocks = Annotated[
    int, make_option("3 counts every judgment once; 4 takes a symmetric matrix of medians.")
]
Window = Annotated[int, make_option("Tokens of context that the encoder reads.")]

Threshold = Annotated[float | None, make_option("The least score that counts as a change.")]
Significance = Annotated[float, make_option("The false discovery rate; 1 asks for no test.")]

Device = Annotated[str, make_option("auto, cpu, cuda or mps.")]
Precision = Annotated[str, make_option("auto, int8, bf16, fp16 or fp32.")]
Cluster = Annotated[
    str | None,
    make_option("A Dask scheduler to work on, or slurm:N for N jobs.", metavar="ADDRESS"),
]

Port = Annotated[int, typer.Option(min=0, max=65535, help="Left out, any free port.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]
