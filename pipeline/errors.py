"""The line between a request that is wrong (exit status 2) and a job that failed (status 1)."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The request is wrong. The message is one line with the cause and the way out."""


@contextmanager
def checking_input() -> Iterator[None]:
    """Blame the user's input for a ValueError from the lower layers, which know no InputError."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from None
