"""From a load α to a number of patterns."""

from fractions import Fraction

ALPHA_DECIMALS = 9


def patterns_at(N: int, alpha: float) -> int:
    """P = floor(αN + 1/2) in exact arithmetic, with α rounded to 9 decimals.

    >>> patterns_at(45, 0.7)
    32
    """
    exact = round(Fraction(float(alpha)), ALPHA_DECIMALS)
    return (2 * exact * int(N) + 1) // 2
