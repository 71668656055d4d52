"""Small sweeps, and the values that any way of running them must store."""

import sys
import warnings
from pathlib import Path

import numpy as np
import xarray as xr

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row
from capsweep.pipeline.cli.main import main
from capsweep.pipeline.request.grid import patterns_at
from capsweep.workers.shards import compute_shard

SMALL = {"N": [9, 15], "alpha": [0.8, 1.0], "samples": 150, "patterns": "gaussian"}
SMALL_GRID = ["-N", "9,15", "--alpha", "0.8,1", "--patterns", "gaussian"]
SMALL_FLAGS = [*SMALL_GRID, "-Q", "150"]

RUN = [sys.executable, "-c", "from capsweep.pipeline.cli.main import entry_point as e; e()", "run"]


def run(store, **changes):
    return capsweep.run(**SMALL | {"store": store, "progress": False} | changes)


def command(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


def rows_of(wanted):
    """From the P of each measure."""
    return tuple(Row(name, P) for name, Ps in wanted.items() for P in Ps or [None])


def shard_values(experiment, N, samples, wanted, **options):
    """A shard's variables, those with a P as (P, sample, ...)."""
    found = {}
    for row, values in compute_shard(experiment, N, samples, rows_of(wanted), **options).items():
        for name, array in values.items():
            found[name] = np.stack([*found.get(name, ()), array]) if row.P else array
    return found


def assert_true_values(store, N, *, alpha=SMALL["alpha"], samples=None):
    """The stored prefix is what one direct call of the kernels gives. Returns its length."""
    stored = capsweep.open_samples(store, N)
    Q = stored.sizes["sample"]
    assert samples in (None, Q)
    experiment = Experiment(stored.network, stored.patterns, stored.kappa, stored.seed)
    Ps = sorted({patterns_at(N, load) for load in alpha})
    wanted = {"storable": ()} | ({"k_opt": tuple(Ps)} if "k_opt" in stored else {})
    truth = shard_values(experiment, N, range(Q), wanted)
    np.testing.assert_array_equal(stored.p_max, truth["p_max"])
    if "k_opt" in stored:
        np.testing.assert_array_equal(stored.k_opt.sel(P=Ps), truth["k_opt"])
    return Q


def assert_same_aggregates(one, other):
    one, other = (root.drop_vars("cpu_seconds") for root in (one, other))
    xr.testing.assert_allclose(one, other, rtol=1e-8, atol=1e-10)
    assert one.attrs == other.attrs


def open_plainly(store):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        xr.open_zarr(store, chunks=None)
        return xr.open_datatree(store, engine="zarr").load()


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
