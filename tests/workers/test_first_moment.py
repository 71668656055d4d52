"""The stopping time of ordinary samples, and the mean count there from planted populations."""

import hashlib

import numpy as np
import pytest
from engine_calls import stopped_shard
from numpy.testing import assert_array_equal
from scipy.stats import norm
from sweeps import shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.fast.engine import Fast
from capsweep.workers.engines.interface import Kept, Work
from capsweep.workers.measures.first_moment import plan_for, population, stopping_times

WANTED = {"first_moment": ()}


def work_of(experiment, N, Q=0):
    return Work(experiment, N, range(Q), Fast(), np.zeros(1, np.uint8))


def planted(work, plan, populations):
    counts = [population(work, plan, index).counts.mean() for index in range(populations)]
    return np.mean(counts), np.std(counts, ddof=1) / populations**0.5


def plain_stopping_time(x, kappa, plan):
    """Of a committee of three, with x (P, 3, n). This follows docs/algorithm.md."""

    def stored(right):
        a, b, c = np.moveaxis(right, -1, 0)
        gain = np.stack([b + c - 2 * b * c, a + c - 2 * a * c, a + b - 2 * a * b], axis=-1)
        return np.maximum(a * b + a * c + b * c - 2 * a * b * c, plan.least_chance), gain

    n = x.shape[2]
    m, g, guess = np.zeros((3, n)), np.zeros((len(x), 3)), 2.0 ** (3 * n)
    for P, new in enumerate(x, 1):
        excess = (m * new).sum(axis=1) - kappa * n**0.5
        guess *= stored(norm.cdf(excess / ((1 - m * m) * new**2).sum(axis=1) ** 0.5))[0]
        if guess < 1:
            return P
        kept = np.round(32 * x[:P]).clip(-127, 127) / (32 * n**0.5)
        for _ in range(2):
            V = 1 - (m * m).mean(axis=1)
            excess = (kept * m).sum(axis=2) - kappa - V * g[:P]
            chance, gain = stored(norm.cdf(excess / V**0.5))
            g[:P] = gain * norm.pdf(excess, scale=V**0.5) / chance[:, None]
            A = (g[:P] * (g[:P] + excess / V)).sum(axis=0) / n
            m += 0.7 * (np.tanh((g[:P, :, None] * kept).sum(axis=0) + A[:, None] * m) - m)
    return len(x)


@pytest.mark.parametrize(("N", "kappa"), [(45, 0), (54, 0.3)])
def test_the_stop_is_that_of_plain_message_passing_on_the_samples_own_patterns(N, kappa):
    work = work_of(Experiment(patterns="gaussian", kappa=kappa), N, 10)
    plan = plan_for(work.experiment, N)
    for sample, tau in enumerate(stopping_times(work, plan)[:, 0]):
        xi, labels = capsweep.draw(N, plan.most_patterns, sample=sample, patterns="gaussian")
        assert tau == plain_stopping_time((xi.T * labels).T.reshape(len(xi), 3, -1), kappa, plan)


def test_taking_out_the_luck_keeps_the_mean_and_loses_most_of_the_variance():
    work = work_of(Experiment(), 45, 4000)
    tau, steadied = stopping_times(work, plan_for(work.experiment, 45)).T
    assert abs(np.mean(tau - steadied)) < 3 * np.std(tau - steadied) / 4000**0.5
    assert steadied.var() < tau.var() / 8


@pytest.mark.parametrize(
    ("network", "patterns", "kappa", "N"),
    [
        ("committee:3", "gaussian", 0, 18),
        ("committee:3", "binary", 0, 15),
        ("committee:3", "gaussian", 0.3, 15),
        ("committee:3", "binary", -0.5, 9),
        ("perceptron", "binary", 0.7, 17),
        ("tree:3x3", "gaussian", 0, 18),
    ],
)
def test_populations_give_the_mean_of_the_exact_counts_at_the_stop(network, patterns, kappa, N):
    work = work_of(Experiment(network, patterns, kappa), N, 6000)
    plan = plan_for(work.experiment, N)._replace(last_guess=20.0)
    times = stopping_times(work, plan)[:, 0].astype(np.int64)
    Z = np.array(
        [Z for found in work.engine.count(work, [0], Kept.NONE, times) for Z in found.value]
    )
    mean, stderr = planted(work, plan, 24)
    assert abs(mean - Z.mean()) < 3 * np.hypot(stderr, Z.std() / 6000**0.5) < 0.08 * mean


@pytest.mark.parametrize("push", [-0.3, 0.0, 0.5])
def test_a_fixed_stop_gives_the_annealed_count_however_the_walkers_are_pushed(push):
    work = work_of(Experiment(patterns="gaussian"), 60)
    plan = plan_for(work.experiment, 60)._replace(most_patterns=20, push=push)
    mean, stderr = planted(work, plan, 40)
    assert abs(mean - 2**40) < 3 * stderr < 0.1 * mean


def test_looking_ahead_leaves_more_families():
    def families(loss):
        ends = (population(work, plan._replace(loss=loss), index) for index in range(4))
        counts = [np.bincount(end.founders, end.counts) for end in ends]
        return np.mean([count.sum() ** 2 / (count @ count) for count in counts])

    work = work_of(Experiment(patterns="gaussian"), 150)
    plan = plan_for(work.experiment, 150)._replace(walkers=200)
    assert families(plan.loss) > 1.3 * families(1e9)


def test_a_population_depends_on_its_index_alone_and_never_changes():
    digest = hashlib.sha256()
    for experiment, N in (
        (Experiment(), 21),
        (Experiment("perceptron", "gaussian", 0.2, seed=5), 20),
    ):
        whole, last = (shard_values(experiment, N, range(k, 3), WANTED) for k in (0, 2))
        for name, values in whole.items():
            assert len(set(values)) == 3
            assert_array_equal(values[2:], last[name])
            digest.update(values.astype("<f8").tobytes())
    assert digest.hexdigest()[:16] == "2d55b92b71df58c8"


def test_a_stop_keeps_only_whole_populations():
    stopped = stopped_shard(Experiment(), 27, 10**6, WANTED)
    whole = shard_values(Experiment(), 27, range(len(stopped["first_moment_Z"])), WANTED)
    for name, values in whole.items():
        assert_array_equal(stopped[name], values)
