"""`solve`: at first on one core, and in pieces if that takes long. Imports Dask only then."""

import sys
import threading
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...workers.engines.interface import Work
from ...workers.measures import OF_ONE_SAMPLE
from ...workers.model.given import read_patterns
from ...workers.own.calls import is_in_a_function
from ...workers.single import documented
from ...workers.solving import find, given_experiment, load_kernels, measure_names, work_on
from ..execution.background import in_background
from ..request.values import parse_duration, worker_count
from .progress import Progress

# What is not solved in this time on one core is begun again, in pieces.
_TRIAL_SECONDS = 0.03
_POLL_SECONDS = 0.1
_STOPPED = "stopped at the time limit, with only bounds on what is not yet proved"


@documented
def solve(
    xi: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    measure: str | Iterable[str] | None = None,
    network: str = "committee:3",
    kappa: float = 0.0,
    alphabet: str = "-1/1",
    engine: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    time_limit: float | str | None = None,
    progress: bool = True,
) -> Any:
    """Solve one sample exactly.

    Parameters
    ----------
    measure : str or sequence
        Any of {measures}.
        By default the optimal stability where that is defined, unless all inputs are ±1. "verdict"
        leaves out `p_max`. Measures that take no search give no verdict when they are alone.
    engine : "auto", "masks" or "gray"
        "gray" is the slow reference, and takes one core.
    workers : int
        How many threads or processes share a long search. By default one for each core, but just
        one within a measure of yours, or on any thread but the main one.
    scheduler : str or distributed.Client
        "threads", "processes", a client, or a scheduler's address or file. By default threads.
    time_limit : float or str
        Seconds, or text such as "10m". Then `solve` warns, and returns what it has proved.
    progress : bool
        Whether a long search shows its progress on stderr.

    Returns
    -------
    record
        `storable`, `p_max` and `weights`, and a field for each measure. After a time limit those
        that are not proved are None, and `bounds` has the least and the most that they can be.

    Examples
    --------
    >>> import capsweep
    >>> xi, labels = capsweep.draw(N=21, P=12, sample=7)
    >>> solution = solve(xi, labels)
    >>> solution.storable, bool(capsweep.check(xi, labels, solution.weights).all())
    (True, True)
    """
    seconds = np.inf if time_limit is None else parse_duration("time_limit", time_limit)
    deadline, workers = time.monotonic() + seconds, worker_count(workers)
    xi, experiment = read_patterns(xi), given_experiment(network, kappa, alphabet)
    names = measure_names(measure, experiment, xi)
    work = work_on(xi, labels, experiment, names, engine)
    is_nested = is_in_a_function() or threading.current_thread() is not threading.main_thread()
    stays_whole = is_nested and workers is None and scheduler is None
    if stays_whole and time_limit is None:
        return find(work, names, len(xi))
    with ExitStack() as stack:
        attempts = _Attempts(work, names, len(xi), deadline, stack)
        if scheduler not in (None, "threads", "processes"):
            attempts.connect(scheduler, workers)  # At once, so that a wrong name is never missed.
        attempts.start(work)
        stays_whole |= engine == "gray" or (workers == 1 and not scheduler and not progress)
        if not stays_whole and not attempts.ends_soon():
            attempts.start_in_pieces(scheduler, workers)
        solution = attempts.result(progress and not is_nested)
    if solution.bounds is not None:
        warnings.warn(_STOPPED, RuntimeWarning, stacklevel=2)
    return solution


solve.__doc__ = solve.__doc__ and solve.__doc__.format(measures=", ".join(OF_ONE_SAMPLE))


class _Attempts:
    """Each runs in a thread of its own, since Python handles Ctrl-C only in its main one."""

    def __init__(
        self, work: Work, names: list[str], P: int, deadline: float, stack: ExitStack
    ) -> None:
        self._work, self._names, self._P, self._deadline = work, names, P, deadline
        self._stack = stack
        self._spread: Any = None
        self._running: Future = Future()

    def start(self, work: Work) -> None:
        self._work, self._running = work, in_background(find, work, self._names, self._P)
        self._stack.callback(work.stop.fill, 1)

    def ends_soon(self) -> bool:
        """The time that the kernels take to load or compile does not count."""
        if wait([self._running], _TRIAL_SECONDS).not_done:
            in_background(load_kernels, self._work, self._names, self._P).result()
        has_no_time = time.monotonic() + _POLL_SECONDS > self._deadline
        return has_no_time or not wait([self._running], _TRIAL_SECONDS).not_done

    def connect(self, scheduler: Any, workers: int | None) -> Any:
        from .spreading import open_spread

        if not self._spread:
            opened = open_spread(self._work, self._names, self._P, scheduler, workers)
            self._spread = self._stack.enter_context(opened)
        return self._spread

    def start_in_pieces(self, scheduler: Any, workers: int | None) -> None:
        spread = self.connect(scheduler, workers)
        if not self._running.done():
            self._work.stop[0] = 1
            self._running.result()
            self.start(self._work._replace(stop=spread.stop, spread=spread))

    def result(self, is_shown: bool) -> Any:
        with Progress(is_shown and bool(sys.stderr)) as progress:
            while wait([self._running], _POLL_SECONDS).not_done:
                if time.monotonic() > self._deadline:
                    self._work.stop[0] = 1
                progress.show(*(self._spread.status if self._spread else ("searching", None)))
        return self._running.result()
