"""Writing one sample, or a set of them, in the form that the file's name asks for."""

import gzip
import io
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .reading import STANDARD_STREAM

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".dat": " "}


def check_destination(path: str, *, overwrite: bool) -> None:
    """Refuse, before any work, a path that cannot or should not be written."""
    if _form(path) not in (*_SEPARATORS, ".npy", ".npz"):
        raise ValueError(
            f"{path}: unknown kind of file: end the name in .npz, .npy, "
            f"or {', '.join(_SEPARATORS)} with or without .gz; capsweep export turns such a file "
            "into .opb, .cnf or .lp"
        )
    if path != STANDARD_STREAM:
        check_place(path, overwrite=overwrite)


def check_place(path: str, *, overwrite: bool) -> None:
    """The same, whatever the form."""
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder: give the name of a file")
    if not Path(path).parent.is_dir():
        raise ValueError(f"there is no folder {Path(path).parent}: create it first")
    if Path(path).exists() and not overwrite:
        raise ValueError(f"{path} exists: choose another name, or replace it with --force")


def holds_sets(path: str) -> bool:
    return _form(path) == ".npz"


def _form(path: str) -> str:
    if path == STANDARD_STREAM:
        return ".csv"
    unzipped = Path(path.lower().removesuffix(".gz")).suffix
    return unzipped if unzipped in _SEPARATORS else Path(path.lower()).suffix


def write_arrays(path: str, arrays: Mapping[str, Any]) -> None:
    """A .npz takes any arrays. The other forms take `xi`, `labels`, or both side by side."""
    form, buffer = _form(path), io.BytesIO()
    if form == ".npz":
        np.savez_compressed(buffer, **arrays)
    elif form == ".npy":
        np.save(buffer, np.column_stack([*arrays.values()]) if "xi" in arrays else arrays["labels"])
    else:
        data = _text(arrays, _SEPARATORS[form]).encode()
        buffer.write(gzip.compress(data, mtime=0) if path.lower().endswith(".gz") else data)
    write_bytes(path, buffer.getvalue())


def _text(parts: Mapping[str, NDArray], separator: str) -> str:
    names = [f"x{site + 1}" for site in range(parts["xi"].shape[1])] if "xi" in parts else []
    names += ["label"] if "labels" in parts else []
    # As a comment, the header lets numpy.loadtxt and gnuplot read the file as it is.
    lines = [("# " if separator == " " else "") + separator.join(names)]
    for row in np.column_stack(list(parts.values())).tolist():
        lines.append(separator.join(repr(value).removesuffix(".0") for value in row))
    return "\n".join(lines) + "\n"


def write_bytes(path: str, data: bytes) -> None:
    """All or nothing: a full disk leaves neither half a file nor a damaged older one."""
    if path == STANDARD_STREAM:
        sys.stdout.write(data.decode())
        return
    partial = Path(path).with_name(f"{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)
