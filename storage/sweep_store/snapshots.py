"""Small derived datasets (the root, the theory curves), each written and read as a whole.

They are encoded as the samples are. Through xarray and Zarr that took half of a short run's time.
"""

import hashlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import xarray as xr

from ...common.variables import Variable
from .catalog import Catalog, Document, axes, group_document
from .columns import TEXT, array_document, chunk_shape, codecs_of, decode, encode
from .copies import MASKS, SCALES


@dataclass(frozen=True)
class Snapshot:
    """A dataset as Zarr objects, one chunk an array, with names relative to its group."""

    attrs: dict[str, Any]
    arrays: dict[str, Document]
    chunks: dict[str, bytes]

    @classmethod
    def of(cls, dataset: xr.Dataset) -> "Snapshot":
        arrays, chunks = {}, {}
        for name, array in sorted(dataset.variables.items()):
            labels = [str(key) for key in dataset[name].coords if key not in dataset.dims]
            linked = (
                {"coordinates": " ".join(labels)} if labels and name in dataset.data_vars else {}
            )
            arrays[str(name)] = _document(array) | {"attributes": array.attrs | linked}
            if array.size:
                chunks[_chunk_key(str(name), array.ndim)] = encode(array.values)
        return cls(dict(dataset.attrs), arrays, chunks)

    @classmethod
    def read(cls, catalog: Catalog, group: str, arrays: dict[str, Document]) -> "Snapshot | None":
        """These arrays of a group. None if any is missing, or is not encoded as we would."""
        prefix = _prefix(group)
        keys = [
            prefix + _chunk_key(name, len(document["shape"]))
            for name, document in arrays.items()
            if 0 not in document["shape"]
        ]
        found = catalog.location.get(keys)
        if not arrays or len(found) < len(keys) or not all(map(_is_plain, arrays.values())):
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
        variables, labels = {}, set()
        for name, document in self.arrays.items():
            shape, attrs = document["shape"], _remarks(document)
            labels.update(attrs.pop("coordinates", "").split())
            data = self.chunks.get(_chunk_key(name, len(shape)))
            values = decode(data, document["data_type"], shape)
            variables[name] = xr.Variable(axes(document), values.copy(), attrs)
        return xr.Dataset(variables, attrs=dict(self.attrs)).set_coords(labels & variables.keys())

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


def _document(array: xr.Variable) -> Document:
    kind = TEXT if array.dtype.kind in "OUT" else array.dtype.name
    chunk = [max(1, length) for length in array.shape]
    return array_document(Variable("", kind, 0, ""), list(map(str, array.dims)), array.shape, chunk)


def _is_plain(document: Document) -> bool:
    """Whether the array is one chunk, which `decode` can read."""
    return (
        codecs_of(document) in (["bytes", "zstd"], ["vlen-utf8", "zstd"])
        and chunk_shape(document) == [max(1, length) for length in document["shape"]]
        and not document["attributes"].keys() & SCALES
    )


def _chunk_key(name: str, dimensions: int) -> str:
    return f"{name}/c" + "/0" * dimensions


def _remarks(document: Document) -> dict[str, Any]:
    """The attributes that do not say how the values are encoded."""
    return {
        key: value for key, value in document["attributes"].items() if key not in MASKS + SCALES
    }


def _prefix(group: str) -> str:
    return f"{group}/" if group else ""
