"""A unit that must keep each field within ±κ, as a perceptron on twice the patterns.

|J·ξ| ≤ κ√N holds just if both J·ξ and J·(−ξ) are at least −κ√N. Samples come with those two rows
for each pattern. At most one of them fails, so the errors are the same too. Imports no Numba.
"""

from dataclasses import dataclass

from ..model.networks import Network
from .interface import Answer, Answers, Asked, Engine, Question, Work


@dataclass
class TwoSided:
    engine: Engine

    def __post_init__(self) -> None:
        self.limit = self.engine.limit

    def largest_N(self, network: Network, question: Question) -> int:
        return self.engine.largest_N(network, question)

    def memory(self, network: Network, N: int, question: Question, P: int) -> int:
        return self.engine.memory(network, N, question, 2 * P)

    def seconds(self, network: Network, N: int, question: Question) -> float:
        # Bounds cut late, since real weights of zero store everything.
        return self.engine.seconds(network, N, question) + 1e-8 * 1.65**N

    def answer(self, work: Work, asked: Asked) -> Answers:
        found = self.engine.answer(work, {it: [2 * P for P in Ps] for it, Ps in asked.items()})
        return {(it, rows // 2): _by_pattern(it, answer) for (it, rows), answer in found.items()}


def _by_pattern(question: Question, answer: Answer) -> Answer:
    P, value = answer.P // 2, answer.value
    if question is Question.LONGEST_PREFIX:
        value = value // 2
    if question is Question.DENSITY:
        value = value[:, : P + 1]
    return answer._replace(P=P, value=value)
