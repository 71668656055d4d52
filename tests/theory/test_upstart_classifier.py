"""The upstart algorithm at finite N."""

import itertools
import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capsweep.theory import upstart


def random_sample(P, N, seed=0):
    rng = np.random.default_rng(seed)
    return rng.choice((-1, 1), (P, N)), rng.integers(2, size=P)


def hypercube(N):
    return np.array(list(itertools.product((-1, 1), repeat=N)))


def worst_case_output(network, X, y, margin):
    """The output if every field moved by almost the margin, whichever way harms the label."""
    harm = np.outer(1 - 2 * y, np.sign(np.array(network.output_weights_, dtype=float)))
    fields = X @ network.weights_.T / math.sqrt(X.shape[1]) - network.thresholds_
    active = fields + harm * margin * (1 - 1e-9) >= 0
    return active.astype(object) @ np.array(network.output_weights_, dtype=object) >= 1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(data=st.data(), N=st.integers(1, 5), kappa=st.sampled_from([0, 0.1, 0.5, 10]))
def test_any_boolean_function_is_learned_however_poor_the_training(data, N, kappa):
    X = hypercube(N)
    y = np.array(data.draw(st.lists(st.integers(0, 1), min_size=2**N, max_size=2**N)))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        network = upstart.Classifier(kappa=kappa, sweeps=1).fit(X, y)
    assert np.array_equal(network.predict(X), y)
    assert bool(caught) == (network.margin_ < kappa)
    assert network.margin_ >= min(kappa, 1 / math.sqrt(N))
    if len(network.classes_) == 2:
        assert np.array_equal(worst_case_output(network, X, y, network.margin_), y)


@pytest.mark.filterwarnings("error")
def test_the_margin_is_honoured():
    X, y = random_sample(200, 41)
    wide, plain = (upstart.Classifier(kappa=kappa, sweeps=100).fit(X, y) for kappa in (0.4, 0))
    assert np.array_equal(worst_case_output(wide, X, y, 0.4), y)
    assert not np.array_equal(worst_case_output(plain, X, y, 0.4), y)
    assert np.sum(wide.weights_**2, axis=1) == pytest.approx(41)


def test_output_weights_stay_exact_beyond_floats():
    X, y = random_sample(900, 31)
    network = upstart.Classifier(sweeps=1).fit(X, y)
    assert max(network.output_weights_) > 2**64
    assert np.array_equal(network.predict(X), y)


def test_labels_keep_their_values_and_seeds_repeat():
    X, y = random_sample(60, 15)
    labels = np.array(["cat", "dog"])[y]
    first, again, other = (upstart.Classifier(sweeps=20, seed=s).fit(X, labels) for s in (1, 1, 2))
    assert np.array_equal(first.predict(X), labels)
    assert np.array_equal(first.weights_, again.weights_)
    assert not np.array_equal(first.weights_[0], other.weights_[0])


def test_simulated_networks_are_somewhat_larger_than_the_theory_says():
    predicted = upstart.history(20).K[-1]
    assert predicted <= upstart.simulate(20, sweeps=500) <= 2 * predicted
    assert upstart.simulate(1, seed=[0, 1]).tolist() == [1, 1]
    assert upstart.simulate(10, N=3, sweeps=5) >= 1  # every pattern is drawn several times


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [1, 1]], [0, 1], "other than ±1"),
        ([1, -1], [0, 1], r"use \(P, N\)"),
        ([[1, 1], [1, -1]], [0], "2 labels"),
        ([[1, 1], [1, -1]], [0, math.nan], "NaN"),
        ([[1, 1], [1, -1], [-1, 1]], [0, 1, 2], "3 different labels"),
        ([[1, 1], [1, -1], [1, 1]], [0, 1, 1], "rows 0 and 2"),
    ],
)
def test_impossible_training_sets_are_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        upstart.Classifier().fit(X, y)


def test_predict_needs_a_fitted_network_of_the_same_width():
    with pytest.raises(ValueError, match="call fit"):
        upstart.Classifier().predict([[1, 1]])
    with pytest.raises(ValueError, match="3 columns"):
        upstart.Classifier().fit([[1, 1]], [1]).predict([[1, 1, 1]])
