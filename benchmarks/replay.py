"""Replay people's judgments through the rule that the annotation page stops by.

The rule may ask only for pairs that were judged, and gets one judgment of each, at random. Few
pairs were, so the usages come up in an order that gives each the most judged pairs with those
before it. To save time, a tenth more pairs are asked for at once.
"""

import numpy as np

import sensedrift
from common import JUDGED, SETS, arguments, table
from sensedrift.analysis.judging.stopping_rule import apply_stopping_rule
from sensedrift.analysis.load_judgments import load_wug
from sensedrift.evaluation.gold import read_gold
from sensedrift.methods.judgments import Judgments
from sensedrift.settings import Settings
from sensedrift.stats.polya import RatedPairs

options = arguments(__doc__, repeats=2, sets=",".join(JUDGED[:3]))


def connected_order(available, period, rng):
    """The periods take turns."""
    order, waiting = [], np.ones(len(period), bool)
    links = available.mean(1) + rng.random(len(period)) / 10
    while waiting.any():
        due = waiting & (period == len(order) % 2)
        order.append(np.where(due if due.any() else waiting, links, -1).argmax())
        waiting[order[-1]] = False
        links += available[order[-1]]
    return np.array(order)


def replay(word, study, seed):
    """Whether the word is called changed, and how many judgments that took."""
    rng, design = np.random.default_rng(seed), study.build_design(word)
    drawn, ratings = rng.permutation(len(word.judged.rating)), np.zeros([len(word.usages)] * 2)
    ratings[word.judged.first[drawn], word.judged.second[drawn]] = word.judged.rating[drawn]
    ratings += ratings.T
    order, asked = connected_order(ratings > 0, design.period, rng), []
    while True:
        first, second = np.array(asked, int).reshape(-1, 2).T
        judged = RatedPairs(first, second, ratings[first, second])
        found = apply_stopping_rule(
            design, judged, order, seed, None, ratings > 0, 1 + len(asked) // 10
        )
        if not found.wanted:
            return found.settlement.verdict == "changed", len(asked)
        asked += {tuple(sorted(pair)) for pair in found.wanted}


def row(name):
    folder = options.data / SETS[name]
    read, gold = load_wug(folder, Judgments(Settings())), read_gold(folder)
    truth = gold.set_index("word")["binary"][[word.name for word in read.words]].to_numpy()
    runs = np.array(
        [[replay(word, read.study, seed) for word in read.words] for seed in range(options.repeats)]
    )
    return [
        name,
        sensedrift.evaluate(sensedrift.judgments(folder), folder).accuracy.value,
        float((runs[..., 0] == truth).mean()),
        float(runs[..., 1].sum(1).mean() / sum(len(word.judged.rating) for word in read.words)),
        int(np.median(runs[..., 1])),
    ]


table(
    f"Accuracy against people's binary change, means of {options.repeats} replays",
    ["Set", "All judgments", "Replay", "Share of judgments used", "Median a word"],
    map(row, options.sets.split(",")),
)
