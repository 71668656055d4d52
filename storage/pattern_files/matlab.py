"""MATLAB's .mat files, read by SciPy."""

import math
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

MAGIC = b"MATLAB "


def matlab_arrays(file: IO[bytes], max_bytes: int) -> dict[str, NDArray]:
    """Its matrices and lists of words, by name. Scalars and vectors lose their axes of length 1."""
    from scipy.io import loadmat, whosmat

    try:
        is_small = sum(8 * math.prod(shape) for _, shape, _ in whosmat(file)) <= max_bytes
        variables = loadmat(file) if is_small else {}
    except Exception as error:  # SciPy raises many kinds for a damaged file.
        raise ValueError(
            f"cannot be read as a MATLAB file ({error}): save it with save(..., '-v7')"
        ) from None
    if not is_small:
        raise ValueError("holds more than 1 GiB of arrays: save the sample alone")
    return {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}


def _plain(value: Any) -> NDArray:
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if array.dtype.hasobject:  # Cells may hold labels. A struct becomes words that hold none.
        texts = [" ".join(map(str, np.ravel(cell))) for cell in array.flat]
        array = np.reshape(texts, array.shape)
    return array.squeeze() if array.ndim == 2 else array
