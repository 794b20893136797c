"""The one rule that orders periods by their names, for the command, Python and the app."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sensedrift.corpus.dates import parse_date

Rank = tuple[int, ...]

MAX_YEAR = 9999
_NUMBERED_PERIOD = re.compile(
    r"(?i)(?:(?:corpus|period|time|epoch|era|phase|wave|slice|t|c)[ _-]?)?(\d\d?)(?:\.0)?"
)
# Stage names lie outside the range of years, so "old" < "1900" < "modern".
_STAGE_NAMES = {
    (-MAX_YEAR - 1,): "ancient archaic oldest earliest",
    (-MAX_YEAR, 0): "older earlier",
    (-MAX_YEAR, 1): "old early before past pre prewar classical then historical "
    "alt früh frueh vorher ancien avant antiguo antes vecchio prima oud gammal старый до",
    (MAX_YEAR - 1,): "mid middle during medieval interwar mittel moyen medio pendant durante",
    (MAX_YEAR + 1, 0): "new late after recent modern present post postwar now today current "
    "neu spät spaet nachher nouveau moderne après apres nuevo moderno después despues nuovo dopo "
    "nieuw ny новый после",
    (MAX_YEAR + 1, 1): "newer later contemporary",
    (MAX_YEAR + 1, 2): "newest latest",
}
_STAGE_RANKS = {name: rank for rank, names in _STAGE_NAMES.items() for name in names.split()}
_BEFORE = ("pre", "before", "until", "till", "up to", "to", "vor", "bis", "avant", "antes de", "до")
_RELATIVE_DATE = re.compile(
    rf"({'|'.join(_BEFORE)}|post|after|since|from|nach|ab|seit|après|depuis|desde|после)[ -]?(\d.*)"
)
_PARTS_OF_YEAR = (
    r"\b(q1|early)",
    r"\b(q2|spring)",
    r"\b(q3|summer|mid)",
    r"\b(q4|autumn|fall|late)",
    "winter",
)


class NameOrder(NamedTuple):
    names: list[str]
    """Sorted if the names determine an order, otherwise in the order given."""
    is_determined: bool
    """Whether the names alone determine the order."""
    is_chronological: bool
    """False also for names such as ``region1`` and ``region2``, which sort but aren't times."""


def order_names(names: Sequence[str]) -> NameOrder:
    """Sort period names by date, stage or number, ignoring any affix that all of them share.

    >>> order_names(["texts_new", "texts_old"]).names
    ['texts_old', 'texts_new']
    >>> order_names(["news", "fiction"])
    NameOrder(names=['news', 'fiction'], is_determined=False, is_chronological=False)
    """
    infixes = _strip_common_affixes(names)
    candidates: list[tuple[list[Rank | None], bool]] = [
        ([rank_name(name) for name in names], True),
        ([None if _is_serial_number(part) else rank_name(part) for part in infixes], True),
        ([(int(part),) if _is_serial_number(part) else None for part in infixes], False),
    ]
    for ranks, is_chronological in candidates:
        if len(set(filter(None, ranks))) == len(names):
            ordered = [name for _, name in sorted(zip(ranks, names, strict=True))]
            return NameOrder(ordered, True, is_chronological)
    return NameOrder(list(names), False, False)


def rank_name(name: str) -> Rank | None:
    """Return the position in time of a numbered period, a date or a stage, otherwise None."""
    if numbered := _NUMBERED_PERIOD.fullmatch(name):
        return (int(numbered[1]),)
    if rank := _rank_date(name):
        return rank
    words = re.findall(r"[^\W_]+", name.lower())
    if words[:2] == ["early", "modern"]:
        return (MAX_YEAR,)
    return _STAGE_RANKS.get(words[0]) if words else None


def _rank_date(name: str) -> Rank | None:
    """Rank a name such as ``1850s``, ``pre-1900``, ``since 1945`` or ``spring 2020``."""
    text = name.lower().replace("_", " ")
    if (match := _RELATIVE_DATE.fullmatch(text)) and (date := parse_date(match[2])):
        # Sorts before, or after, every other period that begins on that day.
        return (*date.first, -MAX_YEAR if match[1] in _BEFORE else MAX_YEAR)
    if date := parse_date(name) or parse_date(text):
        parts = (index for index, part in enumerate(_PARTS_OF_YEAR) if re.search(part, text))
        return *date.first, *date.last, next(parts, 0)
    return None


def _is_serial_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 4


def _strip_common_affixes(names: Sequence[str]) -> list[str]:
    """Remove the leading and trailing tokens (words, numbers, separators) that all names share."""
    tokens = [re.findall(r"\d+|[A-Z]?[a-z]+(?![^\W\dA-Z_])|[^\W\d_]+|.", name) for name in names]
    for index in (0, -1):
        while len(tokens) > 1 and all(tokens) and len({row[index] for row in tokens}) == 1:
            for row in tokens:
                del row[index]
    return ["".join(row) for row in tokens]
