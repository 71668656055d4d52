"""Networks: a branch count and a decoder that turns the branches' votes into the output."""

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ...common.network_names import Wiring, parse_wiring

# A decoder is a table with 2^K entries.
MAX_BRANCHES = 15


class Network(Wiring):
    """K branches on disjoint inputs, and the rule that combines their votes."""

    @property
    def labelled_branches(self) -> int:
        """How many branches a label of −1 flips. Flipping one is enough to flip a parity."""
        return 1 if self.is_parity else self.branches

    def branch_size(self, N: int) -> int:
        """The inputs n = N/K of one branch, which must be odd so that ±1 fields cannot tie."""
        K = self.branches
        if N >= K and N % (2 * K) == K:
            return N // K
        below = (N - K) // (2 * K) * 2 * K + K
        nearest = f"{below} or {below + 2 * K}" if below >= K else f"{K}"
        if K == 1:
            raise ValueError(f"N = {N} does not fit {self.name}: N must be odd; use {nearest}")
        cause = f"would give even branches of {N // K} inputs in"
        if N < K or N % K:
            cause = f"does not split into the {K} equal branches of"
        raise ValueError(
            f"N = {N} {cause} {self.name}: N must be {K} times an odd number; use {nearest}"
        )

    @cached_property
    def decoder(self) -> NDArray[np.bool_]:
        """Whether a pattern is stored, indexed by the bit set of the branches that vote right."""
        K = self.branches
        right = (np.arange(2**K)[:, None] >> np.arange(K)) & 1 == 1
        if self.is_parity:
            return (K - right.sum(axis=1)) % 2 == 0
        for fan_in in reversed(self.fan_ins):
            right = right.reshape(2**K, -1, fan_in).sum(axis=-1) > fan_in // 2
        return right[:, 0]

    @cached_property
    def is_monotone(self) -> bool:
        """Whether one more right vote never loses a pattern. Only then is there a margin."""
        stored = np.flatnonzero(self.decoder)
        return bool(self.decoder[stored[:, None] | 1 << np.arange(self.branches)].all())


@cache
def parse_network(text: str) -> Network:
    network = Network(**vars(parse_wiring(text)))
    if network.branches > MAX_BRANCHES:
        raise ValueError(
            f"{network.name} has too many branches to enumerate: use at most {MAX_BRANCHES}"
        )
    return network
