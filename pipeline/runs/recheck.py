"""Computing some of a store's values again, to see that a user's function still gives them."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ...common.experiment import Experiment
from ...common.variables import Row
from ...storage.sweep_store.samples import SampleGroup
from ...workers.own import Functions
from ...workers.shards import compute_shard

# So many values of each case are computed whatever they cost, and more while there is time.
_LEAST = 3
_CANDIDATES = 1024
# The last bits may depend on the CPU and its libraries.
_RELATIVE, _OF_THE_LARGEST = 1e-6, 1e-12


def first_mismatch(
    functions: Functions, group: SampleGroup, rows: Sequence[Row], seconds: float
) -> str | None:
    """Where a value that is computed now differs from the stored one, if it does anywhere."""
    experiment, deadline = group.case.experiment, time.monotonic() + seconds
    for count, (row, index) in enumerate(_telling_cells(group, rows)):
        if count >= _LEAST and time.monotonic() > deadline:
            break
        if not _agrees(functions, group, experiment, row, index):
            return f"{row}, for sample {index} of {group.label}"
    return None


def _telling_cells(group: SampleGroup, rows: Sequence[Row]) -> Iterator[tuple[Row, int]]:
    """Each stored (row, sample) among the first of its row, those that tell the most first.

    These are the middle, first and last rows, and the largest, least and latest values.
    """
    rows = [row for row in rows if group.done[row]]
    rows = list(dict.fromkeys([*rows[len(rows) // 2 :][:1], *rows[:1], *rows[-1:], *rows]))
    orders: dict[Row, list[int]] = {}
    for turn in range(_CANDIDATES + 1):
        for shift, row in enumerate(rows):
            if row not in orders:
                orders[row] = _telling_samples(group, row, shift)
            yield from ((row, index) for index in orders[row][turn : turn + 1])


def _telling_samples(group: SampleGroup, row: Row, shift: int) -> list[int]:
    spans = [span[:_CANDIDATES] for span in islice(group.done[row], 8)]
    indices = [index for span in spans for index in span]
    values = np.concatenate(group.read_spans(group.variables(row)[0], row.P, spans))
    sizes = np.abs(values.reshape(len(values), -1), dtype=float)
    rising = np.argsort(np.where(np.isnan(sizes), -1, sizes).max(axis=1))
    extremes = [indices[rising[-1]], indices[rising[0]], group.done[row].stop - 1]
    return list(dict.fromkeys([extremes[shift % 3], *extremes, *indices]))


def _agrees(
    functions: Functions, group: SampleGroup, experiment: Experiment, row: Row, index: int
) -> bool:
    found = compute_shard(experiment, group.N, range(index, index + 1), (row,), functions=functions)
    for variable in (variable for variable in group.variables(row) if not variable.is_witness):
        stored = group.read(variable, row.P, index, index + 1)
        largest = np.abs(stored[np.isfinite(stored)]).max(initial=0)
        slack = _RELATIVE, _OF_THE_LARGEST * largest
        if not np.allclose(found[row][variable.name], stored, *slack, equal_nan=True):
            return False
    return True
