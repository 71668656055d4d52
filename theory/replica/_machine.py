"""A network and its margin, as the replica calculation sees them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from ...common.alphabets import PLAIN, alphabet_named
from ...common.networks import Network, network_named
from ...common.scalars import scalar
from ._decoder import TINY, tree_probability

# The widest majority and the largest tree whose Gaussian averages are taken directly.
MAX_FAN_IN = 51
MAX_BRANCHES = 243
# Beyond these the averages are ruled by tails that the quadrature does not reach.
MAX_MARGIN = 3.0
MAX_ANNEALED_LOAD = 1000.0


@dataclass(frozen=True)
class Machine(Network):
    """Majorities with these fan-ins from the output downwards, or one parity, with a margin.

    Where it `has_sign_copies`, q = 0 and the annealed solution holds.
    """

    is_infinite: bool = False
    kappa: float = 0.0

    @property
    def is_wide(self) -> bool:
        """Whether this is a committee that is reached through the limit K → ∞."""
        return self.is_infinite or (
            not self.is_parity and self.branches > MAX_FAN_IN and len(self.fan_ins) == 1
        )

    def annealed_load(self) -> float:
        """The load at which the mean number of solutions with ±1 weights is one."""
        if self.is_two_sided:
            return -math.log(2) / math.log1p(-math.erfc(self.kappa / math.sqrt(2)))
        if self.kappa == 0:
            return 1.0
        right = np.full((self.branches, 1), ndtr(-self.kappa))
        wrong = np.full((self.branches, 1), ndtr(self.kappa))
        stored, missed = (float(p[0]) for p in tree_probability(self.fan_ins, right, wrong))
        cost = -math.log1p(-missed) if missed < 0.5 else -math.log(max(stored, TINY))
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


def machine_for(network: str, kappa: float = 0.0, alphabet: str = PLAIN.name) -> Machine:
    """Parse the network's name and check that the theory covers it at this margin."""
    plain = replace(plain_machine(network), alphabet=alphabet_named(alphabet))
    if plain.is_parity and not plain.alphabet.is_plain:
        raise ValueError(f"{plain.name} takes only weights of ±1: leave out alphabet")
    if plain.shares_inputs:
        raise ValueError(
            f"{plain.name} has no replica solution here, as its branches share their inputs: use "
            "annealed_bound at kappa = 0, or a tree"
        )
    if plain.is_two_sided and kappa <= 0:
        raise ValueError(
            f"{plain.name} has only a capacity for each kappa above 0: give one, such as 1"
        )
    if kappa == 0:
        return plain
    plain.require_margin()
    if abs(kappa) > MAX_MARGIN:
        raise ValueError(f"kappa = {kappa:g} is out of range: use at most {MAX_MARGIN:g} in size")
    machine = replace(plain, kappa=kappa)
    if machine.annealed_load() > MAX_ANNEALED_LOAD:
        raise ValueError(
            f"kappa = {kappa:g} lifts the annealed bound of {plain.name} above "
            f"alpha = {MAX_ANNEALED_LOAD:g}, beyond the solver's range: use "
            f"{plain.stricter_margin}"
        )
    return machine


def plain_machine(network: str) -> Machine:
    name = str(scalar(network)).strip().lower()
    if name == "committee:inf":
        return Machine(name, is_infinite=True)
    finite = network_named(network, "committee:inf, ")
    fan_ins = finite.fan_ins
    if len(fan_ins) > 1 and (finite.branches > MAX_BRANCHES or max(fan_ins) > MAX_FAN_IN):
        raise ValueError(
            f"{name} is too large to integrate: use at most {MAX_BRANCHES} branches "
            f"and {MAX_FAN_IN} inputs to a majority"
        )
    return Machine(**vars(finite))
