"""Values as JSON, and whether all that a recording holds is still there and equal."""

import json
import math
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

_LISTED, _BLOCKS = 24, 6
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def read_recording():
    return json.loads(Path(__file__).with_name("ad5e86b.json").read_text(encoding="utf-8"))


def plain(value):
    if isinstance(value, xr.Dataset):
        parts = {"coords": value.coords, "variables": value.data_vars, "attrs": value.attrs}
        return plain(parts)
    if isinstance(value, xr.DataArray):
        return {"dims": " ".join(value.dims), **plain(value.attrs), **plain(value.values)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else str(value)
    if isinstance(value, np.ndarray | np.generic):
        return _array(np.asarray(value))
    assert value is None or isinstance(value, int | str), f"cannot record {value!r}"
    return value


def _array(array):
    """A long array is kept as sums over blocks, weighted by position so that order counts."""
    is_text, flat = array.dtype.kind in "OTU", array.ravel()
    described = {"type": f"{'text' if is_text else array.dtype}{list(array.shape)}"}
    if is_text or flat.size <= _LISTED:
        return described | {"values": plain(flat.tolist())}
    finite = np.isfinite(flat)
    if not finite.all():
        gaps = np.isnan(flat) + 2 * np.isposinf(flat) + 3 * np.isneginf(flat)
        described["gaps"] = zlib.crc32(gaps.astype(np.uint8))
    blocks = np.array_split(flat[finite], _BLOCKS)
    sums = [(block @ (len(block) + np.arange(len(block)))).item() for block in blocks]
    return described | {"sums": plain(sums)}


def differences(recorded, found, tolerance, where=""):
    """A mapping may gain keys. Floats, also those inside text, may move by the tolerance."""
    if type(recorded) is not type(found):
        yield f"{where}: {recorded!r} became {found!r}"
    elif isinstance(recorded, dict):
        for key, item in recorded.items():
            if key in found:
                yield from differences(item, found[key], tolerance, f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(recorded, list) and len(recorded) == len(found):
        for index, pair in enumerate(zip(recorded, found, strict=True)):
            yield from differences(*pair, tolerance, f"{where}/{index}")
    elif not _equal(recorded, found, tolerance):
        yield f"{where}: {recorded!r} became {found!r}"


def _equal(recorded, found, tolerance):
    if isinstance(recorded, float):
        return math.isclose(recorded, found, rel_tol=tolerance, abs_tol=tolerance / 100)
    if isinstance(recorded, str):
        old, new = _NUMBER.split(recorded), _NUMBER.split(found)
        numbers = zip(map(float, old[1::2]), map(float, new[1::2]), strict=True)
        return old[::2] == new[::2] and all(_equal(*pair, tolerance) for pair in numbers)
    return recorded == found
