"""Running sums, whose memory does not grow with Q, and the samples that they are fed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...common.experiment import Experiment
from ...common.variables import Row, Values, Variable

# Samples read at once, which bounds the memory of catching up with a large store.
_BLOCK = 65536

# Values of root variables, by name.
Record = dict[str, Any]


class Source(Protocol):
    """The per-sample values of one N."""

    def finished(self) -> Mapping[Row, int]: ...

    def read(self, variable: Variable, P: int | None, start: int, stop: int, /) -> NDArray: ...


class Rows(NamedTuple):
    """The rows of one N that a statistic reads, with the number of finished samples of each."""

    source: Source
    variables: Mapping[str, Sequence[Variable]]  # by measure
    lengths: Mapping[Row, int]

    def read(self, row: Row, start: int, stop: int) -> Values:
        return {
            variable.name: self.source.read(variable, row.P, start, stop)
            for variable in self.variables[row.measure]
            if not variable.is_witness
        }


def blocks(start: int, stop: int) -> Iterator[tuple[int, int]]:
    while start < stop:
        end = min((start // _BLOCK + 1) * _BLOCK, stop)
        yield start, end
        start = end


class Sums:
    """What a statistic keeps of the samples of one N."""

    def __init__(self, experiment: Experiment, N: int) -> None:
        self.experiment, self.N = experiment, N

    def catch_up(self, rows: Rows) -> None:
        """Count the finished samples that have not been counted yet."""
        raise NotImplementedError

    def root_values(self, P: NDArray) -> Record:
        """The root variables at this N, whose cells have these numbers of patterns."""
        raise NotImplementedError

    def capacities(self) -> dict[str, tuple[float, float]]:
        """α_N and its standard error, by the name of the estimator."""
        return {}


class Cell:
    """What a statistic keeps of the samples of one (N, P). P is None if one cell serves all P."""

    def __init__(self, experiment: Experiment, N: int, P: int | None) -> None:
        self.experiment, self.N, self.P = experiment, N, P
        self.samples = 0

    def add(self, values: Values) -> None:
        """Count these samples. The caller then raises `samples`."""
        raise NotImplementedError

    def root_values(self) -> Record:
        raise NotImplementedError

    def unless_empty(self, values: NDArray) -> NDArray:
        return values if self.samples else np.full(values.shape, np.nan)


class CellSums(Sums):
    """A `Cell` for each P, which is fed the samples that all of the statistic's measures have."""

    def __init__(self, new_cell: Callable[..., Cell], experiment: Experiment, N: int) -> None:
        super().__init__(experiment, N)
        self._new_cell = partial(new_cell, experiment, N)
        self._cells: dict[Any, Any] = {}  # by P

    def catch_up(self, rows: Rows) -> None:
        for P in {row.P for row in rows.lengths}:
            joined = [
                Row(name, None if Row(name) in rows.lengths else P) for name in rows.variables
            ]
            if all(row in rows.lengths for row in joined):
                cell = self._cells[P] = self._cells.get(P) or self._new_cell(P)
                for start, stop in blocks(cell.samples, min(rows.lengths[row] for row in joined)):
                    values: Values = {}
                    for row in joined:
                        values |= rows.read(row, start, stop)
                    cell.add(values)
                    cell.samples = stop

    def root_values(self, P: NDArray) -> Record:
        """Those of the cells at these P, along a first axis. A missing cell is empty."""
        cells = {
            patterns: self._cells.get(None) or self._cells.get(patterns) or self._new_cell(patterns)
            for patterns in set(P.tolist())
        }
        records = {patterns: cell.root_values() for patterns, cell in cells.items()}
        return {name: stacked([records[cell][name] for cell in P]) for name in records[P[0]]}


def by_cell(new_cell: Callable[..., Cell]) -> Callable[[Experiment, int], Sums]:
    return partial(CellSums, new_cell)


def stacked(items: Sequence[ArrayLike], padding: float = 0) -> NDArray:
    """Stack histograms of unequal length. Bins a cell cannot reach hold 0, or NaN like the rest."""
    arrays = [np.asarray(item) for item in items]
    if len({array.shape for array in arrays}) == 1:
        return np.array(arrays)
    width = max(array.shape[-1] for array in arrays)
    padded = np.empty((len(arrays), *arrays[0].shape[:-1], width))
    for target, array in zip(padded, arrays, strict=True):
        target[...] = padding or 0 * array[..., :1].sum(axis=-1, keepdims=True)  # It may be empty.
        target[..., : array.shape[-1]] = array
    return padded
