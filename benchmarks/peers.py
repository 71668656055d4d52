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
from peers_model import machine_of, peers_model
from peers_solvers import Search, cadical, cp_sat, exact, highs, scip

import capsweep
from capsweep.common.alphabets import alphabet_named
from capsweep.common.ensembles import GAUSSIAN_SCALE
from capsweep.workers.encoding.constraints import Model


class Peer(NamedTuple):
    # Of the machine, the patterns, their labels, and whether errors are allowed. It gives what
    # loads the model in a child.
    prepare: Callable[[dict, NDArray, NDArray, bool], Callable[[], Search]]
    takes: Callable[[dict, NDArray], bool] = lambda machine, xi: True
    is_public: bool = True


class Outcome(NamedTuple):
    value: int | None  # None if there is none in time
    seconds: float


def takes(peer: str, machine: dict, question: str, xi: NDArray) -> bool:
    return (PEERS[peer].is_public or question == "verdict") and PEERS[peer].takes(machine, xi)


def answer(
    peer: str, machine: dict, question: str, xi: NDArray, labels: NDArray, seconds: float
) -> Outcome:
    """The verdict, min_errors, or p_max by a bisection that uses all that a solution stores."""
    if question != "p_max":
        stored, spent = _search(peer, machine, xi, labels, len(xi), question != "verdict", seconds)
        if stored is None:
            return Outcome(None, spent)
        return Outcome(bool(stored.all()) if question == "verdict" else (~stored).sum(), spent)
    least, too_many, spent = 0, len(xi) + 1, 0.0
    while least + 1 < too_many:
        P = (least + too_many) // 2
        stored, more = _search(peer, machine, xi, labels, P, False, seconds - spent)
        spent += more
        if stored is None:
            return Outcome(None, spent)
        least, too_many = (np.argmin([*stored, False]), too_many) if stored[0] else (least, P)
    return Outcome(least, spent)


def _search(
    peer: str, machine: dict, xi: NDArray, labels: NDArray, P: int, errors: bool, seconds: float
) -> tuple[NDArray[np.bool_] | None, float]:
    """Which patterns a solution of the first P stores: none if there is none.

    It runs in a child that a timer kills, since neither CaDiCaL nor C can be interrupted.
    """
    load = PEERS[peer].prepare(machine, xi[:P], labels[:P], errors)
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
    weights = alphabet_named(machine["alphabet"]).read(1 - np.array(is_plus, int))
    stored = capsweep.check(xi, labels, weights, **machine)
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


def _gray_scan(machine: dict, xi: NDArray, labels: NDArray, errors: bool) -> Callable[[], Search]:
    """The published method, vectorised. It says that there is a solution, but not which."""
    field = "int8" if np.isin(xi, (-1, 0, 1)).all() else "int32"
    rows = (xi * labels[:, None] * (GAUSSIAN_SCALE if (xi % 1).any() else 1)).astype(field)
    scan = _compiled_scan(rows.shape[1], len(rows), field, stop_at_first=True)
    return lambda: lambda: [] if scan(rows) else None


def _public(
    solver: Callable[[Model], Search], machine: dict, xi: NDArray, labels: NDArray, errors: bool
) -> Callable[[], Search]:
    _warm_up(solver)
    return partial(solver, peers_model(machine, xi, labels, errors))


@cache
def _warm_up(solver: Callable[[Model], Search]) -> None:
    """Load the solver once, so that no child pays for it."""
    solver(peers_model(machine_of("committee:3"), np.ones((1, 9)), np.ones(1)))()
    # Exact takes these signals for itself, and then nothing would stop the benchmark.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


PEERS = {
    "CP-SAT": Peer(partial(_public, cp_sat)),
    "CaDiCaL": Peer(partial(_public, cadical)),
    "Exact": Peer(partial(_public, exact)),
    "SCIP": Peer(partial(_public, scip)),
    "HiGHS": Peer(partial(_public, highs)),
    "C Gray scan": Peer(
        _gray_scan,
        lambda machine, xi: machine == machine_of("committee:3") and xi.shape[1] <= 63,
        is_public=False,
    ),
}
