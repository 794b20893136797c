"""People's clusters of usages, and how well a word's senses agree with them."""

import csv

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

CLUSTERED = ("EN", "DE", "NO1")


def read_clusters(folder):
    """By word, each usage's cluster. Those that the annotators couldn't place are left out."""
    tables = {
        path.stem: pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, index_col="identifier")
        for path in (folder / "clusters/opt").iterdir()
    }
    return {word: table["cluster"][table["cluster"] >= 0] for word, table in tables.items()}


def agreement_with(clusters, words):
    """The adjusted Rand index, as a mean over words."""
    found = []
    for word in words:
        people = word.usages["identifier"].map(clusters[word.name])
        senses = word.assignment.weights.argmax(1)
        found.append(adjusted_rand_score(people.dropna(), senses[people.notna()]))
    return float(np.mean(found))
