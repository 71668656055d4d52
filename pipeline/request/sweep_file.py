"""Sweep files: TOML whose keys are the arguments of `run`."""

import difflib
import inspect
import io
import re
import tomllib
from pathlib import Path
from typing import Any

import webencodings

from ..errors import InputError
from .functions import look_in
from .sweep import parse_request

KEYS = tuple(inspect.signature(parse_request).parameters)


def read_sweep_file(path: str) -> dict[str, Any]:
    """The arguments of `run` that a TOML file gives."""
    text = _read_text(path)
    try:
        # Numbers stay as they were written, to be read like those of the command line.
        arguments = tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().split("\n")[-1]
        raise InputError(
            f"{path} is not valid TOML: {error} in {line[:60]!r}; write lines such as N = [9, 15], "
            'kappa = -0.1 and alpha = "0.7:1.2:0.05", with plain quotes and spaces'
        ) from None
    for key, value in arguments.items():
        if isinstance(value, dict) and key != "parameters":
            raise InputError(f"{path} has a table [{key}]: put plain keys at the top of the file")
        if isinstance(value, dict) and (strays := value.keys() & set(KEYS)):
            raise InputError(
                f"{path} has the key {min(strays)} in its table [parameters]: put that table last"
            )
        if key not in KEYS:
            raise InputError(f"{path} has the unknown key {key!r}: {_suggestion(key)}")
        if isinstance(value, str) and re.search(r"[\0-\x1f]", value):
            raise InputError(
                f"{path} has a control character in {key} = {value!r}: put a path with "
                "backslashes in single quotes"
            )
    if any(":" in str(arguments.get(key)) for key in ("patterns", "measure")):
        look_in(str(Path(path).parent))
    return arguments


def _read_text(path: str) -> str:
    try:
        text, _ = webencodings.decode(Path(path).read_bytes(), "utf-8", errors="strict")
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): give a TOML file") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text at line {line}: save it as UTF-8") from None
    return io.StringIO(text, newline=None).read()


def _suggestion(key: str) -> str:
    spellings = {known.lower(): known for known in KEYS} | {"q": "samples"}
    close = difflib.get_close_matches(key.lower(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else f"use {', '.join(KEYS)}"
