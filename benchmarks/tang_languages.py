"""Figure 3 of Tang et al. (2023): SSCS in four languages, by each measure."""

import numpy as np
import pandas as pd

from common import SETS, arguments, table
from relabel import beside_gold, prepared
from sensedrift.evaluation.agreement import spearman
from sensedrift.evaluation.gold import read_gold
from sensedrift.stats.measures import MEASURES

PUBLISHED_BEST = {"EN": "js", "DE": "kl", "SV": "canberra", "LA": "kl"}
options = arguments(__doc__, model="sensedrift", max_uses=100)


def row(name):
    folder = options.data / SETS[name]
    study, words = prepared(folder, method="sscs", model=options.model, max_uses=options.max_uses)
    shares = {
        word.name: [
            word.assignment.weights[study.get_period_indices(word) == p].mean(0) for p in (0, 1)
        ]
        for word in words
    }
    scores = {
        m: {word: float(f(*both)) for word, both in shares.items()} for m, f in MEASURES.items()
    }
    joined = beside_gold(pd.DataFrame(scores), read_gold(folder))
    rhos = [float(spearman(np.array(joined[m]), np.array(joined["graded"]))) for m in MEASURES]
    return [name, *rhos, PUBLISHED_BEST[name]]


table("ρ against graded change", ["Set", *MEASURES, "Best in the paper"], map(row, PUBLISHED_BEST))
