"""Networks: a branch count and a decoder that turns the branches' votes into the output."""

import math
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

# A decoder is a table with 2^K entries.
MAX_BRANCHES = 15

_FORMS = "perceptron, committee:K, parity:K or nested majorities such as tree:3x3"


@dataclass(frozen=True)
class Network:
    """K branches on disjoint inputs, and the rule that combines their votes."""

    name: str
    # Fan-ins of the layers above the branches, from the output downwards.
    fan_ins: tuple[int, ...]
    is_parity: bool = False

    @property
    def branches(self) -> int:
        return math.prod(self.fan_ins)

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

    def decoder(self) -> NDArray[np.bool_]:
        """Whether a pattern is stored, indexed by the bit set of the branches that vote right."""
        K = self.branches
        right = (np.arange(2**K)[:, None] >> np.arange(K)) & 1 == 1
        if self.is_parity:
            return (K - right.sum(axis=1)) % 2 == 0
        for fan_in in reversed(self.fan_ins):
            right = right.reshape(2**K, -1, fan_in).sum(axis=-1) > fan_in // 2
        return right[:, 0]


@cache
def parse_network(text: str) -> Network:
    """The network of this name. Names for the same network give equal results."""
    name = str(text).strip().lower()
    match = re.fullmatch(r"(committee|parity):(\d+)|(tree):(\d+(?:x\d+)*)|perceptron", name)
    if not match:
        raise ValueError(f"unknown network {text!r}: use {_FORMS}")
    fan_ins = tuple(int(size) for size in (match[2] or match[4] or "1").split("x"))
    if math.prod(fan_ins) > MAX_BRANCHES:
        raise ValueError(f"{name} has too many branches to enumerate: use at most {MAX_BRANCHES}")
    if match[1] == "parity":
        if fan_ins[0] < 2:
            raise ValueError(f"{name} needs at least 2 branches: for one, use perceptron")
        return Network(f"parity:{fan_ins[0]}", fan_ins, is_parity=True)
    if any(size % 2 == 0 for size in fan_ins):
        raise ValueError(f"a majority in {name} could tie: use odd numbers, as in committee:3")
    fan_ins = tuple(size for size in fan_ins if size > 1)
    if not fan_ins:
        return Network("perceptron", (1,))
    kind = "committee" if len(fan_ins) == 1 else "tree"
    return Network(f"{kind}:{'x'.join(map(str, fan_ins))}", fan_ins)
