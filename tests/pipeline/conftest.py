import shutil

import pytest
import sweeps

from capsweep.pipeline.execution import driver
from capsweep.pipeline.execution.stopping import Stop, Watch
from capsweep.workers import shards


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The path and the root of the small sweep, run once without a break. Do not write to it."""
    path = tmp_path_factory.mktemp("finished") / "results.zarr"
    return path, sweeps.run(path)


@pytest.fixture
def store(finished, tmp_path):
    """A copy of the small sweep's store."""
    return shutil.copytree(finished[0], tmp_path / "results.zarr")


@pytest.fixture
def shard_samples(monkeypatch):
    """Call this to cap the shards of the small sweep at about so many samples."""
    return lambda count: monkeypatch.setattr(driver, "_SHARD_BYTES", count * 30)


@pytest.fixture
def intercept(monkeypatch):
    """Call this with `before(N, samples, wanted, stop)`, to run ahead of each shard on threads."""
    compute = shards.compute_shard

    def install(before):
        def intercepted(experiment, N, samples, wanted, stop=None):
            if stop is not None:  # Warming up passes none.
                before(N, samples, wanted, stop)
            return compute(experiment, N, samples, wanted, stop=stop)

        monkeypatch.setattr(shards, "compute_shard", intercepted)

    return install


@pytest.fixture
def time_is_up(monkeypatch):
    """Call this with `when(shards that have returned)`, to say when the time limit is reached."""
    accept, returned = driver.Job.accept, []

    def logged(job, shard, reply):
        returned.append(shard)
        return accept(job, shard, reply)

    def install(when):
        reached = []

        def stop(watch):
            if not reached and when(returned):
                reached.append(Stop.TIME_LIMIT)
            return reached[0] if reached else None

        monkeypatch.setattr(driver.Job, "accept", logged)
        monkeypatch.setattr(Watch, "stop", property(stop))

    return install


@pytest.fixture
def computed(intercept):
    """The list of (N, measure, P, sample) that runs on threads compute from now on."""
    log = []
    intercept(
        lambda N, samples, wanted, stop: log.extend(
            (N, measure, P, sample)
            for measure, Ps in wanted.items()
            for P in Ps or [None]
            for sample in samples
        )
    )
    return log
