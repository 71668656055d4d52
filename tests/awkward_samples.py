"""Hypothesis strategies for samples full of ties, zeros, duplicates and opposites."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

# Either side of each boundary between mask words.
WORD_EDGES = [1, 63, 64, 65, 128, 129]
FLAWS = ["zero", "opposite", "equal inputs", "dead inputs"]
KAPPAS = st.sampled_from([0.0, 0.0, 0.0, 1 / 3, 1.0, 0.2, -0.2, -1 / 3, -0.7, -1.0, -1.6])
CORRELATED = ["biased", "zero-one", "manifold", "large mean", "column scales"]


def correlated(kind, rng, N, P):
    """Whole numbers (P, N), with the means, scales and correlations that real data have."""
    noise = rng.normal(size=(P, N))
    return {
        "biased": lambda: np.sign(noise + 0.8),
        "zero-one": lambda: 1.0 * (noise > 0),
        "manifold": lambda: np.rint(64 * rng.normal(size=(P, 4)) @ rng.normal(size=(4, N))),
        "large mean": lambda: np.rint(2**20 + 16 * noise),
        "column scales": lambda: np.rint(noise * 2.0 ** rng.integers(1, 24, N)),
    }[kind]()


@st.composite
def samples(draw, N, P):
    """Patterns (P, N), on lattices that make NumPy's sums exact, and labels."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kinds = {
        "binary": lambda: rng.choice([-1.0, 1.0], (P, N)),
        "gaussian": lambda: np.rint(rng.normal(size=(P, N)) * 2**20) / 2**20,
        "ternary": lambda: rng.integers(-1, 2, (P, N)) * 1.0,
        "sparse": lambda: rng.integers(-3, 4, (P, N)) * (rng.random((P, N)) < 0.25) * 1.0,
        # Too wide a range for bytes, so the narrow tables tie where the true fields do not.
        "scales": lambda: rng.choice([-1.0, 1.0], (P, N)) * rng.choice([1, 2**12], (P, N)),
        **{kind: partial(correlated, kind, rng, N, P) for kind in CORRELATED},
    }
    xi = kinds[draw(st.sampled_from(list(kinds)))]()
    labels = rng.choice([-1, 1], P)

    # Few distinct patterns keep a long sample storable, so that its later words matter.
    distinct = draw(st.integers(1, min(P, N))) if draw(st.booleans()) or P > 2 * N else P
    origin = np.concatenate([np.arange(distinct), rng.integers(distinct, size=P - distinct)])
    if draw(st.booleans()):
        origin[-2:] = np.arange(P)[-2:]
    signs = rng.choice([-1, 1], P)
    xi, labels = xi[origin] * signs[:, None], labels[origin] * signs
    flaw, row = draw(st.sampled_from([None, None, None, *FLAWS])), rng.integers(P)
    third = np.arange(N) * 3 // N == rng.integers(3)
    if flaw == "equal inputs":
        xi[:, third] = xi[0, third] * (labels[:, None] if draw(st.booleans()) else 1)
    if flaw == "dead inputs":
        xi[:, third] = 0
    if flaw == "zero":
        xi[row, : draw(st.integers(1, N))] = 0
    if flaw == "opposite":
        xi[row], labels[row] = -xi[0], labels[0]
    return xi, labels
