"""Bounds on the capacity."""

from numpy.typing import ArrayLike

from ...common.alphabets import alphabet_named
from .._numbers import Values, checked, elementwise
from .._parameters import documented
from ._alphabets import annealed_load
from ._machine import machine_for, plain_machine
from ._thresholds import capacity


@documented
def annealed_bound(
    *, network: str = "committee:3", kappa: ArrayLike = 0.0, alphabet: str = "-1/1"
) -> Values:
    """The upper bound −ln 2 / ln p, where random weights store one pattern with probability p.

    With an alphabet, ln 2 becomes the entropy of the weights of one norm, for the best norm.

    Returns
    -------
    float or array
        A load.

    Examples
    --------
    >>> annealed_bound(kappa=[0, 0.5]).round(4)
    array([1.    , 0.4672])
    """

    def bound(kappa: float) -> float:
        # Without a margin any weights store half the patterns, however the branches overlap.
        if kappa == 0 and plain_machine(network).shares_inputs:
            return alphabet_named(alphabet).bits
        machine = machine_for(network, kappa, alphabet)
        return machine.annealed_load() if machine.alphabet.is_plain else annealed_load(machine)

    return elementwise(bound, checked("kappa", kappa))


def constructive_bound() -> float:
    """The lower bound for committee:3 without a margin: two thirds of the perceptron's capacity.

    Three perceptrons trained in turn, each on the failures of those before it, reach this load.

    Returns
    -------
    float
        A load.

    Examples
    --------
    >>> round(constructive_bound(), 4)
    0.5554
    """
    return 2 / 3 * capacity(network="perceptron")
