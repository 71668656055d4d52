"""The Zarr metadata of a store.

The root's `zarr.json` holds all of it, consolidated, so one atomic write changes every shape at
once. The `zarr.json` of each node is a copy, for readers that ignore consolidated metadata.
"""

import json
import re
from typing import Any

from .location import Location

METADATA = "zarr.json"
SIZE_GROUP = re.compile(r"N(\d+)")

Document = dict[str, Any]


def group_document(attributes: dict[str, Any]) -> Document:
    return {"zarr_format": 3, "node_type": "group", "attributes": attributes}


class Catalog:
    def __init__(
        self, location: Location, attrs: dict[str, Any], nodes: dict[str, Document], *, exists: bool
    ) -> None:
        self.location = location
        self.attrs = attrs
        self.nodes = nodes
        self.exists = exists
        self._written: dict[str, bytes] | None = None

    def arrays(self, group: str) -> dict[str, Document]:
        """The arrays directly in a group, by path. The root's name is empty."""
        return {
            path: document
            for path, document in self.nodes.items()
            if path.rpartition("/")[0] == group and document["node_type"] == "array"
        }

    def commit(self) -> None:
        """Write whatever differs from what is in the store, the root first."""
        copies = {f"{path}/{METADATA}": _encode(node) for path, node in self.nodes.items()}
        if self._written is None:
            self._written = self.location.get([METADATA, *copies])
        for objects in {METADATA: consolidate(self.attrs, self.nodes)}, copies:
            changed = {key: it for key, it in objects.items() if self._written.get(key) != it}
            self.location.put(changed)
            self._written |= changed
        self.exists = True


def consolidate(attrs: dict[str, Any], nodes: dict[str, Document]) -> bytes:
    """The root's `zarr.json`."""

    def holding(group: Document, members: dict[str, Document]) -> Document:
        inline = {"kind": "inline", "must_understand": False, "metadata": members}
        return group | {"consolidated_metadata": inline}

    # Zarr expects the members of one group to stand together.
    ordered = sorted(nodes.items(), key=lambda item: (item[0].count("/"), item[0]))
    members = {path: it if it["node_type"] == "array" else holding(it, {}) for path, it in ordered}
    return _encode(holding(group_document(attrs), members))


def read_catalog(location: Location, newest_format: int) -> Catalog | None:
    """None where there is nothing yet; a ValueError where there is something else."""
    if location.path and location.path.exists() and not location.path.is_dir():
        raise ValueError(f"{location} is a file, not a capsweep store: give another path")
    root = _read_root(location)
    if root is None:
        # A writer that was killed at its first write leaves a temporary file and no more.
        names = [name for name in location.children() if name and not name.endswith(".partial")]
        if not names:
            return None
        root = _read_root(location) or _recover_root(location, names)
    attrs = root.get("attributes", {})
    if not {"format_version", "capsweep_version"} <= attrs.keys():
        raise ValueError(f"{location} holds something that is no capsweep store: give another path")
    if attrs["format_version"] not in range(1, newest_format + 1):
        raise ValueError(
            f"{location} has format {attrs['format_version']}, from capsweep "
            f"{attrs['capsweep_version']}; this one reads format {newest_format}: upgrade capsweep"
        )
    nodes = (root.get("consolidated_metadata") or {}).get("metadata") or _read_copies(location)
    for node in nodes.values():
        node.pop("consolidated_metadata", None)
    return Catalog(location, attrs, nodes, exists=True)


def _read_root(location: Location) -> Document | None:
    return _decode(location.get([METADATA]).get(METADATA, b""))


def _recover_root(location: Location, names: list[str]) -> Document:
    """The group of each N repeats the root's attributes, in case those are lost."""
    keys = [f"{name}/{METADATA}" for name in names if SIZE_GROUP.fullmatch(name)]
    for group in filter(None, map(_decode, location.get(keys).values())):
        attrs = group.get("attributes", {})
        return group_document({key: attrs[key] for key in attrs if key not in ("N", "progress")})
    return {}


def _read_copies(location: Location) -> dict[str, Document]:
    """The per-sample groups from their own metadata. All the rest can be derived again."""
    groups = filter(SIZE_GROUP.fullmatch, location.children())
    keys = [key for group in groups for key in location.keys(group) if key.endswith(METADATA)]
    found = {key.rpartition("/")[0]: _decode(data) for key, data in location.get(keys).items()}
    return {path: node for path, node in found.items() if node and found.get(path.split("/")[0])}


def _encode(document: Document) -> bytes:
    return json.dumps(document, allow_nan=False).encode()


def _decode(data: bytes) -> Document | None:
    try:
        document = json.loads(data)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None
