"""What a store may hold, as the pipeline declares it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...common.alphabets import Alphabet
from ...common.experiment import AXES, PARAMETERS_KEY, Experiment, parameters_in
from ...common.forms import own_variables
from ...common.functions import MEASURE, Records, from_text, joined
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

# The long name of each array, by its name.
_LongNames = Mapping[str, str]


def axes_in(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    named = str(attrs.get(AXES_KEY, "")).split()
    return tuple(axis for axis in possible_axes(attrs) if axis in named)


def possible_axes(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    return *AXES, *parameters_in(attrs)


def repeated(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    """The root attributes that each group of samples repeats."""
    ours = *VERSIONS, "part", AXES_KEY, FIRST_EXPERIMENT_KEY, FUNCTIONS_KEY, PARAMETERS_KEY
    return *IDENTITY, *ours, *parameters_in(attrs)


@dataclass(frozen=True)
class Schema:
    # The per-sample variables of each built-in measure.
    built_in: Mapping[str, tuple[Variable, ...]]
    # The arrays that the root may hold, and those that it has for variables and parameters of the
    # user's.
    root: _LongNames
    own_root: Callable[[Iterable[Variable], Iterable[str]], _LongNames]
    # The long names that root arrays had in earlier formats, where they are gone or have another.
    former_root: _LongNames
    # By built-in measure: all names that only it brings into a store.
    claims: Mapping[str, Collection[str]]
    # The built-in measures whose names a user's function may take.
    yielding: Collection[str]
    functions: Records = field(default_factory=dict)
    parameters: tuple[str, ...] = ()

    def including(self, functions: Records) -> "Schema":
        """With these functions of the user's too. Refuses one that differs from its namesake."""
        return replace(self, functions=joined(functions, self.functions))

    def of_store(self, attrs: Mapping[str, Any]) -> "Schema":
        """With the functions and parameters that a store's attributes name."""
        records = from_text(attrs.get(FUNCTIONS_KEY))
        return replace(self.including(records), parameters=parameters_in(attrs))

    def of_weights(self, alphabet: Alphabet) -> "Schema":
        """For one experiment. A value of its weights cannot also mean "not computed"."""
        if 0 not in alphabet.values:
            return self
        built_in = {
            measure: tuple(each._replace(fill=each.other_fill or each.fill) for each in variables)
            for measure, variables in self.built_in.items()
        }
        return replace(self, built_in=built_in)

    @cached_property
    def own(self) -> dict[str, tuple[Variable, ...]]:
        """The variables of each measure of the user's."""
        records = self.functions.items()
        return own_variables({name: each.forms for name, each in records if each.kind == MEASURE})

    def names_of(self, measure: str) -> set[str]:
        """All that one of the user's brings into a store."""
        variables = self.own[measure]
        names = {measure, *self.own_root(variables, ())}
        for variable in variables:
            names |= {variable.name, variable.marks.name, *variable.dims(None)[1:]}
        return names

    def indices_of(self, measure: str) -> set[str]:
        """The dimensions that its Series bring."""
        axes = (variable.axis for variable in self.own[measure])
        return {axis.in_root for axis in axes if axis and axis.labels}

    @cached_property
    def hidden(self) -> dict[str, str]:
        """The built-in measures that need a name of the user's, and that name."""
        dims = [*self.parameters, *(dim for each in self.own for dim in self.indices_of(each))]
        names = [*dims, *(name for each in self.own for name in sorted(self.names_of(each)))]
        found = {}
        for measure, claims in self.claims.items():
            needed = {claim.lower() for claim in claims}
            theirs = names if measure in self.yielding else dims
            if taken := [name for name in theirs if name.lower() in needed]:
                found[measure] = taken[0]
        return found

    @cached_property
    def variables(self) -> dict[str, tuple[Variable, ...]]:
        """By measure."""
        ours = {name: each for name, each in self.built_in.items() if name not in self.hidden}
        return ours | self.own

    @cached_property
    def arrays(self) -> list[Variable]:
        """All that a group may hold along `sample`."""
        declared = [variable for variables in self.variables.values() for variable in variables]
        return [*declared, *(each.marks for each in declared if each.may_be_undefined)]

    @cached_property
    def aggregates(self) -> dict[str, str]:
        """The long name of each array that the root may hold."""
        own = (variable for variables in self.own.values() for variable in variables)
        return {**self.root, **self.own_root(own, self.parameters)}

    def is_aggregate(self, name: str, long_name: str | None) -> bool:
        """Whether a root array is capsweep's, and not one of the user's that has the same name."""
        return long_name in (self.aggregates.get(name, False), self.former_root.get(name, False))

    def reserves(self, path: str) -> bool:
        """Whether capsweep writes a node of this name. Any other is the user's."""
        top, _, name = path.partition("/")
        if SIZE_GROUP.fullmatch(top):
            return name in ("", P_COORDINATE.name, *(variable.name for variable in self.arrays))
        return top == THEORY or path in self.aggregates or path in self.former_root

    def require_visible(self, measures: Iterable[str]) -> None:
        """Refuse to put these built-in measures in one store with a name that they need."""
        for measure in sorted(self.hidden.keys() & set(measures)):
            raise ValueError(
                f"the name {self.hidden[measure]} is needed both by capsweep's measure {measure} "
                "and by a function of yours: rename yours, or keep the two in separate stores"
            )


def new_attributes(identity: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that this identity leaves open are the new store's dimensions."""
    varied = " ".join(axis for axis in possible_axes(identity) if axis not in identity)
    return {**identity, **({AXES_KEY: varied} if varied else {})}
