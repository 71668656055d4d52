"""Telling from a result that its inputs are discrete, which K_opt shows."""

import xarray as xr

from ...common.experiment import Experiment
from ..aggregation.statistics.k_opt import MOST_TIES


def has_steps(result: xr.Dataset) -> bool:
    """Whether the margin moves in steps from size to size, as it does on discrete inputs."""
    experiment = Experiment.of(result.attrs)
    # Ties in K_opt at every size show that a user's inputs lie on a lattice, as ±1 inputs do.
    is_discrete = result.k_opt_ties.max("alpha").min() > MOST_TIES
    return experiment.has_steps or bool(experiment.kappa and is_discrete)
