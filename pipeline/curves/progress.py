"""Progress of the theory curves, on stderr."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from ..messages import say

Item = TypeVar("Item")

# Without a terminal, only a curve that takes a while is mentioned.
_FIRST_LINE_SECONDS = 1.0


def tracked(items: Sequence[Item], label: str, shown: bool) -> Iterator[Item]:
    console = Console(stderr=True)
    if shown and (console.is_terminal or console.is_jupyter):
        yield from track(items, f"theory: {label}", console=console, transient=True)
        return
    start, due = time.monotonic(), _FIRST_LINE_SECONDS
    for done, item in enumerate(items):
        if shown and (elapsed := time.monotonic() - start) > due:
            say(f"theory: {label}, {done}/{len(items)}")
            due = 2 * elapsed + 5
        yield item
