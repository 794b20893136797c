"""The sense encoder against people, in six languages with one setting."""

from functools import partial

import numpy as np
import pandas as pd

from clusters import CLUSTERED, agreement_with, read_clusters
from common import JUDGED, SETS, arguments, table
from relabel import beside_gold, prepared, scored, shuffled
from sensedrift.analysis.verdicts import Rule
from sensedrift.corpus.judgments import read_judged_words
from sensedrift.corpus.periods import Calendar
from sensedrift.evaluation import agreement
from sensedrift.evaluation.gold import read_gold
from sensedrift.senses.induction import Granularity
from sensedrift.senses.smoothing import smooth_vectors

options = arguments(__doc__, model="sensedrift", max_uses=100, shuffles=2)
sets = {
    name: prepared(options.data / folder, model=options.model, max_uses=options.max_uses)
    for name, folder in SETS.items()
}
golds = {name: read_gold(options.data / folder) for name, folder in SETS.items()}
METHODS = ("senses", "apd", "prt", "polya")
real = {
    (method, name): beside_gold(scored(words, study, method=method), golds[name])
    for method in METHODS
    for name, (study, words) in sets.items()
}


def rho(joined):
    return agreement.estimate_metric(agreement.spearman, joined["score"], joined["graded"])


def shuffled_rho(method, name):
    study, words = sets[name]
    runs = (scored(shuffled(words, seed), study, method=method) for seed in range(options.shuffles))
    return f"{np.mean([rho(beside_gold(run, golds[name])).value for run in runs]):.2f}"


def method_rows():
    for method in METHODS:
        yield [method, *(rho(real[method, name]) for name in SETS)]
        yield [f"{method}, periods shuffled", *(shuffled_rho(method, name) for name in SETS)]


table("ρ against graded change", ["Method", *SETS], method_rows())


def changed_at(threshold, name):
    changed = Rule(0.05, threshold).apply(real["senses", name])["changed"]
    return np.array(changed.fillna(False), bool)


def verdict_row(name):
    labels = {n: real["senses", n]["binary"] == 1 for n in JUDGED}

    def on_others(threshold):
        found = ((changed_at(threshold, n), labels[n]) for n in JUDGED if n != name)
        return np.mean([agreement.balanced_accuracy(*map(np.array, both)) for both in found])

    threshold = float(max(np.arange(0.05, 0.6, 0.05), key=on_others))
    figures = [
        agreement.estimate_metric(metric, called, labels[name])
        for called in (
            changed_at(threshold, name),
            real["senses", name]["changed"].astype(float),
        )
        for metric in (agreement.accuracy, agreement.balanced_accuracy)
    ]
    return [name, threshold, *figures]


rows = [verdict_row(name) for name in JUDGED]
table(
    "The default verdict",
    [
        "Set",
        "Threshold from the other three",
        "Accuracy",
        "Balanced",
        "As shipped: accuracy",
        "Balanced",
    ],
    [*rows, ["Mean", "", *(float(np.mean([row[i].value for row in rows])) for i in range(2, 6))]],
)


def pair_rho(name, read):
    """Cosines against each pair's median judgment, over all pairs of all words."""
    vectors = {
        (word.name, identifier): vector
        for word in sets[name][1]
        for identifier, vector in zip(word.usages["identifier"], read(word.vectors), strict=True)
    }
    pairs = []
    for word in read_judged_words(options.data / SETS[name], Calendar()).words:
        own = [vectors.get((word.word, identifier)) for identifier in word.usages["identifier"]]
        medians = word.judgments.groupby(["first", "second"])["rating"].median()
        pairs += [
            (own[a] @ own[b], r)
            for (a, b), r in medians.items()
            if own[a] is not None and own[b] is not None
        ]
    return float(pd.DataFrame(pairs).corr("spearman").iloc[0, 1])


def pair_row(title, read):
    rhos = [pair_rho(name, read) for name in JUDGED[:3]]
    return [title, *rhos, float(np.mean(rhos))]


smooth = partial(smooth_vectors, scale=sets["EN"][0].scale, reach=Granularity.reach)
rows = pair_row("As encoded", np.asarray), pair_row("Smoothed", smooth)
table("ρ of usage pairs against judgments", ["Vectors", *JUDGED[:3], "Mean"], rows)

rands = [agreement_with(read_clusters(options.data / SETS[n]), sets[n][1]) for n in CLUSTERED]
table("Senses against people's clusters", [*CLUSTERED, "Mean"], [[*rands, float(np.mean(rands))]])
