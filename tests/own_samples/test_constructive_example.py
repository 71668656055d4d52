import runpy
from pathlib import Path

import numpy as np

import capsweep

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "constructive.py"))


def test_what_it_constructs_stores_every_pattern():
    drawn = [capsweep.draw(N=27, P=15, sample=sample) for sample in range(60)]
    built = [(xi, labels, EXAMPLE["construct"](xi, labels)) for xi, labels in drawn]
    successes = [case for case in built if case[2] is not None]
    # At the bound itself some samples must succeed and some must fail.
    assert 10 < len(successes) < 50
    assert all(capsweep.check(*case).all() for case in successes)


def test_the_table_stays_below_the_exact_fraction(capsys):
    EXAMPLE["main"](N=15, samples=20)
    title, _, *rows = capsys.readouterr().out.splitlines()
    _, _, constructed, storable = np.loadtxt(rows).T
    assert "0.555" in title
    assert (constructed <= storable).all()
    assert constructed[0] > 0.8
    assert constructed[-1] < storable[-1]
