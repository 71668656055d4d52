"""Figures show the numbers they claim to, and stay sane on thin data."""

import csv
import doctest

import numpy as np
import pytest
from made_up import result_of
from matplotlib import pyplot
from numpy.testing import assert_allclose

import capsweep
from capsweep.pipeline import figures
from capsweep.pipeline.errors import InputError
from capsweep.pipeline.figures.gallery import result_figures, save_all, scaling_figures
from capsweep.pipeline.figures.style import offscreen_axes
from capsweep.theory import replica

ALL = ["storable", "k_opt", "solutions", "min_errors", "overlap"]


@pytest.fixture(scope="module")
def result():
    options = {"alpha": [0.5, 0.8, 0.9, 1.0, 1.3], "patterns": "gaussian", "measure": ALL}
    return capsweep.run([9, 15], samples=60, progress=False, **options)


@pytest.fixture
def ax():
    return offscreen_axes()[0]


def line(ax, label):
    (found,) = [artist for artist in ax.lines if artist.get_label().startswith(label)]
    return np.array(found.get_data(), float)


def points(ax, label):
    (found,) = [artist for artist in ax.containers if artist.get_label().startswith(label)]
    return np.array(found.lines[0].get_data(), float)


def root_five_k_opt(size):
    return size.k_opt_mean * 5**0.5


@pytest.mark.parametrize(
    ("draw", "measured", "label", "theory"),
    [
        (figures.optimal_margin, root_five_k_opt, "replica", lambda: replica.optimal_margin(0.7)),
        (
            figures.entropy,
            lambda size: size.solutions_entropy.sel(quantile_level=0.5),
            "replica",
            lambda: replica.symmetric_solution(0.7).entropy,
        ),
        (
            figures.overlap_mean,
            lambda size: size.overlap_mean,
            "replica",
            lambda: replica.symmetric_solution(0.7).q,
        ),
    ],
)
def test_a_measure_is_drawn_at_p_over_n_against_its_curve(
    result, ax, draw, measured, label, theory
):
    assert draw(result, ax=ax) is ax
    assert_allclose(points(ax, "$N = 15$")[:, 0], [8 / 15, measured(result.sel(N=15))[0]])
    assert np.interp(0.7, *line(ax, label)) == pytest.approx(theory(), abs=2e-3)


def test_ground_state_error_is_a_fraction_of_the_patterns(result, ax):
    figures.ground_state_error(result, ax=ax)
    assert_allclose(points(ax, "$N = 9$")[:, -1], [12 / 9, result.min_errors_mean[0, -1] / 12])
    assert np.interp(1.2, *line(ax, "frozen")) == pytest.approx(0.040353, abs=1e-3)


def test_the_overlap_distribution_is_a_density(result, ax):
    figures.overlap_distribution(result, alpha=0.5, ax=ax)
    q, density = line(ax, "$N = 15$")
    assert density.sum() * 2 / 15 == pytest.approx(1)
    assert density @ q * 2 / 15 == pytest.approx(result.overlap_mean[1, 0])


def test_the_k_opt_histogram_is_a_density_with_the_margin_over_root_n(result, ax):
    figures.k_opt_histogram(result, N=9, alpha=0.5, ax=ax)
    density, edges, _ = ax.patches[0].get_data()
    assert density @ np.diff(edges) == pytest.approx(1)
    x, gaussian = line(ax, "Gaussian")
    assert x @ gaussian / gaussian.sum() == pytest.approx(result.k_opt_mean[0, 0])
    margin = replica.optimal_margin(5 / 9) / 3**0.5
    assert line(ax, "replica")[0, 0] == pytest.approx(margin, abs=2e-3)


def test_k_opt_on_a_lattice_gets_bars_and_no_gaussian(ax):
    values = {9: {"k_opt": {8: np.array([-1, 1, 1, 3]) / 3}}}
    figures.k_opt_histogram(result_of(values, patterns="binary"), ax=ax)
    assert_allclose([bar.get_center()[0] for bar in ax.patches], [-1 / 3, 1 / 3, 1])
    assert [bar.get_height() for bar in ax.patches] == [0.25, 0.5, 0.25]
    assert not any("Gaussian" in artist.get_label() for artist in ax.lines)


def test_the_k_opt_histograms_share_their_range(result):
    small, large = dict(result_figures(result, None))["k_opt_histogram"].axes
    assert small.get_xlim() == large.get_xlim()


def test_the_overlap_is_marked_beyond_the_capacity(result, ax):
    figures.overlap_mean(result, ax=ax)
    (shade,) = [artist for artist in ax.collections if artist.get_label().startswith("beyond")]
    assert shade.get_paths()[0].vertices[:, 0].min() == pytest.approx(0.9206, abs=3e-3)


