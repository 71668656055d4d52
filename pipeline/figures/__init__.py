"""Figures. Each function draws on `ax`, or on a new figure, and returns the axes.

A result is a dataset from `capsweep.run` or `capsweep.open`, or a store. Replica curves are
solved when needed, unless `theory` holds a store's `theory` group.

>>> import capsweep
>>> ds = capsweep.run(N=9, samples=50, progress=False)
>>> storable_fraction(ds).get_title()
'committee:3, ±1 patterns'
"""

from .finite_size import extrapolations, p_max_distribution, p_max_variance, scaled_shift
from .solution_space import entropy, ground_state_error, overlap_distribution, overlap_mean
from .stability import k_opt_histogram, k_opt_mean, optimal_margin
from .storability import capacity_by_size, storable_fraction

__all__ = [
    "capacity_by_size",
    "entropy",
    "extrapolations",
    "ground_state_error",
    "k_opt_histogram",
    "k_opt_mean",
    "optimal_margin",
    "overlap_distribution",
    "overlap_mean",
    "p_max_distribution",
    "p_max_variance",
    "scaled_shift",
    "storable_fraction",
]
