"""The searches, which all find the weights that solve a `Problem`, and know nothing of each other.

Each is a folder. Its search.py has the kernel `search(problem, findings)`. The folder itself
imports no Numba, and has `cost(network, n, P)`, and `pieces(network, n, threads)`: into how many a
long search is best cut.
"""
