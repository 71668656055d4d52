"""Replica theory of tree machines with discrete weights, after Kocher & Monasson (1992).

Networks are named `perceptron`, `committee:K`, `committee:inf`, `parity:K`, `tree:3x3` or
`symmetric`; `full-committee:K` has only `annealed_bound`. Numeric arguments may be scalars or
arrays, which broadcast. Outside a solution's range a function raises ValueError.
"""

from ._bounds import annealed_bound, constructive_bound
from ._frozen import equilibrium, freezing_temperature, frozen_solution, ground_state_error
from ._learning import learning, learning_load
from ._one_step import one_step_phi
from ._symmetric import symmetric_solution
from ._thresholds import (
    UnstableWarning,
    capacity,
    instability_load,
    optimal_margin,
    p_max_variance_slope,
    saturation_load,
)

__all__ = [
    "UnstableWarning",
    "annealed_bound",
    "capacity",
    "constructive_bound",
    "equilibrium",
    "freezing_temperature",
    "frozen_solution",
    "ground_state_error",
    "instability_load",
    "learning",
    "learning_load",
    "one_step_phi",
    "optimal_margin",
    "p_max_variance_slope",
    "saturation_load",
    "symmetric_solution",
]
