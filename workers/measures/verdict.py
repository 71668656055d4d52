"""Whether one given sample can be stored, without how much of it can."""

from ...common.variables import Values
from ..engines.interface import Answer
from ..engines.questions import ALL_STORED
from .measure import Measure, any_weights


def _values(answer: Answer) -> Values:
    is_stored = answer.value > 0
    return {"storable": is_stored} | ({"weights": answer.weights} if is_stored.all() else {})


MEASURE = Measure(
    ALL_STORED,
    _values,
    without_patterns=lambda network, N: {"storable": True, "weights": any_weights(network, N)},
    variables=(),
    has_bounds=True,
    takes_any_alphabet=True,
)
