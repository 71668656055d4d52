"""Arrays that another program wrote, read by Zarr as their own metadata says. Never written."""

import base64
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from zarr import AsyncArray
from zarr.codecs import BytesCodec, TransposeCodec
from zarr.storage import StorePath

from ...common.variables import Variable
from .catalog import Catalog, Document, axes
from .columns import Column, array_document, chunk_shape, codecs_of
from .location import Location

# The attributes by which xarray marks what is missing, and by which it packs values.
MASKS = ("_FillValue", "missing_value")
SCALES = ("scale_factor", "add_offset")


def is_native(
    document: Document, variable: Variable, dims: Sequence[str], chunk: list[int]
) -> bool:
    """Whether the chunks are laid out and encoded as capsweep writes them."""

    def encoding(array: Document) -> list:
        fields = "data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "dimension_names"
        return [*map(array.get, fields), codecs_of(array), array.get("storage_transformers") or []]

    return (
        encoding(document) == encoding(array_document(variable, dims, (), chunk))
        and set(_masks(document)) <= {variable.fill}
        and not document["attributes"].keys() & SCALES
    )


def reads_missing_beyond(document: Document) -> bool:
    """Whether xarray shows NaN where nothing was written, so that the array can be lengthened."""
    return document["fill_value"] == "NaN" or document["fill_value"] in _masks(document)


def _masks(document: Document) -> list[float]:
    """The values other than NaN that stand for none. xarray writes a float as base64."""
    marks = [document["attributes"][key] for key in MASKS if key in document["attributes"]]
    numbers = (
        struct.unpack("<d", base64.b64decode(mask))[0] if isinstance(mask, str) else mask
        for mark in marks
        for mask in (mark if isinstance(mark, list) else [mark])
    )
    return [number for number in numbers if number is not None and not math.isnan(number)]


def open_array(catalog: Catalog, path: str) -> AsyncArray:
    try:
        return AsyncArray.from_dict(StorePath(catalog.location.objects, path), catalog.nodes[path])
    except (KeyError, TypeError, ValueError, ImportError) as error:
        raise ValueError(
            f"Zarr cannot open {path} of {catalog.location} ({error}): install its codec, or use "
            "the store that this was copied from"
        ) from None


def read_whole(catalog: Catalog, path: str) -> list:
    """A small array of one dimension, such as a coordinate. Empty if there is none."""
    if len(catalog.nodes.get(path, {}).get("shape", ())) != 1:
        return []
    request = open_array(catalog, path).getitem(slice(None))
    return catalog.location.wait(f"read {path} of", request)[0].tolist()


def may_be_rounded(array: AsyncArray, variable: Variable) -> bool:
    """Whole numbers that a type could not hold exactly are found one by one, when they are read."""
    is_real = np.dtype(variable.dtype).kind == "f"
    return (
        bool(array.attrs.keys() & SCALES)
        or array.dtype.kind not in "iuf"
        or (is_real and not np.can_cast(variable.dtype, array.dtype))
        or not all(isinstance(codec, TransposeCodec) for codec in array.filters)
        or not isinstance(array.serializer, BytesCodec)
    )


@dataclass(frozen=True)
class CopiedColumn(Column):
    array: AsyncArray
    document: Document
    # The position of this column on the P axis.
    row: int | None

    @classmethod
    def at(
        cls, catalog: Catalog, path: str, variable: Variable, N: int, row: int | None
    ) -> "CopiedColumn":
        document = catalog.nodes[path]
        length = chunk_shape(document)[list(axes(document)).index("sample")]
        shape = (length, *variable.sample_shape(N))
        return cls(variable, path, shape, open_array(catalog, path), document, row)

    def chunks_among(self, keys: Sequence[str]) -> list[int]:
        return list(range(-(-axes(self.document)["sample"] // self.shape[0])))

    def load(self, location: Location, chunks: list[int]) -> Iterator[tuple[int, NDArray | None]]:
        dims = list(axes(self.document))
        for chunk in sorted(set(chunks).intersection(self.chunks_among([]))):
            samples = self.samples(chunk)
            where: dict = {"P": self.row, "sample": slice(samples.start, samples.stop)}
            request = self.array.getitem(tuple(where.get(dim, slice(None)) for dim in dims))
            (stored,) = location.wait(f"read {self.prefix} of", request)
            stored = np.moveaxis(stored, [dim for dim in dims if dim != "P"].index("sample"), 0)
            exact = self._is_exact(stored).reshape(len(stored), -1).all(axis=1)
            values = self.blank(len(samples))
            values[: len(stored)][exact] = stored[exact]
            yield chunk, values

    def _is_exact(self, stored: NDArray) -> NDArray:
        exact = ~np.isin(stored, _masks(self.document))
        if stored.dtype.kind == "f" and np.dtype(self.variable.dtype).kind != "f":
            largest = 2.0 ** (np.finfo(stored.dtype).nmant + 1)
            exact &= (np.abs(stored) < largest) & (stored == np.round(stored))
        return exact
