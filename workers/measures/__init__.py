"""The measures, one a file. Imports no Numba."""

from importlib import import_module

from ...common.experiment import Experiment
from ..engines.questions import NOTHING, WEIGHTS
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
    "generalisation",
    "local_entropy",
    "geometry",
)
# A sweep has no use for these.
_FILES_OF_ONE_SAMPLE = "verdict", "magnetisation"


def _loaded(names: tuple[str, ...]) -> dict[str, Measure]:
    return {name: import_module(f".{name}", __name__).MEASURE for name in names}


MEASURES = _loaded(_FILES)
# A user's function may have any name of these, and then hides that measure in its store.
YIELDING = frozenset(_FILES[_FILES.index("first_moment") :])
# What stands for a user's measure where limits and costs are reckoned.
OWN, OWN_LISTING = "a measure of yours", "a measure that takes solutions"
ALL_MEASURES = MEASURES | _loaded(_FILES_OF_ONE_SAMPLE)
ALL_MEASURES |= {
    name: Measure(question, lambda answer: {}, (), takes_any_alphabet=True, needs_sweep=True)
    for name, question in {OWN: NOTHING, OWN_LISTING: WEIGHTS}.items()
}
CONTROLS = {measure.control for measure in MEASURES.values() if measure.control}
# Those that a sweep can be asked for, and those that one given sample can.
OF_A_SWEEP = [name for name in MEASURES if name not in CONTROLS]
OF_ONE_SAMPLE = [
    name
    for name, measure in ALL_MEASURES.items()
    if not measure.needs_sweep and not measure.question.needs_stream
]
DEFAULT_IN_WORDS = "storable, plus k_opt where that is defined"


def default_measures(experiment: Experiment, *, is_binary: bool) -> list[str]:
    """With ±1 inputs K_opt takes few values, and adds little to the verdict."""
    has_k_opt = not is_binary and not MEASURES["k_opt"].why_undefined(experiment)
    return ["storable", "k_opt"] if has_k_opt else ["storable"]


def with_verdict(names: list[str]) -> list[str]:
    """One sample gets p_max too, unless the verdict will do, or all it is asked takes no search."""
    if "verdict" in names and "storable" not in names:
        return ["verdict", *names]
    quick = {name for name, measure in MEASURES.items() if not measure.question.needs_search}
    others = [name for name in names if name != "verdict"]
    return names if names and quick.issuperset(names) else ["storable", *others]
