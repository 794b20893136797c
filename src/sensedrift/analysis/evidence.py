"""Evidence for checking a word's result: sense shares, example usages, map and matrix."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import eigh

from sensedrift.analysis.rows import SenseRow
from sensedrift.analysis.study import Study
from sensedrift.methods.word import Word
from sensedrift.senses.collocates import find_distinctive_words, weight_context_words
from sensedrift.senses.graph import build_edge_weights, compute_graph_layout
from sensedrift.senses.labels import build_sense_labels, format_pos, format_runners_up
from sensedrift.senses.phrases import rank_typical_phrases
from sensedrift.senses.subsenses import sample_evenly
from sensedrift.stats.measures import Floats
from sensedrift.stats.polya import RatedPairs
from sensedrift.stats.shares import compute_standardised_shares, estimate_shares

_MAX_REFERENCE_USAGES = 500
_NEIGHBOUR_COUNT = 3
_MAX_PHRASE_USAGES = 30
"""A sense's phrase is extracted from this many of its most typical usages."""


def describe_usages(word: Word, study: Study) -> pd.DataFrame:
    """Return the usages with their sense, typicality, novelty and map coordinates."""
    usages = word.usages.assign(word=word.name, number=get_usage_numbers(word))
    if not word.assignment:
        return usages
    weights, period = word.assignment.weights, study.get_period_indices(word)
    sense = weights.argmax(1)
    ids = np.array([entry.id for entry in word.assignment.senses], object)
    usages = usages.assign(sense=ids[sense], weight=weights.max(1))
    if word.assignment.branches:
        usages["branch"] = word.assignment.branches
    if word.vectors is not None:
        references = sample_evenly(len(usages), _MAX_REFERENCE_USAGES)
        similarities = word.vectors @ word.vectors[references].T
        coordinates = _project_to_principal_plane(word.vectors, word.vectors[references])
    elif (judged := word.judged) is not None:
        references = np.arange(len(usages))
        similarities = build_edge_weights(len(usages), judged.first, judged.second, judged.rating)
        coordinates = compute_graph_layout(
            similarities, sense, study.create_rng(word.name, "layout")
        )
    else:
        return usages
    is_same_sense = sense[:, None] == sense[references]
    cross_period = np.where(period[:, None] != period[references], similarities, similarities.min())
    return usages.assign(
        typicality=(similarities * is_same_sense).sum(1)
        / np.maximum(is_same_sense.sum(1), 1)
        * weights.max(1),
        novelty=similarities.max() - np.sort(cross_period, axis=1)[:, -_NEIGHBOUR_COUNT:].mean(1),
        x=coordinates[:, 0],
        y=coordinates[:, 1],
    )


def get_usage_numbers(word: Word) -> NDArray[np.intp]:
    """Return numbers from 0, with gaps where a correction has set usages apart."""
    is_corrected = "corrected" in word.usages
    return word.usages["number"].to_numpy() if is_corrected else np.arange(len(word.usages))


def _project_to_principal_plane(vectors: Floats, subset: Floats) -> Floats:
    centred = subset - subset.mean(0)
    if len(subset) < 3:
        return np.zeros((len(vectors), 2))
    values, axes = eigh(centred @ centred.T, subset_by_index=[len(subset) - 2, len(subset) - 1])
    directions = centred.T @ axes[:, ::-1] / np.sqrt(values[::-1].clip(min=1e-12))
    return np.asarray((vectors - subset.mean(0)) @ directions)


def build_sense_rows(word: Word, usages: pd.DataFrame, study: Study) -> Iterator[SenseRow]:
    """Yield a row per sense and period. A period without usages has a missing share, not 0."""
    if not word.assignment:
        return
    weights, period = word.assignment.weights, study.get_period_indices(word)
    sense = weights.argmax(1)
    contexts = [weight_context_words(span, study.language) for span in word.spans]
    sense_collocates, period_collocates = (
        find_distinctive_words(contexts, by.tolist()) for by in (sense, period)
    )
    typicality = usages.get("typicality", usages["weight"]).to_numpy()
    design, present = study.build_design(word), np.unique(period).tolist()
    shares = {p: estimate_shares(weights[period == p], design[period == p]) for p in present}
    standardised = compute_standardised_shares(weights, design) if study.origins.strata else None
    senses = word.assignment.senses
    findings = word.assignment.get_sense_infos()
    ranked = np.argsort(-typicality, kind="stable")
    typical = [
        [word.spans[i] for i in ranked[sense[ranked] == s][:_MAX_PHRASE_USAGES]]
        for s in range(len(senses))
    ]
    collocates = [sense_collocates.get(column, []) for column in range(len(senses))]
    phrases = [
        rank_typical_phrases(*arguments, study.language)
        for arguments in zip(typical, collocates, strict=True)
    ]
    names = build_sense_labels(senses, findings, phrases, collocates)
    for column, (entry, finding) in enumerate(zip(senses, findings, strict=True)):
        for p, label in enumerate(study.periods):
            row = SenseRow(
                word=word.name,
                sense=entry.id,
                period=label,
                label=names[column],
                gloss=entry.gloss,
                listed=None if finding.rest else bool(entry.gloss or entry.label),
                collocates=", ".join(collocates[column]),
                period_collocates=", ".join(period_collocates.get(p, [])),
                example=typical[column][0].text if typical[column] else "",
                pos=format_pos(finding.pos),
                phrase=finding.phrase or next(iter(phrases[column]), ""),
                like=", ".join(finding.like),
                entry=finding.entry,
                confidence=finding.confidence,
                runners_up=format_runners_up(finding),
                corrected=", ".join(finding.corrected) or None,
            )
            if p in shares:
                row.share, row.low, row.high = (float(values[column]) for values in shares[p])
                if standardised is not None:
                    row.standardised = float(standardised[present.index(p), column])
            yield row


def build_pair_table(word: Word, study: Study, max_usages: int) -> pd.DataFrame | None:
    """Return human judgments, or the model's ratings of all pairs among ``max_usages`` usages."""
    pairs = word.judged
    if pairs is None:
        if word.vectors is None or not len(word.vectors) or study.scale is None:
            return None
        period = study.get_period_indices(word)
        present = np.unique(period)
        subset = np.concatenate(
            [np.flatnonzero(period == p)[: max_usages // len(present)] for p in present]
        )
        first, second = np.triu_indices(len(subset), 1)
        cosines = (word.vectors[subset] @ word.vectors[subset].T)[first, second]
        subset = get_usage_numbers(word)[subset]
        pairs = RatedPairs(
            subset[first], subset[second], study.scale.to_durel_levels(cosines).astype(float)
        )
    endpoints = {"first": pairs.first.astype(np.int32), "second": pairs.second.astype(np.int32)}
    return pd.DataFrame({"word": word.name, **endpoints, "rating": pairs.rating.astype(np.float32)})
