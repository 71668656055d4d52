"""The measures, one a file. Imports no Numba."""

from importlib import import_module

from ...common.networks import Network
from . import verdict
from .measure import Measure

_FILES = (
    "storable",
    "k_opt",
    "solutions",
    "min_errors",
    "overlap",
    "clusters",
    "density_of_states",
    "bethe_entropy",
    "p_bethe",
    "refined",
    "refined_control",
    "first_moment",
)

MEASURES: dict[str, Measure] = {key: import_module(f".{key}", __name__).MEASURE for key in _FILES}
# A sweep has no use for these, so a user's function in one may have such a name.
ALL_MEASURES = MEASURES | {"verdict": verdict.MEASURE}
CONTROLS = {measure.control for measure in MEASURES.values() if measure.control}
# Those that a sweep can be asked for, and those that one given sample can.
OF_A_SWEEP = [name for name in MEASURES if name not in CONTROLS]
OF_ONE_SAMPLE = [name for name in ALL_MEASURES if not ALL_MEASURES[name].question.needs_stream]
DEFAULT_IN_WORDS = "storable, plus k_opt where that is defined"


def default_measures(network: Network, *, is_binary: bool) -> list[str]:
    """With ±1 inputs K_opt takes few values, and adds little to the verdict."""
    has_k_opt = not is_binary and not MEASURES["k_opt"].objection(network)
    return ["storable", "k_opt"] if has_k_opt else ["storable"]


def with_verdict(names: list[str]) -> list[str]:
    """One sample gets p_max too, unless the verdict will do, or all it is asked takes no search."""
    if "verdict" in names and "storable" not in names:
        return ["verdict", *names]
    quick = {name for name, measure in MEASURES.items() if not measure.question.needs_search}
    others = [name for name in names if name != "verdict"]
    return names if names and quick.issuperset(names) else ["storable", *others]
