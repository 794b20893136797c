"""Calibrate a sense encoder's cosines and fits, and write the result into its weights file.

    python training/calibrate.py DATA EXAMPLES WEIGHTS

It uses only words and documents that training left out. Run it after every round.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax

from batches import Entry, build_entries, filter_tags, read_all_sources
from recipes import DICTIONARY_SHARES
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import Span, Vectors, normalize_rows
from sensedrift.languages.language import language
from sensedrift.lexicon.dictionary import Sense
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.senses.calibration import LogOddsModel
from sensedrift.senses.naming import UNLISTED_THRESHOLD, compute_entry_features
from sensedrift.senses.space import create_sense_space
from sources import Sources, TaggedText, is_held_out, read_benchmark_words

WORDS_PER_SOURCE = {"documents": 260, "semcor": 70, "elexis_wsd": 60} | dict.fromkeys(
    DICTIONARY_SHARES, 20
)
MAX_USAGES_PER_SENSE = 6
MAX_SENSES = 16
HIDDEN_SENSE_WEIGHT = 0.2
"""The weight of a case whose correct sense is removed from the dictionary."""


class Word(NamedTuple):
    source: str
    language: str
    listed: list[Sense]
    usages: dict[int, list[Span]]
    """Keyed by the index of their sense in ``listed``."""


class Case(NamedTuple):
    source: str
    word: int
    evidence: Vectors
    right: int
    hidden: bool
    usages: int


def convert_entry(source: str, entry: Entry, rng: random.Random) -> Word:
    """For half of the non-WordNet words, each sense's first example moves to the dictionary."""
    first, use_example = next(iter(entry)), rng.random() < 0.5
    spans = {
        s: [Span(sentence.text, *sentence.tags[0][:2]) for sentence in sense_usages]
        for s, sense_usages in entry.items()
    }
    if first.synset is not None:
        listed = load_wordnet().get_senses(first.lemma)
        synset_indices = {sense.synset: index for index, sense in enumerate(listed)}
        usages = {
            synset_indices[s.synset]: sense_usages
            for s, sense_usages in spans.items()
            if s.synset in synset_indices
        }
    else:
        listed, usages = [], {}
        for sense in filter(lambda sense: sense.gloss, first.rivals):
            sense_usages = spans.get(sense, [])
            examples = (sense_usages.pop(0).text,) if use_example and len(sense_usages) > 1 else ()
            usages |= {len(listed): sense_usages} if sense_usages else {}
            sense_fields = sense.gloss, sense.lemma, sense.definition, examples
            listed.append(Sense(str(len(listed)), "", *sense_fields, pos=sense.pos))
    usages = {
        index: rng.sample(sense_usages, min(len(sense_usages), MAX_USAGES_PER_SENSE))
        for index, sense_usages in usages.items()
    }
    return Word(source, first.language, listed, usages)


def sample_held_out_words(sources: Sources) -> Iterator[Word]:
    rng = random.Random(0)
    texts = {
        name: filter_tags(sentences, lambda tag: is_held_out(tag.sense.lemma))
        for name, sentences in read_all_sources(sources).items()
    }
    documents = [TaggedText(text, (tag,)) for text, tag in sources.read_semcor(held_out=True)]
    texts["documents"] = filter_tags(documents, lambda tag: tag.sense.lemma not in sources.excluded)
    for name, count in WORDS_PER_SOURCE.items():
        # A run names clusters of usages, so calibrate on words with several usages.
        eligible = [e for e in build_entries(texts[name]) if sum(map(len, e.values())) >= 3]
        words = [convert_entry(name, entry, rng) for entry in eligible]
        words = [word for word in words if word.usages and 1 < len(word.listed) <= MAX_SENSES]
        yield from rng.sample(words, min(len(words), count))


