"""What a store may hold, as the pipeline declares it, and the format that this takes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ...common.cases import AXES, Case
from ...common.variables import Variable
from .names import SIZE_GROUP

THEORY = "theory"
P_COORDINATE = Variable("P", "int64", 0, "number of patterns")
# Root attributes: the settings that are dimensions, the experiment that the store held before it
# had any, and the record of the user's functions.
AXES_KEY, FIRST_EXPERIMENT_KEY, FUNCTIONS_KEY = "axes", "first_experiment", "functions"

# The fields of the identity, the measures and the features that each format knows. A reader would
# misread any other, so a store that holds one says a later format, which that reader refuses.
_KNOWN = {
    1: {"network", "patterns", "kappa", "seed", "stream_version"}
    | {"storable", "k_opt", "solutions", "min_errors", "overlap"}
}
_KNOWN[2] = (
    _KNOWN[1]
    | {"clusters", "density_of_states", "bethe_entropy", "p_bethe", "refined", "refined_control"}
    | {AXES_KEY, FUNCTIONS_KEY, "even branches", "shared inputs", "two sides"}
)


def format_for(names: Iterable[str]) -> int:
    """The earliest format that has these fields, measures and features."""
    used = set(names)
    return min((it for it, known in _KNOWN.items() if used <= known), default=len(_KNOWN) + 1)


def axes_in(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(axis for axis in AXES if axis in str(attrs.get(AXES_KEY, "")).split())


class Schema(NamedTuple):
    # The root attributes that say which experiment a store holds, with their defaults.
    identity: Mapping[str, Any]
    # By measure.
    variables: Mapping[str, tuple[Variable, ...]]
    # The long name of each array that the root may hold.
    aggregates: Mapping[str, str]
    # What a case has that format 1 does not know.
    features: Callable[[Case], Iterable[str]]
    # Of the user's own functions.
    function_names: frozenset[str]
    function_record: str | None
    # Gives this schema together with the functions of another such record, or refuses them.
    including: Callable[[str | None], "Schema"]

    @property
    def repeated(self) -> list[str]:
        """The root attributes that each group of samples repeats."""
        versions = "format_version", "capsweep_version"
        return [*self.identity, *versions, "part", AXES_KEY, FIRST_EXPERIMENT_KEY, FUNCTIONS_KEY]

    def reserves(self, path: str) -> bool:
        """Whether capsweep writes a node of this name. Any other is the user's."""
        top, _, name = path.partition("/")
        if SIZE_GROUP.fullmatch(top):
            variables = (it.name for measure in self.variables.values() for it in measure)
            return name in ("", P_COORDINATE.name, *variables)
        return top == THEORY or path in self.aggregates

    @property
    def newest_format(self) -> int:
        return format_for([*self.identity, *self.variables.keys() - self.function_names])

    def attributes(self, identity: Mapping[str, Any]) -> dict[str, Any]:
        """Of a new store. A later field is left out at its default, so that format 1 will do."""
        kept = {
            key: value
            for key, value in identity.items()
            if key in _KNOWN[1] or value != self.identity[key]
        }
        if varied := [axis for axis in AXES if axis not in identity]:
            kept[AXES_KEY] = " ".join(varied)
        return kept | {"format_version": format_for(kept)}
