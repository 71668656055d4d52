"""Other exact ways to decide whether the K = 3 tree committee stores a sample, and the unit G.

`PEERS[name](xi, labels, seconds)` gives the verdict (None if there is none in time) and the
seconds of the search. Each peer uses one thread. Imports, compiling and building the model in
Python are left out of its time. Needs a C compiler, and the `benchmark` extra for the solvers.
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
from itertools import combinations
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from peers_clauses import clauses

Outcome = tuple[bool | None, float]
Search = Callable[[], bool]

# Gaussian inputs are multiples of 2^-20, so the peers can work in integers and stay exact.
GAUSSIAN_SCALE = 2**20
MAX_GRAY_N = 63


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


def gray_scan(xi: NDArray, labels: NDArray, seconds: float) -> Outcome:
    """The vectorised C scan, which stops at the first solution."""
    inputs = _integer_inputs(xi, labels)
    P, N = inputs.shape
    if N > MAX_GRAY_N:
        return None, 0.0
    field = "int8" if np.abs(inputs).max() <= 1 else "int32"
    scan = _compiled_scan(N, P, field, stop_at_first=True)
    narrow = np.ascontiguousarray(inputs, field)
    return _within(seconds, lambda: lambda: scan(narrow) > 0)


def cp_sat(xi: NDArray, labels: NDArray, seconds: float) -> Outcome:
    """OR-Tools CP-SAT: each vote enforces a linear inequality, and each pattern needs two."""
    return _solver_within(seconds, _cp_sat_search, _integer_inputs(xi, labels))


def cadical(xi: NDArray, labels: NDArray, seconds: float) -> Outcome:
    """CaDiCaL: each vote implies clauses on its branch's weights, and each pattern needs two."""
    return _solver_within(seconds, _cadical_search, _integer_inputs(xi, labels))


PEERS: dict[str, Callable[[NDArray, NDArray, float], Outcome]] = {
    "C Gray scan": gray_scan,
    "CP-SAT": cp_sat,
    "CaDiCaL": cadical,
}


def _integer_inputs(xi: NDArray, labels: NDArray) -> NDArray[np.int64]:
    inputs = np.asarray(xi, np.float64) * np.asarray(labels)[:, None]
    if (inputs % 1).any():
        inputs *= GAUSSIAN_SCALE
    if (inputs % 1).any() or np.abs(inputs).reshape(len(inputs), 3, -1).sum(axis=2).max() >= 2**30:
        raise ValueError("the peers take samples from capsweep.draw, whose fields are exact")
    return inputs.astype(np.int64)


def _within(seconds: float, prepare: Callable[[], Search]) -> Outcome:
    """Search in a child that an alarm kills, since neither CaDiCaL nor C can be interrupted."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_search_and_report, args=(seconds, prepare, sender))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return None, seconds
    if child.exitcode != 0:
        raise RuntimeError(f"a peer failed with exit code {child.exitcode}")
    return receiver.recv()


def _search_and_report(seconds: float, prepare: Callable[[], Search], sender: Connection) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6))
    search = prepare()
    start = time.perf_counter()
    verdict = search()
    sender.send((verdict, time.perf_counter() - start))


def _solver_within(seconds: float, build: Callable[[NDArray], Search], inputs: NDArray) -> Outcome:
    _warm_up(build)
    return _within(seconds, partial(build, inputs))


@cache
def _warm_up(build: Callable[[NDArray], Search]) -> None:
    """Load the solver once, so that no child pays for it."""
    build(np.ones((1, 9), np.int64))()


@cache
def _compiled_scan(N: int, P: int, field: str, *, stop_at_first: bool) -> Callable[[NDArray], int]:
    source = Path(__file__).with_name("gray_scan.c")
    sizes = [f"-DN={N}", f"-DP={P}", f"-DFIELD={field}_t", f"-DSTOP_AT_FIRST={stop_at_first:d}"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/gray_scan.so"
        compiler = [os.environ.get("CC", "cc"), "-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run([*compiler, *sizes, str(source), "-o", library], check=True)
        scan = ctypes.CDLL(library).scan
    scan.argtypes = [np.ctypeslib.ndpointer(field, shape=(P, N), flags="C")]
    scan.restype = ctypes.c_int64
    return scan


def _cp_sat_search(inputs: NDArray) -> Search:
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    N = inputs.shape[1]
    is_plus = np.array([model.new_bool_var(f"J{i}") for i in range(N)]).reshape(3, -1)
    for pattern in inputs.reshape(len(inputs), 3, -1):
        votes = [model.new_bool_var("") for _ in range(3)]
        for vote, weights, part in zip(votes, is_plus, pattern, strict=True):
            # With J = 2b - 1, J·x > 0 says that b·x is more than half the sum of x.
            total = cp_model.LinearExpr.weighted_sum(list(weights), part.tolist())
            model.add(total > int(part.sum()) // 2).only_enforce_if(vote)
        for pair in combinations(votes, 2):
            model.add_bool_or(pair)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    # Both were faster than the defaults: no LP relaxation, and presolve for ±1 inputs only.
    solver.parameters.linearization_level = 0
    solver.parameters.cp_model_presolve = bool(np.abs(inputs).max() == 1)
    verdicts = {cp_model.OPTIMAL: True, cp_model.INFEASIBLE: False}
    return lambda: verdicts[solver.solve(model)]


def _cadical_search(inputs: NDArray) -> Search:
    from pysat.solvers import Cadical195

    solver = Cadical195()
    for clause in clauses(inputs):
        solver.add_clause(clause)
    return solver.solve
