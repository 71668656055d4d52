"""First-moment estimates: on average a share p^P of all weight vectors stores P patterns."""

import math
from functools import cache

import numpy as np

from ...common.ensembles import ENSEMBLES
from ...common.experiment import Experiment
from .agreement import output_spectrum


@cache
def bits_per_pattern(experiment: Experiment, N: int, norm: float = 1.0) -> float:
    """−log2 p, where p is the chance that given weights store a pattern with a random label.

    `norm` is their root mean square. Where branches share their inputs, p depends on more than
    that. This is the p of orthogonal ones.
    """
    network = experiment.parsed_network
    ensemble = experiment.ensemble if network.alphabet.is_plain else ENSEMBLES["gaussian"]
    p = network.chance_stored(
        ensemble.chance_right(network.branch_size(N), experiment.kappa / norm)
    )
    return -math.log2(min(p, 1.0)) if p else math.inf


def solution_bits(experiment: Experiment, N: int, P: int, errors: int = 0) -> float:
    """log2 of the mean number of solutions. With a teacher or an alphabet it is only a guess."""
    alphabet = experiment.parsed_network.alphabet
    norm = math.hypot(*alphabet.values) / math.sqrt(alphabet.size)
    each = P and bits_per_pattern(experiment, N, norm)
    bits = N * alphabet.bits + (_log_chance_of_few(errors, P, 2**-each) if errors else -P * each)
    return bits + _teachers_gain(experiment, N, P) if experiment.has_teacher else bits


def _log_chance_of_few(errors: int, P: int, p: float) -> float:
    """log2 of the binomial chance that at most so many of P patterns are not stored."""
    wrong, p = np.arange(min(errors, P) + 1), min(max(p, 1e-300), 1 - 1e-16)
    ways = np.cumsum([0, *np.log2((P - wrong[:-1]) / wrong[1:])])
    return float(np.logaddexp2.reduce(ways + wrong * np.log2(1 - p) + (P - wrong) * np.log2(p)))


def _teachers_gain(experiment: Experiment, N: int, P: int) -> float:
    """Weights near the teacher's agree with more than half its labels. All branches are as near."""
    spectrum = output_spectrum(experiment.parsed_network)
    orders = np.bincount(np.bitwise_count(np.arange(spectrum.size)), spectrum)
    branch_agreement = 2 / np.pi * np.arcsin(np.linspace(1, -1, N + 1))
    agreement = (1 - 2 * experiment.noise) * np.polyval(orders[::-1], branch_agreement)
    shares = np.array([math.log2(math.comb(N, distance)) - N for distance in range(N + 1)])
    return float(np.logaddexp2.reduce(shares + P * np.log2(np.maximum(1 + agreement, 1e-9))))


def p_max_bound(experiment: Experiment, N: int, rarity_bits: float) -> float:
    """A number of patterns with random labels that at most one sample in 2^rarity_bits stores."""
    alphabet = experiment.parsed_network.alphabet
    norms = (abs(value) or 1e-9 for value in alphabet.values)
    bits = min(bits_per_pattern(experiment, N, norm) for norm in norms)
    return (N * alphabet.bits + rarity_bits) / bits if bits else math.inf