def test_files_have_real_fonts_and_the_numbers_are_those_of_the_result(result, ax, tmp_path):
    drawn = [("entropy", figures.entropy(result, ax=ax).figure)]
    (svg,) = save_all(drawn, tmp_path, "svg")
    pdf, numbers = save_all(drawn, tmp_path, "pdf", numbers=True)
    assert ">committee:3, Gaussian patterns</text>" in svg.read_text("utf-8")
    assert (b"/FontFile2" in pdf.read_bytes(), b"/Type3" in pdf.read_bytes()) == (True, False)
    rows = list(csv.DictReader(numbers.read_text("utf-8").splitlines()))
    median = result.sel(N=15, quantile_level=0.5)
    assert np.isneginf(median.solutions_entropy[-1])
    for column, name in ("y", ""), ("y_low", "_low"), ("y_high", "_high"):
        written = [float(row[column]) for row in rows if row["series"] == "N = 15"]
        assert_allclose(written, median[f"solutions_entropy{name}"], atol=1e-11)


def assert_sane(named_figures):
    names = []
    for name, figure in named_figures:
        figure.draw_without_rendering()
        for ax in figure.axes:
            spans = np.diff([ax.get_xlim(), ax.get_ylim()])
            assert ((spans > 1e-3) & (spans < 1e3)).all(), name
        names.append(name)
    return names


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("alpha", "samples", "count"),
    [
        (0.5, 1, 9),
        pytest.param(0.1, 5, 9, marks=pytest.mark.extended),
        pytest.param(4.0, 5, 7, marks=pytest.mark.extended),
    ],
    ids=["one sample", "all storable", "none storable"],
)
def test_a_single_thin_cell_gives_sane_figures(alpha, samples, count):
    options = {"patterns": "gaussian", "measure": ALL, "progress": False}
    thin = capsweep.run(9, alpha=alpha, samples=samples, **options)
    assert len(assert_sane(result_figures(thin, None))) == count


def test_a_cell_where_all_succeed_still_has_an_error_band(ax):
    figures.storable_fraction(result_of({9: {"p_max": [12, 12, 12]}}, alpha=[0.5]), ax=ax)
    loads, band = ax.collections[0].get_paths()[0].vertices.T
    assert_allclose(np.unique(band[np.isclose(loads, 5 / 9)].round(9)), [0.75, 1])


OF_THEORY = {*vars(figures.replica_curves), *vars(figures.upstart_curves)}


@pytest.mark.parametrize("name", sorted(set(figures.__all__) - OF_THEORY - {"extrapolations"}))
def test_no_samples_give_one_sentence(name, ax):
    with pytest.raises(InputError, match="nothing to draw"):
        getattr(figures, name)(result_of({9: {}}), *["k_opt"] * (name == "measure_mean"), ax=ax)


@pytest.mark.extended
@pytest.mark.parametrize("name", figures.__all__)
def test_the_example_in_the_docstring_draws(name):
    names = {name: getattr(figures, name)}
    example = doctest.DocTestParser().get_doctest(names[name].__doc__, names, name, None, 0)
    assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
    assert example.globs["ax"].has_data()
    pyplot.close("all")


def test_a_dataset_without_its_size_axis_is_explained(result):
    with pytest.raises(InputError, match="select with lists"):
        figures.storable_fraction(result.sel(N=9))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("network", "N", "kappa"),
    [
        pytest.param("perceptron", [3, 5, 7], 0.0, marks=pytest.mark.extended),
        pytest.param("committee:3", [3, 9, 15], 0.3, marks=pytest.mark.extended),
        pytest.param("committee:5", [5, 15], 0.0, marks=pytest.mark.slow),
        pytest.param("parity:2", [2, 6, 10], 0.0, marks=pytest.mark.extended),
        pytest.param("tree:3x3", [9], 0.0, marks=pytest.mark.slow),
    ],
)
def test_every_network_is_drawn_with_its_theory(network, N, kappa):
    measure = ["storable", "solutions", "min_errors"] if "parity" in network else ALL
    options = {"network": network, "kappa": kappa, "measure": measure, "progress": False}
    found = capsweep.run(N, alpha="0.5:1.4:0.3", samples=20, patterns="gaussian", **options)
    drawn = dict(result_figures(found, None))
    assert len(assert_sane(drawn.items())) == (4 if "parity" in network else 9)
    for name, figure in drawn.items():
        assert any("replica" in artist.get_label() for artist in figure.axes[0].lines), name
    if len(N) == 3:
        assert len(assert_sane(scaling_figures([found], capsweep.scaling(found)))) == 6
