"""A store: the per-sample groups of its experiments, and the root and theory derived from them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import xarray as xr

from ...common.cases import Case, grid_of
from ...common.experiment import PARAMETERS_KEY, Experiment, parameters_in
from ...common.functions import Records, to_text
from ...common.variables import Row
from .catalog import METADATA, Catalog, Document, axes, long_name
from .copies import read_whole
from .discovery import read_catalog
from .layout import cannot_write, in_the_way
from .location import TEMPORARY, Location
from .locking import require_writable, write_lock
from .names import case_named, experiment_name, group_name
from .samples import SampleGroup
from .schema import (
    AXES_KEY,
    FIRST_EXPERIMENT_KEY,
    FORMAT,
    FUNCTIONS_KEY,
    IDENTITY,
    THEORY,
    Schema,
    axes_in,
    new_attributes,
    possible_axes,
)
from .snapshots import Snapshot
from .spans import Spans

# Up to this many bytes of values, a quick survey of a local store still reads every chunk.
_QUICK_BYTES = 2**26


class Store:
    def __init__(self, catalog: Catalog, schema: Schema) -> None:
        self.catalog, self.location, self.attrs = catalog, catalog.location, catalog.attrs
        self.schema = schema.of_store(self.attrs)
        first, seed = self._first_experiment, self.identity["seed"]
        paths = {case: path for path in catalog.nodes if (case := case_named(path, first, seed))}
        groups = (SampleGroup(catalog, self.schema, paths[case], case) for case in sorted(paths))
        self.groups = {group.case: group for group in groups if group.exists}
        for case, group in self.groups.items():
            for key, value in (case.settings() | self.identity | {"N": case.N}).items():
                if (said := group.attrs.get(key, value)) != value:
                    raise ValueError(
                        f"{self.location} mixes experiments: its group {group.path} says "
                        f"{key}={said}, not {value}; move that group out of it, or "
                        "correct the attribute"
                    )
        self._root: Snapshot | None = None
        self._coordinates: set[str] = set()

    @property
    def axes(self) -> tuple[str, ...]:
        """The settings in which its experiments may differ."""
        return axes_in(self.attrs)

    @property
    def identity(self) -> dict[str, Any]:
        """What all its experiments share."""
        own = (PARAMETERS_KEY, *self.schema.parameters) if self.schema.parameters else ()
        defaults, varied = IDENTITY | dict.fromkeys(own), self.axes
        return {
            key: self.attrs.get(key, default)
            for key, default in defaults.items()
            if key not in varied
        }

    @property
    def _first_experiment(self) -> str | None:
        if self.axes:
            return self.attrs.get(FIRST_EXPERIMENT_KEY)
        return experiment_name(Experiment.of(self.identity).axes)

    @property
    def built_in_measures(self) -> set[str]:
        """Those that have been asked of it."""
        asked = {row.measure for group in self.groups.values() for row in group.ledger.asked}
        return asked - self.schema.own.keys()

    def require(self, identity: Mapping[str, Any], whose: str = "this run") -> None:
        """Refuse another experiment, showing both sides. What either side varies may differ."""
        if parameters_in(identity) != self.schema.parameters:
            mine, theirs = (
                f"the parameters {', '.join(names)}" if names else "no parameters"
                for names in (self.schema.parameters, parameters_in(identity))
            )
            raise ValueError(
                f"{self.location} has {mine}, but {whose} has {theirs}: all runs on a store give "
                "the same parameters, so give those or use another store"
            )
        differing = [
            key for key, value in self.identity.items() if identity.get(key, value) != value
        ]
        if differing:
            mine, theirs = (
                ", ".join(f"{key}={side[key]}" for key in differing)
                for side in (self.identity, identity)
            )
            can_vary = set(differing) <= set(possible_axes(self.attrs))
            raise ValueError(
                f"{self.location} holds another experiment: it has {mine}, but {whose} has "
                f"{theirs}; use the same settings or another store"
                + can_vary
                * ". To keep both in one store, first run it with a list of both values"
            )

    def as_if_holding(self, schema: Schema) -> "Store":
        """This store as it now stands in memory, but with the records of functions in `schema`."""
        for group in self.groups.values():
            group.describe()
        self.set_attribute(FUNCTIONS_KEY, None)
        return Store(self.catalog, schema)

    def require_samples(self) -> None:
        if not self.groups:
            raise ValueError(
                f"{self.location} is only a part of a store, without the groups of samples: use "
                "the whole store"
            )

    def require_own(self) -> None:
        """Refuse a store in which a write could destroy or garble someone else's work."""
        self.require_samples()
        for path in self.schema.aggregates.keys() & self.catalog.nodes.keys():
            if path not in self._aggregates():
                raise cannot_write(self.location, f"the name of its variable {path} is capsweep's")
        for group in self.groups.values():
            if group.layout.obstacle:
                raise cannot_write(self.location, group.layout.obstacle)

    def survey(self, *, quick: bool = False) -> None:
        """Find out which samples are there. A quick survey of a large store only lists chunks."""
        size = sum(
            spans.count * group.sample_bytes(row)
            for group in self.groups.values()
            for row, spans in group.ledger.recorded.items()
        )
        decode = not quick or (self.location.path is not None and size <= _QUICK_BYTES)
        for group in self.groups.values():
            group.survey(decode=decode)

    def damage(self) -> list[str]:
        """A line for each N that lost samples, as far as the survey could tell."""
        lines = []
        for group in self.groups.values():
            if lost := group.lost():
                (row, spans), *others = lost.items()
                more = f" and {len(others)} more rows" if others else ""
                lines.append(
                    f"{self.location} has a missing or damaged chunk: {group.label} lost samples "
                    f"{spans} of {row}{more}"
                )
        return lines

    def read_root(self) -> Snapshot | None:
        """The root as it was last written in full; None if it is torn, damaged or not there."""
        root = Snapshot.read(self.catalog, "", self._aggregates())
        expected = {group.ledger.root_checksum for group in self.groups.values()}
        intact = root and expected == {self._checksum(root)}
        has_all = self._root_axes().get("N") == len({case.N for case in self.groups})
        self._root = root if intact and has_all else None
        return self._root

    def _checksum(self, root: Snapshot) -> str:
        """A root that an earlier format derived never matches, and so is derived again.

        With several experiments, the root's shape does not tell whether it has them all.
        """
        experiments = f" {len(self.groups)} {self.attrs[AXES_KEY]}" if self.axes else ""
        return f"{root.checksum} {FORMAT}{experiments}"

    def _aggregates(self) -> dict[str, Document]:
        """The root's arrays, without the user's."""
        return {
            name: array
            for name, array in self.catalog.arrays("").items()
            if self.schema.is_aggregate(name, long_name(array))
        }

    def _root_axes(self) -> dict[str, int]:
        return {dim: n for array in self._aggregates().values() for dim, n in axes(array).items()}

    def root_is_current(self) -> bool:
        """Whether the root that was last read or written covers all that the groups hold."""
        return self._root is not None and all(
            group.ledger.root_current
            and all(group.ledger.recorded[row] == group.done[row] for row in group.ledger.asked)
            for group in self.groups.values()
        )

    def root_dataset(self) -> xr.Dataset:
        """The root that was last read or written."""
        assert self._root is not None
        return self._root.dataset()

    def read_theory(self) -> xr.Dataset | None:
        snapshot = Snapshot.read(self.catalog, THEORY, self.catalog.arrays(THEORY))
        try:
            return snapshot.dataset() if snapshot else None
        except (RuntimeError, ValueError):  # A damaged chunk: the curves can be computed again.
            return None

    # The rest is for the holder of the lock.

    def group(self, case: Case) -> SampleGroup:
        if case not in self.groups:
            path = group_name(case, self._first_experiment)
            if path in self.catalog.nodes:
                raise cannot_write(self.location, f"its {path} is not capsweep's")
            self.groups[case] = SampleGroup(self.catalog, self.schema, path, case)
        return self.groups[case]

    def widen(self, identity: Mapping[str, Any]) -> None:
        """Make dimensions of the settings that this identity leaves open."""
        if opened := self.identity.keys() - identity.keys():
            self.set_attribute(FIRST_EXPERIMENT_KEY, self._first_experiment)
            varied = (axis for axis in possible_axes(self.attrs) if axis in (*self.axes, *opened))
            self.set_attribute(AXES_KEY, " ".join(varied))
            for key in opened:
                self.set_attribute(key, None)

    def set_attribute(self, key: str, value: Any) -> None:
        """Set a root attribute, or remove it with None."""
        if self.attrs.get(key) != value:
            self._root = None
            self.attrs[key] = value
            if value is None:
                del self.attrs[key]

    def rows_from(self, function: str) -> dict[Case, list[Row]]:
        """The rows that rest on a function of the user's, as their measure or their patterns."""
        rows = {
            case: [
                row
                for row in group.ledger.asked
                if function in (row.measure, case.experiment.patterns)
            ]
            for case, group in self.groups.items()
        }
        return {case: found for case, found in rows.items() if found}

    def drop(self, functions: Collection[str], kept: Records) -> None:
        """Delete all values that rest on these functions, and keep only the records `kept`.

        The records go last, so whenever this is cut short, each value still has its own.
        """
        rows = {case: set[Row]() for case in self.groups}
        for function in functions:
            for case, found in self.rows_from(function).items():
                rows[case].update(found)
        # Its coordinates stay, as a user's variable may lie along them.
        doomed = [name for name, array in self._aggregates().items() if name not in axes(array)]
        self.catalog.forget(doomed)
        for case, group in self.groups.items():
            group.ledger.root_checksum = None
            group.ledger.recorded |= dict.fromkeys(rows[case], Spans())
        self._root = None
        self.commit()
        for case, group in self.groups.items():
            doomed += group.forget({row.measure for row in rows[case]})
        for path in doomed:
            self.catalog.remove(path)
        self.set_attribute(FUNCTIONS_KEY, to_text(kept))
        self.commit()

    def clear_debris(self) -> None:
        """Delete capsweep's unreadable chunks, and the temporary files of a killed writer."""
        self.location.delete(key for group in self.groups.values() for key in group.debris)
        if path := self.location.path:
            for file in path.rglob("*.partial"):
                key = file.relative_to(path).as_posix()
                node = key.rpartition("/")[0].partition("/c/")[0].removesuffix("/c")
                if TEMPORARY.fullmatch(file.name) and (not node or self.schema.reserves(node)):
                    self.location.delete([key])

    def require_free_grid(self) -> None:
        """New labels would shift under a user's variable along N, alpha or an experiment's axis."""
        pinned = {
            dim: path
            for path, node in self.catalog.nodes.items()
            if not self.schema.reserves(path)
            for dim in axes(node)
        }
        if dims := pinned.keys() & {"N", "alpha", *self.axes, *self._root_axes()}:
            alpha = {load for group in self.groups.values() for load in group.ledger.alpha}
            grid = {"alpha": sorted(alpha)} | grid_of(self.groups, ("N", *self.axes))
            kept = {
                dim for dim, labels in grid.items() if read_whole(self.catalog, dim) in (labels, [])
            }
            if kept != grid.keys() and (dim := min(dims - kept, default=None)):
                raise in_the_way(self.location, pinned[dim], dim)

    def commit(self) -> None:
        """Make the new shapes and ledgers known. Values may be saved only into known shapes."""
        self.require_free_grid()
        coordinates: dict[str, bytes] = {}
        for group in self.groups.values():
            coordinates |= group.describe()
        if METADATA not in self.catalog.written:
            self.catalog.commit()  # Nothing may precede the object that says what this is.
        found = self.location.get(coordinates.keys() - self._coordinates)
        new = {key: data for key, data in coordinates.items() if key not in self._coordinates}
        self.location.put({key: data for key, data in new.items() if found.get(key) != data})
        self._coordinates.update(new)
        self.catalog.commit()

    def write_root(self, dataset: xr.Dataset) -> None:
        """Replace the root by a dataset that was derived from all that is saved."""
        root = Snapshot.of(dataset.assign_attrs(self.attrs))
        previous, self._root = self._root, None
        root.write(self.catalog, "", self._aggregates(), previous)
        checksum = self._checksum(root)
        for group in self.groups.values():
            ledger = group.ledger
            ledger.recorded = {row: group.done[row] for row in ledger.asked}
            ledger.root_checksum, ledger.root_current = checksum, True
        self.commit()
        self._root = root

    def write_theory(self, dataset: xr.Dataset) -> None:
        Snapshot.of(dataset).write(self.catalog, THEORY, self.catalog.arrays(THEORY))
        self.catalog.commit()


