"""A request, checked: what to compute (`Sweep`) and how to go about it (`Options`)."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...common.cases import Case
from ...common.ensembles import ENSEMBLES
from ...common.experiment import DEFAULTS, MAX_PATTERNS, Experiment
from ...common.margins import margin_label
from ...common.settings import with_keywords
from ...common.variables import Row
from ...workers.limits import check_rows
from ...workers.measures import (
    CONTROLS,
    DEFAULT_IN_WORDS,
    MEASURES,
    OF_A_SWEEP,
    YIELDING,
    default_measures,
)
from ...workers.own import Function, Functions
from ...workers.shards import samples_a_sample
from ..errors import InputError, checking_input
from .experiments import fitting_cases, parse_choices
from .functions import names_in, recomputed_names
from .grid import ALPHA_DECIMALS, patterns_at
from .parameters import given_parameters, real_among
from .parts import Part
from .values import parse_duration, positive_numbers, whole_numbers, worker_count

_DEFAULT_ALPHA = "0.7:1.2:0.05"
_DEFAULT_SAMPLES = 1000
_MAX_SAMPLES = 10**12
_MAX_ALPHAS = 1000
# Of several experiments. The root takes up to about 5 kB for each.
_MAX_CELLS = 100_000
MEASURE_HELP = (
    f"Any of {', '.join(OF_A_SWEEP)}, or functions of your own. By default {DEFAULT_IN_WORDS} "
    "and the patterns are not ±1."
)


@dataclass(frozen=True, eq=False)
class Demand:
    """What is asked of one N of one experiment. With a target error, `samples` is the cap."""

    experiment: Experiment
    N: int
    rows: tuple[Row, ...]
    samples: int
    target_error: float | None
    axes: tuple[str, ...] = field(repr=False)
    # The names of the user's measures among its rows.
    own: Collection[str] = field(repr=False)

    @cached_property
    def case(self) -> Case:
        return Case(self.experiment, self.N)

    def __str__(self) -> str:
        return self.case.label(self.axes)

    @cached_property
    def multiples(self) -> dict[Row, int]:
        """How many samples of each row go with one of the Q."""
        return {row: samples_a_sample(self.experiment, self.N, row) for row in self.rows}

    @cached_property
    def auxiliary(self) -> frozenset[Row]:
        """The rows that only serve another measure, and whose samples do not count towards Q."""
        return frozenset(row for row in self.rows if row.measure in CONTROLS)

    @property
    def built_in_measures(self) -> set[str]:
        return {row.measure for row in self.rows}.difference(self.own)

    def asked(self, Q: int) -> dict[Row, int]:
        """The samples of each row that go with Q."""
        return {row: Q * multiple for row, multiple in self.multiples.items()}


@dataclass(frozen=True)
class Sweep:
    alpha: tuple[float, ...]
    demands: tuple[Demand, ...]
    part: Part | None
    functions: Functions
    # On the combinations of settings and sizes that do not exist.
    notes: tuple[str, ...]
    # The names of the user's functions whose stored values are dropped first.
    recompute: frozenset[str]
    # To the last bit, which can tell apart two margins of a store of format 1 or 2.
    given_margins: tuple[float, ...] = field(repr=False)

    def with_margins_of(self, held: Collection[float]) -> "Sweep":
        """With its margins as a store that holds these has them, so that it gains no twins."""
        labels = {margin_label(kappa, held): margin_label(kappa) for kappa in self.given_margins}
        demands = (
            replace(demand, experiment=replace(demand.experiment, kappa=label))
            for label, meant in labels.items()
            for demand in self.demands
            if demand.experiment.kappa == meant
        )
        is_same = all(label == meant for label, meant in labels.items())
        return self if is_same else replace(self, demands=tuple(demands))

    @property
    def identity(self) -> dict[str, Any]:
        """What its experiments share."""
        first = self.demands[0]
        identity = first.experiment.identity
        return {key: value for key, value in identity.items() if key not in first.axes}


@dataclass(frozen=True)
class Options:
    store: Any
    scheduler: Any
    workers: int | None
    time_limit: float | None
    progress: bool


@with_keywords(DEFAULTS)
def parse_request(
    *,
    N: Any,
    alpha: Any = None,
    samples: Any = None,
    measure: Any = None,
    store: Any = None,
    scheduler: Any = None,
    workers: Any = None,
    time_limit: Any = None,
    target_error: Any = None,
    part: Any = None,
    parameters: Any = None,
    recompute: Any = None,
    progress: Any = True,
    **settings: Any,
) -> tuple[Sweep, Options]:
    """The arguments of `run`, whether they come from Python, from flags or from TOML."""
    functions: dict[str, Callable] = {}
    with checking_input():
        parameters = given_parameters(parameters)
        choices = parse_choices(settings, parameters, functions)
        loads = _loads(_DEFAULT_ALPHA if alpha is None else alpha)
        ours, theirs = ([], []) if measure is None else _measures(measure, functions)
        _check_names(functions, choices.labels["patterns"], ours, theirs)
        own = Functions(Function(*item, real_among(parameters)) for item in functions.items())
        if target_error is not None and part is not None:
            raise InputError(
                "a part has no estimates, so it cannot aim at a target error: give samples"
            )
        wanted = _wanted(N, samples, target_error)
        cells = math.prod(map(len, (*choices.labels.values(), wanted, loads)))
        if choices.axes and cells > _MAX_CELLS:
            raise InputError(
                f"the experiments have {cells:,} cells (N, alpha) in all: ask for at most "
                f"{_MAX_CELLS:,}, and put the rest in another store"
            )

        def checked(experiment: Experiment, N: int) -> Demand:
            rows = _rows(experiment, N, loads, ours, theirs)
            check_rows(experiment, N, own.anonymous(rows))
            if any(map(_uses_loads, rows)):
                _check_loads(N, loads)
            return Demand(experiment, N, rows, *wanted[N], choices.axes, theirs)

        demands, notes = fitting_cases(choices, wanted, checked)
    dropped = recomputed_names(recompute, functions)
    workers = worker_count(workers)
    if time_limit is not None:
        time_limit = parse_duration("time_limit", time_limit)
    if progress not in (True, False, None):
        raise InputError(f"progress = {progress!r} is not possible: use true or false")
    part = None if part is None else Part.parse(part)
    return (
        Sweep(loads, demands, part, own, notes, dropped, choices.given_margins),
        Options(store, scheduler, workers, time_limit, progress is None or bool(progress)),
    )


def _loads(alpha: Any) -> tuple[float, ...]:
    loads = {round(load, ALPHA_DECIMALS) for load in positive_numbers("alpha", alpha)}
    if len(loads) > _MAX_ALPHAS:
        raise InputError(f"alpha has {len(loads)} values: give at most {_MAX_ALPHAS}")
    return tuple(sorted(loads))


def _measures(measure: Any, functions: dict[str, Callable]) -> tuple[list[str], list[str]]:
    """Ours, and the user's."""
    names, own = names_in(measure, functions)
    for name in names:
        if name not in OF_A_SWEEP:
            raise InputError(
                f"unknown measure {name!r}: choose from {', '.join(OF_A_SWEEP)}, or a function"
            )
    controls = {MEASURES[name].control for name in names}
    return [name for name in MEASURES if name in names or name in controls], own


