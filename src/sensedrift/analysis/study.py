"""The parameters that all words of a comparison share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import nan

import numpy as np

from sensedrift.analysis.origins import Origins, build_design
from sensedrift.languages.language import Language
from sensedrift.methods.word import Word
from sensedrift.runtime.cache import compute_digest
from sensedrift.senses.space import Scale
from sensedrift.settings import Settings
from sensedrift.stats.design import Design
from sensedrift.stats.scores import Observations, compute_separation
from sensedrift.stats.units import Indices


def compute_required_p_value(settings: Settings, word_count: int) -> float:
    return min(settings.significance, Settings.significance) / word_count


@dataclass
class Study:
    periods: list[str]
    ordered: bool
    origins: Origins
    language: Language
    seed: int
    min_uses: int
    needed: float
    """The p-value at which a single word passes the false discovery correction."""
    scale: Scale | None = None
    by: str = ""
    """The column whose groups are followed over time, if any."""
    groups_sampled: bool = True
    """Whether the groups of ``by`` have samples of their own."""

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Consecutive periods, or all pairs of unordered groups."""
        indices = range(len(self.periods))
        return list(pairwise(indices) if self.ordered else combinations(indices, 2))

    @property
    def max_permutations(self) -> int:
        """Enough permutations for a p-value below ``needed``."""
        return max(5000, round(1.25 / self.needed))

    @property
    def strata_name(self) -> str:
        return " and ".join(self.origins.strata)

    def format_periods(self, periods: Sequence[int]) -> str:
        first, last = (self.periods[periods[end]] for end in (0, -1))
        if len(periods) == 1:
            return first
        is_consecutive = self.ordered and periods[-1] - periods[0] < len(periods)
        return f"{first} to {last}" if is_consecutive else "the others"

    def create_rng(self, word: str, *purpose: object) -> np.random.Generator:
        """Return a generator whose seed doesn't depend on the other words of the study."""
        key = compute_digest(self.seed, self.language.fold(word), purpose)
        return np.random.default_rng(int.from_bytes(key))

    def get_period_indices(self, word: Word) -> Indices:
        indices = {label: p for p, label in enumerate(self.periods)}
        return np.array([indices[label] for label in word.usages["period"].tolist()], np.intp)

    def count_duplicates(self, word: Word) -> list[int]:
        """Count each period's hits that are in reprints or that duplicate a scored usage."""
        copies = np.bincount(
            self.get_period_indices(word), word.usages["copies"], len(self.periods)
        )
        return [int(count) for count in copies + (word.reprinted or 0)]

    def estimate_usable_counts(self, word: Word) -> list[int]:
        """Estimate each period's hits that are neither duplicates nor excluded, from its sample."""
        scored = np.bincount(self.get_period_indices(word), minlength=len(self.periods))
        sampled = scored + np.subtract(self.count_duplicates(word), word.reprinted or 0)
        if (excluded := word.excluded_usages) is not None:
            excluded_counts = Counter(
                np.repeat(excluded["period"].to_numpy(), excluded["copies"] + 1)
            )
            sampled += [excluded_counts[label] for label in self.periods]
        available = np.subtract(word.counts, word.reprinted or 0)
        return [round(count) for count in available * scored / np.maximum(sampled, 1)]

    def list_frequent_periods(self, word: Word) -> list[int]:
        """Return the periods in which the word is frequent enough to be scored."""
        return [
            p for p, count in enumerate(self.estimate_usable_counts(word)) if count >= self.min_uses
        ]

    def compute_separation(self, observations: Observations) -> float:
        """Return 0 if the two sides' usages are alike, up to about 1 if they are unrelated."""
        if observations.vectors is None or not self.scale:
            return nan
        return compute_separation(observations) / (self.scale.same - self.scale.different)

    def build_design(self, word: Word) -> Design:
        return build_design(word.usages, self.get_period_indices(word))

    def build_observations(self, word: Word) -> Observations:
        """Return the design, sense weights and vectors of all the word's usages."""
        assert word.assignment
        return Observations(self.build_design(word), word.assignment.weights, word.vectors)
