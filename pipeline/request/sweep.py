"""A request, checked: what to compute (`Sweep`) and how to go about it (`Settings`)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...common.variables import Row
from ...workers.limits import check_rows
from ...workers.measures import CONTROLS, STORED, default_measures
from ...workers.model.experiment import MAX_PATTERNS, Experiment
from ...workers.model.networks import parse_network
from ...workers.shards import samples_a_sample
from ..errors import InputError, checking_input
from .grid import ALPHA_DECIMALS, patterns_at
from .parts import Part
from .values import numbers, parse_duration, positive_numbers, single, whole_numbers

DEFAULT_ALPHA = "0.7:1.2:0.05"
DEFAULT_SAMPLES = 1000
MAX_SAMPLES = 10**12
MAX_ALPHAS = 1000
MAX_WORKERS = 1024

# The measure behind each estimate of α_N.
METHOD_MEASURES = {"half": "storable", "mean": "storable", "k_opt": "k_opt", "refined": "refined"}


@dataclass(frozen=True)
class Size:
    """What is asked of one N. With a target error, `samples` is the cap."""

    N: int
    rows: tuple[Row, ...]
    samples: int
    target_error: float | None


@dataclass(frozen=True)
class Sweep:
    experiment: Experiment
    alpha: tuple[float, ...]
    sizes: tuple[Size, ...]
    part: Part | None

    def asked(self, size: Size, Q: int) -> dict[Row, int]:
        """The samples of each row that go with Q. A control has many more."""
        return {row: Q * samples_a_sample(self.experiment, size.N, row) for row in size.rows}


@dataclass(frozen=True)
class Settings:
    store: Any
    scheduler: Any
    workers: int | None
    time_limit: float | None
    progress: bool


def parse_request(
    *,
    N: Any,
    alpha: Any = None,
    samples: Any = None,
    patterns: Any = "binary",
    measure: Any = None,
    network: Any = "committee:3",
    kappa: Any = 0.0,
    seed: Any = 0,
    store: Any = None,
    scheduler: Any = None,
    workers: Any = None,
    time_limit: Any = None,
    target_error: Any = None,
    part: Any = None,
    progress: Any = True,
) -> tuple[Sweep, Settings]:
    """The arguments of `run`, whether they come from Python, from flags or from TOML."""
    with checking_input():
        experiment = Experiment(
            network=str(network),
            patterns=str(patterns).strip().lower(),
            kappa=float(single("kappa", numbers("kappa", kappa))),
            seed=single("seed", whole_numbers("seed", seed, least=0)),
        )
        loads = _loads(DEFAULT_ALPHA if alpha is None else alpha)
        measures = _measures(measure, experiment)
        if target_error is not None:
            _check_target(measures, part)
        sizes = _sizes(N, samples, target_error, loads, measures)
        for size in sizes:
            check_rows(experiment, size.N, size.rows)
            _check_loads(size.N, loads)
    if workers is not None:
        workers = single("workers", whole_numbers("workers", workers, least=1, most=MAX_WORKERS))
    if time_limit is not None:
        time_limit = parse_duration("time_limit", time_limit)
    if progress not in (True, False, None):
        raise InputError(f"progress = {progress!r} is not possible: use true or false")
    return (
        Sweep(experiment, loads, sizes, None if part is None else Part.parse(part)),
        Settings(store, scheduler, workers, time_limit, progress is None or bool(progress)),
    )


def _loads(alpha: Any) -> tuple[float, ...]:
    loads = {round(load, ALPHA_DECIMALS) for load in positive_numbers("alpha", alpha)}
    if len(loads) > MAX_ALPHAS:
        raise InputError(f"alpha has {len(loads)} values: give at most {MAX_ALPHAS}")
    return tuple(sorted(loads))


def _measures(measure: Any, experiment: Experiment) -> list[str]:
    if measure is None:
        network = parse_network(experiment.network)
        return default_measures(network, is_binary=experiment.ensemble.is_binary)
    is_list = isinstance(measure, Iterable) and not isinstance(measure, str)
    known = [name for name in STORED if name not in CONTROLS]
    names = re.findall(r"[^\s,]+", " ".join(map(str, measure if is_list else [measure])).lower())
    for name in names or [""]:
        if name not in known:
            raise InputError(f"unknown measure {name!r}: choose from {', '.join(known)}")
    controls = {STORED[name].control for name in names}
    return [name for name in STORED if name in names or name in controls]


def _check_target(measures: list[str], part: Any) -> None:
    if part is not None:
        raise InputError(
            "a part has no estimates, so it cannot aim at a target error: give samples"
        )
    if not set(measures) & set(METHOD_MEASURES.values()):
        raise InputError(
            "a target error needs an estimate of α_N: measure storable or k_opt too, or refined"
        )


def _sizes(
    N: Any, samples: Any, target_error: Any, loads: tuple[float, ...], measures: list[str]
) -> tuple[Size, ...]:
    Ns = whole_numbers("N", N, least=1)
    if samples is None:
        samples = DEFAULT_SAMPLES if target_error is None else MAX_SAMPLES
    Qs = _for_each(
        Ns, "samples (Q)", whole_numbers("samples (Q)", samples, least=1, most=MAX_SAMPLES)
    )
    errors = [None] if target_error is None else positive_numbers("target_error", target_error)
    sizes: dict[int, Size] = {}
    for n, Q, error in zip(Ns, Qs, _for_each(Ns, "target_error", errors), strict=True):
        size = Size(n, _rows(n, loads, measures), Q, error)
        if sizes.setdefault(n, size) != size:
            raise InputError(f"N = {n} is listed twice with different demands: list it once")
    return tuple(sizes[n] for n in sorted(sizes))


def _for_each(Ns: list[int], name: str, values: list) -> list:
    if len(values) not in (1, len(Ns)):
        raise InputError(
            f"{name} has {len(values)} values and N has {len(Ns)}: give one, or one for each N"
        )
    return values * len(Ns) if len(values) == 1 else values


def _rows(N: int, loads: tuple[float, ...], measures: list[str]) -> tuple[Row, ...]:
    Ps = sorted({patterns_at(N, load) for load in loads})
    return tuple(Row(it, P) for it in measures for P in (Ps if STORED[it].per_cell else [None]))


def _check_loads(N: int, loads: tuple[float, ...]) -> None:
    if patterns_at(N, loads[0]) == 0:
        raise InputError(
            f"alpha = {loads[0]:g} gives no patterns at N = {N}: use alpha above {0.5 / N:.3g}"
        )
    if patterns_at(N, loads[-1]) > MAX_PATTERNS:
        raise InputError(
            f"alpha = {loads[-1]:g} passes the limit of P = {MAX_PATTERNS} at N = {N}: "
            f"use alpha up to {MAX_PATTERNS // N}"
        )
