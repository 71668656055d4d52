import re

import brute_force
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
        ((np.ones((3, 45)),), {"engine": "gray"}, "stops at 35 binary digits"),
        ((np.ones((3, 45)),), {"measure": "density_of_states"}, "use N up to 42"),
    ],
)
def test_bad_input_to_solve_names_the_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        capsweep.solve(*arguments, **options)


@pytest.mark.parametrize("engine", ["masks", "gray"])
@pytest.mark.parametrize(
    ("network", "inputs"),
    [
        *(("perceptron", 4), ("perceptron", 16), ("symmetric", 10), ("committee:3", 12)),
        *(("committee:5", 10), ("full-committee:3", 4), ("parity:2", 12), ("parity:3", 12)),
    ],
)
def test_signs_with_even_branches_match_numpy(network, inputs, engine):
    is_parity, is_symmetric = network.startswith("parity"), network == "symmetric"
    names = ["solutions", "min_errors", "clusters", "density_of_states"]
    names += ["k_opt"] * (not is_parity and not is_symmetric)
    names += ["overlap"] * network.startswith(("perceptron", "committee"))
    margins = [0] if is_parity else [0.5, 1] if is_symmetric else [0, -1e-9, 1]
    for sample, kappa in enumerate(margins * 2):
        xi, labels = capsweep.draw(inputs, inputs // 2 + sample, sample=sample)
        options = {"network": network, "kappa": kappa}
        expected = brute_force.solve(xi, labels, **options)
        found = capsweep.solve(xi, labels, measure=names, engine=engine, **options)
        assert (found.p_max, found.min_errors) == (expected.p_max, expected.min_errors)
        assert found.density_of_states.tolist() == expected.density_of_states.tolist()
        assert found.solutions == len(expected.solutions)
        assert found.clusters == brute_force.clusters(expected.solutions)
        if "k_opt" in names:
            assert found.k_opt == pytest.approx(expected.k_opt, abs=1e-14)
        if "overlap" in names and found.solutions <= 1024:
            np.testing.assert_allclose(found.overlap, brute_force.overlap(expected.solutions), 1e-6)
        listed = capsweep.solutions(xi, labels, **options)
        assert listed.tolist() == sorted(expected.solutions.tolist())
        weights = brute_force.all_signs(len(found.weights))[::37]
        stored, _ = brute_force.judge(xi, labels, weights, **options)
        np.testing.assert_array_equal(capsweep.check(xi, labels, weights, **options), stored)


def test_masked_entries_are_refused_and_not_read():
    hidden = np.ma.masked_greater(XI, 1)
    for call, arguments in [
        (capsweep.solve, (hidden, LABELS)),
        (capsweep.solve, (list(hidden), LABELS)),
        (capsweep.solutions, (XI, np.ma.array(LABELS, mask=np.arange(6) == 2))),
        (capsweep.check, (XI, LABELS, np.ma.array(np.ones(9), mask=np.arange(9) == 2))),
        (capsweep.effective_couplings, (np.ones(9), np.ma.array([1, 1, 1], mask=[0, 1, 0]))),
    ]:
        with pytest.raises(ValueError, match="has masked entries"):
            call(*arguments)
    assert capsweep.solve(np.ma.array(XI), LABELS).k_opt == capsweep.solve(XI, LABELS).k_opt


@pytest.mark.parametrize(
    ("N", "options", "advised"),
    [
        (128, {"network": "perceptron"}, [127]),
        (106, {}, [105]),
        (43, {"measure": "density_of_states"}, [42]),
        (34, {"engine": "gray"}, [33]),
        # At 42, four patterns would leave too many solutions to count.
        (41, {"measure": "solutions"}, [39]),
    ],
)
def test_solve_advises_only_sizes_that_it_takes(N, options, advised):
    with pytest.raises(ValueError, match="use") as refusal:
        capsweep.solve(capsweep.draw(N, 4)[0], **options)
    advice = str(refusal.value).rpartition(": ")[2]
    assert list(map(int, re.findall(r"\d+", advice))) == advised
