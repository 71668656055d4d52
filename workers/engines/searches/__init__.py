"""The searches, which all find the weights that solve a `Problem`, and know nothing of each other.

Each is a folder. Its search.py has the kernel `search(problem, findings)`. The folder itself
imports no Numba, and has `fits(decoder, allows_errors)` and `cost(K, n, P)`.
"""
