"""All that the release ad5e86b gave is still there, and equal. Later releases may add to it.

The recording was made once, by running program.py under that release, and is never made anew.
"""

import hashlib

import numpy as np
import pytest

from .program import CASES
from .recording import differences, read_recording
from .use_names import FLAGS, SIGNATURE, add_interfaces

RECORDED = read_recording()
NAMES = RECORDED.pop("names")
add_interfaces(NAMES)
# NumPy 2.5 draws a few binomials differently, which moves a resampled error in any release of ours.
_RESAMPLES = np.random.default_rng(0).multinomial(1000, [0.01, 0.1, 0.3, 0.4, 0.15, 0.04], 2000)
RESAMPLES_AS_RECORDED = hashlib.md5(_RESAMPLES).hexdigest().startswith("0ad34a")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=getattr(pytest.mark, case.mark) if case.mark else ())
        for name, case in CASES.items()
    ],
)
def test_it_gives_what_was_released(name):
    case = CASES[name]
    outcome = case.outcome()
    changed = list(differences(RECORDED[name], outcome, case.tolerance))
    if not RESAMPLES_AS_RECORDED:
        far = list(differences(RECORDED[name], outcome, 0.002))
        changed = [it for it in changed if "/alpha_N_stderr/" not in it or it in far]
    assert not changed, "\n".join(changed)


def test_every_released_name_and_command_is_put_to_use():
    idle = (SIGNATURE, FLAGS, "bad input")
    used = {case.subject for name, case in CASES.items() if not name.endswith(idle)}
    assert set(NAMES) - used == set()


def test_every_recorded_case_still_runs():
    assert RECORDED.keys() == CASES.keys()


@pytest.mark.parametrize(
    ("recorded", "found", "same"),
    [
        ({"a": 1.0}, {"a": 1.0 + 1e-9, "b": 2}, True),
        ("q = 0.3840071", "q = 0.3840072", True),
        ({"a": 1, "b": 2}, {"a": 1}, False),
        ({"a": [1.0]}, {"a": [1.00001]}, False),
        ([1], [1, 2], False),
        (10**9, 10**9 + 1, False),
        (True, 1, False),
        ("q = 0.38", "q = 0.39", False),
        ("q = 0.38", "p = 0.38", False),
        ("1", "1 2", False),
    ],
)
def test_only_additions_and_rounding_pass(recorded, found, same):
    assert (not list(differences(recorded, found, 1e-6))) == same
