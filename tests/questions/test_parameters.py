"""The parameters of a user's functions as settings, and what a measure may ask for."""

import json
from functools import partial

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sweeps import command, open_plainly

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.pipeline import figures
from capsweep.pipeline.figures.style import offscreen_axes
from capsweep.pipeline.request.sweep import parse_request
from capsweep.pipeline.runs.probing import examine
from capsweep.storage.sweep_store.location import Location
from capsweep.workers.engines.fast.engine import Fast
from capsweep.workers.shards import compute_shard

run = partial(capsweep.run, N=9, alpha=[0.5, 1], samples=6, progress=False)


def biased(rng, N, bias):
    while True:
        yield rng.standard_normal(N) + bias, rng.choice([-1, 1])


def mean_input(xi, labels, steps_2=1):
    return xi.mean() + len(range(steps_2))


def of_the_teacher(xi, labels, teacher=None):
    return np.nan if teacher is None else {"sum": teacher.sum()}


def by_method(xi, labels, method):
    return method


OWN = {"patterns": biased, "measure": ["storable", mean_input]}


def test_a_sequence_makes_a_dimension_whose_experiments_are_runs_of_their_own(tmp_path):
    store = tmp_path / "a.zarr"
    root = run(**OWN, parameters={"bias": np.arange(-1, 4, 2) * 0.1, "steps_2": 3}, store=store)
    assert root.mean_input_mean.dims == ("bias", "N", "alpha")
    assert (root.bias.values.tolist(), root.steps_2.item()) == ([-0.1, 0.1, 0.3], 3)
    alone = run(**OWN, parameters={"bias": 0.3, "steps_2": 3})
    xr.testing.assert_identical(root.mean_input_mean.sel(bias=0.3), alone.mean_input_mean)
    one = capsweep.open_samples(store, 9, bias=-0.1)
    xi, _ = capsweep.draw(9, 9, sample=4, patterns=biased, parameters={"bias": -0.1})
    assert one.mean_input.sel(P=9, sample=4) == xi.mean() + 3
    assert one.bias == -0.1
    assert "N9_committee-3_biased_kappa0.0__bias--0.1__steps_2-3" in open_plainly(store).children


def test_a_store_grows_along_a_parameter_and_refuses_other_ones(tmp_path, computed):
    store = tmp_path / "a.zarr"
    run(**OWN, parameters={"bias": 0.5}, store=store)
    with pytest.raises(ValueError, match=r"has bias=0.5, but this run has bias=1.*list of both"):
        run(**OWN, parameters={"bias": 1}, store=store)
    with pytest.raises(ValueError, match="has the parameters bias, but this run has no parameters"):
        run(store=store)
    computed.clear()
    root = run(**OWN, parameters={"bias": [0.5, 1]}, store=store)
    assert len(computed) == 3 * 6
    assert_allclose(root.mean_input_mean.diff("bias"), 0.5)


def test_a_function_gets_floats_if_a_point_was_written():
    def is_whole(xi, labels, x):
        return isinstance(x, int) + 0 * xi.sum()

    for values, expected in ([1, 2], 1), ([1, 2.0], 0), ("0:1:0.5", 0), ("1e3", 1):
        assert (run(measure=is_whole, parameters={"x": values}).is_whole_mean == expected).all()


