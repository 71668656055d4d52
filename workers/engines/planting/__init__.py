"""The terms of the first-moment bound on α_N, which take no search. See docs/algorithm.md."""
