"""Extract dates from file and directory names, ignoring serial numbers that resemble years."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.months import get_month_numbers

_YEAR = r"(?:1[0-9]|20)\d\d"
_DATE = re.compile(
    rf"(?<![\dA-Z]){_YEAR}(?:-{_YEAR}|[-_.]?[01]\d[-_.]?[0-3]\d|[-_](?:0[1-9]|1[0-2])(?![KM]\b)|s\b"
    r"|年\d\d?月(?:\d\d?日)?)?(?!\d)"
    r"|(?<!\d)\d{1,4}[ _-]?(?i:bce?)(?![a-z])|(?<!\d)\d\d?(?:st|nd|rd|th)[ _-](?i:century)"
)
_DAY_FIRST = re.compile(rf"(?<!\d)[0-3]?\d([-_.])[0-3]?\d\1{_YEAR}(?!\d)")
_DATE_WITH_MONTH_NAME = re.compile(
    rf"(?<!\d)(\d\d?[ _.-]+)?([^\W\d_]{{3,}})[ _.,-]+(\d\d?[ _.,-]+)?{_YEAR}(?!\d)"
)
_DATE_DIRECTORIES = re.compile(
    rf"(?<![^/])({_YEAR})/(\d\d?|[^\W\d_]{{3,12}})(?:/(0?[1-9]|[12]\d|3[01])(?=/)"
    r"|/(0[1-9]|[12]\d|3[01])(?=\.\w+$)|(?=/))"
)
MAX_YEAR_DISTANCE = 10
"""A number in a file's name that is further from the year of its directory is a serial number."""
_SERIAL_NUMBER = re.compile(
    r"(?i)(?<![a-z])(?:(?:id|no|p)[.#]?|(?:pg|nr|num|img|scan|page|item|etext|ebook)[ _.-]?)\d+"
    # COHA's files are named for a genre, a year and the text's number.
    r"|(?:(?<=^fic_\d{4})|(?<=^mag_\d{4})|(?<=^news_\d{4})|(?<=^nf_\d{4}))_\d{4,}"
)


def extract_path_date(name: str) -> str:
    """Return the date in a file's name, or else in its directories' names, or an empty string."""
    parts = _DATE_DIRECTORIES.sub(_join_date_directories, name).split("/")
    dated = [(date, part) for part in parts if (date := _extract_component_date(part))]
    if len(dated) > 1 and _is_overruled(*dated[-1], *dated[-2]):
        dated.pop()
    return dated[-1][0] if dated else ""


def _is_overruled(date: str, part: str, parent_date: str, parent_part: str) -> bool:
    """Whether the date of an enclosing directory is more exact, or shows a serial number."""
    inner, outer = parse_date(date), parse_date(parent_date)
    if not (inner and outer) or inner.is_within(outer):
        return False
    if outer.is_within(inner) or re.fullmatch(r"\d{4}(-[08])?(\.\w+)*", part):
        return True
    distance = max(inner.first[0] - outer.last[0], outer.first[0] - inner.last[0])
    return date.isdigit() and parent_part == parent_date and distance > MAX_YEAR_DISTANCE


def _join_date_directories(match: re.Match[str]) -> str:
    year, month, day = match[1], match[2], match[3] or match[4]
    numbers = {int(month)} if month.isdecimal() else get_month_numbers(month.lower())
    if len(numbers) != 1 or not 1 <= min(numbers) <= 12:
        return match[0]
    return f"{year}-{min(numbers):02}" + (f"-{day:0>2}" if day else "")


def extract_directory_date(directory: Path) -> str:
    """Return the date that ``directory`` is named for, such as ``1850`` or ``1918/12/02``."""
    for count in (3, 2, 1):
        name = _DATE_DIRECTORIES.sub(
            _join_date_directories, "/".join([*directory.parts[-count:], ""])
        )
        if (date := extract_path_date(name)) == name.rstrip("/"):
            return date
    return ""


def _extract_component_date(part: str) -> str:
    part = _SERIAL_NUMBER.sub("", part)
    if (match := _DATE_WITH_MONTH_NAME.search(part)) and get_month_numbers(match[2].lower()):
        return re.sub(r"[_.-]+", " ", match[0])
    if (match := _DAY_FIRST.search(part)) and parse_date(date := re.sub("[-_]", "/", match[0])):
        return date
    candidates = {
        re.sub(r"(?i)-(?=bc|cen)", " ", candidate.replace("_", "-"))
        for candidate in _DATE.findall(part)
    }
    dates = sorted(filter(parse_date, candidates))
    # Two years in one name are ambiguous, so return the range between them.
    return "".join(dates) if len(dates) < 2 else f"{dates[0][:4]}-{dates[-1][:4]}"


def extract_path_dates(names: Sequence[str]) -> list[str]:
    """Return the date of each path.

    A number isn't a year if names with the same pattern often have other numbers at its position.
    """
    numbers, patterns = defaultdict(list), []
    for name in names:
        directory, _, file_name = name.rpartition("/")
        pieces = re.split(r"(\d+)", file_name)
        patterns.append((directory, pieces, tuple(pieces[::2])))
        for index, number in enumerate(pieces[1::2]):
            numbers[patterns[-1][2], index].append(
                bool(re.match(_YEAR, number)) and len(number) != 5
            )
    serial_fields = {key for key, is_year in numbers.items() if sum(is_year) < 0.75 * len(is_year)}
    dates = []
    for directory, pieces, pattern in patterns:
        for index, number in enumerate(pieces[1::2]):
            if (pattern, index) in serial_fields and len(number) == 4:
                pieces[2 * index + 1] = "#"
        dates.append(extract_path_date(f"{directory}/{''.join(pieces)}"))
    return dates
