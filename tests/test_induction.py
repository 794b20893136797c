"""Sense induction on synthetic vectors with known senses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensedrift.encoder.protocol import normalize_rows
from sensedrift.senses.induction import Granularity, induce_senses
from sensedrift.senses.smoothing import smooth_vectors
from sensedrift.senses.space import Scale

SCALE = Scale(0.3, 0.8)


def make_vectors(sizes, seed=0, shared=0.3):
    """Cosines are about 0.8 within a sense and ``shared`` across senses."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    sense_component = np.eye(len(sizes))[truth] * (0.8 - shared) ** 0.5
    noise = normalize_rows(rng.normal(size=(len(truth), 60))) * 0.2**0.5
    return normalize_rows(
        np.column_stack([np.full(len(truth), shared**0.5), sense_component, noise])
    ), truth


def run_induction(vectors, sources=None, parts=None):
    return induce_senses(
        vectors, np.arange(len(vectors)) if sources is None else sources, parts, SCALE
    )


@pytest.mark.parametrize("size", [1, 2, 12, 200, 2000])
def test_single_sense_is_not_split_at_any_sample_size(size):
    assert run_induction(make_vectors([size])[0]).weights.shape == (size, 1)


@pytest.mark.parametrize("others", [30, 182, 982, 3000])
def test_sense_requires_a_minimum_count_not_a_minimum_share(others):
    vectors, truth = make_vectors([others, 18])
    tree = run_induction(vectors)
    assert not tree.has_rest and (tree.weights.argmax(1) == truth).all()


def test_cluster_below_minimum_size_is_not_a_sense():
    assert run_induction(make_vectors([100, 4])[0]).weights.shape[1] == 1


def test_single_document_cluster_goes_to_the_residual_group():
    vectors, truth = make_vectors([50, 20])
    tree = run_induction(vectors, np.where(truth, 0, np.arange(70)))
    assert tree.has_rest and (tree.weights[:, -1] == truth).all()


def test_pos_difference_alone_does_not_split_a_sense():
    def count_senses(shared, parts):
        vectors, truth = make_vectors([60, 60], shared=shared)
        return run_induction(vectors, parts=np.eye(4)[truth * parts]).weights.shape[1]

    assert [count_senses(0.6, False), count_senses(0.6, True), count_senses(0.3, True)] == [2, 1, 2]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(0, 9), st.floats(0, 0.8))
def test_every_usage_has_weights_and_a_tree_path(sizes, seed, shared):
    tree = run_induction(make_vectors(sizes, seed, shared)[0])
    assert tree.weights.sum(1) == pytest.approx(1, abs=1e-5)
    actual = tree.weights.argmax(1)
    assert np.bincount(actual).min() >= min(3, sum(sizes))
    stems = [branch.partition(".")[0] if branch else None for branch in tree.branches]
    assert len({*zip(actual, stems, strict=True)}) == len(set(stems)) == tree.weights.shape[1]


def test_tree_continues_below_a_sense():
    vectors, truth = make_vectors([40, 40], shared=0.72)
    tree = run_induction(vectors)
    halves = [branch.partition(".")[2][:1] for branch in tree.branches]
    assert tree.weights.shape[1] == 1 and len({*zip(truth, halves, strict=True)}) == 2
    assert set(halves) == {"a", "b"}


@pytest.mark.parametrize("sizes", [[20, 8], [4200, 30]])
def test_smoothing_tightens_senses_without_merging_them(sizes):
    vectors, truth = make_vectors(sizes)
    actual = smooth_vectors(vectors, SCALE, Granularity.reach)
    large, small = (actual[truth == sense].mean(0) for sense in (0, 1))
    assert min(large @ large, small @ small) > 0.9 and large @ small < 0.45


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.integers(0, 9))
def test_smoothing_does_not_depend_on_the_order_of_usages(sizes, seed):
    vectors = make_vectors(sizes, seed)[0]
    order = np.random.default_rng(seed).permutation(len(vectors))
    actual, shuffled = (
        smooth_vectors(rows, SCALE, Granularity.reach) for rows in (vectors, vectors[order])
    )
    assert shuffled == pytest.approx(actual[order], abs=1e-5)


def test_smoothing_leaves_an_outlier_unchanged():
    vectors = make_vectors([20, 1], shared=0.2)[0]
    assert smooth_vectors(vectors, SCALE, Granularity.reach)[-1] @ vectors[-1] > 0.98
