"""Reading the metadata of a store that other programs may have copied, edited or added to.

A node's own `zarr.json` decides what it is. The root's consolidated entry wins only where that
copy is lost, or is one that a commit of capsweep's had yet to bring up to date.
"""

import json
from typing import Any

from ...common.experiment import OPTIONAL, PARAMETERS_KEY
from .catalog import METADATA, Catalog, Document, as_json, axes, group_document, long_name
from .ledger import Ledger
from .location import TEMPORARY, Location
from .names import SIZE_GROUP
from .schema import FORMAT, THEORY, VERSIONS, Schema, axes_in, repeated

_ARRAY_FIELDS = {"shape", "data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "codecs"}

Nodes = dict[str, Document]


def read_catalog(location: Location, schema: Schema, *, whole: bool) -> Catalog | None:
    """None where there is nothing yet; a ValueError where there is something else.

    A reader needs the own metadata of the samples alone, and a writer the `whole` of it.
    """
    if location.path and location.path.exists() and not location.path.is_dir():
        raise ValueError(f"{location} is a file, not a capsweep store: give another path")
    location.connect()
    written = location.get([METADATA])
    attrs, listed = _root(written)
    if attrs.get("format_version") in range(1, FORMAT + 1):
        schema = schema.of_store(_with_new_names_free(attrs))
    own, present = _walk(location, listed, whole or not listed)
    if not written and not present:
        return None
    if (again := location.get([METADATA])) != written and _root(again)[1]:
        # A writer is at work, so the copies may be ahead of the first root, or behind the second.
        (attrs, listed), own = _root(again), {}
    elif whole and present:
        listed = {
            path: node for path, node in listed.items() if path in present or schema.reserves(path)
        }
    nodes = _reconcile(listed, own, schema)
    attrs = _root_attributes(location, attrs, nodes, present, schema)
    if attrs["format_version"] not in range(1, FORMAT + 1):
        raise ValueError(
            f"{location} has format {attrs['format_version']}, from capsweep "
            f"{attrs['capsweep_version']}; this one reads format {FORMAT}: "
            "upgrade capsweep"
        )
    written |= {f"{path}/{METADATA}": as_json(node) for path, node in own.items()}
    for path in filter(SIZE_GROUP.fullmatch, nodes):
        nodes[path] = nodes[path] | {"attributes": _with_new_names_free(nodes[path]["attributes"])}
    return Catalog(location, _with_new_names_free(attrs), nodes, written, present)


def _with_new_names_free(attrs: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, an attribute such as `noise` could only be the user's."""
    taken = (*OPTIONAL, PARAMETERS_KEY) if attrs.get("format_version") in (1, 2) else ()
    return {f"user_{key}" if key in taken else key: value for key, value in attrs.items()}


def _root(objects: dict[str, bytes]) -> tuple[dict[str, Any], Nodes]:
    """The root's attributes, and its consolidated metadata."""
    root = _parse(objects.get(METADATA))
    listed = (root.get("consolidated_metadata") or {}).get("metadata", {})
    return root.get("attributes", {}), {
        path: node for path, entry in listed.items() if (node := _node(entry))
    }


def _walk(location: Location, listed: Nodes, whole: bool) -> tuple[Nodes, set[str]]:
    """Each node's own metadata, and every name that the groups hold."""
    own: Nodes = {}
    present: set[str] = set()
    groups = [""]
    while groups:
        paths = {
            f"{group}/{name}".lstrip("/")
            for group in groups
            for name in location.children(group)
            if name != METADATA and not TEMPORARY.fullmatch(name)
        }
        present |= paths
        paths |= {path for path in listed if path.rpartition("/")[0] in groups}
        paths = {path for path in paths if whole or SIZE_GROUP.fullmatch(path.partition("/")[0])}
        found, groups = location.get(f"{path}/{METADATA}" for path in paths), []
        for path in sorted(paths):
            node = _node(_parse(found.get(f"{path}/{METADATA}")))
            kind = (node or listed.get(path, {})).get("node_type")
            is_ours = SIZE_GROUP.fullmatch(path) or path == THEORY
            if kind == "group" and listed and path not in listed and not is_ours:
                continue  # Such as a backup that was put here: it stays out of the hierarchy.
            if node:
                own[path] = node
            if kind == "group" or (kind is None and is_ours):
                groups.append(path)
    return own, present


def _reconcile(listed: Nodes, own: Nodes, schema: Schema) -> Nodes:
    # The groups whose samples someone else has written.
    rewritten = {
        path.partition("/")[0]
        for path in listed.keys() & own.keys()
        if "sample" in axes(listed[path]) and schema.reserves(path)
        if not _lags(path, own[path], listed)
    }
    nodes = dict(listed)
    for path, copy in own.items():
        top, entry = path.partition("/")[0], listed.get(path)
        if entry is None:
            # The root's arrays are out of the metadata while they are replaced.
            if not (listed and schema.is_aggregate(path, long_name(copy))):
                nodes[path] = copy
            continue
        attributes = entry["attributes"] | copy["attributes"]
        if SIZE_GROUP.fullmatch(path):
            if top not in rewritten and "progress" in entry["attributes"]:
                attributes["progress"] = entry["attributes"]["progress"]
            nodes[path] = copy | {"attributes": attributes}
        elif SIZE_GROUP.fullmatch(top):
            lags = top not in rewritten and _lags(path, copy, listed)
            nodes[path] = copy | {"shape": entry["shape"]} if lags else copy
        else:
            nodes[path] = entry | {"attributes": attributes} if schema.reserves(path) else copy
    for parent in {path.rpartition("/")[0] for path in nodes} - {""}:
        nodes.setdefault(parent, group_document({}))
    return nodes


def _lags(path: str, copy: Document, listed: Nodes) -> bool:
    """Whether an array's own metadata is its entry in the root, or that before it last grew."""
    entry, mine, theirs = listed[path], axes(copy), axes(listed[path])
    if not mine or list(mine) != list(theirs):
        return False
    if any(copy[key] != entry[key] for key in _ARRAY_FIELDS - {"shape"}):
        return False
    if mine == theirs:
        return True
    ledger = Ledger.among(listed.get(path.partition("/")[0], {}).get("attributes", {})) or Ledger()
    largest_P = max((row.P or 0 for row, done in ledger.recorded.items() if done), default=0)
    least = theirs | {"sample": ledger.reach, "P": largest_P}
    return all(least[name] <= length <= theirs[name] for name, length in mine.items())


def _root_attributes(
    location: Location, attrs: dict[str, Any], nodes: Nodes, present: set[str], schema: Schema
) -> dict[str, Any]:
    """The group of each N repeats the root's attributes, in case those are lost or replaced."""
    if attrs.keys() >= set(VERSIONS):
        return attrs
    groups = [node["attributes"] for path, node in nodes.items() if SIZE_GROUP.fullmatch(path)]
    for group in groups:
        if group.keys() >= set(VERSIONS):
            shared = [key for key in repeated(group) if key in group and key not in axes_in(group)]
            return {key: group[key] for key in shared} | attrs
    if ".zgroup" in present:
        raise ValueError(
            f"{location} has Zarr format 2, and a capsweep store has format 3: give another path, "
            "or copy it with xarray, using drop_encoding() and to_zarr(..., zarr_format=3)"
        )
    if any(
        "/" in path and "sample" in axes(nodes[path]) for path in filter(schema.reserves, nodes)
    ):
        raise ValueError(
            f"{location} has lost the attributes that name its experiment: take them from any "
            "store with the same settings, by "
            "zarr.open_group(STORE).attrs.update(capsweep.open(OTHER).attrs)"
        )
    raise ValueError(f"{location} holds something that is no capsweep store: give another path")


def _parse(data: bytes | None) -> Document:
    try:
        document = json.loads(data or b"")
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _node(document: Document) -> Document | None:
    """None if this is damaged."""
    kind = document.get("node_type")
    if kind != "group" and not (kind == "array" and document.keys() >= _ARRAY_FIELDS):
        return None
    node = {key: value for key, value in document.items() if key != "consolidated_metadata"}
    return node | {"attributes": node.get("attributes") or {}}
