"""The gray engine's limit and cost, which are the same for every network and question."""

from numpy.typing import NDArray

from ...model.networks import Network
from ..interface import Answers, Asked, Question, Work, listing_memory

_LARGEST_N = 35


class Gray:
    limit = f"the gray engine visits all 2^N weight vectors and stops at N = {_LARGEST_N}"

    def largest_N(self, network: Network, question: Question) -> int:
        return _LARGEST_N

    def memory(self, network: Network, N: int, question: Question, P: int) -> int:
        return 2**20 + 64 * N * P + listing_memory(network, N, question)

    def seconds(self, network: Network, N: int, question: Question) -> float:
        return 5e-5 + 1e-7 * 2**N

    def answer(self, work: Work, asked: Asked) -> Answers:
        from .answers import answer

        return answer(work, asked)

    def continue_streams(self, work: Work, starts: NDArray, room: int) -> NDArray:
        from .refinement import continue_streams

        return continue_streams(work, starts, room)
