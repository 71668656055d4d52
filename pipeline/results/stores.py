"""Finding a store, and telling it what this capsweep may keep in it."""

import time
import warnings
from collections.abc import Iterable

from ...common.variables import Row
from ...storage.sweep_store.location import Location, StoreLike
from ...storage.sweep_store.schema import Schema
from ...storage.sweep_store.store import Store, find_store
from ...workers.measures import MEASURES, OWN, YIELDING
from ..aggregation.statistics import STATISTICS
from ..aggregation.variables import FORMER_ROOT, ROOT, ROOT_COORDS, own_root
from ..errors import checking_input


def _claims(measure: str) -> set[str]:
    """The names of its arrays and of their dimensions, in the groups and in the root."""
    variables, names = MEASURES[measure].variables, {measure}
    names |= {variable.marks.name for variable in variables if variable.may_be_undefined}
    names |= {name for variable in variables for name in (variable.name, *variable.dims(None)[1:])}
    for statistic in (statistic for statistic in STATISTICS if measure in statistic.reads):
        names |= {each.name for each in statistic.variables + statistic.coordinates}
    return names


SCHEMA = Schema(
    {name: measure.variables for name, measure in MEASURES.items()},
    {name: variable.long_name for name, variable in (ROOT | ROOT_COORDS).items()},
    own_root,
    FORMER_ROOT,
    {name: _claims(name) for name in MEASURES},
    YIELDING,
)


def anonymous(rows: Iterable[Row], store: Store) -> tuple[Row, ...]:
    """As the model of the cost takes them."""
    return tuple(Row(OWN, row.P) if row.measure in store.schema.own else row for row in rows)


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
