"""The commands capacity, plot, scaling and reproduce, on real stores."""

import csv
import json
import re

import pytest
import xarray as xr
from made_up import result_of

import capsweep
from capsweep.pipeline.analysis.capacity import notes_on
from capsweep.pipeline.cli.main import main
from capsweep.pipeline.report import published
from capsweep.pipeline.report.reproduce import render

KINDS = ("binary", "gaussian")


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    paths = [str(tmp_path_factory.mktemp("stores") / f"{kind}.zarr") for kind in KINDS]
    for kind, path in zip(KINDS, paths, strict=True):
        capsweep.run(
            [9, 15, 21], samples=[400, 200, 100], patterns=kind, store=path, progress=False
        )
    return paths


def test_the_table_has_errors_the_window_and_the_prediction(stores, capsys):
    assert main(["capacity", stores[1]]) == 0
    out, err = capsys.readouterr()
    assert re.search(r"15 +200( +0\.\d+ ± 0\.\d+){3} +0\.\d\d–1\.\d\d", out)
    assert re.search(r"replica α_S( +0\.9206){3}", out)
    assert err == ""


def test_csv_and_json_of_several_stores_hold_the_stored_values(stores, capsys):
    main(["capacity", *stores, "--csv"])
    lines = capsys.readouterr().out.splitlines()
    main(["capacity", *stores, "--json"])
    records = json.loads(capsys.readouterr().out)
    assert lines[0] == "network,patterns,N,samples,method,alpha_N,stderr,kappa,seed"
    assert len(records) == 3 * 2 + 3 * 3
    results = dict(zip(KINDS, map(capsweep.open, stores), strict=True))
    for row, record in zip(csv.DictReader(lines), records, strict=True):
        stored = results[row["patterns"]].sel(N=int(row["N"]), estimator=row["method"])
        assert float(row["alpha_N"]) == record["alpha_N"] == stored.alpha_N
        assert float(row["stderr"]) == record["alpha_N_stderr"] == stored.alpha_N_stderr
        assert int(row["samples"]) == record["samples"] == stored.f_samples[0]


@pytest.mark.parametrize(("alpha", "way"), [("0.3:0.5:0.1", "larger"), ("1.5,2,3", "smaller")])
def test_a_grid_that_misses_the_crossing_says_so(alpha, way, tmp_path, capsys):
    store = tmp_path / "off.zarr"
    capsweep.run(9, alpha=alpha, samples=30, patterns="gaussian", store=store, progress=False)
    assert main(["capacity", str(store), "--json"]) == 0
    out, err = capsys.readouterr()
    assert f"does not bracket the zero of mean K_opt: add {way} α" in err
    assert json.loads(out)[-1]["alpha_N"] is None


def k_opt_rows(*P):
    return {
        "k_opt": {count: [0.05 * (8.3 - count) - 0.01, 0.05 * (8.3 - count) + 0.01] for count in P}
    }


@pytest.mark.parametrize(
    ("values", "attrs", "note"),
    [
        ({}, {}, "there are none"),
        ({"p_max": [8]}, {}, "too few samples for an error"),
        (k_opt_rows(8, 9), {}, "needs 3 distinct P"),
        (k_opt_rows(2, 8, 18), {}, "so coarse"),
        (k_opt_rows(7, 8, 9), {"kappa": 0.2}, "only at κ = 0"),
        (k_opt_rows(7, 8, 9), {"patterns": "binary"}, "on a lattice"),
        ({"p_max": [8, 9]}, {"part": "1/2"}, "merge the parts"),
    ],
)
def test_a_missing_or_doubtful_estimate_has_its_reason(values, attrs, note):
    alpha = [P / 9 for P in values.get("k_opt", [8])]
    result = result_of({9: values}, alpha, **{key: attrs[key] for key in attrs.keys() - {"part"}})
    (found,) = notes_on(result.assign_attrs(attrs))
    assert note in found


def test_plot_writes_the_figures_and_keeps_the_theory(stores, tmp_path, capsys):
    assert main(["plot", stores[0], "-o", str(tmp_path / "new" / "figures")]) == 0
    written = sorted(tmp_path.glob("new/figures/*"))
    assert sorted(capsys.readouterr().out.splitlines()) == list(map(str, written))
    names = ["capacity_by_size.png", "capacity_per_weight.png", "storable_fraction.png"]
    assert [path.name for path in written] == names
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in written)
    assert xr.open_zarr(stores[0], group="theory").alpha_S == pytest.approx(0.920619)


