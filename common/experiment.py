"""What fixes the samples and their answers. This is the one list of an experiment's settings.

Cases, the names of groups, dimensions, coordinates, keywords, flags and the keys of a sweep file
all follow from its fields. The parameters of a user's functions are further settings, which have
no default.
"""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from .alphabets import PLAIN
from .ensembles import Ensemble, ensemble_named
from .networks import Network, Unfit, parse_network
from .scalars import scalar
from .settings import Setting, setting

# Names the recipe in streams.py. Stored samples depend on it, so that recipe can never change.
STREAM_VERSION = 1
MAX_PATTERNS = 1024
_MOST_WALKER_FACTOR = 1000
RANDOM, TEACHER = "random", "teacher"
# The attribute that lists the names of the parameters, each of which is an attribute too.
PARAMETERS_KEY = "parameters"

_NETWORKS = "perceptron, committee:K, parity:K, tree:3x3, full-committee:K or symmetric."
_PATTERNS = "binary, gaussian, or module:function for your own."
_ALPHABET = "The values of a weight, as in 0/1 or -1/0/1."
_LABELS = "random, or teacher: hidden weights of the same network give them."


@dataclass(frozen=True, order=True)
class Experiment:
    """Its values are in one spelling, so that equal means the same."""

    network: str = setting("committee:3", "network", help=_NETWORKS, words="{}")
    patterns: str = setting("binary", "kind of patterns", help=_PATTERNS, words="{} patterns")
    kappa: float = setting(0.0, "margin κ")
    seed: int = setting(0, "seed of the samples", is_axis=False)
    labels: str = setting(RANDOM, "source of the labels", help=_LABELS, words="{} labels")
    noise: float = setting(0.0, "chance that a teacher's label is flipped")
    alphabet: str = setting(PLAIN.name, "values of a weight", help=_ALPHABET, words="weights {}")
    walker_factor: float = setting(1.0, "multiple of the default population of first_moment")
    # By rising name. A whole number is an int.
    parameters: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        for name, default in DEFAULTS.items():
            object.__setattr__(self, name, _like(default, name, scalar(getattr(self, name))))
        object.__setattr__(self, "network", self.parsed_network.name)
        object.__setattr__(self, "alphabet", self.parsed_network.alphabet.name)
        plain = sorted((name, _parameter(name, scalar(value))) for name, value in self.parameters)
        object.__setattr__(self, "parameters", tuple(plain))
        self._check_labels()
        self.parsed_network.check_margin(self.kappa)
        if not 0 < self.walker_factor <= _MOST_WALKER_FACTOR:
            raise ValueError(
                f"walker_factor must be above 0 and at most {_MOST_WALKER_FACTOR}, "
                f"not {self.walker_factor:g}"
            )

    def _check_labels(self) -> None:
        if self.labels not in (RANDOM, TEACHER):
            raise ValueError(f"unknown labels {self.labels!r}: use {RANDOM} or {TEACHER}")
        if not 0 <= self.noise <= 0.5:
            raise ValueError(f"noise is a chance from 0 to 0.5, not {self.noise:g}")
        if self.noise and not self.has_teacher:
            raise Unfit("noise flips a teacher's labels: use labels = teacher, or leave noise out")
        if self.has_teacher and self.parsed_network.is_two_sided:
            raise Unfit(f"{self.network} has no labels for a teacher to give: use random labels")

    @classmethod
    def of(cls, attrs: Mapping[str, Any]) -> "Experiment":
        """From the attributes of a store or a result."""
        parameters = tuple((name, attrs[name]) for name in parameters_in(attrs))
        settings = {name: attrs[name] for name in SETTINGS if name in attrs}
        return cls(**settings, parameters=parameters)

    @classmethod
    def parse(cls, texts: Mapping[str, str], seed: int) -> "Experiment":
        """From what `str` makes of its axes."""
        settings = {axis: type(DEFAULTS[axis])(texts[axis]) for axis in texts if axis in AXES}
        parameters = tuple((name, float(texts[name])) for name in texts if name not in AXES)
        return cls(**settings, seed=seed, parameters=parameters)

    @property
    def values(self) -> dict[str, Any]:
        """Of its settings, and then of its parameters."""
        return {name: getattr(self, name) for name in SETTINGS} | dict(self.parameters)

    @property
    def axes(self) -> dict[str, Any]:
        """The values in which the experiments of one store may differ."""
        return {axis: getattr(self, axis) for axis in AXES} | dict(self.parameters)

    @property
    def identity(self) -> dict[str, Any]:
        """What a store records, and what must be equal before samples are put together."""
        names = {PARAMETERS_KEY: " ".join(dict(self.parameters))} if self.parameters else {}
        return self.values | names | {"stream_version": STREAM_VERSION}

    @property
    def has_teacher(self) -> bool:
        return self.labels == TEACHER

    @property
    def parsed_network(self) -> Network:
        return parse_network(self.network, self.alphabet)

    @property
    def ensemble(self) -> Ensemble:
        return ensemble_named(self.patterns)

    @property
    def alterations(self) -> list[tuple[Callable, Any]]:
        """Each `alter` of a setting that acts on its samples, with the setting's value."""
        values = ((declared, getattr(self, name)) for name, declared in SETTINGS.items())
        return [
            (each.alter, value) for each, value in values if each.alter and value != each.default
        ]

    @property
    def is_drawn_in_kernels(self) -> bool:
        """Otherwise each sample is made in Python, and handed to the engines."""
        return not self.ensemble.is_own and not self.alterations

    @property
    def is_plainly_random(self) -> bool:
        """Whether it has our own patterns and random labels, as the theory of the capacity does."""
        return self.is_drawn_in_kernels and not self.has_teacher

    @property
    def stores_all_with_zeros(self) -> bool:
        """Whether weights of zero exist and store every pattern."""
        network = self.parsed_network
        return 0 in network.alphabet.values and network.threshold(self.kappa) < 0

    def branch_size(self, N: int) -> int:
        return self.parsed_network.branch_size(N)

    def inputs(self, N: int) -> int:
        """The length of a pattern."""
        return N // self.parsed_network.weights_per_input

    def effective_margin(self, N: int) -> float:
        """Fields of ±1 patterns move in steps, so κ acts as if halfway between right and wrong."""
        if not self.ensemble.is_binary:
            return self.kappa
        n, values = self.branch_size(N), self.parsed_network.alphabet.values
        top = n * max(map(abs, values))
        step = math.gcd(2 * values[0], *(value - values[0] for value in values))
        above = (field for field in range(-top, top + 1, step) if field / math.sqrt(n) > self.kappa)
        return (next(above, top + step) - step / 2) / math.sqrt(n)

    @property
    def has_steps(self) -> bool:
        return bool(self.kappa) and self.ensemble.is_binary

    def margin_steps(self, sizes: Iterable[int]) -> str | None:
        """What a reader must know if ±1 patterns meet a margin."""
        if not self.has_steps:
            return None
        margins = ", ".join(f"{self.effective_margin(N):.3g} at N = {N}" for N in sizes)
        return (
            f"with ±1 patterns the margin moves in steps, so α_N jumps from size to size: "
            f"κ = {self.kappa:g} acts as {margins}; Gaussian patterns have no steps"
        )


