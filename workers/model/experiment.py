"""What fixes the samples and their answers: network, pattern kind, margin and seed."""

import math
import numbers
from dataclasses import dataclass

from .networks import parse_network

# Names the recipe in streams.py. Stored samples depend on it, so that recipe can never change.
STREAM_VERSION = 1
PATTERN_KINDS = ("binary", "gaussian")
MAX_PATTERNS = 1024


@dataclass(frozen=True)
class Experiment:
    """A checked set of these four, in canonical spelling, so that equal means the same."""

    network: str = "committee:3"
    patterns: str = "binary"
    kappa: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        network = parse_network(str(self.network))
        if self.patterns not in PATTERN_KINDS:
            raise ValueError(f"unknown patterns {self.patterns!r}: use binary or gaussian")
        if not _is_number(self.kappa) or not math.isfinite(self.kappa):
            raise ValueError(f"kappa must be a finite number such as 0.1, not {self.kappa!r}")
        if network.is_parity and self.kappa != 0:
            raise ValueError(
                f"{network.name} has no margin, because a pattern can be stored by branches that "
                "vote wrong: use kappa = 0"
            )
        object.__setattr__(self, "network", network.name)
        # Adding zero turns -0.0 into 0.0.
        object.__setattr__(self, "kappa", float(self.kappa) + 0.0)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, 2**63 - 1))


def whole_number(name: str, value: float, least: int, most: int) -> int:
    """The value as an int, or a ValueError that gives the range."""
    if not _is_number(value) or not least <= value <= most or value != int(value):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
