"""docs/reference.md lists exactly what is public."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from capsweep.pipeline.cli.main import COMMANDS

PAGE = (Path(__file__).parent.parent / "docs" / "reference.md").read_text(encoding="utf-8")
MODULES = ["", ".theory.replica", ".theory.upstart", ".pipeline.figures"]


def entries(heading):
    """The code that starts each row of a section, with `...` written out."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    shared = "".join(re.findall(r"stands for the keywords\s+`(.*?)`", section))
    rows = re.findall(r"^\| \[?`(.*?)`", section, re.MULTILINE)
    return [row.replace("...", shared) for row in rows]


def as_listed(name, value):
    if inspect.isclass(value) and issubclass(value, Warning):
        return name
    parameters = inspect.signature(value).parameters.values()
    bare = inspect.Signature(
        [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    )
    return name + str(bare).replace("'", '"')


def test_every_command_is_listed():
    assert sorted(entry.split()[1] for entry in entries("Commands")) == sorted(COMMANDS)


@pytest.mark.parametrize("path", [f"capsweep{suffix}" for suffix in MODULES])
def test_every_public_name_is_listed_with_its_signature(path):
    module = import_module(path)
    public = [as_listed(name, getattr(module, name)) for name in module.__all__]
    assert sorted(entries(f"`{path}`")) == sorted(public)
