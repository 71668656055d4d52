"""Checking a user's own arrays, and turning them into whole numbers. Imports no Numba."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...common.alphabets import PLAIN, Alphabet
from ...common.experiment import Experiment
from ...common.networks import Network

# Each branch of each pattern is scaled by a power of two until its largest input has this many
# bits. That is exact for whole numbers, for `draw`'s patterns, and for floats within a factor of
# four of the largest; finer bits of smaller inputs are rounded away.
INPUT_BITS = 55


@dataclass(frozen=True, eq=False)
class Given:
    """A two-sided unit has two rows a pattern, ξ and −ξ."""

    network: Network
    inputs: NDArray[np.int64]  # (K, rows, n), with the labels absorbed
    kappas: NDArray[np.float64]  # (K, rows): the margin, in the units of each row

    @cached_property
    def is_binary(self) -> bool:
        """Whether the inputs are ±1, in some units."""
        return bool((np.abs(self.inputs) == np.abs(self.inputs[..., :1])).all())

    @cached_property
    def distinct_patterns(self) -> int:
        patterns = self.inputs[:, :: self.network.sides].swapaxes(0, 1)
        return len({pattern.tobytes() for pattern in patterns})

    @cached_property
    def first_contradiction(self) -> int | None:
        """The first pattern that equals an earlier one but for its label: no weights store both.

        Real data often has such a pair, and a search is at its slowest on few unstorable patterns.
        """
        if (self.kappas < 0).any():
            return None
        opposites = self.inputs.copy()
        opposites[: self.network.labelled_branches] *= -1
        seen: set[bytes] = set()
        for mu in range(self.inputs.shape[1]):
            if opposites[:, mu].tobytes() in seen:
                return mu
            seen.add(self.inputs[:, mu].tobytes())
        return None


def read_given(xi: ArrayLike, labels: ArrayLike | None, experiment: Experiment) -> Given:
    """For the network and the margin of this experiment."""
    network = experiment.parsed_network
    patterns = np.tile(read_patterns(xi), network.weights_per_input)
    P, N = patterns.shape
    K, n = network.branches, network.branch_size(N)

    branches = patterns.reshape(P, K, n).transpose(1, 0, 2).copy()
    if labels is not None:
        branches[: network.labelled_branches] *= among(PLAIN, "labels", labels, P, "pattern")[
            :, None
        ]
    if network.sides > 1:
        branches = np.stack([branches, -branches], axis=2).reshape(K, 2 * P, n)
    # Longer branches and larger weights need more headroom for their sums.
    bits = INPUT_BITS - max(0, (n * network.alphabet.reach).bit_length() - 6)
    shifts = bits - np.frexp(np.abs(branches).max(axis=2))[1]
    inputs = np.rint(np.ldexp(branches, shifts[..., None])).astype(np.int64)
    threshold = network.threshold(experiment.kappa)
    with np.errstate(over="ignore", under="ignore"):
        kappas = np.ldexp(threshold, shifts)
    if threshold < 0:  # A zero field must pass even if the scaled margin underflowed.
        kappas = np.minimum(kappas, -np.finfo(float).tiny)
    return Given(network, inputs, np.ascontiguousarray(kappas))


def read_patterns(xi: ArrayLike) -> NDArray[np.float64]:
    patterns = real_array("xi", xi)
    if patterns.ndim != 2:
        raise ValueError(f"xi has shape {patterns.shape}: give one pattern a row, shape (P, N)")
    if not np.isfinite(patterns).all():
        row, column = np.argwhere(~np.isfinite(patterns))[0]
        raise ValueError(f"xi[{row}, {column}] is {patterns[row, column]}: give finite numbers")
    return patterns


def is_binary(xi: ArrayLike) -> bool:
    return bool(np.size(xi) and (np.abs(np.asarray(xi)) == 1).all())


def among(
    alphabet: Alphabet,
    name: str,
    values: ArrayLike,
    count: int,
    owner: str,
    *,
    may_stack: bool = False,
) -> NDArray[np.int64]:
    array = real_array(name, values)
    if array.shape[may_stack and array.ndim == 2 :] != (count,):
        shapes = f"({count},) or (Z, {count})" if may_stack else f"({count},)"
        raise ValueError(f"{name} has shape {array.shape}: give one for each {owner}, {shapes}")
    if not (is_known := np.isin(array, alphabet.values)).all():
        index, way_out = tuple(np.argwhere(~is_known)[0]), f"one of {alphabet.name}"
        if alphabet.is_plain:
            way_out = f"+1 or -1 (for 0/1, pass 2 * {name} - 1)" + ", or an alphabet" * may_stack
        raise ValueError(
            f"{name}[{', '.join(map(str, index))}] is {array[index]:g}: give {way_out}"
        )
    return array.astype(np.int64)


def refuse_masked(name: str, values: ArrayLike) -> None:
    """NumPy drops a mask when it converts an array, or a list of them, and keeps what it hid."""
    if any(map(np.ma.is_masked, values if isinstance(values, list | tuple) else [values])):
        raise ValueError(f"{name} has masked entries: leave them out, or fill them with .filled()")


def real_array(name: str, values: ArrayLike) -> NDArray[np.float64]:
    refuse_masked(name, values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length: give a rectangular array") from None
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{name} holds {array.dtype} values: give real numbers, such as +1 and -1")
    if array.dtype.kind != "f" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise ValueError(f"{name} holds whole numbers beyond 2^53, which would be rounded: rescale")
    return array.astype(np.float64)
