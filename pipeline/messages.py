"""Lines for the user, on stderr, and the figures in them."""

import sys


def say(message: str) -> None:
    print(f"capsweep: {' '.join(message.split())}", file=sys.stderr, flush=True)


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def format_duration(seconds: float) -> str:
    """Two or three digits in the unit that suits them.

    >>> format_duration(5400)
    '90 min'
    """
    for unit, length in ("years", 31_557_600), ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
