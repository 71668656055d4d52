"""How far each solution lies from its nearest neighbour, on a cluster of two workers."""

import numpy as np
from distributed import Client

import capsweep
from capsweep.pipeline import figures


def nearest_neighbour(xi, labels):
    """The Hamming distance to the nearest other solution, averaged over the solutions."""
    J = capsweep.solutions(xi, labels).astype(np.float32)
    if len(J) < 2:
        return np.nan
    overlaps = J @ J.T
    np.fill_diagonal(overlaps, -np.inf)
    return (J.shape[1] - overlaps.max(axis=1)).mean() / 2


if __name__ == "__main__":
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", **loopback):
        ds = capsweep.run(
            N=[15, 21, 27],
            alpha="0.7:1:0.1",
            patterns="gaussian",
            measure=nearest_neighbour,
            samples=200,
            store="neighbours.zarr",
        )
    print(ds.nearest_neighbour_mean.to_pandas().round(2))
    figures.measure_mean(ds, "nearest_neighbour").figure.savefig("neighbours.png", dpi=160)
