"""What the docstrings of all figures share: their parameters, their result and an example."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

Figure = TypeVar("Figure", bound=Callable)

# The type and the meaning of a parameter: by its whole declaration, or else by its name.
_PARAMETERS = {
    "result": (
        "xarray.Dataset or store",
        "From `capsweep.run` or `capsweep.open`, of one experiment.",
    ),
    "result: Any = None": (
        "xarray.Dataset or store",
        "Gives the network and κ; by default committee:3 at κ = 0.",
    ),
    "results": (
        "xarray.Dataset, store, or a list of them",
        "From `capsweep.run` or `capsweep.open`.",
    ),
    "fits": ("xarray.Dataset", "What `capsweep.scaling` gave for these results."),
    "name": ("str", "The measure."),
    "N": ("int", "The size to draw."),
    "alpha": ("float", "The cell nearest to this load is drawn."),
    "kappa": ("float", "The margin κ."),
    "quantity": ("str", "What to draw."),
    "method": ("str", "Which estimate of α_N: a label of the results' `estimator`."),
    "theory": (
        "xarray.Dataset or False",
        "A store's `theory` group; by default the curves are solved. False draws samples alone.",
    ),
    "theory: bool | None = None": ("bool", "False leaves out the replica values."),
    "ax": ("Axes", "Where to draw; by default on a new figure."),
}


def documented(arguments: str = "ds", **sweep: Any) -> Callable[[Figure], Figure]:
    """Complete a figure's docstring with the sections Parameters, Returns and Examples.

    The example calls the figure with these `arguments`, in which `ds` is a small run that has the
    settings `sweep`.
    """

    def complete(figure: Figure) -> Figure:
        lines = [inspect.getdoc(figure) or "", "", "Parameters", "----------"]
        for name, parameter in inspect.signature(figure).parameters.items():
            kind, meaning = _PARAMETERS.get(str(parameter)) or _PARAMETERS[name]
            lines += [f"{name} : {kind}", f"    {meaning}"]
        lines += ["", "Returns", "-------", "Axes", "", "Examples", "--------"]
        if "ds" in arguments:
            settings = {"N": [9, 15], "samples": 50, "patterns": "gaussian"} | sweep
            keywords = "".join(f"{key}={value!r}, " for key, value in settings.items())
            lines += [">>> import capsweep", f">>> ds = capsweep.run({keywords}progress=False)"]
        figure.__doc__ = "\n".join([*lines, f">>> ax = {figure.__name__}({arguments})"])
        return figure

    return complete
