"""Measuring a range of the random samples of one N, and what that costs: the work of one task.

Numba is imported only once something is computed. All but `compute_shard` take rows in which the
user's measures are anonymous: see `Functions.anonymous`.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..common.experiment import MAX_PATTERNS, STREAM_VERSION, Experiment
from ..common.forms import own_variables
from ..common.variables import UNDEFINED, Row, Values, Variable
from .engines.interface import Cost, Work
from .engines.searches.sizes import SMALL_BRANCH
from .limits import engine_for
from .measures import ALL_MEASURES, MEASURES, OWN
from .measures.asking import measure_rows
from .model.annealed import p_max_bound, solution_bits
from .own.answers import ways_to_ask
from .own.functions import NO_FUNCTIONS, Functions
from .own.measures import measure_of

Rows = tuple[Row, ...]


def compute_shard(
    experiment: Experiment,
    N: int,
    samples: range,
    rows: Rows,
    stop: NDArray[np.uint8] | None = None,
    spare_memory: float = 1e12,
    engine: str = "auto",
    functions: Functions = NO_FUNCTIONS,
) -> dict[Row, Values]:
    """The variables of each row. With no samples, this only compiles or loads the kernels.

    Once another thread sets stop[0], this soon returns, with what it has finished of each row.
    It may take `spare_memory` bytes beyond `bytes_per_sample`, which changes only the time and the
    choice of witnesses. `functions` has the ensemble and the measures that are the user's own.
    """
    names = {row.measure for row in functions.anonymous(rows)} - {OWN}
    chosen = engine_for(experiment, N, names, engine)
    stop = np.zeros(1, np.uint8) if stop is None else stop
    work = functions.drawing(Work(experiment, int(N), samples, chosen, stop, spare_memory))
    # p_max starts with enough patterns for most samples, and draws more when it needs them.
    horizon = min(_prefix_bound(experiment, N, 6) + 1, MAX_PATTERNS)
    own = {function.name: function for function in functions}
    measures = MEASURES | {name: measure_of(function) for name, function in own.items()}
    variables = {name: measure.variables for name, measure in MEASURES.items()}
    variables |= own_variables({name: function.forms for name, function in own.items()})
    found = measure_rows(measures, {row: row.P or horizon for row in rows}, ways_to_ask(work))
    return {
        row: {kind.name: _stored(values[kind.name], kind, N) for kind in variables[row.measure]}
        for row, values in found.items()
    }


def _stored(values: NDArray, variable: Variable, N: int) -> NDArray:
    array = np.asarray(values, variable.dtype)
    if variable.may_be_undefined:
        array.view(np.uint64)[np.isnan(array)] = UNDEFINED
    lacking = variable.axis.length(N) - array.shape[1] if variable.axis else 0
    return np.pad(array, [(0, 0), (0, lacking)]) if lacking else array


def _built_in(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.measure in MEASURES]


def fingerprint(experiment: Experiment, N: int, rows: Rows) -> str:
    """A digest of what our measures make of a few small samples, for comparing installations."""
    network = experiment.parsed_network
    digits = min(network.branch_digits(N), SMALL_BRANCH + 2, 27 // network.branches)
    n = -(-digits // network.alphabet.width)
    names = sorted({row.measure for row in _built_in(rows)})
    if experiment.ensemble.is_own:
        experiment = replace(experiment, patterns="gaussian")
    return _digest(
        experiment, network.branches * (n - (1 - n % 2) * network.alphabet.is_plain), *names
    )


def miniature(experiment: Experiment, N: int, rows: Rows) -> Experiment:
    """Settings at which these rows do the same kind of work, but as little of it as will do."""
    for row in _built_in(rows):
        experiment = MEASURES[row.measure].miniature(experiment, N)
    return experiment


@cache
def _digest(experiment: Experiment, N: int, *names: str) -> str:
    P = max(1, round(min(p_max_bound(experiment, N, -3), 4 * N)))
    rows = tuple(Row(name, P if MEASURES[name].per_cell else None) for name in names)
    digest = hashlib.sha256(f"stream {STREAM_VERSION}".encode())
    for row, values in compute_shard(miniature(experiment, N, rows), N, range(4), rows).items():
        for variable in MEASURES[row.measure].variables:
            if not variable.is_witness:
                digest.update(values[variable.name].astype("<f8").tobytes())
    return digest.hexdigest()[:16]


def bytes_per_sample(experiment: Experiment, N: int, rows: Rows) -> int:
    """The least working memory with which any shard can run."""
    return max((cost.memory for cost in _costs(experiment, N, rows).values()), default=2**20)


@lru_cache(2**14)
def seconds_per_sample(experiment: Experiment, N: int, rows: Rows) -> float:
    """A rough guess, for sizing the first shards. Measured times replace it."""
    # A user's measure may well search too. Its first shards should be too short rather than long.
    own = len(rows) - len(_built_in(rows)) + (not experiment.is_drawn_in_kernels)
    seconds = own * (1e-3 + 1e-7 * 2 ** (min(N, 100) / 3))
    for (name, P), cost in _costs(experiment, N, rows).items():
        seconds += cost.seconds
        if P and ALL_MEASURES[name].question.most_solution_bits < math.inf:
            seconds += 3e-8 * 2 ** solution_bits(experiment, N, P)
    return seconds


@lru_cache(2**14)
def samples_a_sample(experiment: Experiment, N: int, row: Row) -> int:
    """How many samples of a row go with each that is asked for: 1, except for a control.

    Time is best spent at the ratio √(variances × costs), and the control's variance is about N/5
    times that of what it leaves. Modelled costs make this the same on every machine, and a ratio
    that is twice too large or small wastes only a tenth of the time.
    """
    exact = [Row(name) for name, measure in MEASURES.items() if measure.control == row.measure]
    if not exact:
        return 1
    slow, quick = (seconds_per_sample(experiment, N, (timed,)) for timed in (*exact, row))
    return 2 ** max(1, round(math.log2(N / 5 * slow / quick) / 2))


def _costs(experiment: Experiment, N: int, rows: Rows) -> dict[Row, Cost]:
    network, ours = experiment.parsed_network, [row for row in rows if row.measure != OWN]
    engine = engine_for(experiment, N, {row.measure for row in ours})
    longest = MAX_PATTERNS if experiment.has_teacher else _prefix_bound(experiment, N, 20)
    return {
        row: measure.cost(experiment, N)
        if (measure := ALL_MEASURES[row.measure]).cost
        else measure.question.cost(engine, network, N, row.P or longest)
        for row in ours
    }


def _prefix_bound(experiment: Experiment, N: int, rarity_bits: int) -> int:
    return math.ceil(min(p_max_bound(experiment, N, rarity_bits), MAX_PATTERNS))
