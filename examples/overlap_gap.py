"""The local entropy of the symmetric perceptron, on both sides of its overlap gap.

At κ = 1 the capacity is 1.816. Below α = 1.70 the first moment allows pairs of solutions at every
distance. Above it, as N grows, a range of short distances has none: the overlap gap. At these sizes
it is not yet empty: the curves grow flatter with α, and nearly all solutions are isolated.
"""

import matplotlib.pyplot as plt

import capsweep
from capsweep.pipeline import figures

ds = capsweep.run(
    N=[16, 22, 28],
    alpha=[1.2, 1.5, 1.75],
    network="symmetric",
    kappa=1,
    patterns="gaussian",
    measure=["local_entropy", "geometry"],
    samples=200,
    store="overlap_gap.zarr",
)
print("share of isolated solutions", ds.isolated_mean.to_pandas().round(2), sep="\n")
figure, panels = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
for alpha, ax in zip(ds.alpha.values, panels, strict=True):
    figures.local_entropy(ds, alpha=alpha, ax=ax)
    ax.set_ylim(0, 0.3)
figure.savefig("overlap_gap.png", dpi=160)
