"""The names that a new function of a user's may not have.

Case does not count, since folders on macOS and Windows ignore it, as our flags do.
"""

from ...common.ensembles import ENSEMBLES
from ...common.functions import ENSEMBLE, undefined_marks
from ...storage.sweep_store.schema import Schema
from ..aggregation.variables import ROOT


def check_name(name: str, kind: str, schema: Schema) -> None:
    """Refuse a function whose name, or that of one of its arrays, is in use in this schema."""
    taken, wanted = [*ENSEMBLES, *schema.built_in, *schema.functions], [name]
    # The name of an ensemble is only a label.
    if kind != ENSEMBLE:
        wanted += [*schema.aggregates_of(name), undefined_marks(name).name]
        wanted += [f"{name}_entry", f"{name}_index"]
        taken += [*schema.aggregates, "cheap_sample", *(f"{other}_index" for other in schema.own)]
        taken += [dim for variable in ROOT.values() for dim in variable.dims]
        taken += [word for variable in schema.arrays for word in (variable.name, *variable.dims(1))]
    by_lower_case = {word.lower(): word for word in taken}
    for word in wanted:
        if other := by_lower_case.get(word.lower()):
            is_users = other.startswith(tuple(schema.functions))
            whose = "another function's" if is_users else "capsweep's"
            case = "" if other == word else f" but for its case ({other})"
            raise ValueError(
                f"the function {name} would give {word}, a name that is {whose}{case}: rename it"
            )
