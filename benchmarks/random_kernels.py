"""Stand-ins for the kernels, which give random values of p_max at once or after a sleep."""

import time

import numpy as np

from capsweep.common.variables import Row, Values

# The pace of the stand-ins that sleep: somewhat faster than a real sample at N = 45.
SAMPLE_SECONDS = 2e-3


class Kernels:
    def __init__(self, pace: float) -> None:
        self._pace = pace

    def compute_shard(
        self, experiment: object, N: int, samples: range, *_: object, **__: object
    ) -> dict[Row, Values]:
        """Values that compress no better than real ones."""
        count, generator = len(samples), np.random.default_rng()
        time.sleep(self._pace * count)
        bits = np.unpackbits(np.frombuffer(generator.bytes(count * 6), np.uint8)).reshape(count, 48)
        weights = 2 * bits[:, :N].view(np.int8) - 1
        p_max = generator.integers(36, 46, count, np.int16)
        return {Row("storable"): {"p_max": p_max, "weights": weights}}

    def fingerprint(self, *_: object) -> str:
        return "random"

    def bytes_per_sample(self, *_: object) -> int:
        return 1

    def seconds_per_sample(self, *_: object) -> float:
        return SAMPLE_SECONDS


instant, sleeping = Kernels(0), Kernels(SAMPLE_SECONDS)
