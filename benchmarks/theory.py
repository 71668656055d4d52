"""Time the theory curves, each in a fresh process with nothing cached.

Run `python benchmarks/theory.py`. The exit status is 1 if a job misses its budget.
"""

import subprocess
import sys

# What is timed, the statement, and its budget in seconds.
JOBS = (
    ("α_S for K = 3", "replica.capacity()", 1),
    ("phase diagram, 100 loads", "replica.freezing_temperature(np.linspace(0.93, 4, 100))", 20),
    ("1RSB upstart curve, every odd K to 999", "upstart.capacity(np.arange(1, 1000, 2))", 120),
    ("γ at six margins", "upstart.slope([0, 0.05, 0.1, 0.15, 0.2, 0.3])", 60),
    ("theory stage, committee:3", "theory_curves('committee:3', 0.0)", 20),
    ("theory stage, tree:3x3", "theory_curves('tree:3x3', 0.0)", 60),
)

_SCRIPT = """
import time
import numpy as np
from capsweep.pipeline.curves.stage import theory_curves
from capsweep.theory import replica, upstart
start = time.perf_counter()
{statement}
print(time.perf_counter() - start)
"""


def main() -> int:
    missed = False
    print(f"{'job':<40}{'seconds':>9}{'budget':>8}")
    for name, statement, budget in JOBS:
        script = _SCRIPT.format(statement=statement)
        seconds = float(subprocess.check_output([sys.executable, "-c", script]))
        missed |= seconds > budget
        print(f"{name:<40}{seconds:>9.2f}{budget:>8}{'  MISSED' * (seconds > budget)}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
