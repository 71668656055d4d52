"""What fixes the samples and their answers. This is the one list of an experiment's settings.

Cases, the names of groups, dimensions, coordinates, keywords, flags and the keys of a sweep file
all follow from its fields.
"""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from .ensembles import Ensemble, ensemble_named
from .networks import Network, parse_network
from .scalars import scalar
from .settings import Setting, setting

# Names the recipe in streams.py. Stored samples depend on it, so that recipe can never change.
STREAM_VERSION = 1
MAX_PATTERNS = 1024
_MOST_WALKER_FACTOR = 1000

_NETWORKS = "perceptron, committee:K, parity:K, tree:3x3, full-committee:K or symmetric."
_PATTERNS = "binary, gaussian, or module:function for your own."


@dataclass(frozen=True, order=True)
class Experiment:
    """Its values are in one spelling, so that equal means the same."""

    network: str = setting("committee:3", "network", help=_NETWORKS, words="{}")
    patterns: str = setting("binary", "kind of patterns", help=_PATTERNS, words="{} patterns")
    kappa: float = setting(0.0, "margin κ")
    seed: int = setting(0, "seed of the samples", is_axis=False)
    walker_factor: float = setting(1.0, "multiple of the default population of first_moment")

    def __post_init__(self) -> None:
        for name, default in DEFAULTS.items():
            object.__setattr__(self, name, _like(default, name, scalar(getattr(self, name))))
        object.__setattr__(self, "network", self.parsed_network.name)
        self.parsed_network.check_margin(self.kappa)
        if not 0 < self.walker_factor <= _MOST_WALKER_FACTOR:
            raise ValueError(
                f"walker_factor must be above 0 and at most {_MOST_WALKER_FACTOR}, "
                f"not {self.walker_factor:g}"
            )

    @classmethod
    def of(cls, attrs: Mapping[str, Any]) -> "Experiment":
        """From the attributes of a store or a result."""
        return cls(**{name: attrs[name] for name in SETTINGS if name in attrs})

    @classmethod
    def parse(cls, texts: Mapping[str, str], seed: int) -> "Experiment":
        """From what `str` makes of its axes."""
        return cls(**{axis: type(DEFAULTS[axis])(texts[axis]) for axis in texts}, seed=seed)

    @property
    def identity(self) -> dict[str, Any]:
        """What a store records, and what must be equal before samples are put together."""
        return asdict(self) | {"stream_version": STREAM_VERSION}

    @property
    def parsed_network(self) -> Network:
        return parse_network(self.network)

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

    def branch_size(self, N: int) -> int:
        return self.parsed_network.branch_size(N)

    def inputs(self, N: int) -> int:
        """The length of a pattern."""
        return N // self.parsed_network.weights_per_input

    def effective_margin(self, N: int) -> float:
        """Fields of ±1 patterns are odd, so κ acts like the even one between right and wrong."""
        if not self.ensemble.is_binary:
            return self.kappa
        n = self.branch_size(N)
        above = (field for field in range(-n, n + 1, 2) if field / math.sqrt(n) > self.kappa)
        return (next(above, n + 2) - 1) / math.sqrt(n)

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


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Experiment)}
DEFAULTS = {name: declared.default for name, declared in SETTINGS.items()}
# The settings in which the experiments of one store may differ, in the order of their dimensions.
AXES = tuple(name for name, declared in SETTINGS.items() if declared.is_axis)
# Those that names and titles leave out while they have their defaults.
OPTIONAL = AXES[AXES.index("kappa") + 1 :]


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
