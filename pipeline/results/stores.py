"""Finding a store, and telling it what this capsweep may keep in it."""

import time
import warnings

from ...common.functions import MEASURE, FunctionRecord
from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, find_store
from ...workers.measures import MEASURES
from ..aggregation.variables import FORMER_ROOT, ROOT, ROOT_COORDS, own_root
from ..errors import checking_input

_ANY_MEASURE = FunctionRecord(MEASURE, {}, {}).variable("{name}")

SCHEMA = Schema(
    {name: measure.variables for name, measure in MEASURES.items()},
    {
        name: variable.long_name
        for name, variable in (ROOT | ROOT_COORDS | own_root([_ANY_MEASURE])).items()
    },
    FORMER_ROOT,
)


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
