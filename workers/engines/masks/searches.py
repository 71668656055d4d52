"""The searches, compiled on demand, as pointers for the loops over samples."""

import ctypes
import platform
from functools import cache

import numpy as np

from ...compiling.jit import Pointer
from ...model.decoders import decoder_of
from ...model.networks import parse_network
from ..findings import Findings
from ..interface import Work
from . import sizes
from .bound_search import search_bound
from .parity_search import match_halves, search_parity
from .problem import Leeway, Problem
from .tile_search import search_tiles
from .tree_search import search_tree
from .triple_search import search_triple

_SEARCHES = {
    sizes.TREE: search_tree,
    sizes.TRIPLE: search_triple,
    sizes.BOUND: search_bound,
    sizes.TILES: search_tiles,
    sizes.PARITY: search_parity,
}
# Arguments of the right types, for compiling.
_CUBE, _TABLE, _ROW = (np.empty((0,) * dimensions, np.int64) for dimensions in (3, 2, 1))
_FINDINGS = Findings(_TABLE, _ROW, 0, 0, 0, np.empty(0, np.uint8))


def search_for(work: Work, method: sizes.Method) -> Pointer:
    """The method's search, or the tree search where that is quicker."""
    is_small = work.network.branch_size(work.N) <= sizes.SMALL_BRANCH
    return pointer_to(sizes.TREE if is_small and method is not sizes.PARITY else method)


@cache
def pointer_to(method: sizes.Method) -> Pointer:
    decoder, leeway = decoder_of(parse_network("perceptron")), Leeway(0, 1.0, np.False_)
    _keep_freed_memory()
    return Pointer(_SEARCHES[method], Problem(_CUBE, _TABLE, decoder, 0, leeway), _FINDINGS)


@cache
def pointer_to_match() -> Pointer:
    _keep_freed_memory()
    return Pointer(match_halves, _CUBE, 0, 0, _FINDINGS)


def _keep_freed_memory() -> None:
    """Spare the many short searches the page faults of getting their buffers anew from the system.

    These are the limits that glibc reaches by itself once a large block has been freed, except in
    Dask's workers, which start with that switched off.
    """
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 30 * 2**20)
        mallopt(trim_threshold, 60 * 2**20)
