"""What the workers compute and a store keeps: rows of samples, each with its variables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Arrays by the name of their variable, with the samples on the first axis.
Values = dict[str, NDArray]
# The bits of the NaN that stands for a value that was computed, and is undefined. Any other NaN
# stands where nothing was computed.
UNDEFINED = np.uint64(0x7FF8_0000_0000_0001)


class Row(NamedTuple):
    """One measure at one P, or at none if it covers them all: the unit of what can be missing."""

    measure: str
    P: int | None = None

    def __str__(self) -> str:
        return self.measure if self.P is None else f"{self.measure} at P = {self.P}"


class Axis(NamedTuple):
    name: str
    long_name: str
    length: Callable[[int], int]  # of N
    # The dimension of its means. It is not `name`, since in a tree a name has one length.
    in_root: str = ""
    # Where its entries are not 0, 1, 2, ...: their labels at an N, and those of `in_root`.
    labels: Callable[[int], Sequence] | None = None
    root_labels: tuple = ()


class Variable(NamedTuple):
    """A number for each sample of a row, or with an `axis` a vector."""

    name: str
    dtype: str
    # What stands where nothing was computed. No computed value may start with it.
    fill: float
    long_name: str
    axis: Axis | None = None
    # One of many right answers, so that two computations may differ in it.
    is_witness: bool = False
    # A value that stands for "this or more". Readers are given ∞ for it.
    ceiling: float | None = None
    # Whether a sample may have no value, which is then stored as UNDEFINED.
    may_be_undefined: bool = False
    # In place of `fill`, for an alphabet that has that value.
    other_fill: float | None = None

    def dims(self, P: int | None) -> tuple[str, ...]:
        return (*["P"] * (P is not None), "sample", *([self.axis.name] if self.axis else []))

    @property
    def marks(self) -> "Variable":
        """The array that marks the samples for which it is all NaN."""
        meaning = f"1 where {self.name} was computed, and is all NaN"
        return Variable(f"{self.name}_undefined", "int8", 0, meaning)

    def sample_shape(self, N: int) -> tuple[int, ...]:
        return (self.axis.length(N),) if self.axis else ()
