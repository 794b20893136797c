"""Evaluate a result against gold data."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sensedrift.corpus.files import PathLike
from sensedrift.corpus.targets import split_pos
from sensedrift.errors import InputError
from sensedrift.evaluation import agreement
from sensedrift.evaluation.agreement import MetricEstimate
from sensedrift.evaluation.gold import read_gold
from sensedrift.evaluation.thresholds import ThresholdFit, fit_threshold
from sensedrift.results.data import RunData


@dataclass(frozen=True)
class Evaluation:
    """A metric is None if the gold data has no labels for it."""

    table: pd.DataFrame
    """A row per gold word: binary and graded, beside the run's score and verdict."""
    spearman: MetricEstimate | None = None
    accuracy: MetricEstimate | None = None
    balanced_accuracy: MetricEstimate | None = None
    f1: MetricEstimate | None = None
    majority: float | None = None
    """The accuracy of giving every word the majority label."""

    @property
    def unscored(self) -> list[str]:
        """Gold words without a score. They rank last and count as wrong."""
        return list(self.table["word"][self.table["score"].isna()])


def evaluate(run: RunData | PathLike, gold: PathLike, seed: int = 0) -> Evaluation:
    """Evaluate a run against SemEval truth files or a WUG's statistics.

    Args:
        run: A result, or its run directory.
        gold: A SemEval directory, one of its truth files, or a WUG with ``stats_groupings.csv``.
        seed: The seed of the bootstrap over words.

    Returns:
        Spearman's ρ, accuracy, balanced accuracy and F1 with 95% intervals, the majority
        baseline, and a table with a row per gold word.

    Example::

        print(sensedrift.evaluate("run", "dwug_en").spearman)
    """
    table = _join_with_gold(run, gold)
    graded, binary = table.dropna(subset="graded"), table.dropna(subset="binary")
    spearman = None
    if len(graded) > 1:
        spearman = agreement.estimate_metric(
            agreement.spearman, graded["score"], graded["graded"], seed
        )
    if binary.empty:
        return Evaluation(table, spearman)
    verdicts, share = binary["changed"].astype(float), float(binary["binary"].mean())
    accuracy, balanced, f1 = (
        agreement.estimate_metric(metric, verdicts, binary["binary"], seed)
        for metric in (agreement.accuracy, agreement.balanced_accuracy, agreement.f1)
    )
    return Evaluation(table, spearman, accuracy, balanced, f1, max(share, 1 - share))


def tune_threshold(
    run: RunData | PathLike, gold: PathLike, held_out: int = 8, seed: int = 0
) -> ThresholdFit:
    """Learn a score threshold on some labelled words, and evaluate it on the others.

    Requires the ``papers`` extra.

    Args:
        run: A result, or its run directory.
        gold: Gold data with binary labels, as for ``evaluate``.
        held_out: The number of words to tune on: at least 2, and fewer than the scored words.
        seed: The seed of the choice of words and of the optimisation.

    Returns:
        The threshold, its accuracy on the other words, and the words that it was tuned on.

    Example::

        fit = sensedrift.tune_threshold("run", "dwug_en", held_out=8)
        result = sensedrift.load("run").rethreshold(fit.threshold)
    """
    table = _join_with_gold(run, gold).dropna(subset="binary")
    if not 2 <= held_out < table["score"].count():
        raise InputError(
            f"{table['score'].count()} scored words have a binary label. --held-out must be at "
            "least 2, and leave some of them to test on."
        )
    scores, labels = table["score"].to_numpy(), table["binary"].to_numpy() == 1
    return fit_threshold(scores, labels, table["word"].tolist(), held_out, seed)


def require_single_pair(changes: pd.DataFrame) -> pd.DataFrame:
    if changes["word"].duplicated().any():
        raise InputError(
            "The run has more than two periods, and it isn't clear which two are meant."
        )
    return changes


def _join_with_gold(run: RunData | PathLike, path: PathLike) -> pd.DataFrame:
    changes = (run if isinstance(run, RunData) else RunData.load(run)).changes
    gold, pair = read_gold(Path(path)), changes["from"] + "_" + changes["to"]
    if gold["grouping"].isin(pair).any():
        gold = gold[gold["grouping"].isin(pair)]
        prefixes = gold["grouping"], pair
    elif gold["word"].duplicated().any():
        raise InputError(f"{path} has several pairs of groupings, and none is the run's.")
    else:
        prefixes = [""] * len(gold), [""] * len(require_single_pair(changes))
    rows = {
        (p, w.lower()): row
        for row, p, w in zip(changes.index, prefixes[1], changes["word"], strict=True)
    }
    # SemEval's English gold says plane_nn, and a run may have been asked for plane, or the reverse.
    rows = {(prefix, split_pos(word)[0]): row for (prefix, word), row in rows.items()} | rows
    matched_rows = [
        rows.get((prefix, word), rows.get((prefix, split_pos(word)[0])))
        for prefix, word in zip(prefixes[0], gold["word"].str.lower(), strict=True)
    ]
    if all(row is None for row in matched_rows):
        raise InputError(f"No word of {path} is in the run.")
    predicted = changes.drop(columns="word").reindex(matched_rows).set_axis(gold.index)
    return gold.join(predicted).reset_index(drop=True)
