"""The order, keyboard keys and colours of a word's senses.

Uncorrected senses are ranked by their largest share in any period. Corrections never rank them
again: a sense keeps its key and colour, and a new sense gets the next key.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sensedrift.results.data import RunData
from sensedrift.senses.steps import NOT_THIS_WORD, Label, Snapshot, Split

Rows = list[dict[str, Any]]
OTHER_COLOUR = 7
"""The palette index shared by the senses that are charted together. Lower ones are unique."""
MIN_CHARTED_SHARE = 0.03


@dataclass(frozen=True)
class OrderedSense:
    rows: Rows
    """Its rows of the table ``senses``, one per period."""
    key: int
    """The keyboard key, counted from 1."""
    colour: int
    is_charted: bool
    """Whether charts show it as a separate series."""


def order_senses(result: RunData, word: str, rows: Rows) -> list[OrderedSense]:
    """Group ``rows``, the word's rows of ``senses``, by sense. The charted senses come first."""
    rows_by_sense: dict[str, Rows] = defaultdict(list)
    for row in rows:
        rows_by_sense[row["sense"]].append(row)
    peaks = {
        sense: max(row["share"] for row in sense_rows if row["share"] >= 0)
        for sense, sense_rows in rows_by_sense.items()
    }
    is_corrected = word in result.record.corrected and bool(result.corrections.get_steps(word))
    original_peaks = _get_original_peaks(result, word) if is_corrected else peaks
    indices = _assign_indices(result, word, original_peaks)
    for sense in peaks:
        indices.setdefault(sense, max(indices.values(), default=-1) + 1)
    senses = sorted(peaks, key=indices.__getitem__)
    eligible = [
        sense
        for sense in senses
        if max(peaks[sense], original_peaks.get(sense, 1)) >= MIN_CHARTED_SHARE
    ] or senses[:1]
    colours = {sense: indices[sense] for sense in eligible if indices[sense] < OTHER_COLOUR}
    for sense in [sense for sense in eligible if sense not in colours]:
        if free := set(range(OTHER_COLOUR)) - set(colours.values()):
            colours[sense] = min(free)
        elif 2 * peaks[smallest := min(colours, key=peaks.__getitem__)] < peaks[sense]:
            colours[sense] = colours.pop(smallest)
    if len(senses) == len(colours) + 1:
        colours = dict.fromkeys(senses, OTHER_COLOUR) | colours
    return [
        OrderedSense(
            rows_by_sense[sense],
            indices[sense] + 1,
            colours.get(sense, OTHER_COLOUR),
            sense in colours,
        )
        for sense in sorted(senses, key=lambda sense: sense not in colours)
    ]


def _get_original_peaks(result: RunData, word: str) -> dict[str, float]:
    """Return the largest share of each sense that the word's first correction started from."""
    assert result.basis
    stored = result.basis.words[word]
    baseline = next(
        (s for s in result.corrections.get_steps(word) if isinstance(s, Snapshot)), None
    )
    if baseline and baseline.stamp != stored.fingerprint:
        # It was made in another run, of which only the members of each sense are known.
        total = sum(map(len, baseline.members.values()))
        return {sense: len(ids) / total for sense, ids in baseline.members.items()}
    model = stored.to_word(word)
    if not model.assignment:
        return {}
    weights, periods = model.assignment.weights, model.usages["period"].to_numpy()
    shares = [weights[periods == period].mean(0, float).clip(0, 1) for period in set(periods)]
    return {
        sense.id: max(period_shares[column] for period_shares in shares)
        for column, sense in enumerate(model.assignment.senses)
    }


def _assign_indices(result: RunData, word: str, peaks: dict[str, float]) -> dict[str, int]:
    """Rank the senses in ``peaks``, and append those that corrections added, in their order."""
    indices = {sense: i for i, sense in enumerate(sorted(peaks, key=lambda s: -peaks[s]))}
    for step in result.corrections.get_steps(word) if word in result.record.corrected else ():
        added = [*step.members] if isinstance(step, Snapshot | Split) else []
        if isinstance(step, Split) and step.sense in indices:
            indices[added[0]] = indices.pop(step.sense)
        for sense in step.senses.values() if isinstance(step, Label) else added:
            if sense != NOT_THIS_WORD:
                indices.setdefault(sense, max(indices.values(), default=-1) + 1)
    return indices
