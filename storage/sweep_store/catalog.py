"""The Zarr metadata of a store.

The root's `zarr.json` holds all of it, consolidated, so one atomic write changes every shape at
once. The `zarr.json` of each node is a copy, for readers that ignore consolidated metadata.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .location import Location

METADATA = "zarr.json"

Document = dict[str, Any]


def group_document(attributes: dict[str, Any]) -> Document:
    return {"zarr_format": 3, "node_type": "group", "attributes": attributes}


def long_name(document: Document) -> str | None:
    return document["attributes"].get("long_name")


def axes(document: Document) -> dict[str, int]:
    """The length of each named dimension of an array. A group has none."""
    names = document.get("dimension_names") or ()
    return dict(zip(names, document.get("shape", ()), strict=False))


@dataclass
class Catalog:
    location: Location
    attrs: dict[str, Any]
    nodes: dict[str, Document] = field(default_factory=dict)
    # By key, each `zarr.json` as it was read or last written.
    written: dict[str, bytes] = field(default_factory=dict)
    # The names in the groups, be they nodes or not.
    present: set[str] = field(default_factory=set)

    def arrays(self, group: str) -> dict[str, Document]:
        """The arrays directly in a group, by name. The root's own name is empty."""
        return {
            path.rpartition("/")[2]: document
            for path, document in self.nodes.items()
            if path.rpartition("/")[0] == group and document["node_type"] == "array"
        }

    def forget(self, paths: Iterable[str]) -> None:
        """Take these nodes out of the root's metadata, at the next commit."""
        for path in paths:
            self.nodes.pop(path, None)
            self.written.pop(f"{path}/{METADATA}", None)
            self.present.discard(path)

    def remove(self, path: str) -> None:
        """Delete an array's chunks and metadata now, and forget it."""
        self.location.delete_folder(path)
        self.forget([path])

    def commit(self) -> None:
        """Write whatever differs from what is in the store, the root first."""
        copies = {f"{path}/{METADATA}": as_json(node) for path, node in self.nodes.items()}
        for objects in {METADATA: _consolidate(self.attrs, self.nodes)}, copies:
            changed = {key: data for key, data in objects.items() if self.written.get(key) != data}
            self.location.put(changed)
            self.written |= changed


def _consolidate(attrs: dict[str, Any], nodes: dict[str, Document]) -> bytes:
    """The root's `zarr.json`."""

    def holding(group: Document, members: dict[str, Document]) -> Document:
        inline = {"kind": "inline", "must_understand": False, "metadata": members}
        return group | {"consolidated_metadata": inline}

    # Zarr expects the members of one group to stand together.
    ordered = sorted(nodes.items(), key=lambda item: (item[0].count("/"), item[0]))
    members = {
        path: node if node["node_type"] == "array" else holding(node, {}) for path, node in ordered
    }
    return as_json(holding(group_document(attrs), members))


def as_json(document: Document) -> bytes:
    return json.dumps(document).encode()
