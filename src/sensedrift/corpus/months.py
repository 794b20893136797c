"""The names of months in many languages, from Unicode's locale data."""

from collections import defaultdict
from functools import cache

from babel.dates import get_month_names

LANGUAGES = (
    "en de de_AT fr es it pt ca nl sv da nb is fi et hu pl cs sk sl hr sr sr_Latn ru uk bg el ro "
    "tr lt lv id la"
)


@cache
def _load_month_numbers() -> dict[str, set[int]]:
    numbers_by_name = defaultdict(set, {"sept": {9}, "maerz": {3}, "mrz": {3}})
    for code in LANGUAGES.split():
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, code).items():  # type: ignore[arg-type]
                    name = name.lower().rstrip(".")
                    # One language's abbreviations may be ordinary words in another.
                    if width == "wide" or code in {"en", "de", "fr", "es", "it", "pt", "nl", "ru"}:
                        numbers_by_name[name].add(number)
    return dict(numbers_by_name)


def get_month_numbers(word: str) -> set[int]:
    """Languages may disagree: listopad is October in Croatian and November in Czech."""
    return _load_month_numbers().get(word, set())
