"""The bound of `first_moment` in sweeps, tables and figures, and where it is withheld."""

import csv
import json
import re

import numpy as np
import pytest
import xarray as xr
from made_up import result_of
from sweeps import assert_same_aggregates, command

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.analysis.capacity import notes_on
from capsweep.pipeline.figures.style import offscreen_axes

BOUND = {"measure": "first_moment", "patterns": "gaussian", "progress": False}


def populations(tau=40.0, Z=0.5, families=50.0, count=16):
    noise = np.resize([-0.01, 0.01], count)
    values = {"tau": tau + noise, "Z": Z + noise, "families": families + noise}
    return {f"first_moment_{name}": {None: array} for name, array in values.items()}


@pytest.mark.parametrize(("kappa", "chance_lost"), [(0, 0.5), (1, 0.93247)])
def test_the_bound_follows_from_its_terms(kappa, chance_lost):
    size = result_of({45: populations()}, kappa=kappa).sel(N=45)
    assert size.alpha_N_upper == pytest.approx((40 - 0.5 + 0.5 / chance_lost) / 45)
    student = 2.1812 / 2  # Of 15 degrees of freedom, for 95.45%.
    stderr = student * 0.01 * (1 + 1 / chance_lost) / 15**0.5 / 45
    assert size.alpha_N_upper_stderr == pytest.approx(stderr, rel=1e-4)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"families": 9}, "too small, with 9.0 families .* larger walker_factor"),
        ({"count": 15}, "needs 16 populations, and has 15: raise Q"),
        ({"Z": np.array([5] + [0.4] * 15)}, "a few of its populations carry the mean"),
    ],
)
def test_there_is_no_bound_where_a_diagnostic_fails(changes, reason):
    root = result_of({45: populations(**changes), 51: populations()})
    assert root.alpha_N_upper.isnull().values.tolist() == [True, False]
    assert root.alpha_N_upper_stderr.isnull().values.tolist() == [True, False]
    (note,) = notes_on(root)
    assert re.match(f"N = 45: first_moment gives no bound, as .*{reason}", note)


def test_real_populations_that_are_too_small_give_no_bound(tmp_path, capsys):
    with pytest.warns(RuntimeWarning, match="at N = 45, first_moment gives no bound"):
        root = capsweep.run(
            45, samples=16, walker_factor=[0.05, 0.5], store=tmp_path / "a", **BOUND
        )
    assert root.alpha_N_upper.sel(N=45).isnull().values.tolist() == [True, False]
    (row,) = csv.DictReader(command(capsys, "capacity", tmp_path / "a", "--csv")[1].splitlines())
    assert (row["method"], row["walker_factor"]) == ("upper", "0.5")


def test_populations_are_resumed_and_merged_like_any_samples(tmp_path, capsys):
    whole = capsweep.run([9, 15], samples=20, store=tmp_path / "whole.zarr", **BOUND)
    with pytest.warns(RuntimeWarning, match="needs 16 populations"):
        capsweep.run([9, 15], samples=5, store=tmp_path / "grown.zarr", **BOUND)
    assert_same_aggregates(
        capsweep.run([9, 15], samples=20, store=tmp_path / "grown.zarr", **BOUND), whole
    )
    parts = [tmp_path / f"{part}.zarr" for part in (1, 2)]
    for part, store in enumerate(parts, 1):
        root = capsweep.run([9, 15], samples=20, store=store, part=f"{part}/2", **BOUND)
        assert root.alpha_N_upper.isnull().all()
    assert command(capsys, "merge", *parts, "-o", tmp_path / "merged.zarr")[0] == 0
    assert_same_aggregates(capsweep.open(tmp_path / "merged.zarr"), whole)
    one, other = (
        capsweep.open_samples(tmp_path / f"{name}.zarr", 15) for name in ("whole", "merged")
    )
    xr.testing.assert_equal(one, other)


def test_a_target_error_aims_at_the_bound_and_a_dry_run_foresees_it(capsys):
    root = capsweep.run([15, 21], target_error=[0.01, 0.0009], **BOUND)
    assert root.first_moment_samples.sel(N=15) == 16
    assert 0.0006 < root.alpha_N_upper_stderr.sel(N=21) <= 0.0009
    flags = "--measure first_moment --patterns gaussian -N 21 --target-error 0.0009 --dry-run"
    status, out, _ = command(capsys, "run", *flags.split())
    foreseen = int(out.splitlines()[2].split()[3])
    assert status == 0
    assert 1 / 3 < foreseen / root.first_moment_samples.sel(N=21) < 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"N": 1029}, "out of reach .* use N up to 1023"),
        ({"network": "parity:3"}, "first_moment is undefined for parity:3"),
        ({"walker_factor": 0}, "walker_factor must be above 0"),
        ({"N": 1023, "walker_factor": 1000}, "memory"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(ValueError, match=cause):
        capsweep.run(**{"N": 9, **BOUND, **changes})


def test_the_commands_and_the_figure_set_the_bound_beside_the_exact_capacity(tmp_path, capsys):
    store = tmp_path / "results.zarr"
    capsweep.run([9, 12, 15], samples=300, store=store, **BOUND | {"measure": "storable"})
    root = capsweep.run([9, 12, 15, 45], samples=16, store=store, **BOUND)
    exact = root.alpha_N.sel(estimator="mean").dropna("N")
    assert (root.N * (root.alpha_N_upper - exact) > 0.5).values.tolist() == [True] * 3

    records = json.loads(command(capsys, "capacity", store, "--json")[1])
    bounds = [record["alpha_N"] for record in records if record["method"] == "upper"]
    assert bounds == root.alpha_N_upper.values.tolist()
    text = command(capsys, "scaling", store, "--method", "mean")[1]
    assert "beside α_N" in text
    assert "does not rise again beyond N = 45" in text

    ax = figures.capacity_and_bound(store, ax=offscreen_axes()[0])
    drawn = [container.lines[0].get_ydata().tolist() for container in ax.containers]
    assert drawn == [pytest.approx(exact.values), bounds]


@pytest.mark.parametrize(("limit", "excluded_by"), [(0.92, ""), (0.95, "first_moment")])
def test_a_fitted_limit_above_the_bound_is_excluded(limit, excluded_by):
    rng = np.random.default_rng(0)
    sizes = {N: {"p_max": rng.binomial(2 * N, limit / 2, 10**5)} for N in (15, 21, 27, 33)}
    root = result_of(sizes | {99: populations(tau=95), 603: populations(tau=560)})
    fits = capsweep.scaling(root, method="mean")
    assert fits.upper_bound.sel(bound="first_moment") == pytest.approx(560.5 / 603, abs=1e-4)
    assert fits.excluded_by.sel(series="gaussian", form="1/N", N_min=15) == excluded_by