SETTINGS: dict[str, Setting] = {
    each.name: each.metadata["setting"] for each in fields(Experiment) if each.metadata
}
DEFAULTS = {name: declared.default for name, declared in SETTINGS.items()}
# The settings in which the experiments of one store may differ, in the order of their dimensions.
AXES = tuple(name for name, declared in SETTINGS.items() if declared.is_axis)
# Those that names and titles leave out while they have their defaults.
OPTIONAL = AXES[AXES.index("kappa") + 1 :]


def parameters_in(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    """The names of the parameters, from the attributes of a store or a result."""
    return tuple(str(attrs.get(PARAMETERS_KEY, "")).split())


def is_unsaid(name: str, value: Any) -> bool:
    """Whether names, titles and tables leave out this value of a setting or a parameter."""
    return name in OPTIONAL and value == DEFAULTS[name]


def _parameter(name: str, value: Any) -> float:
    number = _like(0.0, name, value)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _like(default: Any, name: str, value: Any) -> Any:
    """The value of a setting in the type of its default, or a ValueError."""
    if isinstance(default, str):
        return str(value)
    if isinstance(default, int):
        return whole_number(name, value, 0, 2**63 - 1)
    if not _is_number(value) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number such as 0.1, not {value!r}")
    return float(value) + 0.0  # Adding zero turns -0.0 into 0.0.


def whole_number(name: str, value: float, least: int, most: int) -> int:
    """The value as an int, or a ValueError that gives the range."""
    value = scalar(value)
    if not _is_number(value) or not least <= value <= most or value != int(value):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