def test_the_commands_take_parameters(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text(
        f'N = [9, 15]\nalpha = 1\nsamples = 8\npatterns = "{__name__}:biased"\n'
        f'measure = ["storable", "{__name__}:mean_input"]\n[parameters]\nbias = 7\nsteps_2 = 2\n'
    )
    for part in 1, 2:
        flags = "--set", "bias=0", "--set", "bias=0.25", "--part", f"{part}/2"
        assert command(capsys, "run", "a.toml", *flags, "--store", f"{part}.zarr")[0] == 0
    assert command(capsys, "merge", "1.zarr", "2.zarr", "-o", "a.zarr")[0] == 0
    report = json.loads(command(capsys, "status", "a.zarr", "--json")[1])
    assert report["complete"]
    assert report["parameters"] == {"bias": [0, 0.25], "steps_2": 2}
    assert "steps_2 2" in command(capsys, "status", "a.zarr")[1]
    lines = command(capsys, "capacity", "a.zarr", "--csv")[1].splitlines()
    assert lines[0].endswith("seed,bias,steps_2")
    assert lines[-1].endswith(",0.25,2")
    assert "different limits" in command(capsys, "scaling", "a.zarr")[2]
    assert "no bias = 3" in command(capsys, "scaling", "a.zarr", "--set", "bias=3")[2]
    ax = figures.measure_mean("a.zarr", "mean_input", x="bias", N=15, ax=offscreen_axes()[0])
    assert ax.get_xlabel() == "bias"
    assert ax.get_title() == "committee:3, biased patterns, steps_2 = 2"
    expected = capsweep.open("a.zarr").mean_input_mean.sel(N=15, alpha=1)
    assert_array_equal(ax.lines[0].get_xydata().T, [[0, 0.25], expected])


def taught(xi, labels, teacher):
    return teacher[0]


def with_own_noise(xi, labels, noise=0.3):
    return noise * xi[0, 0]


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"patterns": biased}, "biased needs a value for bias: give one with --set bias="),
        (OWN | {"parameters": {"bias": 0, "step": 1}}, "no function of yours .* parameter step:"),
        (OWN | {"parameters": {"bias": "big"}}, "bias: 'big' is not a finite number"),
        (OWN | {"parameters": {"bias": True}}, "bias: 'True' is not a finite number"),
        (OWN | {"parameters": {"kappa": 1}}, "kappa is a setting of capsweep's"),
        (OWN | {"parameters": {"bias": 0, "f": 1}}, "f, a name that is capsweep's"),
        (OWN | {"parameters": {"β": 1}}, "no name that a store can keep"),
        (OWN | {"parameters": [1]}, "give a dict"),
        ({"patterns": partial(biased, bias=1), "parameters": {"bias": 2}}, "leave it unbound"),
        ({"measure": taught}, "asks for the teacher, and random labels have none"),
        ({"measure": with_own_noise, "labels": "teacher", "noise": [0, 0.1]}, "give it no default"),
        ({"measure": lambda solutions: 0}, "no name"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(request_, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        run(**request_, store=tmp_path / "a.zarr")
    assert not list(tmp_path.iterdir())


def test_a_measure_is_given_what_it_asks_for(tmp_path):
    def seen(xi, labels, solutions, teacher, noise, seed, patterns):
        assert (seed, patterns) == (5, "gaussian")
        assert_array_equal(solutions, capsweep.solutions(xi, labels))
        wrong = (~capsweep.check(xi, labels, teacher)).sum()
        solutions[:] = xi[:] = 0  # Nobody else is to notice.
        return {"Z": len(solutions), "wrong": wrong, "noise": noise}

    def total(solutions):
        return np.abs(solutions).sum()

    settings = {"labels": "teacher", "noise": [0, 0.4], "seed": 5, "patterns": "gaussian"}
    root = run(measure=[seen, total, "solutions"], **settings)
    assert_allclose(root.seen_Z_mean, root.solutions_mean)
    assert_allclose(root.total_mean, 9 * root.solutions_mean)
    assert_allclose(root.seen_noise_mean.mean(["N", "alpha"]), [0, 0.4])
    assert root.seen_wrong_mean.sel(noise=0).max() == 0 < root.seen_wrong_mean.sel(noise=0.4).min()


def test_names_that_a_function_uses_for_its_own_ends_are_left_alone():
    def own(xi, labels, seed=4, noise=0.3, solutions=2, teacher=None, **others):
        assert (seed, noise, solutions, teacher) == (4, 0.3, 2, None)
        return capsweep.solve(xi, labels, **others).p_max

    def noise(rng, N, noise=0.3):
        yield from biased(rng, N, noise)

    assert run(measure=own, patterns=noise, seed=1).own_used.min() == 6


def test_the_generator_follows_the_sample_the_load_and_the_name(tmp_path):
    def first(rng):
        return rng.random()

    def second(rng):
        return rng.random()

    run(N=[9, 15], alpha=[0.6, 1], measure=[first, second], store=tmp_path / "a.zarr")
    run(N=15, alpha=1, measure=second, store=tmp_path / "b.zarr")
    small, large = (capsweep.open_samples(tmp_path / "a.zarr", N).to_dataarray() for N in (9, 15))
    assert len({*small.values.flat, *large.values.flat}) == 2 * 2 * 2 * 6
    alone = capsweep.open_samples(tmp_path / "b.zarr", 15).second
    assert_array_equal(alone, large.sel(variable="second", P=[15]))


@pytest.mark.parametrize("patterns", ["gaussian", partial(biased, bias=0.1)])
def test_all_measures_and_loads_share_one_list(patterns, monkeypatch, tmp_path):
    def a(solutions):
        return len(solutions)

    def b(solutions):
        return solutions.sum()

    def c(xi, labels, solutions):
        return solutions[:, 0].sum()

    names = [a, b, c, "solutions", "overlap", "clusters", "geometry", "local_entropy"]
    sweep, _ = parse_request(N=15, alpha=[0.5, 0.7, 0.9], measure=names, patterns=patterns)
    sweep, (demand,) = examine(sweep, Location(tmp_path / "a.zarr"))[0], sweep.demands
    asked, count = [], Fast.count

    def counting(self, work, Ps, *rest):
        asked.extend((index, tuple(Ps)) for index in work.samples)
        return count(self, work, Ps, *rest)

    monkeypatch.setattr(Fast, "count", counting)
    found = compute_shard(demand.experiment, 15, range(4), demand.rows, functions=sweep.functions)
    assert asked == [(index, (8, 11, 14)) for index in range(4)]
    assert_array_equal(found[Row("a", 11)]["a"], found[Row("solutions", 11)]["solutions"])


def test_too_many_solutions_to_hand_over_are_refused_at_once():
    def size(solutions):
        return len(solutions)

    with pytest.raises(ValueError, match=r"takes solutions visits.*at least 18 distinct patterns"):
        run(N=33, alpha=0.3, measure=size)


def test_an_experiment_is_the_same_however_its_parameters_are_spelt():
    one = Experiment(parameters=(("b", np.float64(2)), ("a", 0.5)))
    assert one == Experiment.of(one.identity) == Experiment(parameters=(("a", 0.5), ("b", 2)))
    assert json.dumps(one.identity["b"]) == "2"


@pytest.mark.parametrize(
    "steps", [lambda: list(np.arange(1, 3)), lambda: xr.DataArray([1, 2]), lambda: iter([1, 2])]
)
def test_whole_numbers_stay_whole_in_any_container(steps):
    means = run(measure=mean_input, parameters={"steps_2": steps()}).mean_input_mean
    assert_allclose(means.diff("steps_2"), 1)


def test_a_parameter_cannot_make_the_root_look_like_an_old_one():
    with pytest.raises(ValueError, match="method, a name that is capsweep's"):
        run(measure=by_method, parameters={"method": [0, 1]})


def test_a_measure_may_be_undefined_in_the_first_experiment():
    root = run(measure=of_the_teacher, labels=["random", "teacher"])
    assert root.of_the_teacher_sum_mean.notnull().all(["N", "alpha"]).values.tolist() == [0, 1]


def test_stores_with_and_without_a_parameter_are_drawn_together(tmp_path, capsys):
    run(measure=mean_input, parameters={"steps_2": [1, 2]}, store=tmp_path / "a.zarr")
    run(measure="storable", alphabet="0/1", store=tmp_path / "b.zarr")
    stores = tmp_path / "a.zarr", tmp_path / "b.zarr"
    assert command(capsys, "plot", *stores, "-o", tmp_path)[0] == 0
    assert (tmp_path / "mean_input_mean_by_steps_2.png").exists()


def test_a_teachers_store_gets_no_theory_of_random_labels(tmp_path, capsys):
    root = run(labels="teacher", noise=0.2, store=tmp_path / "a.zarr")
    assert "has a teacher" in command(capsys, "theory", tmp_path / "a.zarr")[2]
    with pytest.raises(ValueError, match="random labels"):
        figures.capacity_per_weight(root)
