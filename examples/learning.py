"""Learning curves of a perceptron whose teacher's labels are clean, or flipped now and then."""

import matplotlib.pyplot as plt

import capsweep
from capsweep.pipeline import figures

ds = capsweep.run(
    N=[11, 17, 23],
    alpha="0.5:2.5:0.25",
    network="perceptron",
    patterns="gaussian",
    labels="teacher",
    noise=[0, 0.05],
    measure="generalisation",
    samples=100,
    store="learning.zarr",
)
print(ds.gibbs_error_mean.sel(N=23).to_pandas().round(3))
figure, panels = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
for noise, ax in zip(ds.noise.values, panels, strict=True):
    figures.generalisation(ds.sel(noise=noise), ax=ax)
figure.savefig("learning.png", dpi=160)
