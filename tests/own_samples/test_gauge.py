"""The gauge reduction against a forward pass over every choice of every weight."""

import doctest
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import capsweep

TREE = np.kron(np.eye(3, dtype=int), np.ones(3, int))
ONE_OUTPUT = np.ones((1, 3), int)
# Which links exist in each layer, and the values of the first layer's weights.
ARCHITECTURES = {
    "tree committee": ([TREE, ONE_OUTPUT], (-1, 1)),
    "fully connected first layer": ([np.ones((3, 3), int), ONE_OUTPUT], (-1, 1)),
    "ternary first layer": ([np.ones((3, 2), int), ONE_OUTPUT], (-1, 0, 1)),
    "two uneven hidden layers": (
        [np.ones((4, 1), int), np.array([[1, 0, 1, 1], [0, 1, 0, 0]]), np.ones((1, 2), int)],
        (-1, 1),
    ),
}


def outputs(layers, xi):
    activity = xi.T
    for layer in layers:
        activity = np.sign(layer @ activity)
    return activity[0]


def fillings(links, values):
    for choice in product(values, repeat=links.sum()):
        layer = np.zeros_like(links)
        layer[links == 1] = choice
        yield layer


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_outputs_agree_and_partition_functions_differ_by_two_for_each_hidden_unit(name):
    (first_links, *later_links), values = ARCHITECTURES[name]
    generator = np.random.default_rng(1)
    xi = generator.integers(-2, 3, (12, first_links.shape[1]))
    labels = generator.choice([-1, 1], 12)
    firsts = list(fillings(first_links, values))
    energies_a, images = [], Counter()
    for layers in product(firsts, *(list(fillings(links, (-1, 1))) for links in later_links)):
        reduced = capsweep.effective_couplings(*layers)
        free = outputs(layers, xi)
        assert (free == outputs([reduced, *later_links], xi)).all()
        energies_a.append((free != labels).sum())
        images[reduced.tobytes()] += 1
    energies_b = [(outputs([first, *later_links], xi) != labels).sum() for first in firsts]

    copies = 2 ** sum(links.shape[1] for links in later_links)
    assert len(images) == len(firsts)
    assert set(images.values()) == {copies}
    assert len(set(energies_b)) > 1
    for T in (0.2, 1.0, 5.0):
        Z_A, Z_B = (np.exp(-np.array(E) / T).sum() for E in (energies_a, energies_b))
        assert pytest.approx(copies * Z_B, rel=1e-12) == Z_A


@pytest.mark.parametrize("seed", range(5))
def test_flat_couplings_of_a_deep_tree_go_straight_into_check(seed):
    generator = np.random.default_rng(seed)
    first, second, third = (generator.choice([-1, 1], size) for size in (27, 9, 3))
    xi = generator.choice([-1, 1], (40, 27))
    branches = np.kron(np.eye(9, dtype=int), np.ones(3, int))
    labels = outputs([branches * first, TREE * second, third[None]], xi)
    couplings = capsweep.effective_couplings(first, TREE * second, third)
    assert capsweep.check(xi, labels, couplings, network="tree:3x3").all()


def test_a_unit_without_a_path_to_the_output_drops_out():
    assert capsweep.effective_couplings([1, 1, -1], [-1, 0, 1]).tolist() == [-1, 0, -1]


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([[1, 1, 1]], "each later layer"),
        ([[1, 2, 1], [1, 1, 1]], "layer 1 has other weights"),
        ([[1, 1, 1], [1, np.nan, 1]], "layer 2 has other weights"),
        ([[1, 1, 1], []], r"layer 2 has shape \(0,\)"),
        ([[1, 1, 1, 1], [1, 1, 1]], "3 equal branches"),
        ([np.ones((6, 2)), [1, 1, 1]], "give it 3 rows"),
        ([np.ones(9), TREE], "end with one output"),
        ([np.ones(3), np.ones((3, 3)), [1, 1, 1]], "needs a tree"),
    ],
)
def test_what_is_no_tree_of_signs_is_refused(layers, message):
    with pytest.raises(ValueError, match=message):
        capsweep.effective_couplings(*layers)


def test_the_examples_of_the_manual():
    page = Path(__file__).parents[2] / "docs" / "networks.md"
    failed, tried = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert failed == 0 < tried
