"""The one rule that says which margin κ a number stands for."""

import math
from collections.abc import Collection

_DECIMALS = 8
# What a few sums of numbers near 1 may be off by.
_NOISE = 5e-15


def without_noise(kappa: float) -> float:
    """The decimal of up to 8 places that κ misses only by rounding noise, or else κ itself.

    The sign never changes, and nothing becomes 0: below 0, a field of zero counts as right.

    >>> without_noise(0.1 + 0.2), without_noise(1 / 3), without_noise(-1e-15)
    (0.3, 0.3333333333333333, -1e-15)
    """
    decimal = round(kappa := float(kappa), _DECIMALS)
    is_noisy = abs(kappa - decimal) < _NOISE and math.isclose(kappa, decimal)
    return (decimal if is_noisy else kappa) + 0.0  # Adding zero turns -0.0 into 0.0.


def margin_label(kappa: float, held: Collection[float] = ()) -> float:
    """The κ of an experiment, in a store that already has the margins `held`.

    Noise just above 0 is 0, since no field of a random sample lies in between. Stores of formats
    1 and 2 may hold a noisy κ, which then stands for its decimal unless that is held too.

    >>> margin_label(0.1 + 0.2 - 0.3), margin_label(0.3, held=[0.0, 0.1 + 0.2])
    (0.0, 0.30000000000000004)
    """
    meant = _meant(kappa)
    twins = sorted(other for other in held if _meant(other) == meant and _acts_as(other, meant))
    return next((label + 0.0 for label in (kappa, meant, *twins) if label in held), meant)


def _meant(kappa: float) -> float:
    return 0.0 if 0 <= kappa < _NOISE else without_noise(kappa)


def _acts_as(noisy: float, decimal: float) -> bool:
    """A ±1 field over √n can equal a multiple of 1/25, and then exceeds only a κ below that."""
    return noisy >= decimal or round(25 * decimal, _DECIMALS) % 1 != 0
