"""What the name of a network says, for the enumeration and the theory alike."""

import math
import re
from dataclasses import dataclass

from .scalars import scalar


@dataclass(frozen=True)
class Wiring:
    """Branches under layers of majorities or under one parity."""

    name: str
    # Fan-ins of the layers above the branches, from the output downwards.
    fan_ins: tuple[int, ...] = ()
    is_parity: bool = False
    # Whether all branches read the same inputs. In a tree they read disjoint ones.
    shares_inputs: bool = False
    # Whether the one branch is right if its field is within ±κ, whatever the label.
    is_two_sided: bool = False

    @property
    def branches(self) -> int:
        return math.prod(self.fan_ins)

    @property
    def has_sign_copies(self) -> bool:
        """Whether reversing the weights of some branches can leave every output as it is."""
        return self.is_parity or self.is_two_sided


def parse_wiring(text: str, other_forms: str = "") -> Wiring:
    """Names of one network give equal results. `other_forms` are those that the caller adds.

    >>> parse_wiring("tree:1x3").name
    'committee:3'
    """
    name = str(scalar(text)).strip().lower()
    if name == "symmetric":
        return Wiring(name, is_two_sided=True)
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
        return Wiring(f"parity:{fan_ins[0]}", fan_ins, is_parity=True)
    if any(size % 2 == 0 for size in fan_ins):
        raise ValueError(f"a majority in {name} could tie: use odd numbers, as in committee:3")
    fan_ins = tuple(size for size in fan_ins if size > 1)
    if match[1] == "full-committee" and fan_ins:
        return Wiring(f"full-committee:{fan_ins[0]}", fan_ins, shares_inputs=True)
    kind = {0: "perceptron", 1: "committee:"}.get(len(fan_ins), "tree:")
    return Wiring(kind + "x".join(map(str, fan_ins)), fan_ins)
