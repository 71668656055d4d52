"""Networks: a branch count and a decoder that turns the branches' votes into the output."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from .alphabets import PLAIN, Alphabet, alphabet_named
from .scalars import scalar

# A decoder is a table with 2^K entries.
MAX_BRANCHES = 15


class Unfit(ValueError):
    """This network does not take a size or a margin, which another may."""


@dataclass(frozen=True)
class Network:
    """Branches under layers of majorities or under one parity."""

    name: str
    # Fan-ins of the layers above the branches, from the output downwards.
    fan_ins: tuple[int, ...] = ()
    is_parity: bool = False
    # Whether all branches read the same inputs. In a tree they read disjoint ones.
    shares_inputs: bool = False
    # Whether the one branch is right if its field is within ±κ, whatever the label.
    is_two_sided: bool = False
    alphabet: Alphabet = PLAIN

    @property
    def branches(self) -> int:
        return math.prod(self.fan_ins)

    @property
    def voters(self) -> int:
        """The units that the output reads: branches, or majorities of branches."""
        return self.fan_ins[0] if self.fan_ins else 1

    @property
    def has_sign_copies(self) -> bool:
        """Whether reversing the weights of some branches can leave every output as it is."""
        return self.is_parity or self.is_two_sided

    @property
    def is_halved(self) -> bool:
        """Whether a search for an optimum may fix one weight, as −J does as well as J."""
        return self.is_two_sided and self.alphabet.is_plain

    @property
    def labelled_branches(self) -> int:
        """How many branches a label of −1 flips. Flipping one is enough to flip a parity."""
        return 1 if self.is_parity else self.branches

    @property
    def sides(self) -> int:
        """The conditions that one pattern sets."""
        return 2 if self.is_two_sided else 1

    @property
    def weights_per_input(self) -> int:
        """The weights that read each input."""
        return self.branches if self.shares_inputs else 1

    def branch_size(self, N: int) -> int:
        """The weights n = N/K of one branch. It knows no limit on N: see `limits.check_size`."""
        K, n = self.branches, N // self.branches
        if cause := self.misfit(N):
            raise Unfit(f"{cause}: use {f'{n * K} or {n * K + K}' if n > 0 else K}")
        return n

    def branch_digits(self, N: int) -> int:
        """Those that spell the weights of one branch."""
        return N // self.branches * self.alphabet.width

    def misfit(self, N: int, *, odd: bool = False) -> str | None:
        """Why N weights make no such network. Sweeps of ±1 patterns and weights need `odd`."""
        K = self.branches
        if N < K or N % K:
            return f"N = {N} does not split into the {K} equal branches of {self.name}"
        if odd and N // K % 2 == 0:
            cause = f"would give even branches of {N // K} inputs in" if K > 1 else "is even for"
            return f"N = {N} {cause} {self.name}, where the fields of ±1 patterns could be zero"
        return None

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

    def threshold(self, kappa: float) -> float:
        """What a field over √n must exceed. Each side of a two-sided unit may equal −κ."""
        return math.nextafter(-kappa, -math.inf) if self.is_two_sided else kappa

    def check_margin(self, kappa: float) -> None:
        if not self.is_monotone and kappa != 0:
            raise Unfit(
                f"{self.name} has no margin, because a pattern can be stored by branches that "
                "vote wrong: use kappa = 0"
            )
        if self.is_two_sided and kappa <= 0:
            raise Unfit(
                f"{self.name} stores a pattern whose field is within ±kappa: give a kappa "
                "above 0, such as 1"
            )

    @property
    def stricter_margin(self) -> str:
        return f"a {'smaller' if self.is_two_sided else 'larger'} kappa"

    def chance_stored(self, above: float) -> float:
        """Of a pattern, if each branch's field is `above` κ√n with this chance, independently."""
        right = 1 - 2 * above if self.is_two_sided else above
        votes = np.bitwise_count(np.flatnonzero(self.decoder)).astype(int)
        return float(np.sum(right**votes * (1 - right) ** (self.branches - votes)))

    @property
    def has_stability(self) -> bool:
        """Whether a larger field always makes a pattern safer."""
        return self.is_monotone and not self.is_two_sided

    @cached_property
    def is_monotone(self) -> bool:
        """Whether one more right vote never loses a pattern. Only then is there a margin."""
        stored = np.flatnonzero(self.decoder)
        return bool(self.decoder[stored[:, None] | 1 << np.arange(self.branches)].all())


