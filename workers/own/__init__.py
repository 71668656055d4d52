"""A user's own ensembles and measures. Imports Numba only to compute."""

from .functions import NO_FUNCTIONS, Function, Functions, Probe

__all__ = ["NO_FUNCTIONS", "Function", "Functions", "Probe"]
