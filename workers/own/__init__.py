"""A user's own ensembles and measures. Imports Numba only to compute."""

from .calls import Function, Probe
from .functions import NO_FUNCTIONS, Functions

__all__ = ["NO_FUNCTIONS", "Function", "Functions", "Probe"]
