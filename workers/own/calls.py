"""One function of a user's: its name, what it is given, and whom its errors blame."""

import inspect
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ...common.experiment import AXES, Experiment
from .origins import is_own_file

# The fields of the experiment that a measure is given if it has parameters of these names.
_SETTINGS = [axis for axis in AXES if axis != "patterns"]
_ONE_AT_A_TIME = threading.RLock()
_IS_CALLED = ContextVar("is_called", default=False)
# Entered round each call, with the function and the sample in words. A driver sets its own.
watch: Callable[[str], AbstractContextManager] = nullcontext


class Probe(NamedTuple):
    """A few fixed samples, on which a function must give the same values wherever it runs."""

    experiment: Experiment
    N: int
    Ps: tuple[int, ...]

    @property
    def key(self) -> str:
        settings = (getattr(self.experiment, axis) for axis in AXES)
        return " ".join(map(str, [*settings, self.N, ",".join(map(str, self.Ps))]))

    @classmethod
    def of(cls, key: str, seed: int) -> "Probe":
        *texts, N, Ps = key.split()
        experiment = Experiment.parse(dict(zip(AXES, texts, strict=False)), seed)
        return cls(experiment, int(N), tuple(map(int, Ps.split(","))))


@dataclass(frozen=True, eq=False)
class Function:
    """An ensemble or a measure."""

    name: str
    call: Callable
    # The length by N of a measure that gives vectors.
    lengths: Mapping[int, int] = field(default_factory=dict)
    # Those on which a worker must agree with the driver.
    probes: tuple[Probe, ...] = ()
    # Whether it writes to something that outlives the call, so that threads must take turns.
    keeps_state: bool = False

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Its parameters that are named like settings of the experiment, with their defaults."""
        return _settings_of(self.call)

    @contextmanager
    def working_on(self, sample: str) -> Iterator[None]:
        """Turn any error into one line with the function, the sample, and the user's line."""
        before = _IS_CALLED.set(True)
        try:
            turn = _ONE_AT_A_TIME if self.keeps_state else nullcontext()
            with turn, watch(f"{self.name} on {sample}"):
                yield
        except (Exception, SystemExit) as error:
            raise ValueError(
                f"{self.name} failed on {sample}: {type(error).__name__}: {error}{_place(error)}"
            ) from error
        finally:
            _IS_CALLED.reset(before)


def is_in_a_function() -> bool:
    """Whether the caller runs within an ensemble or a measure of a sweep."""
    return _IS_CALLED.get()


def name_of(function: Callable) -> str:
    """A partial goes by the name of its function, and an object by that of its class."""
    if hasattr(function, "__name__"):
        return function.__name__
    return name_of(function.func) if isinstance(function, partial) else type(function).__name__


def _settings_of(function: Callable) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Compiled code need not tell.
        return {}
    kinds = {parameter.kind for parameter in parameters.values()}
    named = {name: parameters[name].default for name in _SETTINGS if name in parameters}
    if inspect.Parameter.VAR_KEYWORD not in kinds:
        return named
    if inspect.Parameter.VAR_POSITIONAL not in kinds or not inspect.isfunction(function):
        return dict.fromkeys(_SETTINGS, inspect.Parameter.empty) | named
    # A decorator's wrapper hands all its arguments on, to a function in its closure.
    inner = (
        value
        for value in inspect.getclosurevars(function).nonlocals.values()
        if callable(value) and value is not function
    )
    return next(map(_settings_of, inner), {}) | named


def _place(error: BaseException) -> str:
    ours = str(Path(__file__).parents[2] / "workers")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if is_own_file(frame.filename) and not frame.filename.startswith(ours)
    ]
    return f" (line {frames[-1].lineno} of {Path(frames[-1].filename).name})" if frames else ""
