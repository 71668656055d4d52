"""This checkout's speed beside that of the release ad5e86b, through the public API alone.

    python benchmarks/against_release.py [--rounds 3] [--scale 1] [--keep FOLDER] [JOB ...]

The two take turns, each in a process of its own, because a machine's speed drifts. Use a quiet
one with at least two cores. It takes about three minutes once the kernels are compiled.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

RELEASE = "ad5e86b"
ROOT = Path(__file__).resolve().parents[1]

_GAUSSIAN = {"patterns": "gaussian"}
_ERRORS = {"measure": "min_errors", "alpha": 1.5}
_COUNTS = {"measure": ["solutions", "overlap"], "alpha": [0.8, 0.9]}
# Where each job runs, and its sweep. "kernel" counts CPU time inside the kernels; the others, the
# wall time of the whole call.
JOBS: dict[str, tuple[str, dict]] = {
    "p_max, N = 21": ("kernel", {"N": 21, "samples": 20_000}),
    "p_max, N = 33": ("kernel", {"N": 33, "samples": 3000}),
    "p_max, N = 45": ("kernel", {"N": 45, "samples": 500}),
    "p_max, N = 57": ("kernel", {"N": 57, "samples": 40}),
    "perceptron, N = 27": ("kernel", {"N": 27, "samples": 30, "network": "perceptron"}),
    "perceptron, min_errors": (
        "kernel",
        {"N": 27, "samples": 30, "network": "perceptron"} | _ERRORS,
    ),
    "committee:5, N = 35": ("kernel", {"N": 35, "samples": 200, "network": "committee:5"}),
    "k_opt, N = 45": ("kernel", {"N": 45, "samples": 40, "measure": "k_opt"} | _GAUSSIAN),
    "the README's sweep": (
        "kernel",
        {"N": "9:45:6", "alpha": "0.7:1.2:0.05", "samples": 100} | _GAUSSIAN,
    ),
    "solutions and overlap, N = 45": ("kernel", {"N": 45, "samples": 100} | _COUNTS),
    "2 threads, N = 21": ("threads", {"N": 21, "samples": 80_000}),
    "2 threads, N = 45": ("threads", {"N": 45, "samples": 2000}),
    "cluster of 2, N = 21": ("cluster", {"N": 21, "samples": 80_000}),
    "cluster of 2, N = 45": ("cluster", {"N": 45, "samples": 2000}),
    "short run on processes": ("processes", {"N": 21, "samples": 1000}),
}


def unpack_release(folder: Path) -> None:
    """Afterwards, the release is what Python imports with this folder on its path."""
    archive = ["git", "-C", str(ROOT), "archive", "--prefix", "capsweep/", RELEASE]
    subprocess.run(["tar", "-x", "-C", folder], input=subprocess.check_output(archive), check=True)


def seconds_of(where: str, sweep: dict) -> float:
    from local_cluster import local_client

    import capsweep

    # Compiling and loading the kernels stay off the clock, but new processes load them on it.
    warm_up = partial(capsweep.run, **sweep | {"samples": 2}, scheduler="threads")
    with ExitStack() as stack:
        if where == "cluster":
            client = stack.enter_context(local_client(workers=2, threads=1))
            client.gather(
                [client.submit(warm_up, workers=[it], pure=False) for it in client.nthreads()]
            )
            options = {"scheduler": client}
        else:
            warm_up()
            options = {"workers": 1} if where == "kernel" else {"scheduler": where, "workers": 2}
        store = Path(stack.enter_context(tempfile.TemporaryDirectory()), "results.zarr")
        start = time.perf_counter()
        result = capsweep.run(**sweep, **options, store=store)
        return result.cpu_seconds.sum().item() if where == "kernel" else time.perf_counter() - start


def serve(folder: str) -> None:
    """Answer each job on stdin with its seconds."""
    import capsweep

    if not Path(capsweep.__file__).is_relative_to(folder):
        raise SystemExit(f"imported {capsweep.__file__}, which is not the version in {folder}")
    for line in sys.stdin:
        print(seconds_of(*json.loads(line)), flush=True)


@contextmanager
def timer_of(folder: Path) -> Iterator[Callable[[str, dict], float]]:
    """Times jobs with the capsweep in this folder."""
    with subprocess.Popen(
        [sys.executable, __file__, "--serve", folder],
        env=os.environ | {"PYTHONPATH": str(folder), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def timer(where: str, sweep: dict) -> float:
            print(json.dumps([where, sweep]), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SystemExit(f"the version in {folder} failed on {sweep}")
            return float(answer)

        yield timer


def compare(names: list[str], rounds: int, scale: float, keep: Path | None) -> None:
    with ExitStack() as stack:
        current = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (current / "capsweep").symlink_to(ROOT)  # A checkout can be called anything.
        release = (keep or current).resolve() / RELEASE
        release.mkdir(parents=True, exist_ok=True)
        unpack_release(release)
        timers = [stack.enter_context(timer_of(folder)) for folder in (release, current)]
        print(f"| job | Q | {RELEASE}, s | current, s | current / {RELEASE} | spread |")
        print("|---" * 6 + "|")
        for name in names:
            where, sweep = JOBS[name]
            Q = max(round(scale * sweep["samples"]), 2)
            times: tuple[list[float], list[float]] = [], []
            for turn in range(rounds):
                for side in (0, 1) if turn % 2 else (1, 0):
                    times[side].append(
                        timers[side](where, sweep | {"samples": Q, "progress": False})
                    )
            old, new = map(min, times)
            spread = max(max(it) / min(it) for it in times) - 1
            row = f"| {name} | {Q:,} | {old:.3g} | {new:.3g} | {new / old:.2f} | {spread:.0%} |"
            print(row, flush=True)
    print(f"\nBest of {rounds}. The spread is how much slower the worst round of a version was.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="only jobs whose names contain this")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies each job's samples")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keeps the release's kernels for next time"
    )
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        return serve(given.serve)
    names = [name for name in JOBS if any(part in name for part in given.jobs or [""])]
    if not names or given.rounds < 1:
        parser.error(f"give at least one round, and a job among: {'; '.join(JOBS)}")
    compare(names, given.rounds, given.scale, given.keep)


if __name__ == "__main__":
    main()
