"""How the jobs of an array share out the sample indices. The rule is part of the store format."""

import re
from typing import Any, NamedTuple

from ...storage.sweep_store.spans import Spans
from ..errors import InputError


class Part(NamedTuple):
    """Part `number` of `total`. Job arrays count from 0 or from 1, so 0/n is the same as n/n."""

    number: int
    total: int

    @classmethod
    def parse(cls, value: Any) -> "Part":
        text = "/".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or int(match[1]) > int(match[2]) or int(match[2]) == 0:
            raise InputError(f"part = {text} is not possible: write i/n with i up to n, as in 3/10")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def samples(self, Q: int) -> Spans:
        """Blocks of indices below Q, dealt round-robin.

        The first 16 rounds deal single samples, and then blocks double every 8 rounds: any Q is
        shared evenly, in few blocks, and a larger Q moves no sample to another part.

        >>> str(Part(1, 3).samples(10))
        '0, 3, 6, 9'
        """
        blocks, start = [], 0
        while start < Q:
            length = 2 ** max(0, (start // self.total).bit_length() - 4)
            first = start + (self.number - 1) % self.total * length
            blocks.append(range(first, min(first + length, Q)))
            start += self.total * length
        return Spans(blocks)


WHOLE = Part(1, 1)
