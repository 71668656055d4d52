import itertools
import runpy
from pathlib import Path

import numpy as np

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "upstart_shortfall.py"))


def test_the_least_errors_are_those_of_a_scan_of_all_threshold_functions():
    # With four inputs, whole weights up to 3 give every threshold function.
    weights = np.array(list(itertools.product(range(-3, 4), repeat=4)))
    thresholds = np.arange(-12.5, 13)
    found = []
    for seed in range(6):
        patterns, labels = EXAMPLE["sample"](4, 3, seed)
        outputs = np.sign((weights @ patterns.T)[:, None] - thresholds[:, None])
        found.append((outputs != labels).sum(axis=-1).min())
        assert EXAMPLE["least_errors"](patterns, labels) == found[-1]
    assert len(set(found)) > 1
