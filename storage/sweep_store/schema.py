"""What a store may hold, as the pipeline declares it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...common.experiment import AXES, Experiment
from ...common.functions import MEASURE, Records, joined, undefined_marks
from ...common.variables import Variable
from .names import SIZE_GROUP

# The format that is written. All earlier ones are read.
FORMAT = 3
THEORY = "theory"
P_COORDINATE = Variable("P", "int64", 0, "number of patterns")
# Root attributes: the settings that are dimensions, the experiment that the store held before it
# had any, and the record of the user's functions.
AXES_KEY, FIRST_EXPERIMENT_KEY, FUNCTIONS_KEY = "axes", "first_experiment", "functions"
# The root attributes that say which experiment a store holds, with their defaults.
IDENTITY = Experiment().identity
VERSIONS = "format_version", "capsweep_version"
# The root attributes that each group of samples repeats.
REPEATED = *IDENTITY, *VERSIONS, "part", AXES_KEY, FIRST_EXPERIMENT_KEY, FUNCTIONS_KEY


def axes_in(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(axis for axis in AXES if axis in str(attrs.get(AXES_KEY, "")).split())


@dataclass(frozen=True)
class Schema:
    # The per-sample variables of each built-in measure.
    built_in: Mapping[str, tuple[Variable, ...]]
    # The long name of each array that the root may hold. With "{name}" in it, an entry stands for
    # one array for each measure of the user's.
    root: Mapping[str, str]
    # The long names that root arrays had in earlier formats, where they are gone or have another.
    former_root: Mapping[str, str]
    functions: Records = field(default_factory=dict)

    def including(self, functions: Records) -> "Schema":
        """With these functions of the user's too. Refuses one that differs from its namesake."""
        return replace(self, functions=joined(functions, self.functions))

    @cached_property
    def own(self) -> dict[str, Variable]:
        """The variable of each measure of the user's."""
        records = sorted(self.functions.items())
        return {name: record.variable(name) for name, record in records if record.kind == MEASURE}

    @cached_property
    def variables(self) -> dict[str, tuple[Variable, ...]]:
        """By measure."""
        return {**self.built_in, **{name: (variable,) for name, variable in self.own.items()}}

    @cached_property
    def marks(self) -> dict[str, Variable]:
        """By the name of a user's measure, the array that says where that is undefined."""
        return {name: undefined_marks(name) for name in self.own}

    @cached_property
    def arrays(self) -> list[Variable]:
        """All that a group may hold along `sample`."""
        declared = (variable for variables in self.variables.values() for variable in variables)
        return [*declared, *self.marks.values()]

    @cached_property
    def aggregates(self) -> dict[str, str]:
        """The long name of each array that the root may hold."""
        ours = {array: text for array, text in self.root.items() if "{name}" not in array}
        return ours | {
            array: text for name in self.own for array, text in self.aggregates_of(name).items()
        }

    def is_aggregate(self, name: str, long_name: str | None) -> bool:
        """Whether a root array is capsweep's, and not one of the user's that has the same name."""
        return long_name in (self.aggregates.get(name, False), self.former_root.get(name, False))

    def aggregates_of(self, name: str) -> dict[str, str]:
        """Those of one measure of the user's."""
        return {
            array.replace("{name}", name): text.replace("{name}", name)
            for array, text in self.root.items()
            if "{name}" in array
        }

    def reserves(self, path: str) -> bool:
        """Whether capsweep writes a node of this name. Any other is the user's."""
        top, _, name = path.partition("/")
        if SIZE_GROUP.fullmatch(top):
            return name in ("", P_COORDINATE.name, *(variable.name for variable in self.arrays))
        return top == THEORY or path in self.aggregates or path in self.former_root


def new_attributes(identity: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that this identity leaves open are the new store's dimensions."""
    varied = " ".join(axis for axis in AXES if axis not in identity)
    return {**identity, **({AXES_KEY: varied} if varied else {})}
