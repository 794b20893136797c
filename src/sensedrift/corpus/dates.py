"""Parse dates in numeric and natural-language formats."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from sensedrift.corpus.months import get_month_numbers

Day = tuple[int, int, int]
"""Year, month and day. 44 BC is the year -44."""

_BC = r"(?:b\.? ?c\.? ?(?:e\.?)?|v\. ?chr\.?|a\. ?c\.|av\. ?j\.?-?c\.?)"
_AD = r"(?:a\.? ?d\.?|c\.? ?e\.?|n\. ?chr\.?)"
_YEAR = rf"(?:{_AD} ?)?(-?\d{{1,4}}) ?({_BC})?(?: ?{_AD})?"
_APPROXIMATION_MARK = re.compile(
    r"^(?:circa|about|around|ca?\.?|um|vers|©|~) ?(?=\d)|[\[\]?]|^'|(?<=\d)\.$"
)
_TIME = re.compile(
    r"(?:t|,? )\d{1,2}:\d\d[\d:.]*(?: ?[ap]\.?m\.?)?(?: ?(?:z|utc|gmt))?(?: ?[+-]\d\d:?\d*)?"
)
_UNKNOWN_DIGITS = re.compile(r"^\W*(?:ca?\.? ?)?(1\d\d|20\d|1\d|20)([-?ux_.]{1,2})\??\W*$")
_CENTURY = re.compile(
    r"(?:(early|mid|late)[ -])?(?:siglo |sec(?:olo|\.) |século )?(\d\d?|[ivx]{1,6})"
    r"(?:st|nd|rd|th|e|ème|\.|-?й)?[ -]?"
    r"(century|cent\.?|c\.?|jahrhundert|jh\.?|siècle|secolo|eeuw|век|в\.?|世纪|世紀|세기)?"
    rf"(?: ({_BC}))?"
)
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{3,4})")
_ROMAN_DIGITS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}
_OPEN_ENDED = re.compile(r"\b(before|after|since|until|pre|post|not|vor|nach|avant|après|antes)\b")
_DASHES = str.maketrans(dict.fromkeys("−–—―‒‐‑﹣－〜～", "-"))
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Date(NamedTuple):
    """The range of days that a date may denote, with both ends included."""

    first: Day
    last: Day
    swapped: bool = False
    """True for 03/04/1850: it is one of the two days, not anything between."""

    def is_within(self, other: Date) -> bool:
        return other.first <= self.first and self.last <= other.last


def make_year_range(first: int, last: int) -> Date:
    return Date((first, 1, 1), (last, 12, 31))


@lru_cache(maxsize=1 << 16)
def parse_date(text: str) -> Date | None:
    """Parse ``1850``, ``1850s``, ``24.03.1850``, ``March 1850``, ``44 BC`` etc., or return None."""
    text = " ".join(text.lower().split()).translate(_DASHES)
    if (match := _UNKNOWN_DIGITS.match(text)) and len(match[1] + match[2].rstrip(".")) >= 4:
        span = 10 ** (4 - len(match[1]))
        return make_year_range(int(match[1]) * span, (int(match[1]) + 1) * span - 1)
    text = (
        re.sub(r"(?<=\d) ?[年月년월] ?", "-", text).rstrip("日일-") if not text.isascii() else text
    )
    text = _TIME.sub("", _APPROXIMATION_MARK.sub("", text)).strip()
    if match := re.fullmatch(r"(\d)[,.' ](\d{3})(?:[.,]0+)?", text):
        text = match[1] + match[2]
    if match := re.fullmatch(r"(-?\d{1,13})(?:\.0+|,0+|((?<=\d{5})[.,]\d+))?", text):
        return _parse_integer_date(int(match[1]))
    if match := re.fullmatch(rf"(?:the )?(\d{{2,3}}0) ?(?:['’]?s|er)(?: ({_BC}))?", text):
        first = -int(match[1]) - 9 if match[2] else int(match[1])
        return make_year_range(first, first + 9)
    if match := re.fullmatch(r"(-?\d{3,4})[-/.](\d\d?)(?:[-/.](\d\d?))?", text):
        year, month = int(match[1]), int(match[2])
        if not match[3] and month > max(12, year % 100):
            return make_year_range(year, year // 100 * 100 + month)
        return _make_date(year, month, int(match[3] or 0))
    if match := re.fullmatch(r"(?:(\d\d?)([-/.]) ?)?(\d\d?)[-/.] ?(\d{4})", text):
        return _resolve_day_and_month(int(match[1] or 0), int(match[3]), int(match[4]), match[2])
    if match := re.fullmatch(_YEAR, text):
        year = _parse_year(match[1], match[2])
        return make_year_range(year, year) if year <= 2200 else None
    if match := re.fullmatch(rf"{_YEAR} ?(?:--?|/|to) ?{_YEAR}", text):
        first, last = _parse_year(match[1], match[2] or match[4]), _parse_year(match[3], match[4])
        return make_year_range(first, last) if first <= last <= 2200 and len(text) > 5 else None
    return _parse_century(text) or _parse_textual_date(text)


def _parse_year(digits: str, before_christ: str | None) -> int:
    return -abs(int(digits)) if before_christ else int(digits)


def _parse_integer_date(value: int) -> Date | None:
    if -9998 <= value <= 2200:  # There is no year 0: like 9999, it stands for "unknown".
        return make_year_range(value, value) if value else None
    if 10_000 <= value < 80_000:
        day = _SPREADSHEET_EPOCH + timedelta(days=value)
        return _make_date(day.year, day.month, day.day)
    if 100_001 <= value <= 220_012:
        return _make_date(value // 100, value % 100, 0)
    if 10_000_101 <= value <= 22_001_231:
        return _make_date(value // 10_000, value // 100 % 100, value % 100)
    if 10**8 <= value < 4 * 10**9 or 10**11 <= value < 4 * 10**12:  # Unix time, in s or ms
        day = datetime.fromtimestamp(value if value < 10**11 else value / 1000, UTC)
        return _make_date(day.year, day.month, day.day)
    return None


def _make_date(year: int, month: int, day: int) -> Date | None:
    """A ``month`` or ``day`` of 0 means unknown."""
    if month > 12 or day > 31 or year > 2200:
        return None
    return Date((year, month or 1, day or 1), (year, month or 12, day or 31))


def _resolve_day_and_month(
    first: int, second: int, year: int, separator: str | None
) -> Date | None:
    day_first, month_first = _make_date(year, second, first), _make_date(year, first, second)
    if day_first and month_first and first and first != second and separator != ".":
        return Date(min(day_first, month_first).first, max(day_first, month_first).last, True)
    return day_first or month_first


def _parse_roman(numeral: str) -> int:
    values = [_ROMAN_DIGITS[letter] for letter in numeral]
    return sum(
        -v if v < next_value else v for v, next_value in zip(values, [*values[1:], 0], strict=True)
    )


def _parse_century(text: str) -> Date | None:
    """Parse an ordinal century: the 19th is 1800 to 1899."""
    match = _CENTURY.fullmatch(text.removeprefix("the "))
    if not match or not (match[3] or text.startswith("s")):
        return None
    number = int(match[2]) if match[2].isdigit() else _parse_roman(match[2])
    first = -100 * number if match[4] else 100 * (number - 1)
    start, end = {"early": (0, 49), "mid": (25, 74), "late": (50, 99), None: (0, 99)}[match[1]]
    return make_year_range(first + start, first + end) if 0 < number <= 21 else None


def _parse_textual_date(text: str) -> Date | None:
    """Parse by month name, or else by the years alone: "Spring 1850", "London, 1850 or 1851"."""
    if re.fullmatch(r"m[mdclxvi]{2,14}", roman := text.replace(".", "").replace(" ", "")):
        return _parse_integer_date(_parse_roman(roman))
    words, numbers = re.findall(r"[^\W\d]{3,}", text), re.findall(r"\d+", text)
    if not numbers or _OPEN_ENDED.search(text) or not re.search(r"[^\W\d]", text):
        return None
    # Tuesday is "mar." in French and Spanish, and comes before the month.
    months = next(filter(None, map(get_month_numbers, reversed(words))), set())
    era = re.search(rf"\d ?({_BC})$", text)
    year_numbers = sorted(
        int(number) for number in numbers if re.fullmatch(r"1\d{3}|20\d\d", number)
    )
    if len(months) == 1 and 1 <= len(numbers) <= 2 and len(year_numbers) < 2:
        year = numbers[-1] if era else max(numbers, key=len)
        numbers.remove(year)
        if len(year) > 4 or (len(year) < 3 and not era) or len("".join(numbers)) > 2:
            return None
        return _make_date(
            _parse_year(year, era and era[1]), min(months), int("".join(numbers) or 0)
        )
    is_standalone = not re.search(r"[a-z]\d{4}|\d{4}[a-z]{2}|\b(no|nr|id)\b", text)
    return (
        make_year_range(year_numbers[0], year_numbers[-1])
        if year_numbers and is_standalone and not era and len(words) < 6
        else None
    )


def detect_day_first(texts: Iterable[str]) -> bool | None:
    """Infer the day/month order of dates like 3/25/2020.

    None if there is no evidence or both occur.
    """
    orders = {
        int(match[1]) > 12
        for match in map(_NUMERIC_DATE.match, texts)
        if match and (int(match[1]) > 12) != (int(match[3]) > 12)
    }
    return orders.pop() if len(orders) == 1 else None


def has_ambiguous_order(text: str) -> bool:
    match = _NUMERIC_DATE.match(text)
    return bool(
        match and int(match[1]) != int(match[3]) and max(int(match[1]), int(match[3])) <= 12
    )


def apply_day_order(text: str, day_first: bool | None) -> str:
    """Rewrite an ambiguous date as YYYY-MM-DD, unless ``day_first`` is None."""
    match = _NUMERIC_DATE.match(text)
    if day_first is None or not (match and has_ambiguous_order(text)):
        return text
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    return f"{match[4]}-{month:0>2}-{day:0>2}"


def select_best_date(candidates: tuple[str, ...]) -> Date | None:
    """Return the first parseable date, refined by any later candidate that lies within it."""
    best = None
    for parsed in filter(None, map(parse_date, candidates)):
        if best is None or parsed.is_within(best):
            best = parsed
    return best
