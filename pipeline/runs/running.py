"""From a request to stored values."""

import math
import sys
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import xarray as xr
from numpy.typing import ArrayLike
from zarr.storage import MemoryStore

from ...common.docstrings import describing
from ...common.experiment import DEFAULTS, SETTINGS
from ...common.settings import with_keywords
from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.store import Store, writing
from ..aggregation.labels import labelled
from ..aggregation.statistics import STATISTICS
from ..errors import checking_input
from ..execution.backend import Backend
from ..execution.crashes import guarded
from ..execution.driver import Driver
from ..execution.job import Job
from ..execution.knobs import knobs
from ..execution.memory import needs
from ..execution.stopping import Stop, Watch, handling_signals
from ..execution.targets import require_estimates
from ..execution.threads import Threads
from ..messages import say
from ..request.sweep import MEASURE_HELP, Options, Sweep, parse_request
from ..results.stores import warn_of_damage
from .identity import noting_writes
from .probing import drop_values, examine
from .progress import Display
from .shortfall import describe_shortfall


@dataclass(frozen=True)
class Outcome:
    store: Store
    root: xr.Dataset
    # Why the run ended early, if it did; a failure comes with no `stop`.
    stop: Stop | None
    # What is left and what to do about it, or None if the request was met.
    shortfall: str | None


_MEASURE = (
    f"str, function or sequence\n{textwrap.fill(MEASURE_HELP, 90)}\n"
    "Yours are functions(xi, labels) that return a number, a vector, a Series or a dict of\n"
    "those. They may also ask, by name, for `rng`, `solutions`, `teacher` and any setting."
)
_SETTINGS = {
    name: f"value{' or sequence' * setting.is_axis}\nThe {setting.long_name}."
    for name, setting in SETTINGS.items()
}


@describing(_SETTINGS | {"measure": _MEASURE})
@with_keywords(DEFAULTS)
def run(
    N: ArrayLike,
    *,
    alpha: ArrayLike | None = None,
    samples: ArrayLike | None = None,
    patterns: str | Callable | Sequence[str | Callable] = "binary",
    measure: str | Callable | Sequence[str | Callable] | None = None,
    network: str | Sequence[str] = "committee:3",
    kappa: ArrayLike = 0.0,
    seed: int = 0,
    store: StoreLike | None = None,
    scheduler: Any = None,
    workers: int | None = None,
    time_limit: float | str | None = None,
    target_error: ArrayLike | None = None,
    part: str | tuple[int, int] | None = None,
    parameters: Mapping[str, ArrayLike] | None = None,
    recompute: str | Callable | Sequence[str | Callable] | None = None,
    progress: bool = True,
    **settings: Any,
) -> xr.Dataset:
    """Compute what the store lacks of a sweep, and return its aggregates over (N, alpha).

    A sequence for a setting, such as the margin, or for a parameter adds a dimension.

    Parameters
    ----------
    N, alpha : numbers, or text such as "9:45:6"
        The sizes and the loads P/N. By default alpha runs from 0.7 to 1.2 in steps of 0.05.
    samples : int or sequence
        Q, one for all or one for each N; by default 1000.
    patterns : str, function or sequence
        "binary", "gaussian", or a function(rng, N) that yields (pattern, label).
    network : str or sequence
        Such as "perceptron", "committee:3", "tree:3x3", "parity:2", "full-committee:3" or
        "symmetric".
    labels : str or sequence
        "random", or "teacher": hidden weights of the same network give them.
    store : path, URL or Zarr store
        None keeps nothing. However a run ends, even by SIGKILL, the same call resumes it and gives
        the values of an unbroken run.
    scheduler : str or distributed.Client
        "threads", "processes", a client, or a scheduler's address or file. By default the active
        client, else threads.
    workers : int
        How many threads or processes; by default one for each core.
    time_limit : float or str
        Seconds, or text such as "12h". Then `run` warns and returns what it has.
    target_error : float or sequence
        Draw samples until α_N has this standard error, one for all or one for each N. `samples` is
        then the cap, and there is none by default.
    part : str
        "i/n": only the i-th of n shares of the samples, for `capsweep merge`.
    parameters : dict
        Numbers, or sequences of them, for the parameters of your functions by name.
    recompute : str, function or sequence
        Functions of yours, or their names, whose stored values are dropped first: use it after an
        edit. For an ensemble that is all that was measured on its samples.
    progress : bool
        Whether to show progress on stderr.

    Returns
    -------
    xarray.Dataset
        The aggregates of the whole store, such as `f` and `alpha_N`.

    Raises
    ------
    ValueError
        For bad input, before anything is written.
    RuntimeError
        If some samples keep failing. The rest are finished and stored.

    Examples
    --------
    >>> ds = run(N=9, alpha=[0.5, 1.0], samples=20, progress=False)
    >>> ds.f.dims, ds.P.values.tolist()
    (('N', 'alpha'), [[5, 9]])
    """
    named = {name: value for name, value in locals().items() if name != "settings"}
    sweep, options = parse_request(**named, **settings)
    outcome = execute(sweep, options)
    if outcome.stop in (Stop.INTERRUPTED, Stop.TERMINATED):
        if outcome.shortfall:
            say(outcome.shortfall)
        raise outcome.stop.as_exception()
    if outcome.shortfall and not outcome.stop:
        raise RuntimeError(outcome.shortfall)
    if outcome.shortfall:
        warnings.warn(outcome.shortfall, RuntimeWarning, stacklevel=2)
    _note_margin_steps(sweep)
    return outcome.root


