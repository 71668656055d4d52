"""The unit of a sweep and of a store: one size of one experiment."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from .experiment import SETTINGS, Experiment


class Case(NamedTuple):
    experiment: Experiment
    N: int

    def settings(self, axes: Collection[str] | None = None) -> dict[str, Any]:
        """By default on all axes."""
        values = self.experiment.axes
        return {axis: values[axis] for axis in values if axes is None or axis in axes}

    def along(self, dim: str) -> Any:
        """Its label on a dimension, which is N or a setting."""
        return self.N if dim == "N" else self.experiment.values[dim]

    def label(self, axes: Collection[str]) -> str:
        """What tells it from the others, where experiments differ along these axes.

        >>> Case(Experiment("perceptron", kappa=0.5), 9).label(["network", "kappa"])
        'N = 9 (perceptron, kappa 0.5)'
        """
        return f"N = {self.N}" + (f" ({in_words(self.settings(axes))})" if axes else "")


def grid_of(cases: Collection[Case], dims: Iterable[str]) -> dict[str, list]:
    """The sorted labels that these cases have on each dimension."""
    return {dim: sorted({case.along(dim) for case in cases}) for dim in dims}


def in_words(settings: Mapping[str, Any]) -> str:
    """For messages, with the names that flags take."""
    texts = {
        key: f"{value:g}" if isinstance(value, float) else value for key, value in settings.items()
    }
    forms = {key: setting.words for key, setting in SETTINGS.items() if setting.words}
    return ", ".join(forms.get(key, f"{key} {{}}").format(texts[key]) for key in texts)
