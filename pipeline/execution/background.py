"""Calls that may hang or cannot be interrupted, made so that neither Ctrl-C nor exit waits."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


def in_background(function: Callable[..., Any], *arguments: Any) -> Future:
    """Call a function in a daemon thread."""
    future: Future = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            # Passed on as it is, a SystemExit would end the caller, perhaps with status 0.
            future.set_exception(RuntimeError(f"a call tried to end the program with {error!r}"))

    threading.Thread(target=call, daemon=True).start()
    return future
