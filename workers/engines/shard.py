"""The work in the form that the kernels' loops over samples take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.decoders import Decoder, decoder_of
from ..model.digits import digits_of
from ..model.samples import Stream
from ..model.teachers import new_teacher
from .interface import Work

_NOTHING_GIVEN = np.empty((0, 0, 0), np.int64), np.empty((0, 0))


class Shard(NamedTuple):
    decoder: Decoder
    stream: Stream
    first: int  # the index of its first sample
    spare_memory: int
    stop: NDArray[np.uint8]


def shard_of(work: Work) -> Shard:
    experiment, network = work.experiment, work.network
    stream = Stream(
        experiment.seed,
        experiment.ensemble.number,
        int(work.N),
        network.branches,
        network.labelled_branches,
        np.bool_(network.shares_inputs),
        network.sides,
        network.threshold(experiment.kappa) * experiment.ensemble.scale,
        digits_of(network.alphabet),
        new_teacher(network, work.N * experiment.has_teacher, experiment.seed, experiment.noise),
        network.sides * work.most_patterns,
        *((work.given.inputs, work.given.kappas) if work.given else _NOTHING_GIVEN),
    )
    first, spare_memory = int(work.samples.start), int(work.spare_memory)
    return Shard(decoder_of(network), stream, first, spare_memory, work.stop)
