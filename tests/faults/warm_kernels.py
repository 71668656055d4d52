"""Imported once by the fork server, so that its children start with the kernels loaded."""

import capsweep.pipeline.running  # noqa: F401
from capsweep.workers.experiment import Experiment
from capsweep.workers.shards import warm_up

for N in 9, 15, 27:
    wanted = {"storable": (), "k_opt": (N,), "solutions": (N,)}
    warm_up(Experiment(patterns="gaussian"), N, wanted)
