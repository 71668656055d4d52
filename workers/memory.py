"""How much more memory this process can take."""

import psutil


def free_bytes() -> int:
    """What the machine has free, or less if a limit on the address space leaves less."""
    process, free = psutil.Process(), psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        return min(free, limit - process.memory_info().vms)
    return free
