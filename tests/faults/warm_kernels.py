"""Imported once by the fork server, so that its children start with everything loaded."""

from importlib import import_module

from capsweep.workers.model.experiment import Experiment
from capsweep.workers.shards import warm_up

for module in "capsweep.pipeline.runs.running", "capsweep.theory.replica", "dask.array":
    import_module(module)
for N in 9, 15, 27:
    wanted = {"storable": (), "k_opt": (N,), "solutions": (N,)}
    warm_up(Experiment(patterns="gaussian"), N, wanted)
