"""What scores remain when periods are shuffled, and how often intervals cover a known shift."""

import numpy as np
import pandas as pd

from common import arguments, table
from relabel import prepared, scored, shuffled
from sensedrift.senses.induction import induce_senses
from sensedrift.stats.design import Design
from sensedrift.stats.measures import js_divergence
from sensedrift.stats.shift import Shift

options = arguments(__doc__, shuffles=3, simulations=400, seed=2027)
study, words = prepared(options.data / "dwug_en")


def shuffle_row(method):
    nulls = pd.concat(
        scored(shuffled(words, seed), study, method=method) for seed in range(options.shuffles)
    )
    rule = float((nulls["log_bayes_factor"] > 0).mean()) if method == "polya" else ""
    ratio = float(nulls["score"].mean() / scored(words, study, method=method)["score"].mean())
    return [method, float((nulls["p_value"] <= 0.05).mean()), rule, ratio]


table(
    f"DWUG EN with periods shuffled, {options.shuffles} times",
    ["Method", "p ≤ 0.05", "Published rule", "Mean score over that on real periods"],
    map(shuffle_row, ("senses", "polya", "apd", "prt")),
)

rng = np.random.default_rng(options.seed)
pools = [w.vectors for w in words if w.name in {"afternoon_nn", "chairman_nn", "tree_nn"}]


def covers(documents):
    """A made-up word: real usages of three words with one sense each, mixed in known shares.

    The shares, the number of usages and how far each document leans its own way are drawn anew.
    """
    shares, size = rng.dirichlet([1.5] * len(pools), 2), rng.choice([50, 100])
    likeness = np.exp(rng.uniform(np.log(2), np.log(50)))
    period = np.repeat([0, 1], size)
    document = period * documents + np.concatenate(
        [
            np.r_[
                :documents,
                rng.choice(documents, size - documents, p=rng.dirichlet([3] * documents)),
            ]
            for _ in shares
        ]
    )
    own = [rng.dirichlet(likeness * shares[n // documents]) for n in range(2 * documents)]
    vectors = np.array([rng.choice(pools[rng.choice(len(pools), p=own[n])]) for n in document])
    senses = induce_senses(vectors, document, None, study.scale).weights
    found = Shift(senses, Design(period, document)).estimate_effect(rng)
    return found.low <= np.sqrt(js_divergence(*shares)) <= found.high


table(
    f"Coverage of the 95% interval, {options.simulations} simulations each",
    ["Documents a period", "Covered"],
    (
        [documents, float(np.mean([covers(documents) for _ in range(options.simulations)]))]
        for documents in (5, 8, 15, 50)
    ),
)
