"""One sample as a problem for other solvers. Imports no Numba, and uses none of the searches."""
