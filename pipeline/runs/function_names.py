"""The names that a new function of a user's, or a parameter, may not bring into a store.

Case does not count, since folders on macOS and Windows ignore it, as our flags do.
"""

from collections.abc import Collection, Iterable

from ...common.ensembles import ENSEMBLES
from ...common.experiment import OPTIONAL
from ...storage.sweep_store.schema import THEORY, Schema, repeated
from ...workers.own.signatures import OF_THE_CELL
from ..aggregation.statistics import STATISTICS

# Every root has the variables of these.
_ALWAYS_HELD = {name for each in STATISTICS if each.is_always_in_root for name in each.reads}


def check_function(name: str, schema: Schema, settings: Collection[str]) -> None:
    """Refuse one, already in the schema, that needs a name in use. These `settings` are in use."""
    subject, reserved = f"the function {name}", schema.built_in.keys() - schema.yielding
    others = schema.functions.keys() - {name}
    if name not in schema.own:  # The name of an ensemble is only a label.
        _refuse(subject, [name], {*ENSEMBLES, *reserved}, others)
        return
    measures, indices = others & schema.own.keys(), schema.indices_of(name)
    theirs = others.union(schema.parameters, *map(schema.names_of, measures))
    ours = _ours(schema, reserved) - set(OPTIONAL).difference(settings)
    _refuse(subject, sorted(schema.names_of(name) - indices), {*ENSEMBLES, *ours}, theirs)
    arrays = [array.name for each in schema.own[name] for array in (each, each.marks)]
    for index, array in enumerate(arrays):
        _refuse(subject, [array], set(), set(arrays[:index]))
    # Series may share an index.
    theirs -= set().union(*map(schema.indices_of, measures))
    theirs |= {variable.name for variable in schema.own[name]}
    _refuse(f"the index of a Series of {name}", indices, _of_dimensions(schema), theirs)


def check_parameters(schema: Schema) -> None:
    ours = {*_of_dimensions(schema), *repeated({}), *OF_THE_CELL, "xi", "store", "progress"}
    for name in schema.parameters:
        _refuse(f"the parameter {name}", [name], ours, {*schema.parameters} - {name})


def _ours(schema: Schema, measures: Iterable[str]) -> set[str]:
    """The names that every store has, and those of these measures."""
    claimed = {name for names in schema.claims.values() for name in names}
    always = {*schema.root.keys() - claimed, "sample", "cheap_sample"}
    return always.union(*(schema.claims[measure] for measure in measures))


def _of_dimensions(schema: Schema) -> set[str]:
    """Those that a dimension may not have. One that has any other of ours hides that measure."""
    return {*_ours(schema, _ALWAYS_HELD), THEORY, *schema.former_root}


def _refuse(subject: str, wanted: Iterable[str], ours: set[str], theirs: set[str]) -> None:
    by_lower_case = {word.lower(): word for word in (*ours, *theirs)}
    for word in wanted:
        if other := by_lower_case.get(word.lower()):
            whose = "yours already" if other in theirs else "capsweep's"
            case = "" if other == word else f" but for its case ({other})"
            raise ValueError(
                f"{subject} would give {word}, a name that is {whose}{case}: rename it"
            )
