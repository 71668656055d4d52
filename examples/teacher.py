"""A student learns from a teacher's labels. Beyond α = 1.245 only the teacher should be left.

That load is the prediction for infinite N of Györgyi (1990), Phys. Rev. A 41, 7097.
"""

import numpy as np

import capsweep
from capsweep.pipeline import figures


def teacher(rng, N):
    J = rng.choice([-1, 1], N)
    while True:
        xi = rng.standard_normal(N)
        yield xi, np.sign(xi @ J)


def teacher_alone(xi, labels):
    return capsweep.solve(xi, labels, network="perceptron", measure="solutions").solutions == 1


ds = capsweep.run(
    N=[10, 16, 22],
    alpha="0.75:2.5:0.25",
    network="perceptron",
    patterns=teacher,
    measure=["solutions", teacher_alone],
    samples=100,
    store="teacher.zarr",
)
print(ds.teacher_alone_mean.to_pandas().round(2))
ax = figures.measure_mean(ds, "teacher_alone")
ax.axvline(1.245, color="black", linestyle="--")
ax.text(1.28, 0.05, r"1.245, for $N = \infty$")
ax.figure.savefig("teacher.png", dpi=160)
