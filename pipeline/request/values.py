"""Numbers, lists, ranges and durations, from text or from Python values."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from itertools import islice
from typing import Any

from ...common.scalars import scalar
from ..errors import InputError

MAX_VALUES = 10_000
MAX_WORKERS = 1024

_UNITS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def parse_numbers(text: str) -> Iterator[float]:
    """Numbers and `start:stop:step` ranges, which include their end, between commas or spaces.

    >>> list(parse_numbers("0.5, 0.7:0.9:0.1"))
    [0.5, 0.7, 0.8, 0.9]
    >>> list(parse_numbers("9:21:6"))
    [9, 15, 21]
    """
    items = re.split(r"[\s,]+", re.sub(r"\s*:\s*", ":", text.strip().strip("[]").strip(", ")))
    values = (value for item in items for value in _expand(item))
    return (int(value) if value == int(value) else float(value) for value in values)


def _expand(item: str) -> list[Decimal]:
    fields = [_decimal(field) for field in item.split(":")]
    if len(fields) == 1:
        return fields
    if len(fields) != 3 or fields[2] <= 0 or fields[1] < fields[0]:
        raise InputError(f"{item!r} is no range: write start:stop:step, rising, as in 9:45:6")
    start, stop, step = fields
    if stop - start >= MAX_VALUES * step:
        raise InputError(f"{item!r} has more than {MAX_VALUES} values: take a larger step")
    return [start + step * index for index in range(int((stop - start) // step) + 1)]


def _decimal(text: str) -> Decimal:
    try:
        value = Decimal(text.replace("−", "-"))
        if value.is_finite() and math.isfinite(value):
            return value
    except InvalidOperation:
        pass
    raise InputError(f"{text!r} is not a finite number: write values such as 9,15 or 0.7:1.2:0.05")


def numbers(name: str, value: Any) -> list[float]:
    """A scalar, a text, or a sequence or array of those, as a list of at least one number."""
    try:
        _check_size(value)
        if hasattr(value, "__array__"):
            value = value.__array__().ravel()
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        # Through text, so that a float32 0.7 is 0.7, and True is not 1.
        texts = map(str, value if is_list else [value])
        found = _listed(number for text in texts for number in parse_numbers(text))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not found:
        raise InputError(f"{name} has 0 values: give from 1 to {MAX_VALUES}")
    return found


def _listed(values: Iterable[Any]) -> list[Any]:
    """A list, without expanding a huge range or an endless generator."""
    _check_size(values)
    _check_size(found := list(islice(values, MAX_VALUES + 1)))
    return found


def _check_size(values: Any) -> None:
    """An array may be lazy or a view, so only its shape is read."""
    shape = [len(values)] if isinstance(values, list) else getattr(values, "shape", ())
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"a list has more than {MAX_VALUES} values: give at most that many")


def is_sequence(value: Any) -> bool:
    return isinstance(value := scalar(value), Iterable) and not isinstance(value, str | bytes)


def items_of(value: Any) -> list[Any]:
    """One item or a sequence of them, where a text may list several between commas or spaces."""
    items = map(scalar, _listed(value) if is_sequence(value) else [value])
    split = ([item] if callable(item) else re.findall(r"[^\s,]+", str(item)) for item in items)
    return [item for parts in split for item in parts] or [""]


def whole_numbers(name: str, value: Any, *, least: int, most: float = math.inf) -> list[int]:
    found = numbers(name, value)
    if grouped := re.search(r"\d+\.000\b", str(value)):
        raise InputError(f"{name} = {grouped[0]} may mean thousands: write it without the point")
    for number in found:
        if not isinstance(number, int) or number < least:
            raise InputError(f"{name} = {number} is not possible: use whole numbers from {least}")
        if number > most:
            raise InputError(f"{name} = {number} is too many: use at most {most:g}")
    return list(map(int, found))


def positive_numbers(name: str, value: Any) -> list[float]:
    found = numbers(name, value)
    if min(found) <= 0:
        raise InputError(f"{name} = {min(found)} is not possible: use positive numbers")
    return list(map(float, found))


def single(name: str, found: list) -> Any:
    """The only value of an argument that takes one."""
    if len(found) != 1:
        raise InputError(f"{name} has {len(found)} values: give one")
    return found[0]


def worker_count(value: Any) -> int | None:
    if value is None:
        return None
    return single("workers", whole_numbers("workers", value, least=1, most=MAX_WORKERS))


def parse_duration(name: str, value: Any) -> float:
    """Seconds from a number, a timedelta, `90m`, `1h30m`, `1:30:00` or `2-12:00:00`.

    >>> parse_duration("time_limit", "1h30m"), parse_duration("time_limit", "1-00:00:10")
    (5400.0, 86410.0)
    """
    text = str(value.total_seconds() if isinstance(value, timedelta) else value).strip().lower()
    term = r"(\d*\.?\d+(?:e[-+]?\d+)?)\s*(sec|min|[smhd]|$)\s*"
    seconds = 0.0
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        fields = zip(clock.groups("0"), ("d", "h", "m", "s"), strict=True)
        seconds = sum(float(count) * _UNITS[unit] for count, unit in fields)
    elif re.fullmatch(f"(?:{term})+", text):
        seconds = sum(float(count) * _UNITS[unit] for count, unit in re.findall(term, text))
    if not 0 < seconds < math.inf:
        raise InputError(f"{name} = {value} is no positive duration: write 90, 30m, 12h or 1:30:00")
    return seconds
