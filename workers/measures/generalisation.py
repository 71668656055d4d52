"""How well the students do on new patterns, which the teacher labels without noise.

The students are the solutions, or where there is none the weights with the fewest errors.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...common.experiment import MAX_PATTERNS, Experiment
from ...common.networks import codes_of, weights_of
from ...common.variables import Values, Variable
from ..engines.interface import MAX_STUDIED, Answer, Lists, Work
from ..engines.questions import FEWEST_ERRORS, STUDENTS
from ..model.agreement import output_spectrum, sign_agreements
from .measure import Measure, any_weights

# Stored values depend on it.
_TEST_PATTERNS = 1024
_MEANINGS = {
    "gibbs_error": "Gibbs error: the students' mean error on a new pattern; exact for up to 2^20 "
    "students of a tree with ±1 weights on built-in patterns, and else sampled",
    "bayes_error": "Bayes error: that of the students' majority vote; sampled on 1024 new patterns",
    "teacher_overlap": "overlap with the teacher: exact for up to 2^20 students with ±1 weights, "
    "and else sampled",
}


def _values(answer: Answer) -> Values:
    if not answer.work.samples:
        _load_kernels(answer.work)
    found = []
    for index, work in enumerate(answer.work.one_by_one()):
        lists = answer.lists.of(index) if answer.value[index] else _ground_states(work, answer.P)
        if lists is None:
            break
        found.append(_performance(work, lists))
    return dict(zip(_MEANINGS, np.reshape(found, (-1, len(_MEANINGS))).T, strict=True))


def _ground_states(work: Work, P: int) -> Lists | None:
    """None after a stop."""
    from ..engines.solution_space.visits import mostly_listed

    for answer in work.ask(FEWEST_ERRORS, [P]):
        lists = mostly_listed(work, P, int(-answer.value.sum()))
    return None if work.stop[0] else lists


def _performance(work: Work, lists: Lists) -> tuple[float, float, float]:
    """The Gibbs error, the Bayes error and the overlap of one sample."""
    from ..engines.solution_space.distances import subset_of
    from ..engines.solution_space.students import mean_agreement, mean_distance
    from ..model.teachers import draw_teachers

    experiment, network, n = work.experiment, work.network, work.N // work.network.branches
    (teacher,) = codes_of(draw_teachers(network, work.N, experiment.seed, work.samples), network)
    voters = subset_of(lists, 0)
    if not network.alphabet.is_plain:
        return *_test_errors(work, voters, teacher), _mean_cosine(work, voters, teacher)
    students = lists.codes[: lists.sizes[0]] if lists.counts[0] <= MAX_STUDIED else voters
    distance = mean_distance(students, teacher, n, network.is_parity, network.shares_inputs)
    overlap = 1 - 2 * distance / work.N
    if network.shares_inputs or not experiment.is_drawn_in_kernels:
        return *_test_errors(work, voters, teacher), overlap
    by_distance = sign_agreements(n, experiment.ensemble.is_binary)
    gibbs = (1 - mean_agreement(students, teacher, output_spectrum(network), by_distance)) / 2
    # Two students tie wherever they differ, so their vote does just as well as either.
    bayes = gibbs if len(students) <= 2 or not gibbs else _test_errors(work, voters, teacher)[1]
    return gibbs, bayes, overlap


def _mean_cosine(work: Work, students: NDArray, teacher: NDArray) -> float:
    """That of weights of zero is 0."""
    J, T = (weights_of(codes, work.network, work.N).astype(int) for codes in (students, teacher))
    if work.network.shares_inputs:  # Each branch is compared with the teacher's nearest.
        branches = T.reshape(work.network.branches, -1)
        offsets = J.reshape(-1, 1, branches.shape[1]) - branches
        T = branches[(offsets**2).sum(axis=2).argmin(axis=1)].reshape(J.shape)
    norms = np.sqrt(np.maximum(np.vecdot(J, J) * np.vecdot(T, T), 1))
    return math.fsum(np.vecdot(J, T) / norms) / len(J)


def _test_errors(work: Work, voters: NDArray, teacher: NDArray) -> tuple[float, float]:
    """The Gibbs and the Bayes error on the test patterns. A tie counts as half an error."""
    from ..engines.solution_space.students import summed_outputs
    from ..model.decoders import decoder_of

    network, inputs = work.network, np.ascontiguousarray(_test_patterns(work).T)
    shape = -1, network.branches, work.N // network.branches
    votes, labels = (
        summed_outputs(
            weights_of(codes, network, work.N).reshape(shape), inputs, decoder_of(network)
        )
        for codes in (voters, teacher)
    )
    gibbs = (1 - votes @ labels / (len(voters) * len(labels))) / 2
    return gibbs, (1 - np.sign(votes) @ labels / len(labels)) / 2


def _test_patterns(work: Work) -> NDArray[np.float64]:
    """Those of the sample that no cell reaches, unless there are no more in all."""
    inputs = work.experiment.inputs(work.N)
    is_plain = work.experiment.ensemble.is_binary and work.experiment.is_drawn_in_kernels
    if is_plain and 2 ** (inputs - 1) <= _TEST_PATTERNS:
        return _all_patterns(inputs)
    return work.draw(work.samples.start).inputs(MAX_PATTERNS + _TEST_PATTERNS)[MAX_PATTERNS:]


@cache
def _all_patterns(inputs: int) -> NDArray[np.float64]:
    """One of each ±ξ, on which two networks agree alike."""
    return 1.0 - 2 * (np.arange(2 ** (inputs - 1))[:, None] >> np.arange(inputs) & 1)


def _load_kernels(work: Work) -> None:
    """On three made-up students. Where the teacher may fail, also the search for ground states."""
    stopped = work._replace(samples=range(1), stop=np.ones(1, np.uint8))
    experiment = work.experiment
    has_no_ties = work.network.alphabet.is_plain and experiment.is_drawn_in_kernels
    if experiment.noise or experiment.kappa > 0 or not has_no_ties:
        _ground_states(stopped, 1)
    codes = codes_of(np.tile(any_weights(work.network, work.N), (3, 1)), work.network)
    _performance(stopped, Lists.single(codes, len(codes), 0, stopped.stop))


def _objection(experiment: Experiment) -> str | None:
    return None if experiment.has_teacher else "for random labels, as it needs labels = teacher"


MEASURE = Measure(
    STUDENTS,
    _values,
    tuple(Variable(name, "float64", np.nan, meaning) for name, meaning in _MEANINGS.items()),
    objection=_objection,
    needs_sweep=True,
    takes_any_alphabet=True,
)
