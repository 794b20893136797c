"""What is particular to a language, as its file gives it. docs/languages.md has the fields."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from sensedrift.errors import InputError

BUNDLED_DIRECTORY = Path(__file__).parents[1] / "data/languages"
Rule = tuple[re.Pattern[str], str]
"""A pattern, and what takes its place."""
Reading = tuple[re.Pattern[str], str, re.Pattern[str]]
"""A pattern for a form, the further lemma that it gives, and a pattern for the lemmatiser's own."""
_WORD_LISTS = (
    "prefixes", "grammar_words", "particles", "conjunctions", "distinct", "clitics",
    "before_nouns", "before_verbs", "endings", "joining_prefixes",
)  # fmt: skip
_RULE_LISTS = ("patterns", "same", "certain", "spellings", "doubtful", "obsolete")


@dataclass(frozen=True)
class Rules:
    name: str = ""
    lemmatisers: tuple[str, ...] = ()
    segmenter: str = ""
    capitalises_nouns: bool = False
    suffixed_articles: bool = False
    dotless_i: bool = False
    optional_diacritics: bool = False
    hyphenates_clitics: bool = False
    inner_marks: str = ""
    converters: tuple[str, ...] = ()
    letters: dict[str, str] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)
    patterns: tuple[Rule, ...] = ()
    same: tuple[Rule, ...] = ()
    distinct: tuple[str, ...] = ()
    certain: tuple[Rule, ...] = ()
    spellings: tuple[Rule, ...] = ()
    doubtful: tuple[Rule, ...] = ()
    obsolete: tuple[Rule, ...] = ()
    clitics: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()
    lemma_marks: str = ""
    second_readings: tuple[Reading, ...] = ()
    hidden_lemmas: tuple[Reading, ...] = ()
    before_nouns: tuple[str, ...] = ()
    before_verbs: tuple[str, ...] = ()
    particles: tuple[str, ...] = ()
    conjunctions: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    joining_prefixes: tuple[str, ...] = ()
    grammar_words: tuple[str, ...] = ()
    infinitives: tuple[str, ...] = ()


def find_rules_file(code: str) -> Path | None:
    """The user's own comes first."""
    folders = [
        *map(Path, filter(None, [os.environ.get("SENSEDRIFT_LANGUAGES")])),
        BUNDLED_DIRECTORY,
    ]
    return next((path for folder in folders if (path := folder / f"{code}.toml").is_file()), None)


def read_rule_fields(code: str) -> dict[str, Any]:
    """The file's fields, over those of the bundled language that it is ``like``."""
    if not (path := find_rules_file(code)):
        return {"lemmatisers": [code]} if code in SUPPORTED_LANGUAGES else {}
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
        like = given.pop("like", None)
        return (
            tomllib.loads((BUNDLED_DIRECTORY / f"{like}.toml").read_text("utf-8")) if like else {}
        ) | given
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read the language's file {path}: {error}.") from error


def load_rules(code: str) -> Rules:
    fields = read_rule_fields(code)
    try:
        for name, value in fields.items():
            if name in _WORD_LISTS:
                fields[name] = tuple(value.split())
            elif name in _RULE_LISTS:
                fields[name] = tuple((re.compile(old), new) for old, new in value)
            elif name in {"second_readings", "hidden_lemmas"}:
                fields[name] = tuple((re.compile(a), new, re.compile(b)) for a, new, b in value)
            elif name == "lemma_marks":
                re.compile(value)
            elif isinstance(value, list):
                fields[name] = tuple(value)
        return Rules(**fields)
    except (TypeError, ValueError, AttributeError, re.error) as error:
        raise InputError(
            f"{find_rules_file(code)} has a field that isn't right: {error}."
        ) from error
