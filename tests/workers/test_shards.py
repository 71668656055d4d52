import threading
from fractions import Fraction
from itertools import product

import brute_force
import numpy as np
import pytest
from engine_calls import stopped_shard
from sweeps import rows_of, shard_values

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.fast.listing import BATCH_ROWS
from capsweep.workers.limits import check_rows
from capsweep.workers.shards import fingerprint


@pytest.mark.parametrize(
    ("network", "N", "patterns", "kappa"),
    [
        ("committee:3", 27, "gaussian", 0.1),
        ("committee:3", 27, "binary", -0.4),
        ("perceptron", 13, "binary", 0.0),
        ("parity:3", 15, "gaussian", 0.0),
        ("tree:3x3", 27, "binary", 0.0),
    ],
)
def test_a_shard_holds_what_solve_finds_for_the_drawn_samples(network, N, patterns, kappa):
    rows, samples = (N - 8, N - 3, N + 2), range(5, 9)
    names = ["solutions", "min_errors", *([] if "parity" in network else ["k_opt", "overlap"])]
    names += ["clusters"] if kappa >= 0 else []  # Else there are millions of solutions.
    wanted = {"storable": (), **dict.fromkeys(names, rows)}
    shard = shard_values(Experiment(network, patterns, kappa, seed=4), N, samples, wanted)
    options = {"network": network, "kappa": kappa}
    for index, sample in enumerate(samples):
        xi, labels = capsweep.draw(N, 200, sample=sample, seed=4, patterns=patterns)
        p_max = shard["p_max"][index]
        assert p_max == capsweep.solve(xi, labels, measure=(), **options).p_max
        assert capsweep.check(xi, labels, shard["weights"][index], **options)[:p_max].all()
        for row, P in enumerate(rows):
            solution = capsweep.solve(xi[:P], labels[:P], measure=names, **options)
            for name in names:
                np.testing.assert_array_equal(shard[name][row, index], getattr(solution, name))


@pytest.mark.parametrize(("network", "N"), [("committee:3", 9), ("perceptron", 3)])
def test_both_engines_give_the_same_shard(network, N):
    names = ["k_opt", "solutions", "min_errors", "overlap", "clusters"]
    wanted = {"storable": (), **dict.fromkeys(names, (1, N, 2 * N))}
    masks, gray = (
        shard_values(Experiment(network), N, range(300), wanted, engine=engine)
        for engine in ("masks", "gray")
    )
    for name in "p_max", *names:
        np.testing.assert_array_equal(masks[name], gray[name], strict=True)


@pytest.mark.parametrize(
    ("network", "N", "rows"),
    [("committee:3", 33, (14, 19, 22, 30)), ("perceptron", 25, (6, 10, 20))],
)
def test_filtered_solutions_are_those_of_a_search_at_each_P(network, N, rows):
    def shard(Ps):
        return shard_values(Experiment(network), N, range(5), {"solutions": Ps, "overlap": Ps})

    together = shard(rows)
    assert together["solutions"][0].min() > 2**16 > together["solutions"][1].min() > 2048
    for index, P in enumerate(rows):
        for name, (alone,) in shard((P,)).items():
            np.testing.assert_array_equal(together[name][index], alone)


def test_p_max_is_not_capped_by_the_patterns_drawn_at_first():
    p_max = shard_values(Experiment(), 3, range(20_000), {"storable": ()})["p_max"]
    xi, labels = capsweep.draw(3, 60, sample=p_max.argmax())
    assert p_max.max() == brute_force.solve(xi, labels).p_max > 12


EXACT_FRACTIONS = {
    3: ["1", "7/8", "43/64", "211/512"],
    5: ["1", "31/32", "931/1024", "24481/32768"],
}


def test_the_perceptron_stores_the_exact_fraction_of_all_samples():
    # By symmetry the first pattern is all ones.
    samples = [[[1, 1, 1], *rest] for rest in product(brute_force.all_signs(3), repeat=3)]
    p_max = np.array([capsweep.solve(xi, network="perceptron").p_max for xi in samples])
    fractions = [Fraction(int((p_max >= P).sum()), len(samples)) for P in range(1, 5)]
    assert fractions == [Fraction(text) for text in EXACT_FRACTIONS[3]]


@pytest.mark.parametrize("N", EXACT_FRACTIONS)
def test_random_perceptron_samples_approach_the_exact_fractions(N):
    Q = 50_000
    p_max = shard_values(Experiment("perceptron"), N, range(Q), {"storable": ()})["p_max"]
    for P, text in enumerate(EXACT_FRACTIONS[N], start=1):
        f = float(Fraction(text))
        assert abs((p_max >= P).mean() - f) <= 4 * np.sqrt(f * (1 - f) / Q)


