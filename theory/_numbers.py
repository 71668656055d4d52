"""Checking numeric arguments, and lifting scalar solvers to arrays."""

import math
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# A float for scalar arguments, else an array of the arguments' broadcast shape.
Values = Any
Record = TypeVar("Record")


def checked(name: str, value: ArrayLike, low: float = -math.inf, high: float = math.inf) -> Floats:
    """The value as an array of finite floats in [low, high]."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a number or an array of numbers") from None
    wrong = ~(np.isfinite(array) & (array >= low) & (array <= high))
    if wrong.any():
        allowed = "a finite number"
        if math.isfinite(high):
            allowed = f"a number from {low:g} to {high:g}"
        elif math.isfinite(low):
            allowed += f" of at least {low:g}"
        raise ValueError(f"{name} = {array[wrong][0]:g} is out of range: use {allowed}")
    return array


def checked_whole(name: str, value: ArrayLike, low: int, high: float = math.inf) -> Floats:
    array = checked(name, value, low, high)
    fractional = array != np.round(array)
    if fractional.any():
        raise ValueError(f"{name} = {array[fractional][0]:g} is a count: use a whole number")
    return array


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}: use {' or '.join(choices)}")


def elementwise(function: Callable[..., float], *arguments: Floats) -> Values:
    """Call a function of floats at each point of the broadcast arguments."""
    points = np.broadcast(*arguments)
    return _shaped([function(*map(float, point)) for point in points], points.shape)


def elementwise_record(
    kind: type[Record], function: Callable[..., Record], *arguments: Floats
) -> Record:
    """Like `elementwise` for a function that returns a dataclass: each field becomes an array."""
    points = np.broadcast(*arguments)
    records = [function(*map(float, point)) for point in points]
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(*(_shaped([getattr(r, name) for r in records], points.shape) for name in names))


def _shaped(values: list[float], shape: tuple[int, ...]) -> Values:
    return np.array(values, dtype=float).reshape(shape) if shape else float(values[0])
