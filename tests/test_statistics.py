import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial import distance
from scipy.special import gammaln
from scipy.stats import false_discovery_control
from sklearn import metrics

from sensedrift import InputError, polya_test
from sensedrift.analysis.fdr import adjust_p_values, compute_q_values
from sensedrift.evaluation import agreement, thresholds
from sensedrift.senses.distributions import compute_top_k_weights
from sensedrift.settings import MEASURES
from sensedrift.stats import measures
from sensedrift.stats.design import Design
from sensedrift.stats.polya import log_marginal
from sensedrift.stats.rates import RateTest
from sensedrift.stats.resampling import build_mean_statistic, permutation_test
from sensedrift.stats.scores import Observations
from sensedrift.stats.series import Series
from sensedrift.stats.shares import estimate_shares
from sensedrift.stats.units import Units

P, Q = [0.5, 0.3, 0.2], [0.1, 0.2, 0.7]
SCIPY = {
    "js": distance.jensenshannon, "kl": stats.entropy, "bray-curtis": distance.braycurtis,
    "canberra": distance.canberra, "chebyshev": distance.chebyshev, "cosine": distance.cosine,
    "euclidean": distance.euclidean,
}  # fmt: skip
shares = (
    st.lists(st.integers(0, 5), min_size=4, max_size=4)
    .filter(any)
    .map(lambda n: np.divide(n, sum(n)))
)


@pytest.mark.parametrize("name", MEASURES)
def test_measures_agree_with_scipy(name):
    assert measures.MEASURES[name](P, Q) == pytest.approx(SCIPY[name](P, Q))


@given(shares, shares)
def test_measures_are_finite_at_zeros_and_zero_on_equals(p, q):
    for measure in measures.MEASURES.values():
        assert 0 <= measure(p, q) < np.inf
        assert measure(p, p) == pytest.approx(0, abs=1e-7)


def test_top_k_weights_are_proportional_to_scores():
    scores = np.array([[0.6, 0.2, 0.1], [0.5, -0.1, -0.2], [-0.3, -0.1, -0.2]])
    assert compute_top_k_weights(scores, 2) == pytest.approx(
        np.array([[0.75, 0.25, 0], [1, 0, 0], [0, 1, 0]])
    )


def test_log_marginal_matches_closed_form_cases():
    assert np.exp(log_marginal([1, 0, 0, 0])) == pytest.approx(1 / 4)
    assert np.exp(log_marginal([2, 1, 0, 0])) == pytest.approx(1 / 4 * 2 / 5 * 1 / 6)
    assert log_marginal([0, 0, 0, 0]) == 0


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4).filter(any), st.floats(0.1, 9))
def test_log_marginal_matches_scipy_without_multinomial_coefficient(counts, alpha):
    orders = gammaln(sum(counts) + 1) - gammaln(np.add(counts, 1)).sum()
    expected = stats.dirichlet_multinomial.logpmf(counts, [alpha] * 4, sum(counts)) - orders
    assert log_marginal(counts, alpha) == pytest.approx(expected)


def test_polya_test_on_a_matrix():
    changed = np.kron([[4, 1], [1, 4]], np.ones((5, 5)))
    expected = (
        2 * log_marginal([0, 0, 0, 10]) + log_marginal([25, 0, 0, 0]) - log_marginal([25, 0, 0, 20])
    )
    actual = polya_test(changed, 5, prior=0.2)
    assert actual.log_bayes_factor == pytest.approx(expected)
    assert actual.posterior == pytest.approx(1 / (1 + 4 * np.exp(-expected)))
    assert actual.p_value < 0.02
    same = polya_test(sparse.csr_array(np.triu(changed)), ["a"] * 5 + ["b"] * 5)
    assert same.log_bayes_factor == pytest.approx(expected)
    four = (
        2 * log_marginal([0, 0, 0, 20])
        + 2 * log_marginal([25, 0, 0, 0])
        - log_marginal([50, 0, 0, 40])
    )
    assert polya_test(changed, 5, blocks=4).log_bayes_factor == pytest.approx(four)
    assert polya_test(np.full((10, 10), 4), 5).log_bayes_factor < 0
    with pytest.raises(InputError, match="1 to 4"):
        polya_test(changed * 2, 5)


def test_permutation_p_value_approximates_the_exact_one():
    values = np.array([1, 2, 3, 6, 4, 5, 7, 9.0])[:, None]
    gaps = [abs(2 * values[list(half)].sum() - values.sum()) for half in combinations(range(8), 4)]
    units = Units.from_usages([0] * 4 + [1] * 4)
    test = permutation_test(
        units, build_mean_statistic(units, values, measures.euclidean), np.random.default_rng(0)
    )
    assert test.p_value == pytest.approx(np.mean(np.array(gaps) >= gaps[0]), abs=0.04)


