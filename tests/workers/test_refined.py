"""Continuations of a sample's stream, and their control."""

import hashlib

import brute_force
import numpy as np
import pytest
from engine_calls import stopped_shard
from numpy.testing import assert_array_equal
from sweeps import shard_values
from test_streams import philox

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.bethe.questions import LEVEL, walk_to
from capsweep.workers.engines.fast.engine import Fast
from capsweep.workers.engines.gray.engine import Gray
from capsweep.workers.engines.interface import Work
from capsweep.workers.measures.refined import continued_p_max

REFINED = {"refined": (), "refined_control": ()}


def work_of(experiment, N, Q):
    return Work(experiment, N, range(Q), Fast(), np.zeros(1, np.uint8))


def continuation(N, sample, number):
    """±1 patterns and labels, from the documented recipe."""
    mus = [((number + 1) << 32) + mu for mu in range(30)]
    label, word = np.array(
        [[philox(0, N, 0, block, mu, sample)[0] & 0xFFFF for mu in mus] for block in (0, 1)]
    )
    return 1 - 2 * (word[:, None] >> np.arange(N) & 1), 1 - 2 * (label & 1)


@pytest.mark.parametrize(
    ("network", "N", "kappa", "level", "room"),
    [
        ("committee:3", 9, 0, LEVEL, 4096),
        ("perceptron", 11, 0.4, LEVEL, 4096),
        # Here most lists overflow, and many are empty.
        ("committee:3", 9, 0, LEVEL, 2),
        ("committee:3", 9, 0, 0.0, 4096),
    ],
)
def test_each_value_is_the_p_max_of_a_continued_stream(network, N, kappa, level, room):
    work = work_of(Experiment(network, kappa=kappa), N, 8)
    p_max = continued_p_max(work, level, room)
    assert_array_equal(p_max, continued_p_max(work._replace(engine=Gray()), level, room))
    empty = 0
    for sample, P in enumerate(walk_to(work, level)[:, 0].astype(int)):
        while True:
            own = capsweep.draw(N, P, sample=sample)
            if (Z := len(brute_force.solve(*own, network, kappa).solutions)) <= room:
                break
            P += 1
        empty += Z == 0
        for number in 0, 1, 127:
            joined = map(np.concatenate, zip(own, continuation(N, sample, number), strict=True))
            assert p_max[sample, number] == brute_force.solve(*joined, network, kappa).p_max
    assert empty or (level, room) == (LEVEL, 4096)


@pytest.mark.parametrize(("level", "room"), [(LEVEL, 4096), (LEVEL, 3), (1.0, 4096)])
def test_the_mean_is_that_of_p_max_even_if_lists_overflow_or_are_empty(level, room):
    experiment, Q = Experiment(patterns="gaussian"), 2500
    own = shard_values(experiment, 15, range(Q), {"storable": ()})["p_max"]
    difference = continued_p_max(work_of(experiment, 15, Q), level, room).mean(1) - own
    assert abs(difference.mean()) < 3.5 * difference.std() / Q**0.5 < 0.2


@pytest.mark.parametrize(
    ("experiment", "N"),
    [
        (Experiment(), 39),
        (Experiment(kappa=0.3), 39),
        (Experiment(patterns="gaussian", kappa=0.2), 39),
        (Experiment("perceptron", "gaussian"), 23),
    ],
)
def test_the_control_takes_most_of_the_variance(experiment, N):
    found = shard_values(experiment, N, range(100), REFINED)
    mean = found["refined_p_max"].mean(axis=1)
    assert (mean - found["refined_control"]).var() < mean.var() / 3


def test_values_depend_on_the_sample_alone():
    experiment = Experiment(patterns="gaussian", kappa=0.1)
    whole = shard_values(experiment, 27, range(9), REFINED | {"p_bethe": ()})
    for name, values in shard_values(
        experiment, 27, range(6, 9), REFINED | {"p_bethe": ()}
    ).items():
        assert_array_equal(values, whole[name][6:])


@pytest.mark.parametrize(
    ("patterns", "digest"), [("binary", "c2ae3402d8737362"), ("gaussian", "6991b7080da79d5d")]
)
def test_stored_values_never_change(patterns, digest):
    wanted = REFINED | {"p_bethe": (), "bethe_entropy": (20, 40)}
    found = shard_values(Experiment(patterns=patterns, kappa=0.1), 33, range(20), wanted)
    content = b"".join(found[name].astype("<f8").tobytes() for name in sorted(found))
    assert hashlib.sha256(content).hexdigest()[:16] == digest


@pytest.mark.parametrize("measure", ["refined", "refined_control", "p_bethe"])
def test_a_halted_shard_returns_only_finished_samples(measure):
    Q = 10**6
    for name, values in stopped_shard(Experiment(), 21, Q, {measure: ()}).items():
        assert 0 < len(values) < Q
        last = range(len(values))[-3:]
        assert_array_equal(values[last], shard_values(Experiment(), 21, last, {measure: ()})[name])
