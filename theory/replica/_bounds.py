"""Bounds on the capacity."""

from numpy.typing import ArrayLike

from .._numbers import Values, checked, elementwise
from ._machine import machine_for
from ._thresholds import capacity


def annealed_bound(*, network: str = "committee:3", kappa: ArrayLike = 0.0) -> Values:
    """The upper bound −ln 2 / ln p, where random weights store one pattern with probability p.

    >>> annealed_bound(kappa=[0, 0.5]).round(4)
    array([1.    , 0.4672])
    """
    return elementwise(
        lambda kappa: machine_for(network, kappa).annealed_load(), checked("kappa", kappa)
    )


def constructive_bound() -> float:
    """The lower bound for committee:3 without a margin: two thirds of the perceptron's capacity.

    Three perceptrons trained in turn, each on the failures of those before it, reach this load.

    >>> round(constructive_bound(), 4)
    0.5554
    """
    return 2 / 3 * capacity(network="perceptron")
