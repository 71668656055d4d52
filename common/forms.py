"""What a user's measure gives: numbers and vectors, by key. These become its variables."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .variables import Axis, Variable

# The key of a result that is not in a dict.
SOLE = ""


class Form(NamedTuple):
    """Of one result."""

    # Of a vector, by N as text: its length, or the labels of a Series. A number has none.
    entries: Mapping[str, int | list] = {}
    # The name of a Series' index.
    index_name: str = ""

    @property
    def has_labels(self) -> bool:
        return any(isinstance(entries, list) for entries in self.entries.values())

    def labels(self, N: int | str) -> Sequence:
        entries = self.entries.get(str(N), 0)
        return entries if isinstance(entries, list) else range(entries)

    def agrees_with(self, other: "Form") -> bool:
        shared = self.entries.keys() & other.entries.keys()
        is_alike = bool(self.entries) == bool(other.entries) and self.index_name == other.index_name
        return is_alike and all(self.entries[N] == other.entries[N] for N in shared)

    def joined(self, other: "Form") -> "Form":
        return Form({**self.entries, **other.entries}, self.index_name)


Forms = Mapping[str, Form]


def variable_name(measure: str, key: str) -> str:
    return f"{measure}_{key}" if key != SOLE else measure


def own_variables(measures: Mapping[str, Forms]) -> dict[str, tuple[Variable, ...]]:
    """By measure. Series whose indices have one name share a dimension, with all their labels."""
    forms = {
        (measure, variable_name(measure, key)): form
        for measure in sorted(measures)
        for key, form in sorted(measures[measure].items())
    }
    labels: dict[str, list] = {}
    for (_, name), form in forms.items():
        for N in sorted(form.entries, key=int) if form.has_labels else ():
            labels.setdefault(_dimension(name, form), []).extend(form.labels(N))
    variables: dict[str, tuple[Variable, ...]] = {}
    for (measure, name), form in forms.items():
        axis = _axis(name, form, labels) if form.entries else None
        variable = Variable(name, "float64", float("nan"), name, axis, may_be_undefined=True)
        variables[measure] = *variables.get(measure, ()), variable
    return variables


def _dimension(name: str, form: Form) -> str:
    is_name = re.fullmatch(r"[A-Za-z]\w*", form.index_name, re.ASCII)
    return form.index_name if is_name else f"{name}_index"


def _axis(name: str, form: Form, labels: Mapping[str, list]) -> Axis:
    dim, long_name = _dimension(name, form), form.index_name or f"index in {name}"
    axis = Axis(f"{name}_entry", long_name, lambda N: len(form.labels(N)), dim)
    if not form.has_labels:
        return axis
    return axis._replace(labels=form.labels, root_labels=_in_order(dim, labels[dim]))


def _in_order(dim: str, labels: Iterable) -> tuple:
    """Numbers rise, and texts stay as they came."""
    distinct = tuple(dict.fromkeys(labels))
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError(
            f"the index {dim} has texts in one Series and numbers in another: rename it"
        )
    return distinct if isinstance(distinct[0], str) else tuple(sorted(distinct))
