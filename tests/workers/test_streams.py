import hashlib
import math

import numpy as np
import pytest
from scipy import stats

import capsweep


def philox(seed, N, gaussian, block, mu, sample):
    """One block from NumPy's Philox, which adds one to its counter before use."""
    counter = (block + (mu << 64) + (sample << 128) - 1) % 2**256
    generator = np.random.Philox(counter=counter, key=seed + ((2 * N + gaussian) << 64))
    return [int(word) for word in generator.random_raw(4)]


def test_binary_patterns_follow_the_documented_recipe():
    seed, N, sample = 2**62 + 5, 87, 10**11
    xi, labels = capsweep.draw(N, 5, sample=sample, seed=seed)
    for mu in range(5):
        label, low, high = (philox(seed, N, 0, block, mu, sample)[0] for block in range(3))
        assert labels[mu] == 1 - 2 * (label & 1)
        assert xi[mu].tolist() == [1 - 2 * ((low + (high << 64)) >> i & 1) for i in range(N)]


def test_gaussian_patterns_follow_the_documented_recipe():
    xi, _ = capsweep.draw(21, 40, sample=3, seed=9, patterns="gaussian")
    for mu in range(40):
        words = [word for block in range(1, 12) for word in philox(9, 21, 1, block, mu, 3)]
        points = (np.array(words, np.uint64).view(np.int32).reshape(-1, 2) + 0.5) / 2**31
        expected = [
            math.floor(coordinate * math.sqrt(-2 * math.log(s) / s) * 2**20 + 0.5) / 2**20
            for point, s in zip(points, (points**2).sum(axis=1), strict=True)
            for coordinate in point
            if s < 1
        ]
        assert xi[mu].tolist() == expected[:21]


@pytest.mark.parametrize(
    ("patterns", "digest"), [("binary", "27de49e40bb03d69"), ("gaussian", "66db4dc5de26e353")]
)
def test_the_samples_of_stream_version_1_never_change(patterns, digest):
    xi, labels = capsweep.draw(87, 1000, sample=7, seed=1, patterns=patterns)
    content = xi.astype("<f8").tobytes() + labels.astype("<i8").tobytes()
    assert hashlib.sha256(content).hexdigest()[:16] == digest


def test_gaussian_inputs_are_independent_standard_normals():
    xi, labels = capsweep.draw(21, 20_000, patterns="gaussian")
    assert stats.kstest(xi.ravel(), "norm").pvalue > 0.001
    correlations = np.corrcoef(np.column_stack([xi, labels]).T) - np.eye(22)
    assert np.abs(correlations).max() < 4.5 / math.sqrt(20_000)


def test_a_longer_draw_extends_a_shorter_one_and_no_two_streams_coincide():
    long, short = (capsweep.draw(9, P, patterns="gaussian")[0] for P in (30, 4))
    np.testing.assert_array_equal(long[:4], short)
    rows = [
        capsweep.draw(N, 3, sample=sample, seed=seed, patterns="gaussian")[0][:, :9]
        for N in (9, 15)
        for sample in range(4)
        for seed in range(4)
    ]
    assert len(np.unique(np.concatenate(rows), axis=0)) == 3 * len(rows)
