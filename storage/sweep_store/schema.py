"""What a store may hold, as the pipeline declares it, and the format that this takes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...common.variables import Variable

SIZE_GROUP = re.compile(r"N([1-9]\d*)")
THEORY = "theory"
P_COORDINATE = Variable("P", "int64", 0, "number of patterns")

# The fields of the identity and the measures that each released format knows. A reader would
# misread any other, so a store that holds one says a later format, which that reader refuses.
_RELEASED = {
    1: {"network", "patterns", "kappa", "seed", "stream_version"}
    | {"storable", "k_opt", "solutions", "min_errors", "overlap"}
}
_RELEASED[2] = _RELEASED[1] | {"clusters", "bethe_entropy", "p_bethe", "refined", "refined_control"}


def format_for(names: Iterable[str]) -> int:
    """The earliest format that has these fields and measures."""
    used = set(names)
    return min((it for it, known in _RELEASED.items() if used <= known), default=len(_RELEASED) + 1)


class Schema(NamedTuple):
    # The root attributes that say which experiment a store holds, with their defaults.
    identity: Mapping[str, Any]
    # By measure.
    variables: Mapping[str, tuple[Variable, ...]]
    # The long name of each array that the root may hold.
    aggregates: Mapping[str, str]

    @property
    def repeated(self) -> list[str]:
        """The root attributes that the group of each N repeats."""
        return [*self.identity, "format_version", "capsweep_version", "part"]

    def reserves(self, path: str) -> bool:
        """Whether capsweep writes a node of this name. Any other is the user's."""
        top, _, name = path.partition("/")
        if SIZE_GROUP.fullmatch(top):
            variables = (it.name for measure in self.variables.values() for it in measure)
            return name in ("", P_COORDINATE.name, *variables)
        return top == THEORY or path in self.aggregates

    @property
    def newest_format(self) -> int:
        return format_for([*self.identity, *self.variables])

    def attributes(self, identity: Mapping[str, Any]) -> dict[str, Any]:
        """Of a new store. A later field is left out at its default, so that format 1 will do."""
        kept = {
            key: value
            for key, value in identity.items()
            if key in _RELEASED[1] or value != self.identity[key]
        }
        return kept | {"format_version": format_for(kept)}
