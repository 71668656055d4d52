"""Other ways to solve a sample, and the unit G.

Each peer uses one thread, and its time is CPU time. Imports, compiling and building the model are
left out of it. Needs a C compiler, and the `benchmark` extra for the public solvers.
"""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from peers_model import Model, margin_of, model_of, whole_inputs
from peers_solvers import Search, cadical, cp_sat, exact, highs, scip

import capsweep
from capsweep.common.networks import Network, parse_network


class Peer(NamedTuple):
    # Of the network, its whole inputs (P, K, n), and whether errors are allowed. It gives what
    # loads the model in a child.
    prepare: Callable[[Network, NDArray, bool], Callable[[], Search]]
    takes: Callable[[Network, NDArray], bool] = lambda network, inputs: True
    is_public: bool = True


class Outcome(NamedTuple):
    value: int | None  # None if there is none in time
    seconds: float


def takes(peer: str, network: str, question: str, xi: NDArray, labels: NDArray) -> bool:
    parsed, is_asked = parse_network(network), PEERS[peer].is_public or question == "verdict"
    return is_asked and PEERS[peer].takes(parsed, whole_inputs(parsed, xi, labels))


def answer(
    peer: str, network: str, question: str, xi: NDArray, labels: NDArray, seconds: float
) -> Outcome:
    """The verdict, min_errors, or p_max by a bisection that uses all that a solution stores."""
    if question != "p_max":
        stored, spent = _search(peer, network, xi, labels, len(xi), question != "verdict", seconds)
        if stored is None:
            return Outcome(None, spent)
        return Outcome(bool(stored.all()) if question == "verdict" else (~stored).sum(), spent)
    least, too_many, spent = 0, len(xi) + 1, 0.0
    while least + 1 < too_many:
        P = (least + too_many) // 2
        stored, more = _search(peer, network, xi, labels, P, False, seconds - spent)
        spent += more
        if stored is None:
            return Outcome(None, spent)
        least, too_many = (np.argmin([*stored, False]), too_many) if stored[0] else (least, P)
    return Outcome(least, spent)


def _search(
    peer: str, network: str, xi: NDArray, labels: NDArray, P: int, errors: bool, seconds: float
) -> tuple[NDArray[np.bool_] | None, float]:
    """Which patterns a solution of the first P stores: none if there is none.

    It runs in a child that a timer kills, since neither CaDiCaL nor C can be interrupted.
    """
    parsed = parse_network(network)
    load = PEERS[peer].prepare(parsed, whole_inputs(parsed, xi[:P], labels[:P]), errors)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_search_and_report, args=(load, seconds, sender))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGPROF:
        return None, seconds
    if child.exitcode != 0:
        raise RuntimeError(f"{peer} failed with exit code {child.exitcode}")
    is_plus, spent = receiver.recv()
    if not is_plus:  # No weights, or a bare yes.
        return np.full(len(xi), is_plus is not None), spent
    machine = {"network": network, "kappa": margin_of(parsed)}
    stored = capsweep.check(xi, labels, np.where(is_plus, 1, -1), **machine)
    if not errors and not stored[:P].all():
        raise RuntimeError(f"{peer} gave weights that do not store the sample")
    return stored, spent


def _search_and_report(load: Callable[[], Search], seconds: float, sender: Connection) -> None:
    search = load()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_PROF, max(seconds, 1e-6))
    is_plus = search()
    signal.setitimer(signal.ITIMER_PROF, 0)
    sender.send((is_plus, time.thread_time() - start))


def unit_seconds() -> float:
    """The unit G: one full Gray scan at N = 27 with 25 patterns of ±1, the best of five."""
    scan = _compiled_scan(27, 25, "int8", stop_at_first=False)
    generator = np.random.default_rng(0)
    times = []
    for _ in range(5):
        inputs = generator.choice(np.array([-1, 1], np.int8), (25, 27))
        start = time.process_time()
        scan(inputs)
        times.append(time.process_time() - start)
    return min(times)


@cache
def _compiled(source: str, flags: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library, path = f"{folder}/peer.so", Path(__file__).with_name(source)
        compiler = [os.environ.get("CC", "cc"), "-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run([*compiler, *flags.split(), str(path), "-o", library, "-lm"], check=True)
        return ctypes.CDLL(library)


def _compiled_scan(N: int, P: int, field: str, *, stop_at_first: bool) -> Callable[[NDArray], int]:
    sizes = f"-DN={N} -DP={P} -DFIELD={field}_t -DSTOP_AT_FIRST={stop_at_first:d}"
    scan = _compiled("gray_scan.c", sizes).scan
    scan.argtypes = [np.ctypeslib.ndpointer(field, shape=(P, N), flags="C")]
    scan.restype = ctypes.c_int64
    return scan


def _gray_scan(network: Network, inputs: NDArray, errors: bool) -> Callable[[], Search]:
    """The published method, vectorised. It says that there is a solution, but not which."""
    field = "int8" if _is_binary(inputs) else "int32"
    rows = inputs.reshape(len(inputs), -1).astype(field)
    scan = _compiled_scan(rows.shape[1], len(rows), field, stop_at_first=True)
    return lambda: lambda: [] if scan(rows) else None


def _public(
    solver: Callable[[Model], Search], network: Network, inputs: NDArray, errors: bool
) -> Callable[[], Search]:
    _warm_up(solver)
    return partial(solver, model_of(network, inputs, errors))


@cache
def _warm_up(solver: Callable[[Model], Search]) -> None:
    """Load the solver once, so that no child pays for it."""
    solver(model_of(parse_network("committee:3"), np.ones((1, 3, 3), np.int64)))()
    # Exact takes these signals for itself, and then nothing would stop the benchmark.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _is_binary(inputs: NDArray) -> bool:
    return bool(np.abs(inputs).max() <= 1)


PEERS = {
    "CP-SAT": Peer(partial(_public, cp_sat)),
    # The clauses for one Gaussian field grow exponentially with its inputs.
    "CaDiCaL": Peer(
        partial(_public, cadical), lambda _, xi: np.abs(xi).max() <= 16 or xi.shape[2] <= 17
    ),
    "Exact": Peer(partial(_public, exact)),
    "SCIP": Peer(partial(_public, scip)),
    "HiGHS": Peer(partial(_public, highs)),
    "C Gray scan": Peer(
        _gray_scan,
        lambda network, xi: network.name == "committee:3" and xi[0].size <= 63,
        is_public=False,
    ),
}
