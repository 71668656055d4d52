"""Imported once by the fork server, so that its children start with everything loaded."""

from importlib import import_module

from capsweep.common.variables import Row
from capsweep.workers.model.experiment import Experiment
from capsweep.workers.shards import compute_shard

for module in "capsweep.pipeline.runs.running", "capsweep.theory.replica", "dask.array":
    import_module(module)
for N in 9, 15, 27:
    rows = Row("storable"), Row("k_opt", N), Row("solutions", N)
    compute_shard(Experiment(patterns="gaussian"), N, range(0), rows)
