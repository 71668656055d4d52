import multiprocessing.forkserver
import os
from contextlib import ExitStack
from pathlib import Path

import dask
import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, and idle BLAS threads would spin on the other test's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Nor should idle clusters spend their time on watching themselves.
dask.config.set(
    {
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.interval": "500ms",
        "distributed.admin.system-monitor.interval": "2s",
        "distributed.admin.system-monitor.gil.enabled": False,
    }
)

# No deadline, because a first call compiles.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def forks(request):
    """Starts processes that have imported and loaded all they need, which takes seconds."""
    tests, context = Path(__file__).parent, multiprocessing.get_context("forkserver")
    has_faults = any(test.path.parent.name == "faults" for test in request.session.items)
    context.set_forkserver_preload(["pytest", "warm_kernels", *["doomed"] * has_faults])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{tests}{os.pathsep}{tests / 'faults'}", prepend=os.pathsep)
        multiprocessing.forkserver.ensure_running()
    return context


@pytest.fixture
def knobs():
    """Call this to set the driver's knobs until the test ends."""
    with ExitStack() as stack:
        yield lambda **values: stack.enter_context(
            dask.config.set({f"capsweep.{name}": value for name, value in values.items()})
        )


@pytest.fixture
def kernels(knobs):
    """The stand-ins, in use until the test ends."""
    import stand_ins

    knobs(kernels="stand_ins")
    yield stand_ins
    stand_ins.reset()


@pytest.fixture
def shard_samples(knobs):
    """Call this to cap the shards of the small sweep at about so many samples."""
    return lambda count: knobs(shard_bytes=count * 30)


@pytest.fixture
def intercept(kernels):
    """Call this with `before(N, samples, rows, stop)`, to run ahead of each shard on threads."""
    return lambda before: kernels.change(before=before)


@pytest.fixture
def time_is_up(knobs, kernels):
    """Call this with `when(shards that have returned)`, to say when any time limit is reached."""

    def install(when):
        readings = [0]

        def clock():
            readings.append(readings[-1] or (1e9 if readings[1:] and when(kernels.returned) else 0))
            return readings[-1]

        kernels.change(clock=clock)
        knobs(clock=kernels.clock)

    return install


@pytest.fixture
def computed(intercept):
    """The list of (N, measure, P, sample) that runs on threads compute from now on."""
    log = []
    intercept(
        lambda N, samples, rows, stop: log.extend(
            (N, *row, index) for row in rows for index in samples
        )
    )
    return log
