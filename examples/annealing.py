"""A heuristic against the truth: how often annealing finds a solution that is known to exist."""

import matplotlib.pyplot as plt
import numpy as np
from numba import njit

import capsweep
from capsweep.pipeline import figures


@njit(nogil=True)
def anneal(x, rng, sweeps):
    """Single flips of a perceptron, cooled linearly. The energy is the number of errors."""
    N = x.shape[1]
    J = np.where(rng.random(N) < 0.5, -1.0, 1.0)
    fields = (x * J).sum(axis=1)
    for step in range(sweeps * N):
        errors, i = (fields <= 0).sum(), int(N * rng.random())
        if errors == 0:
            break
        flipped, T = fields - 2 * J[i] * x[:, i], 0.7 - 0.5 * step / (sweeps * N)
        if rng.random() < np.exp((errors - (flipped <= 0).sum()) / T):
            J[i], fields = -J[i], flipped
    return (fields > 0).all()


def annealing(xi, labels, solutions, rng, sweeps):
    """A sample without a solution gives NaN, and so is left out of the means."""
    found = anneal(xi * labels[:, None], rng, sweeps) if len(solutions) else np.nan
    return {"found": found, "entropy": np.log(len(solutions) or np.nan) / xi.shape[1]}


ds = capsweep.run(
    N=[12, 18, 24],
    alpha="0.5:0.9:0.1",
    network="perceptron",
    patterns="gaussian",
    measure=annealing,
    parameters={"sweeps": [3, 10, 30, 100]},
    samples=200,
    store="annealing.zarr",
)
print(ds.annealing_found_mean.sel(N=24).to_pandas().round(2))
figure, panels = plt.subplots(1, 3, figsize=(13, 3.8), sharey=True, layout="constrained")
figures.measure_mean(ds.sel(sweeps=30), "annealing_found", ax=panels[0])
figures.measure_mean(ds.sel(sweeps=30), "annealing_found", x="N", ax=panels[1])
figures.measure_mean(ds, "annealing_found", x="sweeps", alpha=0.7, ax=panels[2])
figure.savefig("annealing.png", dpi=160)
