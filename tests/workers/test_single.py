import numpy as np
import pytest

import capsweep

XI, LABELS = capsweep.draw(9, 6, patterns="gaussian")


@pytest.mark.parametrize("engine", ["masks", "gray"])
def test_no_patterns_are_storable_by_all_weights(engine):
    names = ["k_opt", "solutions", "min_errors", "overlap", "clusters"]
    solution = capsweep.solve(np.empty((0, 9)), measure=names, engine=engine)
    assert (solution.storable, solution.p_max, solution.k_opt) == (True, 0, np.inf)
    assert (solution.solutions, solution.min_errors, solution.clusters) == (512, 0, 1)
    assert solution.overlap.sum() == pytest.approx(1)
    assert capsweep.check(np.empty((0, 9)), None, solution.weights).shape == (0,)


def test_k_opt_comes_by_default_unless_the_inputs_are_binary():
    assert capsweep.solve(XI, LABELS).k_opt is not None
    assert capsweep.solve(np.sign(XI), LABELS).k_opt is None


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1000])
def test_the_scale_of_the_inputs_does_not_matter(scale):
    scaled, plain = (capsweep.solve(xi, LABELS) for xi in (XI * scale, XI))
    assert (scaled.p_max, scaled.k_opt) == (plain.p_max, plain.k_opt)


def test_fields_do_not_depend_on_the_order_of_summing():
    # In floats, (1e16 + 1) - 1e16 is 0 and (1e16 - 1e16) + 1 is 1.
    for row in ([1e16, 1, -1e16], [1e16, -1e16, 1]):
        assert capsweep.check([row], [1], [1, 1, 1], network="perceptron").all()


def test_the_callers_arrays_are_left_alone_in_any_layout():
    xi = np.asfortranarray(XI)
    xi.flags.writeable = False
    assert capsweep.solve(xi, LABELS.tolist()).k_opt == capsweep.solve(XI, LABELS).k_opt


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((XI[0],), {}, r"shape \(P, N\)"),
        ((XI[:, :8],), {}, "use 6 or 9"),
        (([[1, 2, 3], [1, 2]],), {}, "differ in length"),
        ((np.where(XI > 1, np.nan, XI),), {}, "is nan"),
        (([[2**53 + 1, 0, 0]],), {}, "would be rounded"),
        ((np.ones((52, 57)),), {"measure": "solutions"}, "distinct patterns"),
        ((XI > 0,), {}, "real numbers"),
        ((XI, LABELS[:2]), {}, "one for each pattern"),
        ((XI, (LABELS + 1) // 2), {}, "for 0/1"),
        ((XI,), {"measure": "entropy"}, "unknown measure"),
        ((XI,), {"engine": "fast"}, "unknown engine"),
        ((XI,), {"kappa": np.nan}, "finite"),
        ((np.ones((3, 45)),), {"engine": "gray"}, "stops at N = 35"),
        ((np.ones((3, 45)),), {"measure": "density_of_states"}, "use N up to 36"),
        ((np.ones((3, 12)),), {}, "use 9 or 15, or other patterns"),
    ],
)
def test_bad_input_to_solve_names_the_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        capsweep.solve(*arguments, **options)
