"""Assign documents to periods."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sensedrift.corpus.dates import Date, Day, parse_date, select_best_date
from sensedrift.corpus.document import NO_GROUP, Document
from sensedrift.corpus.ordering import MAX_YEAR, order_names, rank_name
from sensedrift.errors import InputError

MAX_IMPLICIT_PERIODS = 24
"""With no --split or --every, each year or group is a period, up to this many."""


class Period(NamedTuple):
    label: str
    rank: tuple[int, ...] | None
    """The chronological sort key, or None for a group without one."""


UNDATED = Period("undated", (MAX_YEAR + 2,))


class UndatedError(Exception):
    """A document has no period. The message is the reason."""


@dataclass(frozen=True)
class Calendar:
    """Divides time at ``split``, into intervals of ``every`` years, or else by year or group."""

    split: tuple[Day, ...] = ()
    every: int | None = None
    keeps_undated: bool = False
    """For queries that compare nothing: allow any number of periods, and one for undated texts."""

    @classmethod
    def from_options(cls, split: Sequence[str | int], every: int | None) -> Calendar:
        if split and every:
            raise InputError("Give --split or --every, not both.")
        days = set()
        for text in map(str, split):
            date = parse_date(text)
            if not date or date.swapped:
                raise InputError(f"--split takes years or dates like 2020-03-01, not '{text}'.")
            days.add(date.first)
        return cls(tuple(sorted(days)), every)

    @property
    def splits_by_date(self) -> bool:
        return bool(self.split or self.every)

    def assign_period(self, document: Document) -> Period:
        if document.group and not self.splits_by_date:
            if document.group == NO_GROUP:
                raise UndatedError("no group")
            return make_named_period(document.group)
        # A group called 1850s is a date, and one called 2 is not.
        date = select_best_date((*document.dates, document.group * (len(document.group) > 3)))
        if not date:
            raise UndatedError(
                "no usable date" if self.splits_by_date else "no usable date or group"
            )
        if document.rival:
            self._check_date_conflict(document, date)
        if not self.splits_by_date:
            return _make_year_period(date.first[0], date.last[0])
        first, last = self._find_period(date.first), self._find_period(date.last)
        if first == last:
            return first
        if date.swapped:
            raise InputError(
                f"{document.place or document.name}: the date '{document.dates[0]}' falls in "
                f"'{first.label}' or in '{last.label}', depending on whether the day or the month "
                "comes first. Write dates as YYYY-MM-DD."
            )
        raise UndatedError("a date that reaches into two periods")

    def _check_date_conflict(self, document: Document, date: Date) -> None:
        assert document.rival
        first, second, text = document.rival
        days = [date.first, (parse_date(text) or date).first]
        if len({self._find_period(day) if self.splits_by_date else day[0] for day in days}) > 1:
            raise InputError(
                f"{document.place or document.name}: the columns '{first}' and '{second}' put it "
                "in different periods. Say which has the date with --date-column."
            )

    def _find_period(self, day: Day) -> Period:
        if self.every:
            first = day[0] // self.every * self.every
            return _make_year_period(first, first + self.every - 1)
        index = bisect_right(self.split, day)
        if index == 0:
            return Period(f"before {_format_day(self.split[0])}", (index,))
        if index == len(self.split):
            return Period(f"from {_format_day(self.split[-1])}", (index,))
        start, stop = self.split[index - 1 : index + 1]
        if start[1:] == stop[1:] == (1, 1):
            return Period(_make_year_period(start[0], stop[0] - 1).label, (index,))
        return Period(f"{_format_day(start)} until {_format_day(stop)}", (index,))


def make_named_period(name: str) -> Period:
    """Return the period of a group, ranked if ``name`` is a date, a number or a stage."""
    integer = name.removesuffix(".0")
    return Period(integer if integer.isdigit() else name, rank_name(name))


def sort_periods(periods: Iterable[Period]) -> tuple[list[str], bool]:
    """Return the labels sorted by rank, or else by ``order_names``, and whether that is by time."""
    periods = list(dict.fromkeys(periods))
    if len({period.rank for period in periods if period.rank}) == len(periods):
        return [period.label for period in sorted(periods, key=lambda p: p.rank or ())], True
    order = order_names([period.label for period in periods])
    return order.names, order.is_chronological


def _make_year_period(first: int, last: int) -> Period:
    names = dict.fromkeys(_format_day((year, 1, 1)) for year in (first, last))
    return Period("-".join(names), (first, 1, 1, last, 12, 31))


def _format_day(day: Day) -> str:
    year, month, day_of_month = day
    text = (
        str(abs(year))
        if (month, day_of_month) == (1, 1)
        else f"{abs(year)}-{month:02}-{day_of_month:02}"
    )
    return f"{text} BC" if year < 0 else text
