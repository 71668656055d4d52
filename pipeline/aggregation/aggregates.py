"""The root of a store, derived from its per-sample groups."""

import xarray as xr

from ...storage.sweep_store.store import Store
from ...workers.model.experiment import Experiment
from .summary import summarise
from .tally import Tally


class Aggregates:
    """Follows a surveyed store as it grows, reading each sample once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tallies: dict[int, Tally] = {}

    def tally(self, N: int) -> Tally:
        if N not in self._tallies:
            self._tallies[N] = Tally(Experiment.of(self._store.attrs), N)
        self._tallies[N].catch_up(self._store.groups[N])
        return self._tallies[N]

    def dataset(self) -> xr.Dataset:
        groups = self._store.groups
        root = summarise(
            {N: self.tally(N) for N in groups},
            sorted({alpha for group in groups.values() for alpha in group.ledger.alpha}),
            {N: group.ledger.cpu_seconds for N, group in groups.items()},
            estimates="part" not in self._store.attrs,
        )
        return root.assign_attrs(self._store.attrs)

    def publish(self) -> None:
        """Bring the stored root up to date with what is saved."""
        if not self._store.root_is_current():
            self._store.write_root(self.dataset())
