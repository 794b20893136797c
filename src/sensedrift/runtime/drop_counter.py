"""Counts of dropped or repaired items."""

from dataclasses import dataclass, field
from typing import Any

MAX_LOCATIONS = 5


@dataclass
class DropCounter:
    """For each reason: a count, and the first few locations."""

    entries: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, reason: str, *locations: str, count: int = 1) -> None:
        entry = self.entries.setdefault(reason, {"count": 0, "first": []})
        entry["count"] += count
        entry["first"] += locations[: MAX_LOCATIONS - len(entry["first"])]

    def update(self, other: DropCounter) -> None:
        for reason, entry in other.entries.items():
            self.add(reason, *entry["first"], count=entry["count"])

    def format_lines(self) -> list[str]:
        return [
            f"{entry['count']:,} × {reason}"
            + (f" ({'; '.join(entry['first'][:3])})" if entry["first"] else "")
            for reason, entry in self.entries.items()
        ]
