"""Choosing a search and handing it to a kernel.

A search reaches its caller as a function pointer. So each search and each caller is compiled
once, and only if it is needed, instead of once for every combination.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core.dispatcher import Dispatcher

from ...measures import method_for
from ...model.decoders import decoder_of
from ...model.networks import Network, parse_network
from ..findings import Findings
from . import sizes
from .climb import SMALL_BRANCH
from .perceptron_search import search_perceptron
from .problem import Problem
from .tree_search import search_tree
from .triple_search import search_triple

_SEARCHES = {
    sizes.TREE: search_tree,
    sizes.TRIPLE: search_triple,
    sizes.PERCEPTRON: search_perceptron,
}


def searches_for(network: Network, N: int, measure: str) -> tuple[Dispatcher, Dispatcher]:
    """The searches for branches of up to SMALL_BRANCH inputs, and for this N."""
    is_small = network.branch_size(N) <= SMALL_BRANCH
    return search_tree, search_tree if is_small else _SEARCHES[method_for(network, measure)]


def call(caller: Dispatcher, *arguments: Any) -> Any:
    """Call a kernel that has searches among its arguments."""
    signature = tuple(
        _as_pointer(argument) if isinstance(argument, Dispatcher) else typeof(argument)
        for argument in arguments
    )
    return caller.compile(signature)(*arguments)


@cache
def _as_pointer(search: Dispatcher) -> types.FunctionType:
    cube, table, row = (np.empty((0,) * dimensions, np.int64) for dimensions in (3, 2, 1))
    problem = Problem(cube, table, decoder_of(parse_network("perceptron")), 0, 0)
    findings = Findings(table, row, 0, 0, 0, np.empty(0, np.uint8))
    signature = types.none(typeof(problem), typeof(findings))
    search.compile(signature.args)
    _keep_freed_memory()
    return types.FunctionType(signature)


def _keep_freed_memory() -> None:
    """Spare the many short searches the page faults of getting their buffers anew from the system.

    glibc keeps free memory up to twice the largest block (below 32 MB) that it has seen freed.
    """
    np.empty(30 * 2**20, np.uint8)
