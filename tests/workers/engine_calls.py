"""Putting a question to a search of one's choice, and stopping a shard on its way."""

import threading

import numpy as np
from sweeps import shard_values

from capsweep.workers.engines.fast.engine import Fast
from capsweep.workers.engines.interface import Work
from capsweep.workers.model.given import read_given


def answers_of(search, question, Ps, experiment, N, Q=1, sample=None):
    """One for each P, about Q drawn samples or the `sample` of patterns and labels."""
    given = sample and read_given(*sample, experiment)
    work = Work(experiment, N, range(Q), Fast(search), np.zeros(1, np.uint8), given=given)
    answers = list(work.ask(question, Ps))
    assert [(answer.P, len(answer.value)) for answer in answers] == [(P, Q) for P in Ps]
    return answers


def stopped_shard(experiment, N, Q, wanted):
    """It is stopped ever later, until each of its variables has a sample."""
    shard_values(experiment, N, range(0), wanted)
    for doublings in range(10):
        stop = np.zeros(1, np.uint8)
        threading.Timer(0.05 * 2**doublings, stop.fill, [1]).start()
        shard = shard_values(experiment, N, range(Q), wanted, stop=stop)
        if all(values.size for values in shard.values()):
            break
    return shard
