"""The figures: their words and the data that they plot, but not their looks."""

from collections import Counter
from functools import reduce

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

import capsweep

from .cases import SOLVED, add, case, refuses
from .shell import result, store

# The release named the estimates by their keys, and the figures now say them in words.
RELEASED_WORDS = {
    "half are storable": "half",
    "mean number stored": "mean",
    "mean stability is zero": "k_opt",
}


def _as_released(text):
    return reduce(lambda text, words: text.replace(*words), RELEASED_WORDS.items(), text)


def shown(ax):
    legend = ax.get_legend()
    drawn, seen = {}, Counter()
    for kind, artists in {"line": ax.lines, "set": ax.collections, "patch": ax.patches}.items():
        for artist in artists:
            label = artist.get_label() or "_"
            name = kind if label.startswith("_") else label
            seen[name] += 1
            # The units that long training builds depend on rounding.
            is_trained = "simulated at" in label or "the algorithm at" in label
            drawn[f"{name} {seen[name]}"] = True if is_trained else _data(artist)
    return {
        "title": " ".join(ax.get_title(side) for side in ("left", "center", "right")).strip(),
        "axes": [ax.get_xlabel(), ax.get_xscale(), _as_released(ax.get_ylabel()), ax.get_yscale()],
        "legend": {_as_released(it.get_text()): True for it in legend.get_texts()}
        if legend
        else {},
        "drawn": drawn,
    }


def _data(artist):
    if hasattr(artist, "get_xydata"):
        return artist.get_xydata()
    if isinstance(artist, StepPatch):
        return artist.get_data()[:2]
    if hasattr(artist, "get_bbox"):
        return artist.get_bbox().get_points()
    return np.concatenate([np.empty((0, 2)), *(path.vertices for path in artist.get_paths())])


def draws(name, label="drawn", given=list, mark="extended", **options):
    """Most figures solve the theory's curves first, which takes seconds."""

    def use(figure):
        ax = Figure().subplots()
        return {"returns ax": figure(*given(), ax=ax, **options) is ax} | shown(ax)

    add(f"figures.{name}", label, use, mark=mark, tolerance=SOLVED)


def _every_measure():
    return [result("all.zarr")]


def _both_kinds():
    return [[result("binary.zarr"), result("gaussian.zarr")]]


for name in (
    "storable_fraction",
    "capacity_by_size",
    "k_opt_histogram",
    "k_opt_mean",
    "optimal_margin",
    "entropy",
    "ground_state_error",
    "overlap_mean",
    "overlap_distribution",
):
    draws(name, given=_every_measure)
draws("k_opt_histogram", "another cell", _every_measure, N=9, alpha=0.6)
draws(
    "k_opt_histogram",
    "binary patterns",
    lambda: [capsweep.run(9, alpha=0.9, samples=30, measure="k_opt", progress=False)],
)
draws("overlap_distribution", "another load", _every_measure, alpha=0.6)

draws("extrapolations", given=lambda: [*_both_kinds(), capsweep.scaling(*_both_kinds())])
draws("scaled_shift", given=_both_kinds, method="mean")
draws("p_max_distribution", given=lambda: [result("binary.zarr")])
draws("p_max_variance", given=_both_kinds)

draws("overlap_and_entropy")
draws("phase_diagram")
draws("margin_curve")
draws("perceptron_errors", kappa=0.1)
draws("upstart_capacity")
draws("capacity_per_weight", given=_every_measure)
draws("upstart_slope", mark="slow")


@case("figures.storable_fraction", mark="extended", tolerance=SOLVED)
def a_store_on_new_axes(figure):
    ax = figure(store("all.zarr"))
    is_pyplots = ax is pyplot.gca()
    pyplot.close(ax.figure)
    return {"pyplot's": is_pyplots, "legend": shown(ax)["legend"]}


refuses("figures.entropy", missing=lambda it: it("missing.zarr"))
