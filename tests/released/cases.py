"""What a case is. It is handed one public name or command, and returns what a user would see."""

import warnings
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from .recording import plain
from .shell import command

MODULES = {
    "capsweep": "capsweep",
    "replica": "capsweep.theory.replica",
    "upstart": "capsweep.theory.upstart",
    "figures": "capsweep.pipeline.figures",
}
# Relative tolerances: a few roundings of a float32, and the accuracy that the theory claims.
ROUNDING, SOLVED = 1e-6, 2e-5

CASES = {}


@dataclass(frozen=True)
class Case:
    subject: str  # such as "replica.capacity", or "$ solve" for a command
    use: Callable
    mark: str | None = None
    tolerance: float = ROUNDING

    def outcome(self):
        with TemporaryDirectory() as folder, chdir(folder):
            return plain(self.use(public(self.subject)))


def public(subject):
    if subject.startswith("$"):
        return lambda line="", **options: command(f"{subject[1:]} {line}", **options)
    module, name = subject.split(".")
    return resolve_name(f"{MODULES[module]}:{name}")


def add(subject, label, use, **options):
    name = f"{subject}: {label}"
    assert name not in CASES, name
    CASES[name] = Case(subject, use, **options)


def case(subject, **options):
    return lambda use: add(subject, use.__name__.replace("_", " "), use, **options)


def refuses(subject, **uses):
    def all_errors(function):
        return {label: error_of(partial(use, function)) for label, use in uses.items()}

    add(subject, "bad input", all_errors)


def error_of(action):
    """The built-in class by which a user can catch the error."""
    try:
        action()
    except Exception as error:
        return next(it.__name__ for it in type(error).__mro__ if it.__module__ == "builtins")
    raise AssertionError("bad input was accepted")


def warned(category, action):
    """The action's result, and whether it gave a warning of that category."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = action()
    return result, any(issubclass(it.category, category) for it in caught)
