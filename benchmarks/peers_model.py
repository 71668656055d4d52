"""The model that `capsweep.export` writes, less its symmetries: a peer needs only one solution."""

from itertools import pairwise

from numpy.typing import NDArray

from capsweep.common.experiment import Experiment
from capsweep.common.networks import parse_network
from capsweep.workers.encoding.constraints import ALWAYS, AtLeast, Model, model_of
from capsweep.workers.model.given import read_given


def machine_of(network: str, alphabet: str = "-1/1") -> dict:
    """The keywords of `solve`, with the κ at which this network is compared."""
    kappa = float(parse_network(network).is_two_sided)
    return {"network": network, "kappa": kappa, "alphabet": alphabet}


def peers_model(machine: dict, xi: NDArray, labels: NDArray, allows_errors: bool = False) -> Model:
    """Of each set of equivalent solutions it keeps at least one."""
    given = read_given(xi, labels, Experiment(**machine))
    model, network = model_of(given, allows_errors=allows_errors), given.network
    firsts, kept = range(1, model.digits + 1, model.digits // network.branches), []
    if network.is_parity:  # Reversing two branches changes nothing.
        kept = [[first] for first in firsts[1:]]
    if network.is_halved:
        kept = [[1]]
    if network.shares_inputs:  # The branches may be sorted by their first digit.
        kept = [[one, -other] for one, other in pairwise(firsts)]
    clauses = (AtLeast(ALWAYS, [(1, literal) for literal in clause], 1) for clause in kept)
    return model._replace(sums=[*model.sums, *clauses])
