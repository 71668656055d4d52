"""Sweeps from Python: run, open, open_samples and scaling."""

import numpy as np
import xarray as xr

import capsweep

from .cases import SOLVED, add, case, error_of, refuses, warned
from .recording import plain
from .shell import MEASURES, SWEEPS, store

SMALL = {"N": 9, "alpha": [0.7, 1], "samples": 12, "progress": False}


def aggregates(root, *names):
    """All or some of a root, without the time that it took and the version that wrote it."""
    root = root.assign(cpu_seconds=root.cpu_seconds.copy(data=0 * root.cpu_seconds.values))
    return _unversioned(root) if not names else {name: root[name].values for name in names}


def _unversioned(dataset):
    described = plain(dataset)
    return described | {"attrs": described["attrs"] | {"capsweep_version": "any"}}


def witnessed(samples):
    """The samples of one N, with `weights` replaced by whether they store p_max patterns."""
    stream = {"seed": samples.seed, "patterns": samples.patterns}
    machine = {"network": samples.network, "kappa": samples.kappa}
    valid = np.zeros_like(samples.weights.values)
    for index, P in enumerate(samples.p_max.values):
        xi, labels = capsweep.draw(samples.N, int(P), sample=index, **stream)
        valid[index] = capsweep.check(xi, labels, samples.weights.values[index], **machine).all()
    return samples.assign(weights=samples.weights.copy(data=valid))


def values(path, N):
    return {name: it.values for name, it in witnessed(capsweep.open_samples(path, N)).items()}


@case("capsweep.run")
def defaults(run):
    return aggregates(run(9, progress=False))


@case("capsweep.open")
def every_measure(open):
    return aggregates(open(store("all.zarr")))


@case("capsweep.open_samples")
def every_measure_by_sample(open_samples):
    return _unversioned(witnessed(open_samples(store("all.zarr"), 15)))


@case("capsweep.open")
def agrees_with_run_and_xarray(open):
    path = store("all.zarr")
    root, group = open(path), xr.open_zarr(path, group="N15", chunks=None)
    again = capsweep.run(**SWEEPS[path], store=path, progress=False)
    return {
        "run": again.identical(root),
        "root": xr.open_zarr(path, chunks=None).equals(root),
        "group": {name: [it.dims, str(it.encoding["dtype"])] for name, it in group.items()},
        "p_max": group.p_max.values,
    }


def _experiment(**options):
    def use(run):
        root = run(**SMALL | options, store="s.zarr")
        names = [name for name in ("f", "alpha_N", "k_opt_mean") if name in root]
        return aggregates(root, "P", *names) | values("s.zarr", root.N.item())

    return use


_COUNTS = ["storable", "solutions", "min_errors"]
for label, options in {
    "binary patterns": {"N": 15, "measure": MEASURES, "seed": 3},
    "a margin": {"N": 15, "measure": MEASURES, "patterns": "gaussian", "kappa": 0.3},
    "a negative margin": {"kappa": -0.6, "measure": _COUNTS},
    "perceptron": {"N": 11, "network": "perceptron", "measure": MEASURES},
    "committee of five": {"N": 15, "network": "committee:5", "patterns": "gaussian"},
    "parity": {"N": 10, "network": "parity:2", "measure": _COUNTS, "patterns": "gaussian"},
    "tree": {"N": 27, "network": "tree:3x3", "samples": 4},
    "N = 33": {"N": 33, "patterns": "gaussian", "alpha": 0.9, "workers": 1},
    "N = 45": {"N": 45, "alpha": 0.85, "measure": ["storable", "solutions", "overlap"]},
    "sampled overlaps": {"N": 21, "alpha": 0.3, "samples": 3, "measure": ["storable", "overlap"]},
}.items():
    add("capsweep.run", label, _experiment(**options))
add("capsweep.run", "processes", _experiment(scheduler="processes", workers=1), mark="extended")


@case("capsweep.run")
def a_store_grows(run):
    run(**SMALL, store="s.zarr")
    more = {"N": np.array([9, 15]), "alpha": "0.8,1", "samples": [20, 5], "measure": "k_opt"}
    root = run(**SMALL | more, store="s.zarr")
    ragged = capsweep.open_samples("s.zarr", 9)
    names = ("N", "alpha", "f", "f_samples", "k_opt_mean", "k_opt_samples")
    return aggregates(root, *names) | {name: ragged[name].values for name in ("p_max", "k_opt")}


@case("capsweep.run")
def a_target_error(run):
    root = run([9, 15], alpha=1, target_error=[0.012, 0.009], progress=False)
    return aggregates(root, "f_samples", "alpha_N", "alpha_N_stderr")


@case("capsweep.run")
def a_target_error_beyond_the_cap(run):
    root, warning = warned(RuntimeWarning, lambda: run(**SMALL, target_error=1e-4))
    return aggregates(root, "f_samples") | {"warning": warning}


@case("capsweep.run")
def a_time_limit(run):
    root, warning = warned(RuntimeWarning, lambda: run(**SMALL | {"samples": 1e9}, time_limit=0.1))
    return aggregates(root, "P") | {"warning": warning}


@case("capsweep.run")
def a_part(run):
    root = run(**SMALL | {"samples": 80}, part="2/2", store="s.zarr")
    p_max = xr.open_zarr("s.zarr", group="N9", chunks=None).p_max.values
    return aggregates(root, "alpha_N") | {"part": root.part, "p_max": p_max}


@case("capsweep.scaling", tolerance=SOLVED)
def both_pattern_kinds(scaling):
    return scaling([store("binary.zarr"), capsweep.open(store("gaussian.zarr"))])


@case("capsweep.scaling", tolerance=SOLVED)
def options_of_the_fit(scaling):
    fits = scaling(store("binary.zarr"), method="mean", forms=["N^-0.75"], N_min=[3, 9])
    return {name: fits[name].values for name in ("form", "N_min", "limit", "limit_stderr", "chi2")}


@case("capsweep.run")
def bad_input(run):
    changes = {
        "N": [10, -9, "nine", []],
        "alpha": [-1, float("nan")],
        "samples": [-1, [1, 2]],
        "patterns": ["pink"],
        "measure": ["beauty"],
        "network": ["committee:4", "ring"],
        "kappa": [float("nan")],
        "seed": [0.5],
        "store": [store("all.zarr")],
        "workers": [0],
        "time_limit": ["soon"],
        "target_error": [-1],
        "part": ["3/2"],
    }
    return {
        name: [error_of(lambda change={name: it}: run(**SMALL | change)) for it in bad]
        for name, bad in changes.items()
    }


refuses("capsweep.open", missing=lambda it: it("missing.zarr"))
refuses("capsweep.open_samples", absent_size=lambda it: it(store("all.zarr"), 21))
refuses(
    "capsweep.scaling",
    two_sizes=lambda it: it(store("all.zarr")),
    method=lambda it: it(store("binary.zarr"), method="best"),
    form=lambda it: it(store("binary.zarr"), forms=["N"]),
)
