"""The ordinary forms of a function, on a worker that cannot import them."""

import importlib
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster

import capsweep

SOURCES = {
    "lab/__init__.py": "from . import deep\nSCALE = 3",
    "lab/rules.py": """
import threading
import numba

UNREAD = threading.Lock()

@numba.njit
def doubled(x):
    return 2 * x
""",
    "lab/lazy.py": "SHIFT = 5",
    "lab/deep/__init__.py": "",
    "lab/deep/measures.py": """
import functools, os
import numba, numpy as np
import lab
from .. import rules

def scaled(xi, labels, by):
    return by * xi.sum()

bound = functools.partial(scaled, by=2)

class Weighted:
    def __init__(self, weight):
        self.weight = weight

    def __call__(self, xi, labels):
        return self.weight * xi.sum()

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

def cached(xi, labels):
    return factorial(3) * xi.sum()

def from_parent(xi, labels):
    return lab.SCALE * xi.sum()

def imports_late(xi, labels):
    from ..lazy import SHIFT
    return SHIFT * xi.sum()

@numba.njit
def jitted(xi, labels):
    return rules.doubled(xi.sum())

def drawing(rng, N, mean):
    while True:
        yield rng.standard_normal(N) + mean, 1

def differs_at_nine(xi, labels, driver=os.getpid()):
    return xi.shape[1] == 9 and os.getpid() == driver
""",
}


@pytest.fixture(scope="module")
def client():
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def measures(client, tmp_path_factory):
    """Imported through a link, and only once the worker has started without it."""
    root = tmp_path_factory.mktemp("sent")
    for name, source in SOURCES.items():
        (root / "real" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "real" / name).write_text(source)
    (root / "link").symlink_to(root / "real")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "link")
        yield importlib.import_module("lab.deep.measures")
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


def test_they_run_there_as_they_do_here(client, measures, store):
    assert not any(client.run(importlib.util.find_spec, "lab").values())
    patterns = measures.functools.partial(measures.drawing, mean=0.5)
    functions = [measures.cached, measures.from_parent, measures.imports_late, measures.jitted]
    functions += ["lab.deep.measures:bound", measures.Weighted(7)]
    options = {"alpha": 1, "samples": 5, "progress": False, "patterns": patterns, "store": store}
    capsweep.run(9, measure=functions, scheduler=client, **options)
    stored = capsweep.open_samples(store, 9).sel(P=9)
    sums = np.array([capsweep.draw(9, 9, sample=n, patterns=patterns)[0].sum() for n in range(5)])
    factors = dict(cached=6, from_parent=3, imports_late=5, jitted=2, bound=2, Weighted=7)  # noqa: C408
    for name, factor in factors.items():
        np.testing.assert_allclose(stored[name], factor * sums)
    # Neither compiling nor a full cache is an edit.
    assert capsweep.run(9, measure=functions, **options).jitted_samples == 5


def test_a_worker_is_checked_at_every_N(client, measures, knobs):
    knobs(refusal_seconds=0)
    with pytest.raises(RuntimeError, match="your functions give other values there"):
        capsweep.run([3, 9], measure=measures.differs_at_nine, scheduler=client, progress=False)