def test_plot_of_a_store_without_samples_says_so(tmp_path, capsys):
    store = tmp_path / "empty.zarr"
    capsweep.run(9, samples=1, part="2/2", store=store, progress=False)
    assert main(["plot", str(store), "-o", str(tmp_path / "figures")]) == 2
    assert "nothing to draw" in capsys.readouterr().err
    assert not (tmp_path / "figures").exists()


def test_scaling_prints_fits_and_draws_its_figures(stores, tmp_path, capsys):
    arguments = ["scaling", *stores, "--method", "mean", "--form", "N^-1.5"]
    assert main([*arguments, "-o", str(tmp_path), "--format", "svg"]) == 0
    out = capsys.readouterr().out
    assert "both pattern kinds with one limit" in out
    assert "needs 4 sizes" in out
    assert len(list(tmp_path.glob("*.svg"))) == 6
    main([*arguments, "--json"])
    last = json.loads(capsys.readouterr().out)["fits"][-1]
    assert (last["series"], last["form"], last["N_min"]) == ("joint", "N^-1.5", 9)
    assert last["limit"] == capsweep.scaling(stores, method="mean", forms="N^-1.5").limit[-1, -1, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("capacity absent.zarr", "absent.zarr"),
        ("capacity STORE --json --csv", "exclude each other"),
        ("plot absent.zarr", "absent.zarr"),
        ("plot STORE -o a_file", "is a file"),
        ("plot STORE -o a_file/below", "cannot make the folder"),
        ("scaling STORE --form a/N -o out", "name no parameters"),
        ("scaling STORE --method median", "use half, mean, k_opt"),
        ("scaling STORE --method k_opt", "too few sizes"),
        ("scaling STORE -o a_file/below", "cannot make the folder"),
        ("reproduce --workers 0", "workers"),
        ("reproduce -o a_file/below", "cannot make the folder"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, stores, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a_file").touch()
    assert main([stores[0] if word == "STORE" else word for word in arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert [path.name for path in tmp_path.iterdir()] == ["a_file"]


def test_the_verdict_allows_for_both_errors_and_the_rounding(stores):
    result = capsweep.open(stores[0]).copy(deep=True)
    result.alpha_N_stderr.loc[:, "half"] = [0.003, 0.008, 0.02]  # combined: 0.005, 0.01, 0.025
    result.alpha_N.loc[:, "half"] = [0.93 + 0.0149, 0.90 - 0.0251, 0.87]
    rows = published.compare_capacities(published.SIMULATIONS[0], result)
    assert [row.verdict for row in rows] == ["agrees", "differs", "agrees"]


def test_text_stays_text_in_the_report(stores):
    row = published.Comparison("α_N <b>", "1", "2", False, "P & Q")
    sections = [*KINDS, "theory"]
    results = dict(zip(KINDS, map(capsweep.open, stores), strict=True))
    page = render(results, {name: [row] for name in sections}, {name: {} for name in sections})
    assert page.count("α<sub>N</sub> &lt;b&gt;") == page.count('class="differs"') == 3


@pytest.mark.extended
def test_reproduce_resumes_and_writes_a_self_contained_report(tmp_path, capsys):
    begun = capsweep.run(9, samples=10_000, store=tmp_path / "binary.zarr", progress=False)
    assert main(["reproduce", "-o", str(tmp_path), "--format=svg", "--csv", "--workers=2"]) == 0
    out, page = capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8")
    assert capsweep.open(tmp_path / "binary.zarr").cpu_seconds[0] == begun.cpu_seconds[0]
    gaussian = capsweep.open(tmp_path / "gaussian.zarr")
    assert gaussian.k_opt_samples.min("alpha").values.tolist() == [100_000, 10_000, 1_500]
    assert re.search(r"N = 9, ±1 patterns .* agrees", out)
    assert re.search(r"N = 9, Gaussian patterns .* differs", out)
    assert len(re.findall('<td class="(?:agrees|differs)">', page)) == 17
    assert page.count("<img") == len(list(tmp_path.glob("figures/*/*.svg"))) == 12
    numbers = (tmp_path / "figures/gaussian/capacity_by_size.csv").read_text(encoding="utf-8")
    assert re.search(r"Kocher & Monasson.*,0.902,0.901,0.903,", numbers)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]{0,9})', page))
