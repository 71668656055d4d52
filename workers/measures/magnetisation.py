"""The exact mean of all solutions of one given sample."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..engines.interface import Answer, Work
from ..engines.questions import COUNT
from .measure import Measure


def _ask(work: Work, Ps: Sequence[int]) -> Iterator[Answer]:
    from ..engines.solution_space.visits import mean_solution

    if not work.samples:  # A search that is stopped at once only loads the kernels.
        work = work._replace(stop=np.ones(1, np.uint8))
    mean = mean_solution(work, Ps[0])
    if not work.stop[0]:
        yield Answer(work.N, Ps[0], mean[None])


MEASURE = Measure(
    COUNT._replace(ask=_ask),
    lambda answer: {"magnetisation": answer.value},
    without_patterns=lambda network, N: {
        "magnetisation": np.full(N, np.mean(network.alphabet.values))
    },
    variables=(),
    takes_any_alphabet=True,
)
