"""The three-step construction behind the lower bound α ≥ (2/3) × 0.833 for the K = 3 committee.

Each branch is trained alone by the exact perceptron solver, so that no pattern is wrong in two
of them. Run it as: python examples/constructive.py
"""

import numpy as np
from numpy.typing import NDArray

import capsweep
from capsweep.theory import replica


def train(xi: NDArray, labels: NDArray, urgent: NDArray) -> tuple[NDArray, NDArray]:
    """One branch learns the urgent patterns, then as many more as it can: weights and errors."""
    order = np.argsort(~urgent, kind="stable")
    weights = capsweep.solve(xi[order], labels[order], network="perceptron").weights
    return weights, ~capsweep.check(xi, labels, weights, network="perceptron")


def construct(xi: NDArray, labels: NDArray) -> NDArray | None:
    """Weights with which the committee stores every pattern, or None if a step fails."""
    branches = []
    failed = np.zeros(len(xi), bool)
    for inputs in np.split(xi, 3, axis=1):
        weights, errors = train(inputs, labels, urgent=failed)
        if (errors & failed).any():
            return None
        failed |= errors
        branches.append(weights)
    return np.concatenate(branches)


def main(N: int = 33, samples: int = 100) -> None:
    bound = replica.constructive_bound()
    print(f"N = {N}, {samples} samples. For large N the construction works up to α = {bound:.3f}.")
    print("   P    P/N  constructed  storable")
    drawn = [capsweep.draw(N=N, P=N, sample=sample) for sample in range(samples)]
    p_max = np.array([capsweep.solve(xi, labels).p_max for xi, labels in drawn])
    for P in np.rint(N * np.arange(0.3, 1.01, 0.1)).astype(int):
        constructed = np.mean([construct(xi[:P], labels[:P]) is not None for xi, labels in drawn])
        storable = np.mean(p_max >= P)
        print(f"{P:4d}  {P / N:5.3f}  {constructed:11.2f}  {storable:8.2f}")


if __name__ == "__main__":
    main()
