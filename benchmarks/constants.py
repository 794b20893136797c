"""Choose the constants of the default method by leaving one language out.

Each setting finds senses and scores all six sets. A language's figures come from the setting
that did best on the other five, by the sum of their mean ρ and their mean adjusted Rand.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from clusters import CLUSTERED, agreement_with, read_clusters
from common import SETS, arguments, table
from relabel import prepared
from sensedrift.encoder import sense_model
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.evaluation.gold import read_gold
from sensedrift.senses.distributions import Assignment
from sensedrift.senses.induction import Granularity, induce_senses
from sensedrift.stats.scores import compute_default_score

GRID = {
    "state": (0.15, 0.35),
    "reach": (0.07, 0.09, 0.12),
    "sense": (0.78, 0.82, 0.86),
    "subsense": (0.95,),
    "softness": (0.05, 0.1),
}
WITHIN = (0, 0.75, 1.5)
options = arguments(__doc__, model="sensedrift", max_uses=100)
model = open_model(options.model)
width = len(model.weights.tensors["head.bias"])


def with_state(vectors, share):
    """The vectors as they would be with another ``STATE_SHARE``."""
    profile, state = normalize_rows(vectors[:, :width]), normalize_rows(vectors[:, width:])
    return np.hstack([profile * (1 - share) ** 0.5, state * share**0.5])


def measure(name):
    """A row for each setting."""
    folder = options.data / SETS[name]
    study, words = prepared(folder, model=options.model, max_uses=options.max_uses)
    gold = read_gold(folder).set_index("word")["graded"].dropna()
    words = [word for word in words if word.name in gold]
    clusters = read_clusters(folder) if name in CLUSTERED else None
    for state, *others in product(*GRID.values()):
        grain, changed, scores = Granularity(*others), [], []
        for word in words:
            vectors, parts = (
                with_state(word.vectors, state),
                model.predict_parts_of_speech(word.vectors),
            )
            tree = induce_senses(
                vectors, study.build_design(word).document, parts, study.scale, grain, False
            )
            changed.append(replace(word, vectors=vectors, assignment=Assignment([], tree.weights)))
            seen = study.build_observations(changed[-1]).select_periods(0, 1)
            effect = (
                max(seen.shift.compute_excess_divergence(study.create_rng(word.name, 0, 1)), 0)
                ** 0.5
            )
            scores.append([compute_default_score(effect, seen, within) for within in WITHIN])
        rand = agreement_with(clusters, changed) if clusters else np.nan
        for within, own in zip(WITHIN, np.transpose(scores), strict=True):
            rho = spearmanr(own, gold[[word.name for word in words]]).statistic
            yield (state, *others, within), name, rho, rand


found = pd.DataFrame(
    (row for name in SETS for row in measure(name)), columns=["setting", "set", "rho", "rand"]
)


def best(rows):
    return rows.groupby("setting")[["rho", "rand"]].mean().sum(axis=1).idxmax()


def left_out(name):
    setting = best(found[found["set"] != name])
    return found[(found["set"] == name) & (found["setting"] == setting)]


def show(title, rows):
    mean = ["", "Mean", rows["rho"].mean(), rows["rand"].mean()]
    header = ["State, reach, sense, subsense, softness, within", "Set", "ρ", "Rand"]
    table(title, header, [*rows.to_numpy().tolist(), mean])


show("Each set under the setting chosen on the others", pd.concat(map(left_out, SETS)))
show("The setting chosen on all six", found[found["setting"] == best(found)])
print(f"\nShipped: state {sense_model.STATE_SHARE}, {Granularity()}")
