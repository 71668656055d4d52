"""Finding a store, and telling it what this capsweep may keep in it."""

import time
import warnings
from collections.abc import Iterator

from ...common.cases import Case
from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, find_store
from ...workers.measures import MEASURES
from ...workers.model.experiment import Experiment
from ...workers.model.networks import parse_network
from ..aggregation.variables import ROOT, ROOT_COORDS, own_root
from ..errors import checking_input
from .records import MEASURE, Records, from_text, joined, to_text


def schema_with(records: Records) -> Schema:
    """Ours, and that of these functions of the user's."""
    ours = {name: it.variables for name, it in MEASURES.items()}
    own = {name: it.variable(name) for name, it in records.items() if it.kind == MEASURE}
    built_in = [variable for each in ours.values() for variable in each]
    names = {"sample", "cheap_sample", *ROOT, *ROOT_COORDS, *(it.name for it in built_in)}
    names |= {it.axis.name for it in (*built_in, *own.values()) if it.axis}
    names |= {dim for it in own_root(own.values()).values() for dim in it.dims}
    for name, variable in own.items():
        if taken := names & {name, *own_root([variable])}:
            raise ValueError(
                f"the function {name} would give {min(taken)}, a name that is capsweep's: rename it"
            )
    return Schema(
        Experiment().identity,
        ours | {name: (it,) for name, it in own.items()},
        {name: it.long_name for name, it in (ROOT | ROOT_COORDS | own_root(own.values())).items()},
        _features,
        frozenset(records),
        to_text(records),
        lambda text: schema_with(joined(records, from_text(text))),
    )


def _features(case: Case) -> Iterator[str]:
    network = parse_network(case.network)
    if network.branch_size(case.N) % 2 == 0:
        yield "even branches"
    if network.shares_inputs:
        yield "shared inputs"
    if network.is_two_sided:
        yield "two sides"


SCHEMA = schema_with({})


def load(store: StoreLike, *, root_will_do: bool = False) -> Store:
    with checking_input():
        location = Location(store)
        found = find_store(location, SCHEMA)
        if found is None and location.path and location.path.is_dir():
            time.sleep(0.2)  # A run may be creating it this moment.
            found = find_store(location, SCHEMA)
        if found is None:
            raise ValueError(
                f"there is no store at {location}: check the name, or use capsweep run"
            )
        if not (root_will_do and "alpha_N" in found.catalog.nodes):
            found.require_samples()
        return found


def warn_of_damage(store: Store, remedy: str = "repeat the run to compute them again") -> None:
    for line in store.damage():
        warnings.warn(f"{line}; {remedy}", RuntimeWarning, stacklevel=3)
