"""Score prepared words again under other periods, without encoding or clustering them again.

Senses are found without regard to period, so this gives what a whole new run would.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from sensedrift.analysis.changes import build_change_rows
from sensedrift.analysis.load_corpus import load_corpus
from sensedrift.analysis.prepare import prepare_study
from sensedrift.analysis.rows import ChangeRow, to_frame
from sensedrift.analysis.tables import build_verdict_tables
from sensedrift.methods.judgments import Judgments
from sensedrift.methods.registry import create_method
from sensedrift.runtime.progress import show_progress
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings


def prepared(*inputs, words=None, model=None, progress=True, **options):
    """The study and its words."""
    settings = Settings(**options)
    with show_progress(progress):
        intake = load_corpus(inputs, words, None, settings, Workers())
        ready = prepare_study(intake, model, create_method(settings), Workers())
        return ready.study, list(ready.words)


def scored(words, study, **options) -> pd.DataFrame:
    """``changes.csv``, by word."""
    settings = Settings(**options)
    method = Judgments(settings) if words[0].judged else create_method(settings)
    rows = [row for word in words for row in build_change_rows(word, study, method)]
    return build_verdict_tables({"changes": to_frame(ChangeRow, rows)}, method)[
        "changes"
    ].set_index("word")


def relabelled(word, periods):
    return replace(word, usages=word.usages.assign(period=periods))


def shuffled(words, seed: int):
    rng = np.random.default_rng(seed)
    return [relabelled(word, rng.permutation(word.usages["period"].to_numpy())) for word in words]


def beside_gold(changes: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    return gold.set_index("word").join(changes)
