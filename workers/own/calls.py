"""One function of a user's: its name, what it is given, and whom its errors blame."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ...common.experiment import AXES, Experiment, is_unsaid
from ...common.forms import Forms
from .origins import is_own_file
from .signatures import Signature, signature_of

# A probe's key begins with their values.
_FIRST_AXES = AXES[:3]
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
        settings = (
            value if axis in _FIRST_AXES else f"{axis}={value}"
            for axis, value in self.experiment.axes.items()
            if not is_unsaid(axis, value)
        )
        return " ".join(map(str, [*settings, self.N, ",".join(map(str, self.Ps))]))

    @classmethod
    def of(cls, key: str, seed: int) -> "Probe":
        *texts, N, Ps = key.split()
        later = dict(text.split("=") for text in texts[len(_FIRST_AXES) :])
        experiment = Experiment.parse(dict(zip(_FIRST_AXES, texts, strict=False)) | later, seed)
        return cls(experiment, int(N), tuple(map(int, Ps.split(","))))


@dataclass(frozen=True, eq=False)
class Function:
    """An ensemble or a measure."""

    name: str
    call: Callable
    # The parameters that it is given as floats even where they are whole.
    reals: frozenset[str] = frozenset()
    # Of a measure's results, once it has been tried.
    forms: Forms = field(default_factory=dict)
    # Those on which a worker must agree with the driver.
    probes: tuple[Probe, ...] = ()
    # Whether it writes to something that outlives the call, so that threads must take turns.
    keeps_state: bool = False

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.call)

    def parameters(self, experiment: Experiment) -> dict[str, Any]:
        """Those of the experiment that it takes."""
        return {
            name: float(value) if name in self.reals else value
            for name, value in experiment.parameters
            if self.signature.takes(name)
        }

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


def _place(error: BaseException) -> str:
    ours = str(Path(__file__).parents[2] / "workers")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if is_own_file(frame.filename) and not frame.filename.startswith(ours)
    ]
    return f" (line {frames[-1].lineno} of {Path(frames[-1].filename).name})" if frames else ""
