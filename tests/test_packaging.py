import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import capsweep

ROOT = Path(__file__).parent.parent
FOLDERS = ("common", "pipeline", "storage", "theory", "workers")


def test_every_public_name_loads():
    assert all(callable(getattr(capsweep, name)) for name in capsweep.__all__)


@pytest.mark.extended
def test_the_wheel_holds_the_source_and_nothing_else(tmp_path):
    # Building leaves files behind, so it gets a copy.
    leave_out = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "*.zarr")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=leave_out)
    files = [path for name in FOLDERS for path in (source / name).rglob("*") if path.is_file()]
    expected = {"__init__.py", "py.typed", *(path.relative_to(source).as_posix() for path in files)}

    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {f"capsweep/{name}" for name in expected}

    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    script = "import capsweep; capsweep.draw(9, 2); print(capsweep.__file__)"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
    assert Path(found.strip()).parent == site / "capsweep"
