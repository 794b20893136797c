"""What twenty labels a word add to the senses' agreement with people's clusters.

The labels are taken from those clusters, and agreement is measured on the other usages, before and
after. Each language is measured under the setting that did best on the other.
"""

from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from clusters import read_clusters
from common import SETS, arguments, table
from relabel import prepared
from sensedrift.senses import label_propagation
from sensedrift.senses.revision import Revision
from sensedrift.senses.steps import Label

LABELS, DRAWS = 20, 10
GRID = {
    "MAX_RELATEDNESS_GAP": (0.15, 0.3, 0.45),
    "_RIDGE": (0.1, 1.0),
    "_CLASS_BALANCE_EXPONENT": (0, 0.3, 0.6),
}
options, hidden = arguments(__doc__), {3: [], 8: []}


def gain(word, gold, rows, scale):
    ids = {str(row): [row] for row in rows}
    revision = Revision(word.name, word.assignment, word.vectors, ids, scale)
    before, others = revision.get_sense_indices(), np.setdiff1d(np.flatnonzero(gold >= 0), rows)
    revision.apply_steps([Label(word.name, {str(row): f"cluster {gold[row]}" for row in rows})], "")
    scores = (
        adjusted_rand_score(gold[others], s[others]) for s in (revision.get_sense_indices(), before)
    )
    return next(scores) - next(scores)


def examples(word, gold, count, rng):
    """Draws from each of people's clusters that lies second in one of the model's senses."""
    senses = word.assignment.weights.argmax(1)
    for sense in np.unique(senses):
        own = np.flatnonzero((senses == sense) & (gold >= 0))
        sizes = pd.Series(gold[own]).value_counts()
        if len(sizes) > 1 and sizes.iloc[1] >= 2 * count:
            yield from (
                rng.choice(own[gold[own] == sizes.index[1]], count, False) for _ in range(3)
            )


def measure(name):
    folder, rng = options.data / SETS[name], np.random.default_rng(0)
    (study, words), clusters = prepared(folder), read_clusters(folder)
    for word in words:
        gold = word.usages["identifier"].map(clusters[word.name]).fillna(-1).to_numpy(int)
        if (gold >= 0).sum() < 2 * LABELS:
            continue
        drawn = [rng.choice(np.flatnonzero(gold >= 0), LABELS, False) for _ in range(DRAWS)]
        offered = label_propagation.select_informative_rows(
            word.vectors, [], gold >= 0, LABELS, study.scale
        )
        for count, gains in hidden.items():
            gains += [gain(word, gold, r, study.scale) for r in examples(word, gold, count, rng)]
        for setting in product(*GRID.values()):
            with patch.multiple(label_propagation, **dict(zip(GRID, setting, strict=True))):
                gains = [gain(word, gold, rows, study.scale) for rows in (offered, *drawn)]
            yield name, setting, np.mean(gains[1:]), gains[0]


rows = [row for name in ("EN", "DE") for row in measure(name)]
found = pd.DataFrame(rows, columns=["set", "setting", "random", "offered"])
means = found.groupby(["set", "setting"]).mean()
shipped = tuple(getattr(label_propagation, name) for name in GRID)
table(
    f"Gain in adjusted Rand from {LABELS} labels. Shipped: {shipped}",
    ["Set", "Setting from the other", "Random", "Offered", "As shipped: random", "Offered"],
    (
        [name, best, *means.loc[(name, best), :], *means.loc[(name, shipped), :]]
        for name, other in (("EN", "DE"), ("DE", "EN"))
        for best in [means.loc[other, "random"].idxmax()]
    ),
)
table(
    "A cluster that the model hid in another, made a sense from a few examples",
    ["Examples", "Draws", "Gain"],
    ([count, len(gains), np.mean(gains)] for count, gains in hidden.items()),
)
