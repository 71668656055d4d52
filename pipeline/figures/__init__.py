"""Figures. Each function draws on `ax`, or on a new figure, and returns the axes.

A result is a dataset from `capsweep.run` or `capsweep.open`, or a store. Replica curves are
solved when needed, unless `theory` holds a store's `theory` group, or is False.

>>> import capsweep
>>> ds = capsweep.run(N=9, samples=50, progress=False)
>>> storable_fraction(ds).get_title()
'committee:3, ±1 patterns'
"""

from .bethe import entropy_excess, shift_and_gap
from .bound import capacity_and_bound
from .distances import geometry, local_entropy, overlap_distribution
from .experiments import capacity_by_bits, capacity_by_branches, capacity_by_margin
from .finite_size import p_max_distribution, p_max_variance, scaled_shift
from .learning import generalisation
from .limits import extrapolations
from .measures import measure_mean
from .replica_curves import margin_curve, overlap_and_entropy, phase_diagram
from .solution_space import entropy, ground_state_error, overlap_mean
from .stability import k_opt_histogram, k_opt_mean, optimal_margin
from .storability import capacity_by_size, storable_fraction
from .thermal import thermodynamics
from .transition import collapse, transition_width
from .upstart_curves import capacity_per_weight, perceptron_errors, upstart_capacity, upstart_slope

__all__ = [
    "capacity_and_bound",
    "capacity_by_bits",
    "capacity_by_branches",
    "capacity_by_margin",
    "capacity_by_size",
    "capacity_per_weight",
    "collapse",
    "entropy",
    "entropy_excess",
    "extrapolations",
    "generalisation",
    "geometry",
    "ground_state_error",
    "k_opt_histogram",
    "k_opt_mean",
    "local_entropy",
    "margin_curve",
    "measure_mean",
    "optimal_margin",
    "overlap_and_entropy",
    "overlap_distribution",
    "overlap_mean",
    "p_max_distribution",
    "p_max_variance",
    "perceptron_errors",
    "phase_diagram",
    "scaled_shift",
    "shift_and_gap",
    "storable_fraction",
    "thermodynamics",
    "transition_width",
    "upstart_capacity",
    "upstart_slope",
]
