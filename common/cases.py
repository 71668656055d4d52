"""The unit of a sweep and of a store: one size of one experiment."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

# The settings in which the experiments of one store may differ, in the order of their dimensions.
AXES = ("network", "patterns", "kappa")
_WORDS = {"network": "{}", "patterns": "{} patterns", "kappa": "kappa {:g}", "seed": "seed {}"}


class Case(NamedTuple):
    network: str
    patterns: str
    kappa: float
    N: int

    @classmethod
    def of(cls, settings: Mapping[str, Any], N: int) -> "Case":
        return cls(settings["network"], settings["patterns"], settings["kappa"], N)

    def settings(self, axes: Collection[str] = AXES) -> dict[str, Any]:
        return {axis: getattr(self, axis) for axis in AXES if axis in axes}

    def label(self, axes: Collection[str]) -> str:
        """What tells it from the others, where experiments differ along these axes.

        >>> Case("perceptron", "binary", 0.5, 9).label(["network", "kappa"])
        'N = 9 (perceptron, kappa 0.5)'
        """
        return f"N = {self.N}" + (f" ({in_words(self.settings(axes))})" if axes else "")


def in_words(settings: Mapping[str, Any]) -> str:
    """For messages, with the names that flags take."""
    return ", ".join(_WORDS[key].format(it) for key, it in settings.items())
