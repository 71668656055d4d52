import os

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish():
    """Two test processes compile half of the kernels each, and load the rest from the disk cache.

    No test starts until both are here. Left alone, each would compile nearly all at the same time.
    """
    if os.environ.get("PYTEST_XDIST_WORKER") == "gw0":
        from capsweep.workers.engines.searches import bound, halves, loading, parity, triple

        for search in triple, parity, bound, halves:
            loading.pointer_to(search)
    if os.environ.get("PYTEST_XDIST_WORKER") == "gw1":
        from sweeps import shard_values

        from capsweep.common.experiment import Experiment
        from capsweep.workers.measures import MEASURES

        wanted = {name: [5] * measure.per_cell for name, measure in MEASURES.items()}
        del wanted["generalisation"]
        shard_values(Experiment(), 9, range(0), wanted)
