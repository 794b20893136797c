"""Table 1, Figure 2 and Table 3 of Tang et al. (2023), on SemEval's English words."""

import csv

import numpy as np
import pandas as pd

import sensedrift
from common import arguments, table
from sensedrift.settings import MEASURES

PUBLISHED = {
    "lesk": {
        "cosine": (0.007, 0.595), "chebyshev": (0.301, 0.541), "canberra": (0.423, 0.568),
        "bray-curtis": (0.175, 0.595), "euclidean": (0.257, 0.595), "js": (0.302, 0.514),
        "kl": (0.351, 0.595),
    },
    "LMMS": {
        "cosine": (0.274, 0.622), "chebyshev": (0.124, 0.568), "canberra": (0.502, 0.405),
        "bray-curtis": (0.541, 0.676), "euclidean": (0.245, 0.568), "js": (0.589, 0.730),
        "kl": (0.329, 0.676),
    },
}  # fmt: skip
PUBLISHED_RANKS = {  # gold, NLTK with KL, SSCS
    "plane": (1, 2, 1), "tip": (2, 17, 6), "prop": (3, 24, 17), "graft": (4, 23, 4),
    "record": (5, 7, 2), "stab": (6, 11, 11), "bit": (7, 8, 15), "head": (8, 14, 10),
    "multitude": (30, 26, 23), "savage": (31, 22, 29), "contemplation": (32, 13, 35),
    "tree": (33, 12, 27), "relationship": (34, 37, 31), "fiction": (35, 35, 33),
    "chairman": (36, 27, 34), "risk": (37, 31, 8),
}  # fmt: skip

options = arguments(__doc__, model="google-bert/bert-large-cased", max_uses=100, draws=5)
gold = options.data / "semeval2020/semeval2020_ulscd_eng"
corpora = [
    pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)["sentence"].unique().tolist()
    for path in sorted((options.data / "semeval2020/english_usages").glob("corpus?.tsv"))
]


def run(senses, **settings):
    source = {"sense_vectors": "lesk"} if senses == "lesk" else {"model": options.model}
    return sensedrift.compare(
        *corpora, targets=gold / "targets.txt", lang="en", method="sscs",
        max_uses=options.max_uses, **source, **settings,
    )  # fmt: skip


def figures(result):
    """ρ, and the accuracy on the 29 other words of thresholds from 8, over several draws."""
    fits = [sensedrift.tune_threshold(result, gold, seed=seed) for seed in range(options.draws)]
    accuracies = np.mean([(fit.accuracy, fit.swept_accuracy) for fit in fits], axis=0)
    return sensedrift.evaluate(result, gold).spearman, *map(float, accuracies)


runs = {(senses, m): run(senses, measure=m) for senses in reversed(PUBLISHED) for m in MEASURES}
table(
    "Table 1",
    ["Senses", "Measure", "Published ρ", "Published accuracy", "ρ", "Accuracy", "With a sweep"],
    ([senses, m, *PUBLISHED[senses][m], *figures(result)] for (senses, m), result in runs.items()),
)
table(
    "Figure 2",
    ["k", "ρ", "Accuracy", "With a sweep"],
    ([k, *figures(run("LMMS", top_k=k))] for k in range(1, 6)),
)
ranks = [
    [word.partition("_")[0] for word in runs[key].changes["word"]]
    for key in (("lesk", "kl"), ("LMMS", "js"))
]
table(
    "Table 3",
    ["Word", "Gold rank", "Published Lesk", "Published SSCS", "Lesk", "SSCS"],
    (
        [word, *given, *(r.index(word) + 1 for r in ranks)]
        for word, given in PUBLISHED_RANKS.items()
    ),
)
