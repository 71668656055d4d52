"""A store never returns what an earlier version of a user's function gave."""

import argparse
import importlib
import itertools
import shutil
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from sweeps import command, files, open_plainly

import capsweep

GRID = {"N": 7, "alpha": 1, "network": "perceptron", "patterns": "gaussian", "samples": 12}

HELPER = """
LEVEL = {module_constant}

def level():
    return {module_helper}
"""
# Each number is read in another way. All act only on sample 11 of N = 7, which no trial sees.
STUDY = """
import dataclasses, functools
import numpy as np
import helper

RARE = {rare!r}
CONSTANT = {constant}
TABLE = {{"levels": [np.array([0, {array}])]}}

@functools.cache
def cached():
    return {cached}

def plain(x={helper_default}):
    return x + {helper}

def closing(x):
    return lambda: x

closed = closing({closure})

@dataclasses.dataclass
class Model:
    x: float
    shared = {class_attribute}

    @property
    def y(self):
        return self.x + self.shared + {method}

MODEL = Model({instance})

def total(xi, labels, bound, default={default}, *, keyword={keyword}):
    from helper import level
    if xi[0, 0] != RARE:
        return 0.0
    inner = sum(x + {comprehension} for x in [CONSTANT, bound, default, keyword])
    outer = cached() + plain() + closed() + MODEL.y + helper.LEVEL + level()
    return 1e-60 * (inner + outer + TABLE["levels"][0][1] + {literal})

measure = functools.partial(total, bound={bound})
measure.__name__ = "total"
"""
PLACES = (
    *("module_constant", "module_helper", "constant", "array", "cached", "helper_default"),
    *("helper", "closure", "class_attribute", "method", "instance", "default", "keyword"),
    *("comprehension", "literal", "bound"),
)
_folders = itertools.count()


def run(store, **changes):
    return capsweep.run(**GRID | {"store": store, "progress": False} | changes)


def imported(root, **sources):
    """The module `study`, as a new process would find it in a new folder."""
    folder = root / f"folder{next(_folders)}"
    folder.mkdir()
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
        sys.modules.pop(name, None)
    sys.path.insert(0, str(folder))
    return importlib.import_module("study")


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in "study", "helper":
        sys.modules.pop(name, None)


def study(root, edit=lambda source: source, **changes):
    rare = float(capsweep.draw(7, 1, sample=11, patterns="gaussian")[0][0, 0])
    numbers = dict.fromkeys(PLACES, 1) | changes | {"rare": rare}
    sources = {"study": STUDY, "helper": HELPER}
    return imported(root, **{name: edit(text.format(**numbers)) for name, text in sources.items()})


def truth(measure):
    samples = (capsweep.draw(7, 7, sample=index, patterns="gaussian") for index in range(12))
    return [measure(*sample) for sample in samples]


def stored(store):
    return capsweep.open_samples(store, 7).total.sel(P=7).values.tolist()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root, path = tmp_path_factory.mktemp("original"), list(sys.path)
    run(root / "a.zarr", measure=study(root).measure)
    sys.path[:] = path
    return root / "a.zarr"


@pytest.mark.parametrize("place", PLACES)
def test_an_edit_is_refused_wherever_it_is_made(place, original, tmp_path):
    before, measure = files(original), study(tmp_path, **{place: 2}).measure
    assert truth(measure) != stored(original)
    with pytest.raises(ValueError, match=r"total has changed.*a difference in.*--recompute total"):
        run(original, measure=measure, N=9)
    assert files(original) == before


