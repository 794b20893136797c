"""Forms that may be a target in disguise, as ``fhip`` is ``ship`` when a long s is misread."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sensedrift.usages.matching import NEAR

MIN_OCCURRENCES = 3
MIN_TARGET_SHARE = 0.05
"""A frequent form has ``MIN_OCCURRENCES`` and this share of its target's count in that period."""


class NearForm(NamedTuple):
    word: str
    form: str
    period: str
    occurrences: int

    def format_line(self) -> str:
        return (
            f"'{self.form}' occurs {self.occurrences:,} times, only in {self.period}. If it is "
            f"'{self.word}', ask for {self.word}={self.form}"
        )


def find_near_forms(
    near: Mapping[tuple[str, str], int], counts: Mapping[tuple[str, str], int]
) -> list[NearForm]:
    """Of the unknown forms one letter from a target, those frequent in one period alone."""
    periods = defaultdict(list)
    for (name, period), count in near.items():
        _, word, form = name.split(NEAR)
        periods[word, form].append(NearForm(word, form, period, count))
    found = [own[0] for own in periods.values() if len(own) == 1]
    frequent = (
        each
        for each in found
        if each.occurrences
        >= max(MIN_OCCURRENCES, MIN_TARGET_SHARE * counts.get((each.word, each.period), 0))
    )
    return sorted(frequent, key=lambda each: (-each.occurrences, each))
