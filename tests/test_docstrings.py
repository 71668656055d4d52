"""The examples in docstrings. `--doctest-modules` would import the package again, by its folder."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for folder in ("common", "pipeline", "storage", "theory", "workers")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.extended
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name):
    assert not doctest.testmod(importlib.import_module(f"capsweep.{name}")).failed
