"""Finding a store, and telling it what this capsweep may keep in it."""

import time
import warnings

from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, find_store, load_store
from ...workers.measures import STORED
from ...workers.model.experiment import Experiment
from ..errors import checking_input

SCHEMA = Schema(Experiment().identity, {name: it.variables for name, it in STORED.items()})


def load(store: StoreLike) -> Store:
    with checking_input():
        location = Location(store)
        found = find_store(location, SCHEMA)
        if found is None and location.path and location.path.is_dir():
            time.sleep(0.2)  # A run may be creating it this moment.
        return found or load_store(location, SCHEMA)


def warn_of_damage(store: Store, remedy: str = "repeat the run to compute them again") -> None:
    for line in store.damage():
        warnings.warn(f"{line}; {remedy}", RuntimeWarning, stacklevel=3)
