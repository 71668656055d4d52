"""The questions that belief propagation answers. Imports Numba only to compute."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..interface import Answer, Question, Work
from .limits import LONGEST_WALK, cost

# An entropy that leaves some dozens of solutions. A higher level leaves less to luck once they are
# listed, and makes their search slower. Stored values depend on it.
LEVEL = 5.0


def walk_to(work: Work, level: float) -> NDArray[np.float64]:
    """For each sample, the P at which a crude entropy has fallen to this level, and its zero."""
    from ..shard import shard_of
    from .walks import crude_samples

    found = np.empty((len(work.samples), 2))
    return found[: crude_samples(shard_of(work), level, found)]


def _entropies(work: Work, Ps: Sequence[int]) -> list[Answer]:
    from ..shard import shard_of
    from .walks import entropy_samples

    found = np.empty((len(Ps), len(work.samples), 2))
    done = entropy_samples(shard_of(work), np.array(Ps, np.int64), found)
    return [Answer(work.N, P, value[:done]) for P, value in zip(Ps, found, strict=True)]


def _zeros(work: Work, Ps: Sequence[int]) -> list[Answer]:
    from ..shard import shard_of
    from .walks import zero_samples

    found = np.empty((len(work.samples), 2))
    return [Answer(work.N, Ps[0], found[: zero_samples(shard_of(work), found)])]


def _crude_zeros(work: Work, Ps: Sequence[int]) -> list[Answer]:
    return [Answer(work.N, Ps[0], walk_to(work, LEVEL)[:, 1])]


along_stream = partial(Question, most_patterns=LONGEST_WALK, needs_stream=True, needs_search=False)
# S_B, and whether its messages converged.
ENTROPY = Question(_entropies, partial(cost, 35), needs_search=False)
# The P at which S_B reaches zero, and whether its messages converged there.
ZERO = along_stream(_zeros, partial(cost, 100))
# That P, guessed from the patterns up to LEVEL alone.
CRUDE_ZERO = along_stream(_crude_zeros, partial(cost, 10))
