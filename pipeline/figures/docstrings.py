"""What the docstrings of all figures share: their parameters, their result and an example."""

import inspect
from collections.abc import Callable
from typing import Any

from ...common.docstrings import Function, describing

_ONE = "xarray.Dataset or store"
_PARAMETERS = {
    "result": f"{_ONE}\nFrom `capsweep.run` or `capsweep.open`, of one experiment.",
    "result: Any = None": f"{_ONE}\nGives the network and κ; by default committee:3 at κ = 0.",
    "results": f"{_ONE}, or a list of them\nFrom `capsweep.run` or `capsweep.open`.",
    "theory": "xarray.Dataset or False\n"
    "A store's `theory` group; by default the curves are solved. False draws samples alone.",
    "fits": "xarray.Dataset\nWhat `capsweep.scaling` gave for these results.",
    "name": "str\nThe measure.",
    "N": "int\nThe size to draw.",
    "alpha": "float\nThe cell nearest to this load is drawn.",
    "x": "str\nAlong the axis: alpha, N, or a setting or parameter that the result varies.",
    "kappa": "float\nThe margin κ.",
    "quantity": "str\nWhat to draw.",
    "method": "str\nWhich estimate of α_N: a label of the results' `estimator`.",
    "theory: bool | None = None": "bool\nFalse leaves out the replica values.",
    "ax": "Axes\nWhere to draw; by default on a new figure.",
}


def documented(arguments: str = "ds", **sweep: Any) -> Callable[[Function], Function]:
    """Complete a figure's docstring with the sections Parameters, Returns and Examples.

    The example calls the figure with these `arguments`, in which `ds` is a small run that has the
    settings `sweep`.
    """

    def complete(figure: Function) -> Function:
        lines = [inspect.getdoc(figure) or "", "", "Returns", "-------", "Axes"]
        lines += ["", "Examples", "--------"]
        if "ds" in arguments:
            settings = {"N": [9, 15], "samples": 50, "patterns": "gaussian"} | sweep
            keywords = "".join(f"{key}={value!r}, " for key, value in settings.items())
            lines += [">>> import capsweep", f">>> ds = capsweep.run({keywords}progress=False)"]
        figure.__doc__ = "\n".join([*lines, f">>> ax = {figure.__name__}({arguments})"])
        return describing(_PARAMETERS)(figure)

    return complete
