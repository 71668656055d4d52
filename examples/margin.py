"""The capacity against the margin for two networks, in one call."""

import capsweep
from capsweep.pipeline import figures

ds = capsweep.run(
    N=[9, 15, 21],
    kappa=[-0.2, 0, 0.25, 0.5, 0.75],
    network=["perceptron", "committee:3"],
    patterns="gaussian",
    measure="storable",
    samples=400,
    store="margin.zarr",
)
print(ds.alpha_N.sel(estimator="half", N=21).to_pandas().round(3))
figures.capacity_by_margin(ds).figure.savefig("margin.png", dpi=160)
