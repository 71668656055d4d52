"""Sweep files: TOML whose keys are the arguments of `run`."""

import codecs
import difflib
import inspect
import tomllib
from pathlib import Path
from typing import Any

from .errors import InputError
from .sweep import parse_request

KEYS = tuple(inspect.signature(parse_request).parameters)


def read_sweep_file(path: str) -> dict[str, Any]:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): give a TOML file") from None
    # Windows PowerShell and Notepad's "Unicode" write UTF-16.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        arguments = tomllib.loads(data.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text at line {line}: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}; write lines such as N = [9, 15], "
            'kappa = -0.1 and alpha = "0.7:1.2:0.05", with plain quotes round text'
        ) from None
    for key, value in arguments.items():
        if isinstance(value, dict):
            raise InputError(f"{path} has a table [{key}]: put plain keys at the top of the file")
        if key not in KEYS:
            raise InputError(f"{path} has the unknown key {key!r}: {_suggestion(key)}")
    return arguments


def _suggestion(key: str) -> str:
    spellings = {known.lower(): known for known in KEYS} | {"q": "samples"}
    close = difflib.get_close_matches(key.lower(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else f"use {', '.join(KEYS)}"
