"""`capsweep theory`, and the theory stage on a real store."""

import csv
import io
import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from made_up import result_of

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.cli.main import main
from capsweep.pipeline.curves import stage, tables
from capsweep.pipeline.curves.stage import write_theory
from capsweep.pipeline.curves.variables import LONG_NAMES
from capsweep.pipeline.figures.gallery import paper_figures
from capsweep.pipeline.figures.style import NothingToDraw, offscreen_axes
from capsweep.storage.sweep_store.location import Location
from capsweep.storage.sweep_store.locking import write_lock
from capsweep.theory import replica, upstart

approx = pytest.approx


@pytest.fixture
def store(tmp_path):
    path = str(tmp_path / "results.zarr")
    capsweep.run(N=[9, 15], samples=50, store=path, progress=False)
    return path


def records(capsys, *arguments):
    assert main(["theory", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_default_is_a_table_of_thresholds(capsys):
    assert main(["theory"]) == 0
    assert {"alpha_S", "0.920619", "0.555386"} <= set(capsys.readouterr().out.split())


def test_rows_carry_their_own_arguments(capsys):
    options = ["--network", "perceptron", "--kappa", "0.2", "--alpha", "0.6,0.3", "-T", "0,0.5"]
    rows = records(capsys, "--curve", "symmetric", *options)
    assert [(row["T"], row["alpha"]) for row in rows] == [
        (0, 0.6),
        (0, 0.3),
        (0.5, 0.6),
        (0.5, 0.3),
    ]
    for row in rows:
        solved = replica.symmetric_solution(
            row["alpha"], T=row["T"], network="perceptron", kappa=0.2
        )
        assert (row["overlap"], row["entropy"]) == (solved.q, solved.entropy)


def test_csv_json_and_files_agree(capsys, tmp_path):
    arguments = ["--curve", "upstart", "-K", "3,11", "--rule", "overlap"]
    rows = records(capsys, *arguments)
    assert rows[1]["upstart_1rsb"] == upstart.capacity(11, rule="overlap")
    for name in ("out.csv", "out.json"):
        assert main(["theory", *arguments, "-o", str(tmp_path / name)]) == 0
    assert capsys.readouterr().out == ""
    assert json.loads((tmp_path / "out.json").read_text()) == rows
    written = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert [{key: float(value) for key, value in row.items()} for row in written] == rows


@pytest.mark.parametrize(
    "arguments",
    [
        "--curve symmetric --network committee:inf -T 0,0.5",
        "--curve frozen --network parity:2",
        "--curve margin --network perceptron --alpha 0.5",
        "--curve errors --alpha 3,4 --bias 0,-0.5",
        *(
            pytest.param(f"--curve {name}", marks=pytest.mark.extended)
            for name in (
                "upstart -K 1,3",
                "committees -K 3",
                "simulated --alpha 3",
                "slope --kappa 0",
            )
        ),
    ],
)
def test_curves_are_drawn(arguments, tmp_path):
    assert main(["theory", *arguments.split(), "--plot", str(tmp_path / "figure.png")]) == 0
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--network committee:4", "could tie"),
        ("--curve margin --network parity:3", "no margin"),
        ("--curve symmetric --alpha 5 --network perceptron -o out.csv", "beyond q"),
        ("--curve symmetric --kappa 0,1", "takes one"),
        ("--curve symmetric --alpha 0:1:0.001 -T 0:1:0.01", "at most 10,000"),
        ("--curve frozen --alpha many", "not a finite number"),
        ("--curve upstart --network perceptron", "--network does not apply"),
        ("--curve upstart -K 3,5001", "1 to 4001"),
        ("--curve committees -K 2.5", "whole number"),
        ("--plot out.png", "no figure"),
        ("--curve frozen --plot out.gif", "no image format"),
        ("-o missing/out.csv", "folder that exists"),
        ("upstart", "--curve upstart"),
        ("missing.zarr", "no store"),
        ("missing.zarr --kappa 0.1", "does not apply"),
    ],
)
def test_bad_requests_get_one_line_and_write_nothing(
    arguments, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["theory", *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert message in err
    assert not list(tmp_path.iterdir())


def test_the_stage_saves_a_group_once_and_plain_xarray_opens_it(store, capsys):
    [first] = records(capsys, store)
    with warnings.catch_warnings(action="error"):
        group = xr.open_datatree(store, engine="zarr")["theory"].to_dataset(inherit=False).load()
    assert group.alpha_S == first["alpha_S"] == replica.capacity()
    assert group.upstart_1rsb.sel(units=999) == upstart.capacity(999)
    assert all(variable.attrs["long_name"] for variable in group.variables.values())
    assert group.attrs["omitted"] == ""

    def written():
        return {path: path.stat().st_mtime_ns for path in Path(store, "theory").rglob("*")}

    before = written()
    assert records(capsys, store) == [first]
    for curve in ("symmetric", "margin", "frozen", "committees", "upstart", "simulated"):
        assert len(records(capsys, store, "--curve", curve)) > 1
    assert written() == before != {}


def test_curves_of_another_version_are_replaced(store):
    stale = stage.theory_for(store).assign(alpha_S=2.0).assign_attrs(theory_version=0)
    assert write_theory(store, stale)
    assert stage.theory_for(store).alpha_S == replica.capacity()


def test_a_busy_store_still_gets_its_curves(store):
    with write_lock(Location(store), wait=False), pytest.warns(UserWarning, match="not saved"):
        assert stage.theory_for(store).alpha_S == replica.capacity()


def test_no_name_hides_an_xarray_method():
    assert not LONG_NAMES.keys() & {*dir(xr.Dataset), *dir(xr.DataArray)}


@pytest.mark.parametrize(
    ("network", "kappa"),
    [
        ("committee:3", 0.0),
        ("perceptron", -0.3),
        pytest.param("tree:3x3", 0.1, marks=pytest.mark.slow),
    ],
)
def test_overlays_are_dense_enough_to_interpolate(network, kappa):
    theory = stage.theory_curves(network, kappa, upstart=False)
    machine, alpha_S = {"network": network, "kappa": kappa}, float(theory.alpha_S)

    def overlay(name, alpha):
        return np.interp(alpha, theory[theory[name].dims[0]], theory[name], np.nan, np.nan)

    solution = replica.symmetric_solution(0.83 * alpha_S, **machine)
    assert overlay("entropy", 0.83 * alpha_S) == approx(solution.entropy, abs=1e-3)
    assert overlay("overlap", 0.83 * alpha_S) == approx(solution.q, abs=1e-3)
    assert overlay("optimal_margin", alpha_S) == approx(kappa, abs=2e-3)
    error = replica.ground_state_error(1.3 * alpha_S, **machine)
    assert overlay("ground_state_error", [0.5, 1.3 * alpha_S]) == approx([0, error], abs=1e-3)


def test_what_the_theory_does_not_give_is_nan_with_the_reason():
    parity = stage.theory_curves("parity:3", 0.0, upstart=False)
    assert parity.alpha_S == 1
    assert parity.optimal_margin.isnull().all()
    with pytest.raises(NothingToDraw, match="no margin"):
        figures.margin_curve(theory=parity)
    beyond = stage.theory_curves("perceptron", 5.0, upstart=False)
    assert beyond.alpha_S.isnull()
    assert "kappa = 5" in beyond.attrs["omitted"]


def test_the_margin_curve_marks_its_unstable_part():
    curve = tables.margin(tables.Request(alpha=[0.19, 0.21]))
    assert curve.margin_is_stable.values.tolist() == [0, 1]


def test_the_joint_figure_says_that_the_networks_differ(store):
    result, theory = capsweep.open(store), stage.theory_for(store)
    ax = figures.capacity_per_weight(result, theory=theory, ax=offscreen_axes()[0])
    assert "real weights, overlapping fields" in ax.get_title()
    measured = ax.containers[0].lines[0].get_xydata()
    assert measured.tolist() == [[3, result.alpha_N.sel(N=15, estimator="half")]]


def test_the_joint_figure_marks_a_result_of_k_opt_alone():
    rows = {P: 0.05 * (8.1 - P) + np.array([-0.01, 0.01]) for P in (7, 8, 9)}
    ax = figures.capacity_per_weight(result_of({9: {"k_opt": rows}}), ax=offscreen_axes()[0])
    assert ax.containers[0].lines[0].get_xydata()[0] == approx([3, 8.1 / 9])


def test_a_theory_figure_follows_the_result_if_there_is_one():
    def title(draw, *result, **options):
        return draw(*result, **options, ax=offscreen_axes()[0]).get_title()

    parity = result_of({9: {}}, network="parity:3")
    assert title(figures.phase_diagram) == "Phase diagram: committee:3"
    assert title(figures.phase_diagram, parity) == "Phase diagram: parity:3"
    assert title(figures.perceptron_errors, kappa=0.1).endswith("κ = 0.1")


@pytest.mark.extended
def test_the_published_numbers_that_differ_are_reported_as_such(capsys):
    rows = records(capsys, "--curve", "published")
    assert [row["published"] for row in rows if row["agrees"]] == [0.92, 0.38, 1.3, 2.56, 180]
    assert all(row["note"] for row in rows if not row["agrees"])
    drawn = dict(paper_figures(result_of({9: {}}), stage.theory_curves("committee:3", 0.0)))
    assert len(drawn) == 5
    assert all(figure.axes[0].lines for figure in drawn.values())
    assert figures.upstart_slope(ax=offscreen_axes()[0]).lines
