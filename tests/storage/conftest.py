import shutil

import pytest
from users import run


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A finished store with every measure. Do not write to it."""
    path = tmp_path_factory.mktemp("original") / "results.zarr"
    run(path)
    return path


@pytest.fixture(scope="session")
def truth(tmp_path_factory):
    """A store that holds all that any of these tests asks for."""
    path = tmp_path_factory.mktemp("truth") / "results.zarr"
    run(path, N=[3, 9, 15], alpha=[0.5, 0.8, 1.0], samples=60)
    return path


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "results.zarr")
