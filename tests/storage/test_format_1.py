"""A store that capsweep 0.1.0 wrote. Never make it anew: it stands for the stores users have.

capsweep run -N 9,15 --alpha 0.6,1 -Q 8 --patterns gaussian --kappa 0.1 --seed 7 \
    --measure storable,k_opt,solutions,min_errors,overlap --store results.zarr
and the same with -Q 12 --part 1/2, which leaves samples 9 and 11 to do.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sweeps import assert_same_aggregates, open_plainly

import capsweep

SWEEP = {
    "N": [9, 15],
    "alpha": [0.6, 1],
    "patterns": "gaussian",
    "kappa": 0.1,
    "seed": 7,
    "measure": ["storable", "k_opt", "solutions", "min_errors", "overlap"],
    "progress": False,
}


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.gz"), tmp_path, filter="data")
    return tmp_path / "results.zarr"


@pytest.mark.filterwarnings("error")
def test_it_opens(old):
    root = capsweep.open(old)
    assert root.format_version == 1
    assert (root.f_samples == 9).all()
    assert capsweep.open_samples(old, 15).p_max.values.tolist() == [12, 8, 11, 8, 10, 11, 12, 13, 9]
    assert open_plainly(old)["N15"].p_max.count() == 10


def test_it_resumes_to_what_this_version_computes(old, tmp_path, computed):
    new = tmp_path / "new.zarr"
    expected = capsweep.run(**SWEEP, samples=14, store=new)
    computed.clear()
    assert_same_aggregates(capsweep.run(**SWEEP, samples=14, store=old), expected)
    assert {sample for *_, sample in computed} == {9, 11, 12, 13}
    for N in SWEEP["N"]:
        resumed, fresh = capsweep.open_samples(old, N), capsweep.open_samples(new, N)
        for name in fresh.data_vars.keys() - {"weights"}:
            np.testing.assert_array_equal(resumed[name], fresh[name])
