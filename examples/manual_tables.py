"""The manual's two tables of measured values beside the replica ones: learning, and alphabets.

It takes about a quarter of an hour on two cores, and resumes if it is stopped.
"""

import warnings

import numpy as np

import capsweep
from capsweep.pipeline import figures
from capsweep.theory import replica

LEARNING = {
    "perceptron": {15: 2000, 25: 1000, 35: 400, 45: 200},
    "committee:3": {21: 2000, 33: 1000, 45: 800, 63: 400},
}
ALPHABETS = {
    "perceptron": {"0/1": [25, 49], "-1/0/1": [16, 31], "-2/-1/1/2": [13, 25]},
    "committee:3": {"0/1": [33, 63], "-1/0/1": [21, 42], "-2/-1/1/2": [18, 33]},
}
COMMON = {"patterns": "gaussian", "progress": False}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def with_error(value, error):
    return f"{value:.3f}({1000 * error:.0f})"


def learning(network, sizes):
    """The errors at α = 1, and the quartiles of the load from which the teacher is alone."""
    store = f"learning-{network.partition(':')[0]}.zarr"
    for N, Q in sizes.items():
        loads = np.arange(round(0.85 * N), 4 * N if N < 40 else 2 * N + 15, 1 + N // 40) / N
        settings = {"network": network, "labels": "teacher", "store": store, **COMMON}
        capsweep.run(N=N, alpha=loads, samples=Q, measure="solutions", **settings)
        ds = capsweep.run(N=N, alpha="0.9:2:0.1", samples=Q, measure="generalisation", **settings)
        Z = capsweep.open_samples(store, N).solutions.dropna("P", how="all")
        quartiles = np.interp([0.25, 0.5, 0.75], (Z == 1).mean("sample"), Z.P / N)
        cell = ds.sel(N=N, alpha=1)
        errors = (
            with_error(cell[f"{x}_error_mean"], cell[f"{x}_error_stderr"])
            for x in ("gibbs", "bayes")
        )
        row(
            f"`{network}`",
            N,
            Q,
            *errors,
            f"{quartiles[1]:.2f}",
            "{0:.2f} to {2:.2f}".format(*quartiles),
        )
    theory, jump = replica.learning(1, network=network), replica.learning_load(network=network)
    row(
        "",
        "∞",
        "replica",
        f"{theory.gibbs_error:.3f}",
        f"{theory.bayes_error:.3f}",
        f"{jump:.3f}",
        "",
    )
    figures.generalisation(ds).figure.savefig(store.replace("zarr", "png"), dpi=160)


def capacity(network, alphabet, sizes):
    model = {"network": network, "alphabet": alphabet}
    store = f"alphabet-{network.partition(':')[0]}{alphabet.replace('/', '.')}.zarr"
    ds = capsweep.run(N=sizes, samples=[4000, 600], store=store, **model, **COMMON)
    with warnings.catch_warnings(action="ignore", category=replica.UnstableWarning):
        alpha_S = replica.capacity(**model)
    theory, cells = replica.symmetric_solution(alpha_S, **model), []
    for N in sizes:
        size = ds.sel(N=N, estimator="mean")
        cells += [N, with_error(size.alpha_N, size.alpha_N_stderr)]
    row(
        f"`{network}`",
        f"`{alphabet}`",
        *cells,
        f"{alpha_S:.5f}",
        *(f"{x:.3f}" for x in (theory.Q, theory.q, theory.replicon)),
    )
    return ds


if __name__ == "__main__":
    for network, sizes in LEARNING.items():
        learning(network, sizes)
    results = [
        capacity(network, *item) for network in ALPHABETS for item in ALPHABETS[network].items()
    ]
    figures.capacity_by_bits(results, method="mean").figure.savefig("alphabets.png", dpi=160)
