"""Judging a store that has been through trouble against an unbroken run's.

Values are read with plain xarray, so that capsweep's own reader cannot cover for its writer.
"""

import numpy as np
import xarray as xr

import capsweep


def samples_lasting(seconds, **sweep):
    """A Q that takes about this much CPU time, for runs that must last until they are disturbed."""
    for Q in 1, 200:  # The first run loads the kernels.
        pilot = capsweep.run(**sweep, samples=Q, progress=False)
    return round(Q * seconds / float(pilot.cpu_seconds.sum()))


def stored_values(store, **options):
    """Every per-sample array by (N, name), with NaN for what is not there."""
    with xr.open_datatree(store, engine="zarr", chunks=None, **options) as tree:
        return {
            (int(name[1:]), variable): array.values.astype(float)
            for name, group in tree.children.items()
            if name.startswith("N")
            for variable, array in group.data_vars.items()
        }


def count_samples(values):
    return sum(np.isfinite(array).sum() for (_, name), array in values.items() if name == "p_max")


def assert_contained(part, whole):
    """Whatever `part` holds, `whole` holds too, in the same place."""
    for key, values in part.items():
        there = ~np.isnan(values)
        found = whole[key][tuple(map(slice, values.shape))]
        np.testing.assert_array_equal(found[there], values[there], err_msg=str(key))


def assert_aggregates_true(ds, truth):
    """Each cell is what the first samples of the truth give, however few it counts."""
    for N in ds.N.values:
        for alpha in ds.alpha.values:
            cell = ds.sel(N=N, alpha=alpha)
            P = int(cell.P)
            _assert_mean(cell.f, cell.f_samples, truth[N, "p_max"] >= P)
            for name in {"k_opt", "solutions"} & {name for size, name in truth if size == N}:
                if f"{name}_mean" in cell:
                    row = truth[N, name][P - 1]
                    _assert_mean(cell[f"{name}_mean"], cell[f"{name}_samples"], row)


def _assert_mean(mean, count, values):
    assert 0 <= count <= len(values)
    expected = values[: int(count)].mean() if count else np.nan
    np.testing.assert_allclose(mean, expected, rtol=1e-9, atol=1e-12)


def assert_same_results(store, reference, **options):
    """The same per-sample values exactly, and the same aggregates to rounding."""
    found, expected = stored_values(store, **options), stored_values(reference)
    assert count_samples(expected) > 0
    np.testing.assert_equal(found, expected)
    root = capsweep.open(reference).drop_vars("cpu_seconds")
    for opened in capsweep.open(store), xr.open_zarr(store, chunks=None, **options):
        xr.testing.assert_allclose(opened.drop_vars("cpu_seconds"), root, rtol=1e-6, atol=1e-12)