def network_named(text: str, other_forms: str = "") -> Network:
    """Of any size. Names of one network give equal results.

    `other_forms` are those that the caller adds.

    >>> network_named("tree:1x3").name
    'committee:3'
    """
    name = str(scalar(text)).strip().lower()
    if name == "symmetric":
        return Network(name, is_two_sided=True)
    forms = r"(committee|full-committee|parity):(\d+)|tree:(\d+(?:x\d+)*)|perceptron"
    match = re.fullmatch(forms, name)
    if not match:
        raise ValueError(
            f"unknown network {text!r}: use perceptron, committee:K, {other_forms}parity:K, "
            "nested majorities such as tree:3x3, full-committee:K or symmetric"
        )
    fan_ins = tuple(int(size) for size in (match[2] or match[3] or "1").split("x"))
    if match[1] == "parity":
        if fan_ins[0] < 2:
            raise ValueError(f"{name} needs at least 2 branches: for one, use perceptron")
        return Network(f"parity:{fan_ins[0]}", fan_ins, is_parity=True)
    if any(size % 2 == 0 for size in fan_ins):
        raise ValueError(f"a majority in {name} could tie: use odd numbers, as in committee:3")
    fan_ins = tuple(size for size in fan_ins if size > 1)
    if match[1] == "full-committee" and fan_ins:
        return Network(f"full-committee:{fan_ins[0]}", fan_ins, shares_inputs=True)
    kind = {0: "perceptron", 1: "committee:"}.get(len(fan_ins), "tree:")
    return Network(kind + "x".join(map(str, fan_ins)), fan_ins)


@cache
def parse_network(text: str, alphabet: str = PLAIN.name) -> Network:
    network = replace(network_named(text), alphabet=alphabet_named(alphabet))
    if network.is_parity and not network.alphabet.is_plain:
        raise Unfit(f"{network.name} takes only weights of ±1: use another network or alphabet")
    if network.branches > MAX_BRANCHES:
        raise ValueError(
            f"{network.name} has too many branches to enumerate: use at most {MAX_BRANCHES}"
        )
    return network


def code_words(network: Network, N: int) -> int:
    """A code has the digits of the weights as bits, so for ±1 bit i is set where J_i = −1.

    It takes a word a branch, or two for a long one.
    """
    return max(network.branches, math.ceil(network.branch_digits(N) / 64))


def codes_of(weights: NDArray, network: Network) -> NDArray[np.int64]:
    """Weights (..., N) as codes (..., words)."""
    K, (*stack, N) = network.branches, weights.shape
    words = code_words(network, N)
    bits = np.zeros((*stack, K, 64 * words // K), np.bool_)
    digits = network.alphabet.spell(weights.reshape(*stack, K, N // K))
    bits[..., : network.branch_digits(N)] = digits
    return np.packbits(bits, axis=-1, bitorder="little").view("<i8").reshape(*stack, words)


def weights_of(codes: NDArray[np.int64], network: Network, N: int) -> NDArray[np.int8]:
    """Codes (..., words) as weights (..., N)."""
    K, (*stack, words) = network.branches, codes.shape
    octets = codes.astype("<i8").view(np.uint8).reshape(*stack, K, 8 * words // K)
    digits = np.unpackbits(octets, axis=-1, count=network.branch_digits(N), bitorder="little")
    return network.alphabet.read(digits.view(np.int8)).reshape(*stack, N)


def sorted_weights(codes: NDArray[np.int64], network: Network, N: int) -> NDArray[np.int8]:
    """Codes (Z, words) as weights in lexicographic order."""
    weights = weights_of(codes, network, N)
    keys = np.packbits(weights > 0, axis=1) if network.alphabet.is_plain else weights
    return weights[np.lexsort(keys.T[::-1])]
