"""The upstart II algorithm, which grows a network of real-weight perceptrons, after West & Saad.

These networks have real weights and hidden units that all see the whole input, so their capacity
per weight is not that of the ±1 tree machines. Numeric arguments may be scalars or arrays, which
broadcast. Outside a solution's range a function raises ValueError.
"""

from ._classifier import Classifier, simulate
from ._perceptron import error_rates, perceptron_capacity, threshold_onset
from ._recursion import capacity, history
from ._slopes import bound_crossing, fit_slope, mitchison_durbin_bound, slope

__all__ = [
    "Classifier",
    "bound_crossing",
    "capacity",
    "error_rates",
    "fit_slope",
    "history",
    "mitchison_durbin_bound",
    "perceptron_capacity",
    "simulate",
    "slope",
    "threshold_onset",
]