@pytest.mark.parametrize(
    ("network", "N", "P", "Q"),
    [
        ("committee:3", 33, 24, 1500),
        ("perceptron", 17, 8, 1500),
        ("perceptron", 27, 16, 1500),
        ("committee:5", 15, 9, 1500),
        ("parity:2", 14, 9, 1500),
        ("parity:2", 30, 24, 1500),
        ("parity:3", 33, 27, 1500),
        # Beyond the reach of gray. The counts have heavy tails.
        pytest.param("committee:3", 39, 30, 40_000, marks=pytest.mark.slow),
        pytest.param("perceptron", 37, 27, 40_000, marks=pytest.mark.slow),
    ],
)
def test_the_mean_number_of_solutions_is_the_annealed_one(network, N, P, Q):
    (counts,) = shard_values(Experiment(network), N, range(Q), {"solutions": (P,)})["solutions"]
    stderr = counts.std() / np.sqrt(counts.size)
    assert abs(counts.mean() - 2 ** (N - P)) < 4 * stderr < 0.25 * 2 ** (N - P)


@pytest.mark.parametrize(
    ("network", "N"),
    [
        ("committee:3", 45),
        ("committee:3", 87),
        ("perceptron", 41),
        ("perceptron", 63),
        ("tree:3x3", 63),
        ("parity:2", 50),
        ("parity:3", 69),
    ],
)
def test_a_stopped_shard_returns_only_the_samples_it_finished(network, N):
    experiment, wanted = Experiment(network), {"storable": ()}
    shard_values(experiment, N, range(0), wanted)
    stop = np.zeros(1, np.uint8)
    threading.Timer(0.2, stop.fill, [1]).start()
    shard = shard_values(experiment, N, range(10**5), wanted, stop=stop)
    finished = len(shard["p_max"])
    assert finished == len(shard["weights"]) < 10**5
    unbroken = shard_values(experiment, N, range(finished), wanted)
    np.testing.assert_array_equal(shard["p_max"], unbroken["p_max"])


@pytest.mark.parametrize("name", ["solutions", "overlap", "clusters"])
def test_a_stopped_listing_keeps_the_samples_it_finished(name):
    (values,) = stopped_shard(Experiment(), 33, 10**5, {name: (22,)})[name]
    assert 0 < len(values) < 10**5
    last = range(len(values))[-3:]
    (unbroken,) = shard_values(Experiment(), 33, last, {name: (22,)})[name]
    np.testing.assert_array_equal(values[last], unbroken)


def test_lists_that_take_several_batches_give_the_values_of_single_samples():
    wanted = dict.fromkeys(["solutions", "overlap", "clusters"], (6, 9))
    together = shard_values(Experiment(), 21, range(12), wanted)
    assert together["solutions"][0].sum() > 2 * BATCH_ROWS
    for sample, (name, Ps) in product((0, 5, 11), wanted.items()):
        alone = shard_values(Experiment(), 21, range(sample, sample + 1), {name: Ps})
        np.testing.assert_array_equal(alone[name][:, 0], together[name][:, sample])


def test_the_fingerprint_tells_different_samples_apart():
    wanted = {"storable": (), "k_opt": (80,)}
    digests = {fingerprint(Experiment(seed=seed), 87, rows_of(wanted)) for seed in (0, 0, 1)}
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("options", "N", "wanted", "message"),
    [
        ({}, 20, {"storable": ()}, "use 15 or 21"),
        ({}, 12, {"storable": ()}, "even branches"),
        ({}, 201, {"storable": ()}, "use N up to 105"),
        ({"network": "parity:2"}, 62, {"storable": ()}, "use N up to 58"),
        ({"network": "perceptron"}, 128, {"storable": ()}, "use N up to 127$"),
        ({}, 2001, {"storable": ()}, "use N up to 105$"),
        ({}, 45, {"density_of_states": (9,)}, "use N up to 39$"),
        ({}, 42, {"density_of_states": (9,)}, "use 39, or other patterns$"),
        ({}, 41, {"solutions": (5,)}, "use 39$"),
        ({}, 20, {"k_opt": (0,)}, "not P = 0"),
        ({"kappa": -2.5}, 57, {"solutions": (5,)}, "use a larger kappa or a smaller N"),
        ({}, 9, {"k_opt": (0,)}, "not P = 0"),
        ({}, 57, {"solutions": (5,)}, "at least 21 distinct patterns"),
        ({}, 57, {"clusters": (40,)}, "at least 41 distinct patterns"),
        ({"kappa": -3}, 21, {"storable": ()}, "use a larger kappa"),
        ({"network": "parity:2"}, 10, {"k_opt": (5,)}, "undefined for parity:2"),
        ({"network": "parity:2"}, 10, {"overlap": (5,)}, "sign copies"),
        ({"network": "parity:2", "kappa": 0.1}, 10, {}, "no margin"),
        ({"network": "committee:4"}, 12, {}, "could tie"),
        ({"network": "ring"}, 9, {}, "unknown network"),
        ({"seed": -1}, 9, {}, "seed must be"),
    ],
)
def test_impossible_requests_are_refused_with_the_reason(options, N, wanted, message):
    with pytest.raises(ValueError, match=message):
        check_rows(Experiment(**options), N, rows_of(wanted))
