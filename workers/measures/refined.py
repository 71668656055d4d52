"""The p_max of many continuations of a sample's stream, which averages out its last luck."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import MAX_PATTERNS
from ...common.networks import Network
from ...common.variables import Axis, Variable
from ..engines.bethe.questions import LEVEL, walk_to
from ..engines.interface import Answer, Cost, Engine, Kept, Question, Work
from ..engines.questions import COUNT, LONGEST_PREFIX
from .measure import Measure, needs_monotone_tree

CONTINUATIONS = 128
# The most solutions that are continued. Stored values depend on it.
ROOM = 4096
# Continuing does not heed a stop, so it takes few samples at a time.
_SAMPLES_AT_ONCE = 128
_CONTINUATION = Axis("continuation", "continuation of the stream", lambda N: CONTINUATIONS)


def continued_p_max(work: Work, level: float = LEVEL, room: int = ROOM) -> NDArray[np.int16]:
    """The p_max (sample, continuation). Each has just the distribution of a sample's own."""
    if not work.samples:
        _own_p_max(work)  # Loads its kernels.
    Ps = walk_to(work, level)[:, 0].astype(np.int64)
    return _continue_from(work._replace(samples=work.samples[: len(Ps)], most_listed=room), Ps)


def _continue_from(work: Work, Ps: NDArray[np.int64]) -> NDArray[np.int16]:
    """From each sample's own P, which is raised until its solutions fit in a list."""
    from ..engines.shard import shard_of
    from ..engines.solution_space.continuations import continue_streams

    p_max = np.repeat(Ps.astype(np.int16)[:, None], CONTINUATIONS, axis=1)
    counts: list[int] = []
    for answer in work.engine.count(work, [0], Kept.ALL, Ps):
        batch = slice(len(counts), len(counts) + len(answer.value))
        shard = shard_of(work._replace(samples=work.samples[batch]))
        p_max[batch] += continue_streams(shard, answer.lists, CONTINUATIONS)
        counts += answer.value.tolist()
    for index, count in enumerate(counts):
        if not 0 < count <= work.most_listed:
            alone = work._replace(samples=work.samples[index : index + 1])
            # A sample that fails before its continuations begin has its own p_max in each.
            found = _continue_from(alone, Ps[index : index + 1] + 1) if count else _own_p_max(alone)
            if not len(found):
                return p_max[:index]
            p_max[index] = found[0]
    return p_max[: len(counts)]


def _own_p_max(work: Work) -> list[float]:
    # The search doubles this guess at enough patterns for as long as it has to.
    return [value for answer in work.ask(LONGEST_PREFIX, [work.N + 8]) for value in answer.value]


def _ask(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    for start in range(0, max(len(work.samples), 1), _SAMPLES_AT_ONCE):
        few = work._replace(samples=work.samples[start : start + _SAMPLES_AT_ONCE])
        yield Answer(work.N, Ps[0], continued_p_max(few))
        if work.stop[0]:
            return


def _cost(engine: Engine, network: Network, N: int, P: int) -> Cost:
    cost = COUNT.cost(engine, network, N, P)
    return cost._replace(seconds=cost.seconds + 1e-3)


MEASURE = Measure(
    Question(_ask, _cost, most_patterns=MAX_PATTERNS, needs_stream=True),
    lambda answer: {"refined_p_max": answer.value},
    variables=(
        Variable(
            "refined_p_max", "int16", -1, "p_max with the last patterns redrawn", _CONTINUATION
        ),
    ),
    objection=needs_monotone_tree,
    control="refined_control",
)
