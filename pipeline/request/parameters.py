"""The numeric parameters of a user's functions, which are settings of the experiment."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...common.margins import without_noise
from ..errors import InputError
from .values import numbers


def given_parameters(parameters: Any) -> dict[str, Any]:
    """What is given for each, by rising name."""
    if not isinstance(parameters or {}, Mapping):
        raise InputError(
            f"parameters = {parameters!r:.60} is not possible: give a dict such as "
            '{"bias": [0, 0.2]}, or in a sweep file a table [parameters]'
        )
    for name in parameters or {}:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w{0,31}", name, re.ASCII):
            raise InputError(
                f"the parameter {name!r} has no name that a store can keep: use up to 32 ASCII "
                "letters, digits and underscores, a letter first"
            )
    # An iterator can be read only once.
    return {
        name: numbers(name, value) if isinstance(value, Iterator) else value
        for name, value in sorted((parameters or {}).items())
    }


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """Of flags such as bias=0,0.2. The lists of one name add up."""
    found: dict[str, list[str]] = {}
    for text in texts:
        name, _, values = map(str.strip, text.partition("="))
        if not name or not values:
            raise InputError(f"--set {text} is not possible: write NAME=VALUES, as in bias=0,0.2")
        found.setdefault(name, []).append(values)
    return {name: ",".join(values) for name, values in found.items()}


def labels_of(name: str, value: Any) -> list[float]:
    return [
        number if isinstance(number, int) else without_noise(number)
        for number in numbers(name, value)
    ]


def real_among(parameters: Mapping[str, Any]) -> frozenset[str]:
    """Those that were written with a decimal point. A function gets the others as ints."""
    return frozenset(
        name
        for name, value in parameters.items()
        if re.search(r"\d\.|\.\d", str(value))
        or not all(isinstance(each, int) for each in numbers(name, value))
    )
