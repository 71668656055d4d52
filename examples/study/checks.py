"""The tests of the upper bound that no sweep makes. Each writes one table of docs/study/data.

python examples/study/checks.py [counts] [coverage] [pushes]
"""

import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from reduce import DATA, mean_and_error

import capsweep
from capsweep.common.experiment import Experiment
from capsweep.workers.engines.fast.engine import Fast
from capsweep.workers.engines.interface import Kept, Work
from capsweep.workers.measures.first_moment import plan_for, population, stopping_times

Records = Iterator[dict[str, object]]
POOL = ThreadPoolExecutor(2)

# N, the running guess at which a sample stops, the exact samples, and the populations. An earlier
# stop leaves more solutions, whose number scatters less, so that fewer searches will do.
COUNTS = (21, 1.0, 400_000, 1000), (45, 1.0, 80_000, 400), (69, 400.0, 4000, 200)
# The network, N, the walker factor, and the number of sweeps. The last has barely enough walkers.
COVERAGES = ("committee:3", 45, 1, 200), ("perceptron", 49, 1, 200), ("committee:3", 153, 0.16, 100)
PUSHES = -1.0, -0.75, -0.5, -0.25, 0.0, 0.5, 1.0, 1.5
LEAN_BIN = 0.04


def work_of(experiment: Experiment, N: int, samples: range = range(0)) -> Work:
    return Work(experiment, N, samples, Fast(), np.zeros(1, np.uint8), spare_memory=1e9)


def counts() -> Records:
    """E Z from populations, and from exact counts of ordinary samples at their stopping times."""

    def exact(samples: range) -> list[int]:
        work = work_of(experiment, N, samples)
        times = stopping_times(work, plan)[:, 0].astype(np.int64)
        return [Z for found in work.engine.count(work, [0], Kept.NONE, times) for Z in found.value]

    for patterns, kappa in ("gaussian", 0.0), ("binary", 0.0), ("gaussian", 0.3):
        experiment = Experiment("committee:3", patterns, kappa)
        for N, last_guess, Q, populations in COUNTS:
            plan = plan_for(experiment, N)._replace(last_guess=last_guess)
            shards = (range(start, start + 100) for start in range(0, Q, 100))
            ends = POOL.map(partial(population, work_of(experiment, N), plan), range(populations))
            row = {"patterns": patterns, "kappa": kappa, "N": N, "last_guess": last_guess}
            for name, values in (
                ("exact", np.concatenate(list(POOL.map(exact, shards)))),
                ("planted", np.array([end.counts.mean() for end in ends])),
            ):
                row[name], row[f"{name}_stderr"] = mean_and_error(values)
            yield row


def coverage() -> Records:
    """How often a sweep of the fewest populations is within its error of the mean of all."""
    warnings.filterwarnings("ignore", ".*gives no bound")
    for network, N, factor, sweeps in COVERAGES:
        sweep = partial(capsweep.run, N, network=network, patterns="gaussian", progress=False)
        roots = [
            sweep(measure="first_moment", samples=16, walker_factor=factor, seed=seed).sel(N=N)
            for seed in range(1, sweeps + 1)
        ]
        # This takes in the sweeps that gave no bound, so it has no bias.
        patterns = [
            root.first_moment_tau_mean - 0.5 + 2 * root.first_moment_Z_mean for root in roots
        ]
        truth = np.mean(patterns) / N
        misses = np.array(
            [(root.alpha_N_upper - truth) / root.alpha_N_upper_stderr for root in roots]
        )
        given = misses[~np.isnan(misses)]
        yield {
            **{"network": network, "N": N, "factor": factor, "sweeps": sweeps, "given": len(given)},
            "families": np.mean([root.first_moment_families for root in roots]),
            **{f"within_{errors}": np.mean(abs(given) < errors) for errors in (1, 2)},
        }


def pushes() -> Records:
    """The part of E Z at each (J·m − m·m)/N, from the push that takes the most families there."""

    def parts(push: float) -> pd.DataFrame:
        plan = plan_for(experiment, N)._replace(push=push, walkers=4000)
        ends = population(work_of(experiment, N), plan, 0)
        walkers = pd.DataFrame({"part": ends.counts / plan.walkers, "founder": ends.founders})
        bins = walkers.groupby(pd.Index(np.round(ends.leans / N / LEAN_BIN) * LEAN_BIN + 0.0))
        found = bins.agg(part=("part", "sum"), walkers=("part", "size"))
        return found.assign(push=push, families=bins.founder.nunique()).query("walkers >= 40")

    for network in "committee:3", "perceptron":
        experiment = Experiment(network, "gaussian")
        for N in 75, 153, 303:
            found = pd.concat(POOL.map(parts, PUSHES)).reset_index(names="lean")
            best = found.sort_values(["lean", "families", "walkers"]).groupby("lean").tail(1)
            yield from best.assign(network=network, N=N).to_dict("records")


if __name__ == "__main__":
    for check in counts, coverage, pushes:
        if check.__name__ in sys.argv or not sys.argv[1:]:
            table = pd.DataFrame(check())
            table.to_csv(DATA / f"{check.__name__}.csv", index=False, float_format="%.5g")
