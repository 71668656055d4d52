"""Imported once by the fork server, so that its children start as workers with loaded kernels."""

import stand_ins

import capsweep.pipeline.execution.on_worker  # noqa: F401
from capsweep.common.experiment import Experiment
from capsweep.common.variables import Row

for N in 9, 15:
    rows = Row("storable"), Row("k_opt", N)
    stand_ins.compute_shard(Experiment(patterns="gaussian"), N, range(0), rows)
