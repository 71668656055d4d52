"""A user's program: every case, made of public names and the installed command alone.

The recording beside it is what this printed with the release on the path, in Python 3.11:

    git archive --prefix capsweep/ ad5e86b | tar -x -C OLD
    PYTHONPATH=OLD:tests python -P -m released.program > tests/released/ad5e86b.json

Never make it anew: it stands for what users have. Where the release gave a wrong result, correct
that value by hand. A later release gets a recording of its own.
"""

import json
import re
from importlib import import_module

from . import use_commands, use_figures, use_samples, use_sweeps, use_theory  # noqa: F401
from .cases import CASES, MODULES
from .shell import command
from .use_names import add_interfaces


def public_names():
    listing = command("--help", read=str)["stdout"].split("Commands:")[1]
    names = [f"$ {name}" for name in re.findall(r"^  (\w+)", listing, re.MULTILINE)]
    for short, path in MODULES.items():
        names += [f"{short}.{name}" for name in import_module(path).__all__]
    return [*names, "capsweep.__version__"]


if __name__ == "__main__":
    names = public_names()
    add_interfaces(names)
    recording = {"names": names} | {name: case.outcome() for name, case in CASES.items()}
    # One case a line, so that a search finds it.
    lines = (
        json.dumps({name: value}, ensure_ascii=False, separators=(",", ":"))[1:-1]
        for name, value in recording.items()
    )
    print("{", ",\n".join(lines), "}", sep="\n")
