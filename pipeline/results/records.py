"""Whether the stores of a merge can be shown to hold the same functions of the user's."""

from collections.abc import Sequence

from ...common.functions import FunctionRecord, from_text
from ...storage.sweep_store.schema import FUNCTIONS_KEY
from ...storage.sweep_store.store import Store
from ..errors import InputError


def require_same_functions(stores: Sequence[Store]) -> None:
    """A merge has no function to call, so it has only the stores' records to go by."""
    # By name: the first store that has the function, and all that the stores so far know of it.
    known: dict[str, tuple[Store, FunctionRecord]] = {}
    for store in stores:
        for name, record in from_text(store.attrs.get(FUNCTIONS_KEY)).items():
            first, joined = known.setdefault(name, (store, record))
            if first.location.name == store.location.name:
                continue
            if difference := joined.difference(record):
                raise InputError(
                    f"{first.location} and {store.location} hold two functions called {name}: "
                    f"{difference}. Run the sweep with --recompute {name} on the outdated store, "
                    "and merge again"
                )
            if not (joined.parts and record.parts):
                raise InputError(
                    f"{(store if joined.parts else first).location} does not know the code of the "
                    f"function {name}, as capsweep 0.1 kept none: repeat the run on each such "
                    "store, which checks its values and records the code, and merge again"
                )
            known[name] = first, joined.joined(record)
