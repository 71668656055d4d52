"""The masks engine, which takes for each question the first search that fits the network."""

from dataclasses import dataclass

from numpy.typing import NDArray

from ...model.networks import Network
from ..interface import Answers, Asked, Question, Work, listing_memory
from .sizes import BOUND, DENSITY, PARITY, TILES, TREE, TRIPLE, Method


@dataclass
class Masks:
    methods: tuple[Method, ...] = (BOUND, TILES, TRIPLE, PARITY, TREE)
    limit: str = "it would take too much memory and time"

    def method_for(self, network: Network, question: Question) -> Method:
        if question is Question.DENSITY:
            return DENSITY
        allows_errors = question is Question.FEWEST_ERRORS
        return next(it for it in self.methods if it.fits(network.decoder, allows_errors))

    def largest_N(self, network: Network, question: Question) -> int:
        return network.branches * self.method_for(network, question).largest_branch(
            network.branches
        )

    def memory(self, network: Network, N: int, question: Question, P: int) -> int:
        method = self.method_for(network, question)
        searching = method.memory(network.branches, network.branch_size(N), P)
        return searching + listing_memory(network, N, question)

    def seconds(self, network: Network, N: int, question: Question) -> float:
        return self.method_for(network, question).seconds(network.branches, network.branch_size(N))

    def answer(self, work: Work, asked: Asked) -> Answers:
        from .answers import answer

        return answer(work, asked, {it: self.method_for(work.network, it) for it in asked})

    def continue_streams(self, work: Work, starts: NDArray, room: int) -> NDArray:
        from .refinement import continue_streams

        return continue_streams(work, starts, room, self.method_for(work.network, Question.COUNT))
