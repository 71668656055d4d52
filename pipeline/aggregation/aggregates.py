"""The root of a store, derived from its per-sample groups."""

import xarray as xr

from ...common.cases import Case
from ...storage.sweep_store.store import Store
from .labels import labelled
from .summary import summarise
from .tally import Tally


class Aggregates:
    """Follows a surveyed store as it grows, reading each sample once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tallies: dict[Case, Tally] = {}

    def tally(self, case: Case) -> Tally:
        group = self._store.groups[case]
        if case not in self._tallies:
            self._tallies[case] = Tally(*case, self._store.schema.own, self._store.schema.hidden)
        self._tallies[case].catch_up(group)
        return self._tallies[case]

    def dataset(self) -> xr.Dataset:
        groups = self._store.groups
        root = summarise(
            {case: self.tally(case) for case in groups},
            sorted({alpha for group in groups.values() for alpha in group.ledger.alpha}),
            {case: group.ledger.cpu_seconds for case, group in groups.items()},
            axes=self._store.axes,
            estimates="part" not in self._store.attrs,
        )
        return labelled(root.assign_attrs(self._store.attrs))

    def publish(self) -> None:
        """Bring the stored root up to date with what is saved."""
        if not self._store.root_is_current():
            self._store.write_root(self.dataset())