def collect_cases(words: list[Word], weights: Path) -> tuple[list[Case], list[tuple[bool, float]]]:
    """Return the naming cases, and (same sense, cosine) for each pair of usages of a word."""
    model, by_language, cases, pairs = open_model(str(weights)), defaultdict(dict), [], []
    for number, word in enumerate(words):
        by_language[word.language][number] = word.listed
    model.encode([span for word in words for spans in word.usages.values() for span in spans])
    for code, listed in by_language.items():
        space = create_sense_space(model, language(code))
        for number, table in space.encode_entries(listed).items():
            word = words[number]
            senses = np.array([index for index, spans in word.usages.items() for _ in spans])
            vectors = normalize_rows(
                model.encode([span for spans in word.usages.values() for span in spans])
            )
            for correct in word.usages:
                for hidden in (False, True):
                    kept_indices = [i for i in range(len(table)) if i != correct or not hidden]
                    candidate_senses = [word.listed[i] for i in kept_indices]
                    (features,) = compute_entry_features(
                        space,
                        senses[None] == correct,
                        vectors,
                        candidate_senses,
                        table[kept_indices],
                    )
                    answer, size = -1 if hidden else correct, len(word.usages[correct])
                    cases.append(Case(word.source, number, features, answer, hidden, size))
            pairs += [
                (senses[a] == senses[b], float(vectors[a] @ vectors[b]))
                for a, b in combinations(range(len(senses)), 2)
            ]
    return cases, pairs


def fit_odds(cases: list[Case]) -> LogOddsModel:
    def compute_loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros(len(values))
        for case in cases:
            log_probabilities, weight = (
                log_softmax(case.evidence @ values),
                HIDDEN_SENSE_WEIGHT if case.hidden else 1,
            )
            total -= weight * log_probabilities[case.right]
            gradient += weight * (
                np.exp(log_probabilities) @ case.evidence - case.evidence[case.right]
            )
        return total, gradient

    return LogOddsModel(
        *minimize(compute_loss, np.zeros(len(fields(LogOddsModel))), jac=True).x.round(3).tolist()
    )


def cross_validate(cases: list[Case], folds: int = 5) -> pd.DataFrame:
    """Score each case with coefficients that were fitted without its word."""
    rows = []
    for fold in range(folds):
        odds = fit_odds([case for case in cases if case.word % folds != fold])
        for case in (case for case in cases if case.word % folds == fold):
            probabilities = np.exp(log_softmax(odds(case.evidence)))
            best = int(probabilities[:-1].argmax())
            rows.append({
                "source": case.source, "hidden": case.hidden,
                "unlisted": probabilities[-1] > UNLISTED_THRESHOLD,
                "none": probabilities[-1],
                "usages": case.usages,
                "confidence": probabilities[best], "right": best == case.right,
                "weight": HIDDEN_SENSE_WEIGHT if case.hidden else 1.0,
            })  # fmt: skip
    return pd.DataFrame(rows)


def print_report(table: pd.DataFrame) -> None:
    print(table.pivot_table("unlisted", "source", "hidden", margins=True).round(3))
    large_clusters = table[table["usages"] >= 3]
    for threshold in (0.2, 0.3, 0.4, 0.5):
        false_rate, recall = (
            (large_clusters["none"] > threshold).groupby(large_clusters["hidden"]).mean()
        )
        print(
            f"Three usages or more, unlisted above {threshold}: "
            f"{recall:.2f} found, {false_rate:.3f} false"
        )
    print(table[~table["hidden"]].groupby("source")["right"].agg(["mean", "size"]).round(3))
    named = table[~table["unlisted"]]
    for band, rows in named.groupby(pd.cut(named["confidence"], [0, 0.4, 0.6, 0.8, 1])):
        confidence, accuracy = (
            np.average(rows[c], weights=rows["weight"]) for c in ("confidence", "right")
        )
        print(f"{band}: {len(rows)} names, confidence {confidence:.2f}, right {accuracy:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "examples", "weights"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    words = list(
        sample_held_out_words(Sources(options.examples, read_benchmark_words(options.data)))
    )
    cases, pairs = collect_cases(words, options.weights)
    print_report(cross_validate(cases))
    same, different = ([cosine for is_same, cosine in pairs if is_same == s] for s in (True, False))
    # Most of a dictionary's distinctions are fine: the unrelated senses are the lowest fifth,
    # whose median is this.
    scale = {"different": np.quantile(different, 0.1), "same": np.median(same)}
    calibration = {name: round(float(v), 3) for name, v in scale.items()} | vars(fit_odds(cases))
    print(calibration)
    with safe_open(options.weights, "np") as file:
        metadata, tensors = file.metadata(), {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    save_file(tensors, options.weights, metadata | {"calibration": json.dumps(calibration)})


if __name__ == "__main__":
    main()
