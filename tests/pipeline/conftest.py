import shutil

import pytest
import sweeps


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The path and the root of the small sweep, run once without a break. Do not write to it."""
    path = tmp_path_factory.mktemp("finished") / "results.zarr"
    return path, sweeps.run(path)


@pytest.fixture
def store(finished, tmp_path):
    """A copy of the small sweep's store."""
    return shutil.copytree(finished[0], tmp_path / "results.zarr")
