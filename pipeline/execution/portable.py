"""The only code that the driver sends to a cluster."""

from collections.abc import Callable


def portable_functions() -> tuple[Callable, Callable]:
    """Nested functions are pickled by value, so they also run where capsweep does not import."""

    def shard(order: str) -> dict:
        from importlib import import_module

        from distributed import get_worker

        worker = get_worker()
        try:
            perform = import_module("capsweep.pipeline.execution.task").perform_on_worker
        except (ImportError, AttributeError) as error:
            reply = {"refused": f"it has no capsweep that fits the driver's ({error})"}
        else:
            reply = perform(order, worker.memory_manager.memory_limit)
        return reply | {"worker": worker.address, "name": str(worker.name)}

    def halt(token: str) -> None:
        from importlib import import_module

        import_module("capsweep.pipeline.execution.task").halt(token)

    return shard, halt
