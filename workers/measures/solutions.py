"""The number Z of weight vectors that store every pattern."""

from ...common.variables import Variable
from ..engines.questions import COUNT
from .measure import Measure

MEASURE = Measure(
    COUNT,
    lambda answer: {"solutions": answer.value},
    without_patterns=lambda network, N: {"solutions": network.alphabet.size**N},
    variables=(Variable("solutions", "int64", -1, "number of solutions Z"),),
    has_bounds=True,
    takes_any_alphabet=True,
)
