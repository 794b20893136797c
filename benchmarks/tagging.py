"""Whether a tag's probability can be trusted, and the weights behind it.

A word's senses are found in half of its usages, and the other half is tagged. A tag is right if
people gave the usage the sense that they gave most of that sense's usages in the first half.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from clusters import read_clusters
from common import SETS, arguments, table
from relabel import prepared
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.languages.language import language
from sensedrift.lexicon.dictionary import Sense
from sensedrift.senses import tagging
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.induction import induce_senses
from sensedrift.senses.revision import Revision
from sensedrift.senses.space import create_sense_space
from wsd_data import instances

FEWEST, DRAWS = 16, 4
options, rng = arguments(__doc__), np.random.default_rng(0)
space = create_sense_space(open_model(), language("en"))


def tagged(vectors, gold):
    """For each held-out usage that fits a sense: its evidence, its weight, and if it is right."""
    seen, held_out = np.array_split(rng.permutation(len(gold)), 2)
    parts = space.predict_pos(vectors[seen])
    tree = induce_senses(vectors[seen], np.arange(len(seen)), parts, space.scale)
    names = [f"#{number}" for number in range(tree.weights.shape[1] - tree.has_rest)]
    senses = [Sense(name, "") for name in names + ["#other"] * tree.has_rest]
    revision = Revision("", Assignment(senses, tree.weights), vectors[seen], {}, space.scale)
    tags = revision.build_tagger()(vectors[held_out])
    usual = (
        pd.Series(gold[seen]).groupby(revision.get_sense_indices()).agg(lambda own: own.mode()[0])
    )
    right = usual.reindex(tags.senses).to_numpy() == gold[held_out]
    return np.column_stack([tags.evidence, tags.weights.max(1), right])[
        tags.senses != tagging.NO_SENSE
    ]


def clustered(name):
    clusters = read_clusters(options.data / SETS[name])
    for word in prepared(options.data / SETS[name])[1]:
        gold = word.usages["identifier"].map(clusters[word.name])
        yield word.vectors[gold.notna()], gold.dropna().to_numpy()


def all_words():
    tests = instances(options.data)
    vectors = normalize_rows(space.model.encode([test.span for test in tests]))
    gold = np.array([min(test.gold) for test in tests], object)
    lemmas = pd.Series([test.lemma for test in tests])
    return ((vectors[rows], gold[rows]) for rows in lemmas.groupby(lemmas).indices.values())


def measured(name, rows, odds):
    chances, right = rows[:, -2] * expit(rows[:, :-2] @ odds), rows[:, -1]
    for low, high in (0, 0.7), (0.7, 0.9), (0.9, 1):
        own = (low <= chances) & (chances < high)
        yield name, f"{low} to {high}", own.mean(), chances[own].mean(), right[own].mean()


sets = {"EN": clustered("EN"), "DE": clustered("DE"), "ALL": all_words()}
found = {
    name: np.vstack(
        [tagged(*word) for word in words if len(word[1]) >= FEWEST for _ in range(DRAWS)]
    )
    for name, words in sets.items()
}


def fitted_on(names):
    """Each set has the same say."""
    rows = np.vstack([found[name] for name in names])
    weights = np.concatenate([np.full(len(found[n]), len(rows) / len(found[n])) for n in names])
    model = LogisticRegression(fit_intercept=False, C=100, max_iter=1000)
    return model.fit(rows[:, :-2], rows[:, -1], weights).coef_[0]


table(
    f"Each set with weights from the others. From all: {fitted_on(found).round(2)}",
    ["Set", "Probability", "Share of tags", "Mean probability", "Right"],
    (row for n in found for row in measured(n, found[n], fitted_on(found.keys() - {n}))),
)
print(f"\nShipped: {tagging.LOG_ODDS_COEFFICIENTS}")
