"""Small derived datasets (the root, the theory curves), each written and read as a whole."""

import hashlib
import json
from dataclasses import dataclass
from operator import gt
from pathlib import PurePosixPath
from typing import Any

import xarray as xr
from zarr.buffer import default_buffer_prototype
from zarr.storage import MemoryStore

from .catalog import METADATA, Catalog, Document, consolidate, group_document
from .columns import chunk_shape
from .copies import MASKS, SCALES


@dataclass(frozen=True)
class Snapshot:
    """A dataset as Zarr objects, one chunk an array, with names relative to its group."""

    attrs: dict[str, Any]
    arrays: dict[str, Document]
    chunks: dict[str, bytes]

    @classmethod
    def of(cls, dataset: xr.Dataset) -> "Snapshot":
        dataset = dataset.drop_encoding()
        # Zarr 3 specifies strings of variable length only.
        dataset = dataset.assign(
            {
                name: variable.astype(object)
                for name, variable in dataset.variables.items()
                if variable.dtype.kind == "U"
            }
        )
        encoding = {
            name: {"chunks": tuple(max(1, length) for length in variable.shape)}
            for name, variable in dataset.variables.items()
        }
        buffers: dict[str, Any] = {}
        dataset.to_zarr(
            MemoryStore(buffers),
            zarr_format=3,
            consolidated=False,
            encoding=encoding,
            write_empty_chunks=True,
        )
        objects = {key: buffer.to_bytes() for key, buffer in sorted(buffers.items())}
        documents = {
            key.rpartition("/")[0]: json.loads(objects.pop(key))
            for key in list(objects)
            if key.endswith(METADATA)
        }
        return cls(documents.pop("")["attributes"], documents, objects)

    @classmethod
    def read(cls, catalog: Catalog, group: str, arrays: dict[str, Document]) -> "Snapshot | None":
        """These arrays of a group. None if any of it is missing, or is not one chunk."""
        prefix = _prefix(group)
        keys = [
            f"{prefix}{name}/c" + "/0" * len(document["shape"])
            for name, document in arrays.items()
            if 0 not in document["shape"]
        ]
        found = catalog.location.get(keys)
        if not arrays or len(found) < len(keys):
            return None
        if any(any(map(gt, array["shape"], chunk_shape(array))) for array in arrays.values()):
            return None
        attrs = catalog.nodes[group]["attributes"] if group else catalog.attrs
        return cls(attrs, arrays, {key.removeprefix(prefix): data for key, data in found.items()})

    @property
    def checksum(self) -> str:
        digest = hashlib.blake2b(digest_size=8)
        for key, data in sorted(self.chunks.items()):
            digest.update(key.encode() + data)
        return digest.hexdigest()

    def dataset(self) -> xr.Dataset:
        wrap = default_buffer_prototype().buffer.from_bytes
        objects = self.chunks | {METADATA: consolidate(self.attrs, self.arrays)}
        memory = MemoryStore({key: wrap(data) for key, data in objects.items()}, read_only=True)
        return xr.open_zarr(memory, chunks=None, zarr_format=3).load().drop_encoding()

    def write(
        self,
        catalog: Catalog,
        group: str,
        old: dict[str, Document],
        previous: "Snapshot | None" = None,
    ) -> None:
        """Write the chunks, and enter the arrays in place of `old` for the caller to commit."""
        prefix = _prefix(group)
        arrays = {
            name: document
            | {"attributes": _remarks(old.get(name, document)) | document["attributes"]}
            for name, document in self.arrays.items()
        }
        if old and old != arrays:
            # Plain xarray must never find new values under old shapes and labels.
            for name in old:
                del catalog.nodes[prefix + name]
            catalog.commit()
            for name in old.keys() - arrays.keys():
                catalog.remove(prefix + name)
        if old != arrays and catalog.written:
            # An array that gains a dimension needs a folder where it had its chunk.
            parents = (
                str(parent) for key in self.chunks for parent in PurePosixPath(key).parents[:-2]
            )
            catalog.location.delete(catalog.location.get(prefix + parent for parent in parents))
        unchanged = previous.chunks if previous else {}
        catalog.location.put(
            {prefix + key: data for key, data in self.chunks.items() if unchanged.get(key) != data}
        )
        catalog.nodes |= {prefix + name: document for name, document in arrays.items()}
        if group:
            before = catalog.nodes.get(group, {}).get("attributes", {})
            catalog.nodes[group] = group_document(before | self.attrs)


def _remarks(document: Document) -> dict[str, Any]:
    """The attributes that do not say how the values are encoded."""
    return {
        key: value for key, value in document["attributes"].items() if key not in MASKS + SCALES
    }


def _prefix(group: str) -> str:
    return f"{group}/" if group else ""