def find_store(location: Location, schema: Schema) -> Store | None:
    catalog = read_catalog(location, schema, whole=False)
    return Store(catalog, schema) if catalog else None


def find_destination(location: Location, schema: Schema) -> Store | None:
    """The store, if it is safe to write to. Each write first checks that it is still this one."""
    require_writable(location)
    catalog = read_catalog(location, schema, whole=True)
    location.watch(METADATA, catalog.written.get(METADATA) if catalog else None)
    if catalog is None:
        return None
    store = Store(catalog, schema)
    store.require_own()
    return store


def check_destination(
    location: Location, schema: Schema, identity: Mapping[str, Any], whose: str
) -> None:
    """Refuse what `writing` would refuse, but before its lock has left a file behind."""
    if existing := find_destination(location, schema):
        existing.require(identity, whose)


@contextmanager
def writing(location: Location, schema: Schema, identity: Mapping[str, Any]) -> Iterator[Store]:
    """Lock and survey the store of these experiments. A new one exists from its first commit."""
    with write_lock(location):
        new = Catalog(location, new_attributes(identity))
        store = find_destination(location, schema) or Store(new, schema)
        store.require(identity)
        store.survey()
        if store.groups:
            store.read_root()
        store.widen(identity)
        if store.schema.functions:
            store.set_attribute(FUNCTIONS_KEY, to_text(store.schema.functions))
        for key, value in (store.identity | {"format_version": FORMAT}).items():
            store.set_attribute(key, value)  # An older store lacks the later settings.
        store.set_attribute("capsweep_version", version("capsweep"))
        yield store
