"""How much less CPU time `refined` takes than `mean`, to the same error of α_N.

    python benchmarks/refined.py [--patterns binary] [--network committee:3] [N:Q ...]

Both are real sweeps on one thread, and the whole process is timed: the exact and the cheap
samples, Dask, the store and the estimates. They take turns, because a machine's speed drifts. The
time to a given error is the time taken times the square of the error reached. The default, 57:800
and 75:160, takes about ten minutes for both pattern kinds. The gain at Q samples is itself
uncertain by about 2.5/√Q.
"""

import argparse
import time

from timing import print_table

import capsweep

METHODS = {"mean": "storable", "refined": "refined"}
ROUNDS = 2


def compare(N: int, Q: int, **model: str) -> list:
    seconds, variances = dict.fromkeys(METHODS, 0.0), dict.fromkeys(METHODS, 0.0)
    options = {"N": N, "alpha": 0.9, "workers": 1, "progress": False, **model}
    capsweep.run(samples=1, measure=list(METHODS.values()), seed=ROUNDS, **options)
    for seed in range(ROUNDS):
        for method, measure in METHODS.items():
            start = time.process_time()
            root = capsweep.run(samples=Q // ROUNDS, measure=measure, seed=seed, **options)
            seconds[method] += time.process_time() - start
            variances[method] += float(root.alpha_N_stderr.loc[N, method]) ** 2 / ROUNDS**2
    hours = [seconds[method] * variances[method] / 0.0003**2 / 3600 for method in METHODS]
    ratio = int(root.refined_cheap_samples.max() // root.refined_samples.max())
    each = [1e3 * seconds[method] / Q for method in METHODS]
    spread = [N**2 * variances[method] * Q for method in METHODS]
    return [model["patterns"], N, Q, ratio, *each, *spread, *hours, hours[0] / hours[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", default=["57:800", "75:160"], metavar="N:Q")
    parser.add_argument("--patterns", action="append", choices=["binary", "gaussian"])
    parser.add_argument("--network", default="committee:3")
    given = parser.parse_args()
    quantities = "ms a sample", "variance a sample", "core-hours to ±0.0003"
    header = [f"{quantity}, {method}" for quantity in quantities for method in METHODS]
    rows = (
        compare(*map(int, size.split(":")), network=given.network, patterns=kind)
        for size in given.sizes
        for kind in given.patterns or ["binary", "gaussian"]
    )
    print_table(["patterns", "N", "Q", "cheap a sample", *header, "gain"], rows)


if __name__ == "__main__":
    main()
