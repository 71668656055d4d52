"""How kernels are compiled. Every use of Numba's internals is here."""