def simulate_observations(rng, shares, sizes, per_document=1):
    period = np.repeat(range(len(sizes)), sizes)
    unit = np.arange(len(period)) // per_document
    senses = np.array([rng.choice(len(shares[0]), p=shares[p]) for p in period])
    return Observations(Design(period, unit), np.eye(len(shares[0]))[senses[unit * per_document]])


@pytest.mark.parametrize(
    ("sizes", "per_document"), [((12, 12), 1), ((20, 400), 1), ((100, 100), 10)]
)
def test_stable_polysemous_word_has_nominal_false_positive_rate(sizes, per_document):
    rng, uniform = np.random.default_rng(0), [[1 / 6] * 6] * 2
    shifts = [simulate_observations(rng, uniform, sizes, per_document).shift for _ in range(120)]
    assert np.mean([shift.compute_p_value(rng, 500) <= 0.05 for shift in shifts]) <= 0.09
    assert np.median([shift.estimate_effect(rng).effect for shift in shifts]) < 0.05


def test_long_documents_do_not_mask_a_change_in_short_ones(rng):
    """A period has two long documents and 30 of one usage. Half the later short ones changed."""
    document = np.repeat(range(64), [20, 20, *[1] * 30] * 2)
    senses = np.eye(2)[[0] * 34 + [0, 1] * 15]
    observations = Observations(Design(document // 32, document), senses[document])
    assert observations.shift.compute_p_value(rng, 20_000) < 0.002


def test_intervals_cover_a_known_shift():
    rng, truth = np.random.default_rng(0), np.sqrt(measures.js_divergence(P, Q))
    rows = pd.DataFrame(
        simulate_observations(rng, [P, Q], (80, 80)).shift.estimate_effect(rng) for _ in range(200)
    )
    assert 0.9 <= ((rows["low"] <= truth) & (truth <= rows["high"])).mean() <= 0.98
    assert rows["effect"].mean() == pytest.approx(truth, abs=0.02)


def test_share_intervals_match_wilson_and_widen_with_clustering():
    weights, period = np.eye(2)[[0] * 10 + [1] * 30], np.zeros(40, int)
    _, low, high = estimate_shares(weights, Design(period, np.arange(40)))
    assert (low[0], high[0]) == pytest.approx(
        stats.binomtest(10, 40).proportion_ci(method="wilson"), abs=1e-3
    )
    shared = Design(period, np.arange(40) // 10)
    assert estimate_shares(weights, shared)[2][0] > high[0] + 0.2


def test_series_locates_its_change_point():
    rng = np.random.default_rng(0)
    actual = Series(simulate_observations(rng, [P, P, P, Q, Q], [80] * 5), ordered=True)
    assert (
        actual.trajectory.shape,
        actual.trajectory.midpoint,
        actual.estimate_date_interval(rng),
    ) == ("step", 3, (3, 3))
    assert actual.compute_p_value(rng, 1000) < 0.01
    assert Series(simulate_observations(rng, [P, Q, P], [80] * 3), False).trajectory.contrast == (
        (0, 2),
        (1,),
    )


def test_fdr_correction_skips_rows_without_a_test():
    table = pd.DataFrame({"p_value": [0.01, np.nan, 0.04], "caveat": ""})
    assert compute_q_values(table).fillna(-1).tolist() == [0.02, -1, 0.04]
    screened = table.assign(caveat=["", "not_retested", ""])
    assert compute_q_values(screened).fillna(-1).tolist() == pytest.approx([0.03, -1, 0.06])


def test_agreement_metrics_match_sklearn_and_scipy():
    rng = np.random.default_rng(0)
    predicted, gold = rng.integers(2, size=(2, 50))
    for metric, reference in [
        (agreement.accuracy, metrics.accuracy_score),
        (agreement.balanced_accuracy, metrics.balanced_accuracy_score),
        (agreement.f1, metrics.f1_score),
        (agreement.spearman, lambda a, b: stats.spearmanr(a, b)[0]),
    ]:
        estimate = agreement.estimate_metric(metric, predicted, gold)
        assert estimate.low < estimate.value == pytest.approx(reference(gold, predicted))


def test_a_threshold_is_tuned_on_some_words_and_scored_on_the_rest():
    scores = np.r_[np.linspace(0, 0.2, 15), np.linspace(0.7, 1, 15)]
    labels, words = scores > 0.5, [str(n) for n in range(30)]
    fit = thresholds.fit_threshold(scores, labels, words, 8)
    assert (fit.accuracy, fit.swept_accuracy, len(fit.held_out)) == (1, 1, 8)
    scores[[word not in fit.held_out for word in words]] = 0.0
    refit = thresholds.fit_threshold(scores, labels, words, 8)
    assert (refit.swept_threshold, refit.swept_accuracy) == (fit.swept_threshold, 0.5)


@st.composite
def designs(draw):
    """Usages of two periods, with speakers who may be in both and strata that units may span."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    count, documents = draw(st.integers(4, 60)), draw(st.integers(2, 20))
    document = np.r_[0, 1, rng.integers(documents, size=count - 2)]
    speaker = rng.integers(-1, draw(st.integers(0, 6)), size=documents)[document]
    stratum = rng.integers(draw(st.integers(1, 3)), size=count)
    stratum = stratum[document % count] if draw(st.booleans()) else stratum
    weights = rng.dirichlet([0.2] * draw(st.integers(1, 5)), count)
    return Observations(Design(document % 2, document, speaker, stratum), weights), rng


@given(designs())
def test_estimates_are_in_range_for_any_design(example):
    observations, rng = example
    size, p_value = (
        observations.shift.estimate_effect(rng),
        observations.shift.compute_p_value(rng, 200),
    )
    assert 0 <= size.low <= size.effect <= size.high <= 1 and 0.2 <= size.detectable <= 1
    assert 0 < p_value <= 1 if observations.design.is_testable else np.isnan(p_value)


@given(designs())
def test_permutations_keep_units_whole_and_speakers_paired(example):
    observations, rng = example
    units = observations.design.whole_units
    for labels in units.permute_periods(rng, 5):
        parts = pd.DataFrame({"label": labels, "unit": units.unit, "speaker": units.speaker})
        assert (parts.groupby("unit")["label"].nunique() == 1).all()
        assert (parts.query("speaker >= 0").groupby("speaker")["label"].nunique() == 2).all()


def simulate_clustered_observations(rng, shares, documents, size, concentration):
    """Each document has its own shares, which vary more with a smaller ``concentration``."""
    document_shares = [
        rng.dirichlet(concentration * np.array(p)) for p in shares for _ in range(documents)
    ]
    senses = np.concatenate([rng.choice(len(p), size, p=p) for p in document_shares])
    document = np.arange(len(senses)) // size
    return Observations(Design(document // documents, document), np.eye(len(P))[senses])


def test_intervals_cover_with_five_documents_per_period():
    rng, truth = np.random.default_rng(0), np.sqrt(measures.js_divergence(P, Q))
    sizes = [
        simulate_clustered_observations(rng, [P, Q], 5, 20, 5).shift.estimate_effect(rng)
        for _ in range(300)
    ]
    assert 0.93 <= np.mean([size.low <= truth <= size.high for size in sizes]) <= 0.98


def test_detectable_effect_has_about_80_percent_power():
    rng = np.random.default_rng(0)
    detectable = (
        simulate_observations(rng, [[0.5, 0.5]] * 2, (60, 60))
        .shift.estimate_effect(rng, needed=0.002)
        .detectable
    )
    gap = min(np.arange(0, 0.5, 0.01), key=lambda d: abs(_compute_distance(d) - detectable))
    shares = [[0.5 - gap, 0.5 + gap], [0.5 + gap, 0.5 - gap]]
    actual = [
        simulate_observations(rng, shares, (60, 60)).shift.compute_p_value(rng, 2000) <= 0.002
        for _ in range(80)
    ]
    assert 0.65 <= np.mean(actual) <= 0.95


def _compute_distance(gap):
    return np.sqrt(measures.js_divergence([0.5 - gap, 0.5 + gap], [0.5 + gap, 0.5 - gap]))


@given(st.lists(st.floats(0, 1) | st.just(float("nan")), max_size=20))
def test_q_values_match_scipy(p_values):
    actual = adjust_p_values(pd.Series(p_values, dtype=float))
    known = [p for p in p_values if p == p]
    assert list(actual.isna()) == [p != p for p in p_values]
    assert list(actual.dropna()) == pytest.approx(
        list(false_discovery_control(known)) if known else []
    )


def test_memory_over_many_periods_is_bounded(rng):
    period = np.arange(120).repeat(20)
    design = Design(period, np.arange(len(period)))
    tracemalloc.start()
    try:
        rates = RateTest(np.full(len(period), 1000.0), design, True, rng)
        (change,) = rates.detect_changes(rng.poisson(np.where(period < 70, 2, 6))[:, None] * 1.0)
        weights = np.eye(12)[rng.integers(6, size=len(period)) + 6 * (period >= 40)]
        dates = Series(Observations(design, weights), True).estimate_date_interval(rng)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (change.move, change.when, dates) == ("rose", 70, (40, 40))
    assert peak_bytes < 150e6
