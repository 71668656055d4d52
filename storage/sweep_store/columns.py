"""One per-sample variable at one P: a run of Zarr chunks along the sample axis.

Chunks are encoded here rather than through `zarr.Array`, so that a chunk that is damaged can be
told from one that could not be fetched, and so that one request can serve many arrays.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numcodecs import VLenUTF8, Zstd
from numpy.typing import NDArray

from ...common.variables import UNDEFINED, Variable
from .catalog import Document
from .location import Location
from .spans import Spans

_COMPRESSION = {"level": 1, "checksum": True}
_CODEC = Zstd(**_COMPRESSION)
# Zarr's name for strings of variable length, the only ones that it specifies.
TEXT = "string"

# The last chunk is rewritten at every save, and a damaged chunk has to be computed again.
_CHUNK_BYTES = 2**20
_CHUNK_SECONDS = 3600.0
_CHUNK_SAMPLES = (64, 65536)
CHUNKS_AT_ONCE = 16


def chunk_length(sample_bytes: int, sample_seconds: float) -> int:
    """Samples in a chunk: a power of two that keeps both its size and its worth small."""
    limit = min(_CHUNK_BYTES / sample_bytes, _CHUNK_SECONDS / sample_seconds, _CHUNK_SAMPLES[1])
    return 2 ** int(math.log2(max(limit, _CHUNK_SAMPLES[0])))


def array_document(
    variable: Variable, dims: Sequence[str], shape: Sequence[int], chunk: Sequence[int]
) -> Document:
    attributes: dict[str, object] = {"long_name": variable.long_name}
    is_float, is_text = variable.dtype.startswith("float"), variable.dtype == TEXT
    if "sample" in dims and not is_float:
        attributes["_FillValue"] = variable.fill  # xarray turns it into NaN.
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(shape),
        "data_type": variable.dtype,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(chunk)}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": "NaN" if is_float else "" if is_text else variable.fill,
        "codecs": [
            {"name": "vlen-utf8", "configuration": {}}
            if is_text
            else {"name": "bytes", "configuration": {"endian": "little"}},
            {"name": "zstd", "configuration": _COMPRESSION},
        ],
        "attributes": attributes,
        "dimension_names": list(dims),
    }


def chunk_shape(document: Document) -> list[int]:
    return document["chunk_grid"]["configuration"]["chunk_shape"]


def codecs_of(document: Document) -> list[str]:
    """Their names, with a mark on one that writes big-endian bytes."""
    return [
        codec["name"] + ">" * (codec.get("configuration", {}).get("endian") == "big")
        for codec in document["codecs"]
    ]


def encode(values: NDArray) -> bytes:
    if values.dtype.kind in "OUT":
        return _CODEC.encode(VLenUTF8().encode(values.astype(object).ravel()))
    return _CODEC.encode(np.ascontiguousarray(values, values.dtype.newbyteorder("<")))


def decode(data: bytes | None, data_type: str, shape: Sequence[int]) -> NDArray:
    """An empty array has no chunk. Raises RuntimeError or ValueError for one that is damaged."""
    raw = _CODEC.decode(data) if data else b""
    if data_type == TEXT:
        return np.array(VLenUTF8().decode(raw) if raw else [], "T").reshape(shape)
    return np.frombuffer(raw, np.dtype(data_type).newbyteorder("<")).reshape(shape)


@dataclass(frozen=True)
class Column:
    variable: Variable
    # The start of every chunk's key, such as "N21/NAME/c/18/".
    prefix: str
    # Of one chunk, without the P axis.
    shape: tuple[int, ...]

    @classmethod
    def of(cls, variable: Variable, path: str, document: Document, P: int | None) -> "Column":
        shape = tuple(chunk_shape(document))
        if P is None:
            return cls(variable, f"{path}/c/", shape)
        return cls(variable, f"{path}/c/{P - 1}/", shape[1:])

    def key(self, chunk: int) -> str:
        return f"{self.prefix}{chunk}" + "/0" * (len(self.shape) - 1)

    def chunks_among(self, keys: Sequence[str]) -> list[int]:
        """Which of this column's chunks the keys name."""
        mine = (key for key in keys if key.startswith(self.prefix))
        numbers = ((key.removeprefix(self.prefix).partition("/")[0], key) for key in mine)
        return sorted(int(n) for n, key in numbers if n.isdigit() and key == self.key(int(n)))

    def chunks_over(self, spans: Spans) -> set[int]:
        return {chunk for samples in spans for chunk, _, _ in self.overlaps(samples)}

    def samples(self, chunk: int) -> range:
        return range(chunk * self.shape[0], (chunk + 1) * self.shape[0])

    def overlaps(self, samples: range) -> Iterator[tuple[int, slice, slice]]:
        """Each chunk that the samples touch, with the overlap in the chunk and in the samples."""
        length = self.shape[0]
        for chunk in range(samples.start // length, -(-samples.stop // length)):
            first = chunk * length
            start, stop = max(samples.start, first), min(samples.stop, first + length)
            in_samples = slice(start - samples.start, stop - samples.start)
            yield chunk, slice(start - first, stop - first), in_samples

    def blank(self, samples: int) -> NDArray:
        return np.full((samples, *self.shape[1:]), self.variable.fill, self.variable.dtype)

    def decode(self, data: bytes | None) -> NDArray | None:
        """A chunk's values, or None if it is missing or damaged."""
        try:
            return decode(data, self.variable.dtype, self.shape)
        except (RuntimeError, ValueError, MemoryError):  # A damaged header may claim any size.
            return None

    def load(self, location: Location, chunks: list[int]) -> Iterator[tuple[int, NDArray | None]]:
        """The chunks that exist among these, with None for the values of a damaged one."""
        for first in range(0, len(chunks), CHUNKS_AT_ONCE):
            keys = {self.key(chunk): chunk for chunk in chunks[first : first + CHUNKS_AT_ONCE]}
            yield from ((keys[key], self.decode(data)) for key, data in location.get(keys).items())

    def computed(self, values: NDArray, start: int) -> Spans:
        """No computed value equals the fill value, so the values are their own record."""
        entries = values.reshape(len(values), -1)
        if entries.dtype.kind != "f":
            return Spans.where(entries[:, 0] != self.variable.fill, start)
        is_undefined = entries[:, 0].view(f"<u{entries.itemsize}") == UNDEFINED
        return Spans.where(is_undefined | ~np.isnan(entries).all(axis=1), start)
