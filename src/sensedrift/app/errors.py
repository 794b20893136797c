"""The app's errors, and the library's messages reworded for its page."""

import re
from pathlib import Path

from sensedrift.errors import InputError

_CONTROLS = {
    "text-column": "The text is in",
    "date-column": "The date is in",
    "group-column": "The column",
    "encoding": "Encoding",
    "lang": "Language",
    "where": "Only documents with",
    "metadata": "A table that adds columns",
    "split": "A new period begins in",
    "every": "Years in a period",
    "words": "The words",
    "exact": "Only the forms as typed",
    "match-case": "Only with the capitals as typed",
    "exclude": "Phrases to leave out",
    "max-uses": "Usages to sample",
    "by": "Who changed first",
}
"""The label of the page's control for each command-line option."""
_REWRITES = {
    r"Name it with --text-column": "Choose it under --text-column",
    r"with --date-column": "under --date-column",
    r"Name its encoding with --encoding": "Type its name under --encoding",
    r"(?:say|needs) --encoding ([\w-]+)": r"type \1 under --encoding",
    r"Use --lang ([\w-]+), or if '([\w-]+)' is right[^.]*": r"Type \1 or \2 under --lang",
    r"--(split|every) (\d+)": r"\2 under --\1",
    r"Name the words with --words, or lower --min-uses": "Type some words instead",
    r"Choose them with --words": "Type fewer words",
    r"Give --by": "Choose a column under “A panel or row for each”",
    r"Try --table changes": "Choose “scores and tests”",
}
_QUOTED_OR_OPTION = re.compile(r"(?<!\w)'[^']*'(?!\w)|(?<![\w-])--([a-z]+(?:-[a-z]+)*)")
_SAVE_AS = {
    ".xls": "an Excel workbook (.xlsx) or as CSV UTF-8",
    ".doc": "a Word document (.docx)",
    ".rtf": "a Word document (.docx) or as plain text (.txt)",
}


class StaleError(InputError):
    """The page acted on something that has changed since it was shown."""


def reword_message(message: str, study_directory: Path | None = None) -> str:
    """Name controls instead of options, and uploaded files by their own names.

    A sentence that refers to the manual, or to an option without a control, is removed.
    """
    if study_directory:
        for name in "texts", "table":
            directory = re.escape(str(study_directory / name))
            message = re.sub(rf"{directory}[/\\]", "", message)
            message = re.sub(directory, "The study", message)
    for pattern, replacement in _REWRITES.items():
        message = re.sub(pattern, replacement, message)
    first, *others = re.split(r"(?<=\.) +(?=[A-Z-])", message)
    kept = " ".join([first, *filter(_applies_to_app, others)])
    return _QUOTED_OR_OPTION.sub(
        lambda match: f"“{_CONTROLS[match[1]]}”" if match[1] in _CONTROLS else match[0], kept
    )


def _applies_to_app(sentence: str) -> bool:
    options = set(_QUOTED_OR_OPTION.findall(sentence)) - {""}
    return options <= _CONTROLS.keys() and not re.search(r"\bdocs/\w+\.md", sentence)


def get_conversion_advice(names: list[str]) -> str:
    """Return how to save the files among ``names`` that have an old office format, or ""."""
    by_suffix = {Path(name).suffix.lower(): name for name in reversed(names)}
    return " ".join(
        f"Open {by_suffix[suffix]}, choose Save As, save it as {target}, and add that file."
        for suffix, target in _SAVE_AS.items()
        if suffix in by_suffix
    )
