"""The entropy that S_B misses on ±1 patterns, however large N is.

Flipping a weight moves a ±1 field by 2. So the product of a branch's weights fixes each of its
fields modulo 4, and in effect moves each threshold up or down by 1, as the product of the
pattern's inputs says. One sign of the product is favoured, by a factor of order 1 that differs
from sample to sample. To first order, that multiplies Z by the mean over both signs of Π_μ Ψ'/Ψ,
where Ψ' has the moved threshold.
"""

from ...compiling.floats import at_least, at_most, if_negative, magnitude, product, read, root
from ...compiling.jit import routine
from ...model.streams import logarithm
from .fields import (
    EXCESS,
    GAIN,
    IF_WRONG,
    LEAST_CHANCE,
    LEAST_VARIANCE,
    VARIANCE,
    decode,
    find_fields,
    if_present,
    inputs_of,
    normal_cdf,
)
from .graph import PRESENT, Graph, blocks_for

# Guards against overflow, for one pattern and for all.
_LARGEST_RATIO, _LARGEST_PRODUCT = 1e3, 1e100


@routine
def sector_entropy(graph: Graph) -> float:
    factors, branches = graph.sectors, graph.branches
    factors[:] = 1
    for block in range(blocks_for(graph.counts[PRESENT])):
        find_fields(graph, block)
        stored = at_least(decode(graph), LEAST_CHANCE)
        for branch in range(len(branches)):
            move = magnitude(read(graph.inputs, (block, 0, 0)))
            for i in inputs_of(graph, branch):
                move = if_negative(read(graph.inputs, (block, i, 0)), 0 - move, move)
            width = root(at_least(read(branches, (branch, VARIANCE, 0)), LEAST_VARIANCE))
            if_wrong, gain = (
                read(branches, (branch, IF_WRONG, 0)),
                read(branches, (branch, GAIN, 0)),
            )
            for side in range(2):
                excess = read(branches, (branch, EXCESS, 0)) + (1 - 2 * side) * move
                ratio = (if_wrong + gain * normal_cdf(excess / width)) / stored
                ratio = at_most(at_least(ratio, 1 / _LARGEST_RATIO), _LARGEST_RATIO)
                factor = factors[branch, side] * product(if_present(graph, block, ratio, 1))
                factors[branch, side] = min(max(factor, 1 / _LARGEST_PRODUCT), _LARGEST_PRODUCT)
    total = 0.0
    for branch in range(len(branches)):
        total += logarithm((factors[branch, 0] + factors[branch, 1]) / 2)
    return total
