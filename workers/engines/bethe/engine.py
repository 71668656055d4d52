"""Belief propagation beside a search: which questions go to which. Imports no Numba."""

from dataclasses import dataclass

from ...model.networks import Network
from ..interface import Answers, Asked, Question, Search, Work

MAX_WEIGHTS = 1023
# The most patterns that are drawn in looking for the zero of the entropy.
LONGEST_WALK = 2048
# The sweeps that each question takes near the capacity, and the seconds of one for each N².
_SWEEPS = {Question.BETHE_ENTROPY: 35, Question.BETHE_ZERO: 100, Question.CONTROL: 10}
_SWEEP_SECONDS = 1.8e-9
_CONTINUING_SECONDS = 1e-3


@dataclass
class WithPropagation:
    search: Search

    def __post_init__(self) -> None:
        self.limit = self.search.limit

    def largest_N(self, network: Network, question: Question) -> int:
        if question.needs_search:
            return self.search.largest_N(network, question)
        return MAX_WEIGHTS - MAX_WEIGHTS % network.branches

    def memory(self, network: Network, N: int, question: Question, P: int) -> int:
        if question.needs_search:
            return self.search.memory(network, N, question, P)
        return 2**22 + 8 * N * max(P, LONGEST_WALK)

    def seconds(self, network: Network, N: int, question: Question) -> float:
        if question.needs_search:
            more = _CONTINUING_SECONDS * (question is Question.CONTINUED_PREFIXES)
            return self.search.seconds(network, N, question) + more
        return _SWEEPS[question] * _SWEEP_SECONDS * (N + 8) ** 2

    def answer(self, work: Work, asked: Asked) -> Answers:
        plain = {it: Ps for it, Ps in asked.items() if it.needs_search and not it.needs_stream}
        answers = self.search.answer(work, plain) if plain else {}
        for question in (it for it in asked if it not in plain):
            from .answers import answer

            answers |= answer(work, question, asked[question], self.search)
        return answers
