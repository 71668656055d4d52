"""The statistics that the root holds, one a file."""

from importlib import import_module

from ....workers.measures import MEASURES
from ..defined_means import defined_means
from ..statistic import Statistic

_FILES = (
    "storable",
    "k_opt",
    "solutions",
    "min_errors",
    "overlap",
    "clusters",
    "density_of_states",
    "bethe_entropy",
    "bethe_excess",
    "p_bethe",
    "refined",
    "bethe_gap",
    "first_moment",
)

# A measure that has no file of its name, and is no control, gets the mean of each of its variables.
_SERVED = {*_FILES, *(measure.control for measure in MEASURES.values())}
STATISTICS: tuple[Statistic, ...] = (
    *(import_module(f".{name}", __name__).STATISTIC for name in _FILES),
    *(
        defined_means(name, each.variables)
        for name, each in MEASURES.items()
        if name not in _SERVED
    ),
)

ESTIMATORS = {
    estimator.name: estimator for statistic in STATISTICS for estimator in statistic.estimators
}
BOUNDS = {bound.name: bound for statistic in STATISTICS for bound in statistic.bounds}
# The estimators and bounds that each measure serves.
ESTIMATORS_OF = {
    statistic.reads[0]: served
    for statistic in STATISTICS
    if (served := statistic.estimators + statistic.bounds)
}
