"""The tables of Aida et al. (2026) on people's judgments, and the default verdict beside them."""

from dataclasses import replace

import numpy as np

from common import JUDGED, SETS, arguments, table
from relabel import beside_gold, scored, shuffled
from sensedrift.analysis.load_judgments import load_wug
from sensedrift.evaluation.gold import read_gold
from sensedrift.evaluation.thresholds import find_best_threshold
from sensedrift.methods.judgments import Judgments
from sensedrift.settings import Settings
from sensedrift.stats.polya import BlockCounter, RatedPairs, build_polya_statistic
from sensedrift.stats.units import Units

PUBLISHED = {"EN": 0.761, "DE": 0.800, "SV": 0.886, "NO1": 0.750}
options = arguments(__doc__, shuffles=3)
judged = {n: load_wug(options.data / SETS[n], Judgments(Settings())) for n in JUDGED}
sets = {name: (each.study, each.words) for name, each in judged.items()}
golds = {name: read_gold(options.data / SETS[name]) for name in JUDGED}
real = {
    name: beside_gold(scored(words, study), golds[name]) for name, (study, words) in sets.items()
}


def published_accuracy(name, words, blocks=3):
    study, gold = sets[name][0], golds[name].set_index("word")["binary"]
    right = []
    for word in words:
        units = Units.from_usages(study.get_period_indices(word))
        pairs = word.judged.aggregate_medians() if blocks == 4 else word.judged
        factor = build_polya_statistic(BlockCounter(pairs, units), 1.0, blocks)(*units.sides)[0]
        right.append((factor > 0) == gold[word.name])
    return float(np.mean(right))


def row(name):
    study, words = sets[name]
    own = real[name]
    others = [
        (t["score"].where(t["q_value"] <= 0.05, 0), t["binary"] == 1)
        for n, t in real.items()
        if n != name
    ]
    threshold = find_best_threshold(*map(np.concatenate, zip(*others, strict=True)))
    nulls = [scored(shuffled(words, seed), study) for seed in range(options.shuffles)]
    return [
        name,
        float(max(own["binary"].mean(), 1 - own["binary"].mean())),
        PUBLISHED[name],
        published_accuracy(name, words),
        published_accuracy(name, words, blocks=4),
        float((own["changed"].astype(float) == own["binary"]).mean()),
        float((((own["q_value"] <= 0.05) & (own["score"] >= threshold)) == own["binary"]).mean()),
        float(np.mean([(null["log_bayes_factor"] > 0).mean() for null in nulls])),
        float(np.mean([null["changed"].mean() for null in nulls])),
    ]


rows = [row(name) for name in JUDGED]
table(
    "Accuracy on judgments, and the share of words called changed with periods shuffled",
    ["Set", "Majority", "Slides", "Published rule", "With --blocks 4", "Default verdict",
     "Default, threshold from the other sets", "Shuffled: published", "Shuffled: default"],
    [*rows, ["Mean", *np.mean([r[1:] for r in rows], axis=0).tolist()]],
)  # fmt: skip


def thinned(word, share, rng):
    """The word with only ``share`` of all its possible pairs judged, or all that it has."""
    judged, count = word.judged, len(word.usages)
    numbers = judged.first * count + judged.second
    kept = rng.permutation(np.unique(numbers))[: round(share * count * (count - 1) / 2)]
    inside = np.isin(numbers, kept)
    return replace(
        word, judged=RatedPairs(judged.first[inside], judged.second[inside], judged.rating[inside])
    )


def sparse_accuracy(name, share):
    rng = np.random.default_rng(0)
    tries = ([thinned(word, share, rng) for word in sets[name][1]] for _ in range(10))
    return float(np.mean([published_accuracy(name, words) for words in tries]))


table(
    "The published rule as the judged share of pairs falls (mean of 10 draws)",
    ["At most", *JUDGED[:3]],
    (
        [f"{s:.1%}", *(sparse_accuracy(n, s) for n in JUDGED[:3])]
        for s in (0.05, 0.03, 0.02, 0.01, 0.005)
    ),
)