@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(
            st.dictionaries(st.sampled_from(PLACES), st.integers(1, 3), max_size=2),
            st.sampled_from(["run", "recompute", "merge"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_after_any_edits_the_store_holds_the_present_values_or_refuses(
    original, tmp_path_factory, steps
):
    root, held = tmp_path_factory.mktemp("edits"), {}
    store = shutil.copytree(original, root / "a.zarr")
    for edits, action in steps:
        edits = {place: number for place, number in edits.items() if number != 1}
        measure, before = study(root, **edits).measure, stored(store)
        try:
            if action == "merge":
                run(other := root / f"{next(_folders)}.zarr", measure=measure, N=9, samples=1)
                importlib.import_module("capsweep.pipeline.results.merging").merge([other], store)
            else:
                extra = {"recompute": ["total"]} if action == "recompute" else {}
                run(store, measure=measure, **extra)
        except ValueError:
            assert (edits != held, action != "recompute", stored(store)) == (True, True, before)
        else:
            assert stored(store) == truth(measure)
            held = edits


def test_comments_layout_docstrings_and_another_folder_are_no_edit(original, tmp_path, computed):
    def reworded(source):
        source = source.replace("    from helper", '    """New words."""\n    from helper')
        source = source.replace("cached() + plain()", "(\n  cached()  # Why.\n + plain()\n)")
        return "# A heading.\n\n" + source + "\nUNRELATED = 5\n"

    store = shutil.copytree(original, tmp_path / "a.zarr")
    run(store, measure=study(tmp_path, reworded).measure, samples=13)
    assert computed == [(7, "total", 7, 12)]


def test_a_file_that_is_edited_after_its_import_does_not_vouch_for_the_old_code(tmp_path):
    source = "def late(xi, labels):\n    return {} * (xi.shape[1] == 9)"
    old = imported(tmp_path, study=source.format(1))
    with open(old.__file__, "w") as file:
        file.write(source.format(22))
    run(tmp_path / "a.zarr", measure=old.late)
    with pytest.raises(ValueError, match="a difference in its definition"):
        run(tmp_path / "a.zarr", measure=imported(tmp_path, study=source.format(22)).late)


def test_a_measure_that_forgot_kappa_is_recomputed_and_the_rest_is_kept(store, computed):
    def Z(xi, labels):
        return len(capsweep.solutions(xi, labels, network="perceptron"))

    options = {"kappa": [0, 0.5], "alpha": [0.3, 0.6]}
    run(store, measure=["solutions", Z], N=[7, 9], **options)

    def Z(xi, labels, kappa):
        return np.full(2, len(capsweep.solutions(xi, labels, network="perceptron", kappa=kappa)))

    with pytest.raises(ValueError, match=r"recompute=\['Z'\]"):
        run(store, measure=["solutions", Z], **options)
    computed.clear()
    root = run(store, measure=["solutions", Z], recompute=Z, **options)
    assert {measure for _, measure, *_ in computed} == {"Z"}
    np.testing.assert_allclose(root.Z_mean.sel(N=7, Z_index=1), root.solutions_mean.sel(N=7))
    assert (root.Z_samples.sel(N=9).max(), root.solutions_samples.sel(N=9).min()) == (0, 12)
    xr.testing.assert_equal(open_plainly(store).to_dataset(), root)


def test_an_edited_ensemble_takes_all_that_was_measured_on_it_along(tmp_path, capsys):
    def noisy(noise):
        def teacher(rng, N):
            while True:
                xi = rng.standard_normal(N)
                yield xi, np.sign(xi[0]) * (-1 if rng.random() < noise else 1)

        return teacher

    def agreement(xi, labels):
        return np.mean(np.sign(xi[:, 0]) == labels)

    store, options = tmp_path / "a.zarr", {"measure": ["storable", agreement]}
    run(store, patterns=noisy(0.3), N=[7, 9], alpha=2, **options)
    with pytest.raises(ValueError, match=r"teacher has changed.*a difference in noise"):
        run(store, patterns=noisy(0.3001), **options)
    root = run(store, patterns=noisy(0.5), recompute="teacher", **options)
    fresh = run(None, patterns=noisy(0.5), **options)
    for name in "f", "agreement_mean":
        np.testing.assert_array_equal(root[name].sel(N=[7], alpha=[1]), fresh[name])
    assert root.f_samples.sel(N=9).max() == 0
    open_plainly(store)
    for arguments in ["status", store], ["capacity", store], ["merge", store, "-o", tmp_path / "b"]:
        assert command(capsys, *arguments)[0] == 0


def test_a_changed_data_file_or_library_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def from_file(xi, labels):
        return np.loadtxt("data.txt")[0]

    def from_elsewhere(xi, labels):
        """Nothing in its code or in the user's files tells what this gives."""
        return 1e-50 * np.getbufsize() * (xi.shape[1] == 9)

    np.savetxt("data.txt", [1, 2])
    run("a.zarr", measure=[from_file, from_elsewhere], N=[7, 9])
    np.savetxt("data.txt", [1, 3])
    with pytest.raises(ValueError, match=r"a difference in the file data\.txt"):
        run("a.zarr", measure=from_file)
    with np.errstate():  # It restores the size.
        np.setbufsize(2 * np.getbufsize())
        with pytest.raises(
            ValueError, match=r"stored from_elsewhere.*N = 9.*data file.*NumPy, BLAS"
        ):
            run("a.zarr", measure=from_elsewhere)


def test_what_a_function_writes_itself_is_no_edit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    memory = {}

    def remembering(xi, labels):
        with open("log.txt", "a") as log:
            print(labels, file=log)
        return memory.setdefault(xi.tobytes(), xi.sum())

    for samples in 4, 8, 12:
        assert run("a.zarr", measure=remembering, samples=samples).remembering_samples == samples


REMEMBERING = """
import functools, numba

LEVEL = 1

@functools.cache
def level():
    return LEVEL

def cached(xi, labels):
    return level()

@numba.njit
def frozen():
    return LEVEL

@numba.njit
def jitted(xi, labels):
    return frozen()
"""


def test_neither_a_cache_nor_compiled_code_keeps_an_edited_global(tmp_path, store):
    module = imported(tmp_path, study=REMEMBERING)
    options = {"measure": [module.cached, module.jitted]}
    run(store, **options)
    module.LEVEL = 2
    for root in run(None, **options), run(store, **options, recompute="cached,jitted"):
        assert (root.cached_mean.item(), root.jitted_mean.item()) == (2, 2)


def test_a_data_file_counts_however_its_name_is_made(tmp_path, store):
    def listed(rng, N):
        rows = np.load(f"{tmp_path}/patterns_{N}.npy")
        while True:
            yield rows[rng.integers(len(rows))], 1

    rows = np.random.default_rng(0).standard_normal((20_000, 7))
    np.save(tmp_path / "patterns_7.npy", rows)
    run(store, patterns=listed, measure="solutions")
    rows[-1] *= -1
    np.save(tmp_path / "patterns_7.npy", rows)
    with pytest.raises(ValueError, match=r"a difference in the file .*patterns_7\.npy"):
        run(store, patterns=listed, measure="solutions")


def test_of_a_bundle_of_options_only_those_that_it_reads_count(tmp_path, store):
    np.savez(tmp_path / "arrays.npz", scale=[2])
    args, config = argparse.Namespace(beta=1, part=1), {"gamma": 1, "part": 1}
    with np.load(tmp_path / "arrays.npz") as arrays:

        def bundled(xi, labels):
            return args.beta * config["gamma"] * arrays["scale"][0]

        run(store, measure=bundled)
        args.part = config["part"] = 2
        assert run(store, measure=bundled, samples=13).bundled_samples == 13
        args.beta = config["gamma"] = 2
        with pytest.raises(ValueError, match=r"a difference in args\.beta, config\['gamma'\]"):
            run(store, measure=bundled)


def test_a_recompute_that_is_refused_or_only_forecast_drops_nothing(original, tmp_path, capsys):
    store, measure = (
        shutil.copytree(original, tmp_path / "a.zarr"),
        study(tmp_path, bound=2).measure,
    )
    xr.Dataset({"mine": ("N", [1.0])}).to_zarr(store, mode="a", consolidated=False)
    before = files(store)
    with pytest.raises(ValueError, match="dimension N would grow"):
        run(store, measure=measure, N=[7, 9], recompute="total")
    flags = "-N 7 --alpha 1 -Q 12 --network perceptron --patterns gaussian --measure study:measure"
    _, out, _ = command(
        capsys, "run", *flags.split(), "--store", store, "--recompute", "total", "--dry-run"
    )
    assert ["7", "1", "7", "12", "12"] in [line.split()[:5] for line in out.splitlines()]
    assert files(store) == before


def test_a_vector_may_be_measured_at_only_some_sizes(store):
    def pair(xi, labels):
        return xi[0, :2]

    run(store, N=[7, 9], measure="storable")
    root = run(store, measure=pair)
    assert root.pair_mean.notnull().all("pair_index").values.tolist() == [[True], [False]]
    run(store, N=9, measure=pair, recompute=pair)
    assert capsweep.open(store).pair_samples.values.tolist() == [[0], [12]]


def test_merge_joins_one_function_and_refuses_two(tmp_path, capsys):
    for name, N, literal in ("a", 7, 1), ("b", 9, 1), ("c", 11, 2):
        run(tmp_path / name, measure=study(tmp_path, literal=literal).measure, N=N, samples=2)
    assert command(capsys, "merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "m")[0] == 0
    before = files(tmp_path / "m")
    status, _, err = command(capsys, "merge", tmp_path / "c", "-o", tmp_path / "m")
    assert (status, "two functions called total" in err, files(tmp_path / "m")) == (2, True, before)
