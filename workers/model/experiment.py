"""What fixes the samples and their answers: network, pattern kind, margin and seed."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from ...common.scalars import scalar
from .ensembles import Ensemble, ensemble_named
from .networks import Network, parse_network

# Names the recipe in streams.py. Stored samples depend on it, so that recipe can never change.
STREAM_VERSION = 1
MAX_PATTERNS = 1024


@dataclass(frozen=True)
class Experiment:
    """The one identity of an experiment, in canonical spelling, so that equal means the same.

    A new field needs a default that says what stores without it hold.
    """

    network: str = "committee:3"
    patterns: str = "binary"
    kappa: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, scalar(getattr(self, field.name)))
        network = parse_network(str(self.network))
        if not _is_number(self.kappa) or not math.isfinite(self.kappa):
            raise ValueError(f"kappa must be a finite number such as 0.1, not {self.kappa!r}")
        network.check_margin(self.kappa)
        object.__setattr__(self, "network", network.name)
        # Adding zero turns -0.0 into 0.0.
        object.__setattr__(self, "kappa", float(self.kappa) + 0.0)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, 2**63 - 1))

    @classmethod
    def of(cls, attrs: Mapping[str, Any]) -> "Experiment":
        """From the attributes of a store or a result."""
        return cls(**{key.name: attrs[key.name] for key in fields(cls) if key.name in attrs})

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


def whole_number(name: str, value: float, least: int, most: int) -> int:
    """The value as an int, or a ValueError that gives the range."""
    value = scalar(value)
    if not _is_number(value) or not least <= value <= most or value != int(value):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
