"""A network and its margin, as the replica calculation sees them."""

import math
import re
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ._decoder import tree_probability

# The widest majority and the largest tree whose Gaussian averages are taken directly.
MAX_FAN_IN = 51
MAX_BRANCHES = 243
# Beyond these the averages are ruled by tails that the quadrature does not reach.
MAX_MARGIN = 3.0
MAX_ANNEALED_LOAD = 1000.0

_FORMS = "perceptron, committee:K, committee:inf, parity:K or nested majorities such as tree:3x3"


@dataclass(frozen=True)
class Machine:
    """Majorities with these fan-ins from the output downwards, or one parity, with a margin."""

    name: str
    fan_ins: tuple[int, ...] = ()
    is_parity: bool = False
    is_infinite: bool = False
    kappa: float = 0.0

    @property
    def branches(self) -> int:
        return math.prod(self.fan_ins)

    @property
    def is_wide(self) -> bool:
        """Whether this is a committee that is reached through the limit K → ∞."""
        return self.is_infinite or (
            not self.is_parity and self.branches > MAX_FAN_IN and len(self.fan_ins) == 1
        )

    def annealed_load(self) -> float:
        """The load at which the mean number of solutions is one."""
        if self.kappa == 0:
            return 1.0
        right = np.full((self.branches, 1), ndtr(-self.kappa))
        wrong = np.full((self.branches, 1), ndtr(self.kappa))
        stored, missed = (float(p[0]) for p in tree_probability(self.fan_ins, right, wrong))
        cost = -math.log1p(-missed) if missed < 0.5 else -math.log(stored)
        return math.log(2) / cost if cost else math.inf

    def require_margin(self) -> None:
        """Refuse a network for which the theory has no margin."""
        if self.is_parity:
            raise ValueError(
                f"{self.name} has no margin, as parity is not monotone in the fields: "
                "use kappa = 0 or a majority network"
            )
        if self.is_wide:
            raise ValueError(
                f"{self.name} is solved only without a margin: "
                f"use kappa = 0 or at most {MAX_FAN_IN} branches"
            )


PERCEPTRON = Machine("perceptron")


def machine_for(network: str, kappa: float = 0.0) -> Machine:
    """Parse the network's name and check that the theory covers it at this margin."""
    plain = _parse(network)
    if kappa == 0:
        return plain
    plain.require_margin()
    if abs(kappa) > MAX_MARGIN:
        raise ValueError(f"kappa = {kappa:g} is out of range: use at most {MAX_MARGIN:g} in size")
    machine = Machine(plain.name, plain.fan_ins, kappa=kappa)
    if machine.annealed_load() > MAX_ANNEALED_LOAD:
        raise ValueError(
            f"kappa = {kappa:g} lifts the annealed bound of {plain.name} above "
            f"alpha = {MAX_ANNEALED_LOAD:g}, beyond the solver's range: use a larger kappa"
        )
    return machine


def _parse(network: str) -> Machine:
    name = str(network).strip().lower()
    if name == "committee:inf":
        return Machine(name, is_infinite=True)
    match = re.fullmatch(r"(committee|parity):(\d+)|tree:(\d+(?:x\d+)*)|perceptron", name)
    if not match:
        raise ValueError(f"unknown network {network!r}: use {_FORMS}")
    fan_ins = tuple(int(size) for size in (match[2] or match[3] or "1").split("x"))
    if match[1] == "parity":
        if fan_ins[0] < 2:
            raise ValueError(f"{name} needs at least 2 branches: for one, use perceptron")
        return Machine(name, fan_ins, is_parity=True)
    if any(size % 2 == 0 for size in fan_ins):
        raise ValueError(f"a majority in {name} could tie: use odd numbers, as in committee:3")
    fan_ins = tuple(size for size in fan_ins if size > 1)
    if len(fan_ins) > 1 and (math.prod(fan_ins) > MAX_BRANCHES or max(fan_ins) > MAX_FAN_IN):
        raise ValueError(
            f"{name} is too large to integrate: use at most {MAX_BRANCHES} branches "
            f"and {MAX_FAN_IN} inputs to a majority"
        )
    return Machine(name, fan_ins)
