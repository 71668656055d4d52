"""The definitions in plain NumPy, sharing no code with the package."""

from types import SimpleNamespace

import numpy as np

FAN_INS = {
    "perceptron": (1,),
    "committee:3": (3,),
    "committee:5": (5,),
    "committee:7": (7,),
    "tree:3x3": (3, 3),
    # From the branches upwards.
    "tree:3x5": (5, 3),
    "tree:5x3": (3, 5),
    "full-committee:3": (3,),
    "full-committee:5": (5,),
    "symmetric": (1,),
    **{f"parity:{K}": (K,) for K in range(2, 8)},
}


def branches_of(network):
    return int(np.prod(FAN_INS[network]))


def for_each_weight(xi, network):
    return np.hstack([xi] * branches_of(network)) if network.startswith("full") else xi


def all_signs(n):
    return 1 - 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1)


def all_weights(n, alphabet):
    values = sorted(map(int, alphabet.split("/")))
    return np.stack(np.meshgrid(*[values] * n, indexing="ij"), axis=-1).reshape(-1, n)


def nested_median(values, network):
    for fan_in in FAN_INS[network]:
        values = np.sort(values.reshape(*values.shape[:-1], -1, fan_in))[..., fan_in // 2]
    return values[..., 0]


def judge(xi, labels, weights, network="committee:3", kappa=0.0):
    """For weights (W, N): whether each pattern is stored, and its stability, both (W, P)."""
    xi = for_each_weight(xi, network)
    (P, N), K = xi.shape, branches_of(network)
    inputs = xi.reshape(P, K, N // K)
    fields = np.einsum("wki,pki->wpk", weights.reshape(-1, K, N // K), inputs, optimize=True)
    if network.startswith("parity"):
        return np.sign(fields).prod(axis=-1) == labels, None
    if network == "symmetric":
        return np.abs(fields[..., 0]) / np.sqrt(N) <= kappa, None
    fields = fields * labels[:, None]
    norms = np.sqrt(N // K * (inputs**2).sum(axis=-1))
    cosines = fields / np.where(norms > 0, norms, 1)
    return nested_median(fields / np.sqrt(N // K), network) > kappa, nested_median(cosines, network)


def solve(xi, labels, network="committee:3", kappa=0.0, alphabet=None):
    P, N = for_each_weight(xi, network).shape
    weights = all_weights(N, alphabet) if alphabet else all_signs(N)
    stored, stability = judge(xi, labels, weights, network, kappa)
    errors = P - stored.sum(axis=1)
    return SimpleNamespace(
        p_max=stored.cumprod(axis=1).sum(axis=1).max(),
        k_opt=None if stability is None else stability.min(axis=1).max(),
        density_of_states=np.bincount(errors, minlength=P + 1),
        solutions=weights[errors == 0],
        min_errors=errors.min(),
    )


def overlap(solutions):
    N = solutions.shape[1]
    distances = (N - solutions @ solutions.T)[np.triu_indices(len(solutions), 1)] // 2
    return np.bincount(distances, minlength=N + 1) / max(1, distances.size)


def clusters(solutions):
    return len(cluster_sizes(solutions))


def cluster_sizes(solutions):
    """Each solution takes the lowest label among its neighbours, until none changes."""
    Z, N = solutions.shape
    codes = (solutions < 0) @ (1 << np.arange(N))
    label_at = np.full(2**N, Z)
    labels = np.arange(Z)
    while True:
        label_at[codes] = labels
        lowest = np.minimum(labels, label_at[codes[:, None] ^ 1 << np.arange(N)].min(axis=1))
        if (lowest == labels).all():
            return np.unique(labels, return_counts=True)[1]
        labels = lowest


def local_entropies(solutions):
    """(solution, d)."""
    N = solutions.shape[1]
    distances = (N - solutions @ solutions.T) // 2
    return np.log([np.bincount(row, minlength=N + 1).cumsum() for row in distances]) / N


def outputs(xi, weights, network):
    """(W, P): ±1, or 0 where zero fields leave it open."""
    plus, minus = (judge(xi, np.full(len(xi), sign), weights, network)[0] for sign in (1, -1))
    return plus * 1 - minus


def count_committee(xi, labels, level, cosine=False):
    """Solutions of committee:3 with fields/√n, or cosines, above this level. Reaches N = 39."""
    P, N = xi.shape
    inputs = (xi * labels[:, None]).reshape(P, 3, -1).transpose(1, 2, 0)
    norms = np.sqrt(N // 3 * ((inputs**2).sum(axis=1, keepdims=True) if cosine else 1))
    wrong = all_signs(N // 3) @ inputs / np.where(norms > 0, norms, 1) <= level
    (a, copies_a), (b, copies_b), (c, copies_c) = (
        np.unique(branch.astype(np.float32), axis=0, return_counts=True) for branch in wrong
    )
    i, j = np.nonzero(a @ b.T == 0)
    total = 0
    for start in range(0, i.size, 4096):
        some_i, some_j = i[start : start + 4096], j[start : start + 4096]
        pair, k = np.nonzero((a[some_i] + b[some_j]) @ c.T == 0)
        total += int((copies_a[some_i[pair]] * copies_b[some_j[pair]] * copies_c[k]).sum())
    return total


def planted(N, errors, P, seed, patterns="gaussian"):
    """Patterns that hidden weights store, with this many errors in each of the three branches."""
    rng = np.random.default_rng(seed)
    inputs = np.rint(rng.normal(size=(P, 3, N // 3)) * 2**20) / 2**20
    if patterns == "binary":
        inputs = np.where(inputs > 0, 1.0, -1.0)
    hidden = rng.choice([-1, 1], size=(3, N // 3))
    wrong_branch = rng.permutation(np.repeat([0, 1, 2, -1], [*errors, P - sum(errors)]))
    votes = np.where(wrong_branch[:, None] == np.arange(3), -1, 1)
    inputs *= (votes * np.sign((inputs * hidden).sum(axis=-1)))[..., None]
    labels = rng.choice([-1, 1], size=P)
    return inputs.reshape(P, N) * labels[:, None], labels, hidden.ravel()
