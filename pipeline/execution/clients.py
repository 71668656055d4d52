"""A `distributed.Client` for whatever the user named as the scheduler."""

import atexit
import logging
import os
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client
from distributed.deploy import Cluster

from ..errors import InputError
from ..messages import say
from .background import in_background
from .knobs import knobs
from .memory import Needs
from .processes import start_processes


@contextmanager
def client_for(needs: Needs, scheduler: Any, workers: int | None) -> Iterator[Client]:
    """A client for the scheduler. What is opened here is closed afterwards, with little wait."""
    opened = ExitStack()
    try:
        if scheduler == "processes":
            scheduler = start_processes(needs, workers, opened)
        elif workers:
            say(f"workers = {workers} is ignored: the cluster has its own")
        client = scheduler
        if not isinstance(client, Client):
            client = _connect(scheduler)
            opened.callback(_close, client)
        if client.status != "running" or client.asynchronous:
            raise InputError("the Client is closed or asynchronous: give an open, blocking one")
        yield client
    finally:
        closing = in_background(opened.close)
        if wait([closing], timeout=0.3).not_done:
            # Python's exit must wait, or Dask's own exit handler would close again, and fail.
            atexit.register(wait, [closing], timeout=15)


def _connect(scheduler: Any) -> Client:
    """Connect to a cluster object, an address or a scheduler file."""
    name = os.fspath(scheduler) if isinstance(scheduler, os.PathLike) else scheduler
    is_text = isinstance(name, str)
    if isinstance(name, Cluster) or (is_text and re.fullmatch(r"\w+://.+|[^/\\]+:\d+", name)):
        target = {"address": name}
    elif is_text and (name.endswith(".json") or os.path.exists(name)):
        target = {"scheduler_file": _await_file(os.path.expanduser(name))}
    else:
        raise InputError(
            f"unknown scheduler {scheduler!r}: use threads, processes, a Client, an address such "
            "as tcp://host:8786, or a scheduler file (.json)"
        )
    patience = threading.Timer(4, say, [f"waiting for the scheduler at {name}"])
    patience.start()
    try:
        return Client(**target, set_as_default=False)
    except (ValueError, TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"cannot use the scheduler {name} ({error}): check its name") from None
    except OSError as error:
        raise ConnectionError(f"no scheduler answers at {name}: is it running? {error}") from None
    finally:
        patience.cancel()


def _await_file(path: str) -> str:
    deadline = time.monotonic() + knobs().scheduler_file_seconds
    while not os.path.isfile(path):
        if time.monotonic() > deadline or os.path.isdir(path):
            raise InputError(f"there is no scheduler file {path}: start the scheduler first")
        time.sleep(0.2)
    return path


def _close(client: Client) -> None:
    logger = logging.getLogger("distributed.client")
    # Closing a client that is trying to reconnect logs a traceback, which adds nothing.
    was_disabled, logger.disabled = logger.disabled, client.status != "running"
    try:
        client.close()
    finally:
        logger.disabled = was_disabled
