"""Cutting the long searches of one sample into pieces, which run side by side.

The kernels above the searches do not change: they are handed a *relay* in place of each search. It
goes back to Python, has the pieces run, and puts their findings together in the pieces' order.
"""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numba import njit, objmode
from numpy.typing import NDArray

from ...compiling.cache import attach_cache
from ...compiling.jit import Pointer, call
from ..findings import Findings
from ..interface import Spread, Work
from ..searches import triple
from ..searches.loading import pointer_like_a_search, pointer_to
from ..searches.problem import Problem
from ..shard import Shard, shard_of
from .choice import kind_of
from .density import densities_of

# A search is first tried whole for so long, unless the one before took longer.
_TRIAL_SECONDS = 0.04
_DENSITY_PIECES_A_THREAD = 16
_here = threading.local()


class _Relay:
    def __init__(self, work: Work, spread: Spread) -> None:
        self._work, self._spread, self._was_slow = work, spread, False

    def search(self, problem: Problem, findings: Findings) -> None:
        start = time.monotonic()
        if self._was_slow or not self._ends_soon(problem, findings):
            self._search_in_pieces(problem, findings)
        self._was_slow = time.monotonic() - start > 2 * _TRIAL_SECONDS

    def _chosen(self, problem: Problem) -> Any:
        return kind_of(self._work).search_for(problem.inputs.shape[2], problem.errors)

    def _ends_soon(self, problem: Problem, findings: Findings) -> bool:
        search, stop = pointer_to(self._chosen(problem)), np.zeros(1, np.uint8)
        timer = threading.Timer(_TRIAL_SECONDS, stop.fill, [1])
        timer.start()
        call(search.function, problem, findings._replace(stop=stop))
        timer.cancel()
        return not stop[0]

    def _search_in_pieces(self, problem: Problem, findings: Findings) -> None:
        search, network = self._chosen(problem), self._work.network
        _, P, free = problem.inputs.shape
        pieces = search.pieces(network, free, self._spread.threads)
        label = f"{P // network.sides} patterns"
        label += f", up to {problem.errors} wrong" * bool(problem.errors)
        label += " (early round)" * (free < kind_of(self._work).n - network.is_halved)
        shapes = findings.codes.shape, findings.counts.shape
        wanted = shapes, findings.enough, findings.key, findings.cutoff

        with ExitStack() as running:

            def run(pieces: int, function: Callable[..., Any], *arguments: Any) -> Iterable[tuple]:
                piece = function, problem, wanted, arguments
                return running.enter_context(
                    closing(self._spread.run(_piece, piece, pieces, label))
                )

            if search is triple and pieces > 1 and self._spread.shares_memory:
                from ..searches.triple.stages import in_stages

                _gather(in_stages(problem, pieces, run), findings)
            else:
                _gather((found for found, _ in run(pieces, _search, search.__name__)), findings)


def _gather(pieces: Iterable[Findings], findings: Findings) -> None:
    findings.counts[:] = 0
    for found in pieces:
        room = findings.codes[findings.counts[1] :][: len(found.codes)]
        room[:] = found.codes[: len(room)]
        findings.counts[:] += found.counts
        findings.counts[1] -= len(found.codes) - len(room)
        if findings.counts[0] >= findings.enough:
            return


def _piece(
    function: Callable[..., Any], problem: Problem, wanted: tuple, arguments: tuple, *piece: Any
) -> tuple[Findings, Any]:
    (index, pieces, spare_memory, stop), (shapes, enough, key, cutoff) = piece, wanted
    leeway = problem.leeway._replace(spare_memory=int(spare_memory), piece=index, pieces=pieces)
    codes, counts = np.empty(shapes[0], np.int64), np.zeros(shapes[1], np.int64)
    found = Findings(codes, counts, enough, key, cutoff, stop)
    result = function(problem._replace(leeway=leeway), found, *arguments)
    return found._replace(codes=found.codes[: found.counts[1]].copy()), result


def _search(problem: Problem, findings: Findings, name: str) -> None:
    call(pointer_to(import_module(name)).function, problem, findings)


def _hand_over(problem: Problem, findings: Findings) -> None:
    _here.relay.search(problem, findings)


@attach_cache
@njit
def _relay(problem: Problem, findings: Findings) -> None:
    with objmode():
        _hand_over(problem, findings)


@cache
def _relay_pointer() -> Pointer:
    return pointer_like_a_search(_relay)


def call_with_relays(work: Work, spread: Spread, kernel: Any, searches: int, *rest: Any) -> Any:
    """Call a kernel whose first arguments are so many searches."""
    _here.relay = _Relay(work, spread)
    return call(kernel, *[_relay_pointer()] * searches, *rest)


def densities_in_pieces(work: Work, spread: Spread, Ps: NDArray[np.int64]) -> NDArray[np.int64]:
    pieces, label = _DENSITY_PIECES_A_THREAD * spread.threads, "density of states"
    counts = list(spread.run(_density_piece, (shard_of(work), Ps), pieces, label))
    return np.sum(counts, axis=0) if len(counts) == pieces else np.empty((0, Ps.size, 0), np.int64)


def _density_piece(shard: Shard, Ps: NDArray[np.int64], *piece: Any) -> NDArray[np.int64]:
    index, pieces, _, stop = piece
    return densities_of(shard._replace(stop=stop), 1, Ps, index, pieces)