def _note_margin_steps(sweep: Sweep) -> None:
    """The command has this among the notes under its table. One experiment stands for all."""
    for experiment, demands in groupby(sweep.demands, lambda demand: demand.experiment):
        if note := experiment.margin_steps(demand.N for demand in demands):
            say(f"note: {note}")
            return


def execute(sweep: Sweep, options: Options) -> Outcome:
    require_estimates(sweep)
    watch, recomputes = Watch(options.time_limit, knobs().clock), bool(sweep.recompute)
    with handling_signals(), guarded(sweep.functions), ExitStack() as stack:
        with checking_input():
            location = Location(MemoryStore() if options.store is None else options.store)
        sweep, schema, stored = examine(sweep, location)
        stack.enter_context(noting_writes(sweep.functions))
        backend = _open_backend(sweep, options, stack)
        if stored and sweep.recompute:
            drop_values(sweep, stored)
        with checking_input():
            store = stack.enter_context(writing(location, schema, sweep.identity))
        for note in sweep.notes:
            say(f"note: {note}")
        warn_of_damage(store, "computing again those that this run asks for")
        _mark_part(store, sweep)
        with checking_input():
            driver = Driver(sweep, store, backend, watch)
            driver.prepare()
        with handling_signals(watch.note), Display(driver, options.progress) as display:
            driver.run(display.show)
        stop = watch.stop
    jobs = list(driver.jobs.values())
    _warn_of_missed_targets(jobs)
    root = labelled(store.root_dataset())
    for warning in filter(None, (statistic.warning(root) for statistic in STATISTICS)):
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    shortfall = describe_shortfall(jobs, stop, kept=options.store is not None)
    if shortfall and recomputes and options.store is not None:
        shortfall += " if you leave out recompute"
    failed = stop is Stop.TIME_LIMIT and any(job.failures for job in jobs)
    return Outcome(store, root, None if failed else stop, shortfall)


def scheduler_of(options: Options) -> object:
    """By default the active Client, else threads."""
    # There is no Client unless someone has imported its package, which is slow to import.
    if options.scheduler is None and "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return "threads" if options.scheduler is None else options.scheduler


def _open_backend(sweep: Sweep, options: Options, stack: ExitStack) -> Backend:
    """Connect, and refuse a sweep that cannot fit in memory there."""
    scheduler = scheduler_of(options)
    if scheduler == "threads":
        return stack.enter_context(Threads(sweep, options.workers))

    from ..execution.clients import client_for
    from ..execution.cluster import Cluster

    client = stack.enter_context(client_for(needs(sweep), scheduler, options.workers))
    return stack.enter_context(Cluster(sweep, client))


def _mark_part(store: Store, sweep: Sweep) -> None:
    """A store is a part as long as only that part has run in it."""
    part = sweep.part and str(sweep.part)
    store.set_attribute(
        "part", part if not store.groups or store.attrs.get("part") == part else None
    )


def _warn_of_missed_targets(jobs: list[Job]) -> None:
    for job in jobs:
        target = job.demand.target_error
        if target is None or job.target.aiming or job.failures or job.target.error <= target:
            continue
        found = f"an error of {job.target.error:.2g}, not {target:g}: raise the cap on samples"
        if math.isnan(job.target.error):
            found = (
                "no estimate to aim with: add a measure that has one, or a grid that brackets α_N"
            )
        warnings.warn(
            f"{job.demand} ended at Q = {job.target.Q} with {found}", RuntimeWarning, stacklevel=4
        )
