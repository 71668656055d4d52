"""The numbers that fix a stopping rule and a population. Imports no Numba."""

from typing import NamedTuple


class Plan(NamedTuple):
    walkers: int
    # Each block gives 32 candidates for a pattern.
    candidate_blocks: int
    # 1/Ψ has heavy tails, so Ψ counts as at least this. Each pattern below it delays the stop.
    least_chance: float
    # A sample stops once its running guess at Z is below this, or with so many patterns.
    last_guess: float
    most_patterns: int
    # Roughly the entropy that a pattern costs near the end.
    loss: float
    # For tests of the method: how hard the walkers are pushed to a larger overlap than is typical.
    push: float = 0.0
