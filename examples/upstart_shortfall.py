"""Why simulated upstart networks need more units than the theory says: finite N, or the trainer?

python examples/upstart_shortfall.py     (a few minutes)
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp

from capsweep.theory import upstart

# Small enough for an exact minimum: the load, the sizes and the number of samples.
EXACT_LOAD, EXACT_SIZES, EXACT_SAMPLES = 4, (7, 9), 30
# The figure's third load. For each size, the samples and the sweeps of the trainer.
LOAD = 20
RUNS = {25: (16, [500, 5000]), 50: (8, [500, 5000, 50_000]), 100: (4, [500, 5000])}


def sample(N: int, load: float, seed: int) -> tuple[NDArray, NDArray]:
    """Distinct ±1 patterns with random labels."""
    rng = np.random.default_rng([N, seed])
    P = round(load * N)
    patterns = rng.permutation(np.unique(rng.choice((-1.0, 1.0), (2 * P, N)), axis=0))[:P]
    return patterns, rng.choice((-1, 1), len(patterns))


def least_errors(patterns: NDArray, labels: NDArray) -> int:
    """Over all weights and thresholds, by an integer programme with a 0 or 1 for each error."""
    P, N = patterns.shape
    # Muroga's bound: whatever a perceptron can do, it can with whole weights up to this.
    largest = (N + 1) ** ((N + 1) / 2) / 2**N
    signed = labels[:, None] * np.column_stack([patterns, -np.ones(P)])
    excused = 2 * (N * largest + 1) * np.eye(P)
    reach = np.r_[np.full(N, largest), N * largest + 1]
    is_error = np.r_[np.zeros(N + 1), np.ones(P)]
    found = milp(
        is_error,
        integrality=is_error,
        bounds=Bounds(np.r_[-reach, np.zeros(P)], np.r_[reach, np.ones(P)]),
        constraints=LinearConstraint(np.hstack([signed, excused]), lb=1),
    )
    return round(found.fun)


def grown(patterns: NDArray, labels: NDArray, sweeps: int) -> tuple[int, int]:
    """The errors of the network's first unit, and the units that it ends with."""
    network = upstart.Classifier(sweeps=sweeps).fit(patterns, labels)
    fields = patterns @ network.weights_[0] / patterns.shape[1] ** 0.5 - network.thresholds_[0]
    return int((labels * fields <= 0).sum()), network.n_units_


def mean(values: NDArray, decimals: int) -> str:
    return f"{values.mean():.{decimals}f} ± {values.std(ddof=1) / len(values) ** 0.5:.{decimals}f}"


def first_rate(load: float) -> float:
    found = upstart.history(load)
    return (found.wrongly_off[0] + found.wrongly_on[0]) / load


def main() -> None:
    print(f"α = {EXACT_LOAD}: the theory's least error rate is {first_rate(EXACT_LOAD):.3f}")
    for N in EXACT_SIZES:
        samples = [sample(N, EXACT_LOAD, seed) for seed in range(EXACT_SAMPLES)]
        least = np.array([least_errors(*drawn) for drawn in samples]) / (EXACT_LOAD * N)
        trained = np.array([grown(*drawn, 500)[0] for drawn in samples]) / (EXACT_LOAD * N)
        print(f"  N = {N}: exact {mean(least, 3)}; the trainer adds {mean(trained - least, 3)}")

    K = upstart.history(LOAD).K[-1]
    print(f"α = {LOAD}: the theory's rate is {first_rate(LOAD):.3f}, and K = {K}")
    for N, (count, efforts) in RUNS.items():
        for sweeps in efforts:
            errors, units = np.array(
                [grown(*sample(N, LOAD, seed), sweeps) for seed in range(count)]
            ).T
            rate = mean(errors / (LOAD * N), 3)
            print(f"  N = {N}, {sweeps} sweeps: {rate}, K = {mean(units, 1)}", flush=True)


if __name__ == "__main__":
    main()