def _check_names(
    functions: dict[str, Callable], patterns: list[str], ours: list[str], theirs: list[str]
) -> None:
    for name in functions:
        if name in (*ENSEMBLES, *ours) or (name in MEASURES and name not in YIELDING):
            raise InputError(f"the name of the function {name} is capsweep's: rename it")
        if name in patterns and name in theirs:
            raise InputError(f"{name} is given as patterns and as a measure: it can be only one")


def _wanted(N: Any, samples: Any, target_error: Any) -> dict[int, tuple[int, float | None]]:
    """By rising N, its samples and its target error."""
    Ns = whole_numbers("N", N, least=1)
    if samples is None:
        samples = _DEFAULT_SAMPLES if target_error is None else _MAX_SAMPLES
    Qs = _for_each(
        Ns, "samples (Q)", whole_numbers("samples (Q)", samples, least=1, most=_MAX_SAMPLES)
    )
    errors = [None] if target_error is None else positive_numbers("target_error", target_error)
    wanted: dict[int, tuple[int, float | None]] = {}
    for n, Q, error in zip(Ns, Qs, _for_each(Ns, "target_error", errors), strict=True):
        if wanted.setdefault(n, (Q, error)) != (Q, error):
            raise InputError(f"N = {n} is listed twice with different demands: list it once")
    return dict(sorted(wanted.items()))


def _for_each(Ns: list[int], name: str, values: list) -> list:
    if len(values) not in (1, len(Ns)):
        raise InputError(
            f"{name} has {len(values)} values and N has {len(Ns)}: give one, or one for each N"
        )
    return values * len(Ns) if len(values) == 1 else values


def _rows(
    experiment: Experiment, N: int, loads: tuple[float, ...], ours: list[str], theirs: list[str]
) -> tuple[Row, ...]:
    Ps = sorted({patterns_at(N, load) for load in loads})
    return tuple(
        Row(name, P)
        for name in ours + theirs
        or default_measures(experiment, is_binary=experiment.ensemble.is_binary)
        for P in (Ps if name in theirs or MEASURES[name].per_cell else [None])
    )


def _uses_loads(row: Row) -> bool:
    """A search over the whole stream gives f at each load."""
    return row.P is not None or MEASURES[row.measure].question.needs_search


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
