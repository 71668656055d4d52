"""Vectors of 16 floats of either precision, whose results are the same on every CPU.

They offer only what IEEE 754 fixes: + − × / and √, lane by lane and never fused, and comparisons.
The number of lanes does not depend on the CPU, so neither does the order of a sum. A plain number
stands for the same value in every lane. `read` checks no bounds, and `vectors.store` writes.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, register_model, type_callable

from .intrinsics import emitting
from .vectors import Vector, _call_llvm, _load, _VectorModel

LANES = 16
_INT32 = ir.IntType(32)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)


class Floats(types.Type):
    def __init__(self, lane: Any) -> None:
        self.lane = lane
        super().__init__(name=f"Floats({lane})")

    @property
    def llvm(self) -> ir.VectorType:
        return _DOUBLES if self.lane == types.float64 else ir.VectorType(ir.FloatType(), LANES)


register_model(Floats)(_VectorModel)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(lanes))


def _generator(build: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for build(builder, *vectors)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = signature.return_type

        def as_vector(value: Any, kind: Any) -> Any:
            if isinstance(kind, Floats):
                return value
            lane = context.cast(builder, value, kind, floats.lane)
            first = builder.insert_element(floats.llvm(None), lane, _INT32(0))
            return _shuffle(builder, first, [0] * LANES)

        return build(builder, *map(as_vector, arguments, signature.args))

    return generate


def _infer(context: Any) -> Callable:
    return lambda first, second: next((x for x in (first, second) if isinstance(x, Floats)), None)


for _operation, _build in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
):
    type_callable(_operation)(_infer)
    for _kinds in (Floats, Floats), (Floats, types.Number), (types.Number, Floats):
        lower_builtin(_operation, *_kinds)(_generator(_build))


@intrinsic
def read(typing_context: Any, array: Any, index: Any) -> Any:
    """The elements of an array of floats from array[index] on."""
    return Floats(array.dtype)(array, index), _load


@intrinsic
def as_singles(typing_context: Any, whole: Any) -> Any:
    """16 whole numbers in single precision."""
    floats = Floats(types.float32)
    return floats(whole), emitting(lambda builder, vector: builder.sitofp(vector, floats.llvm))


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """In single precision."""
    return Floats(types.float32)(number), _generator(lambda builder, vector: vector)


@intrinsic
def doubles(typing_context: Any, number: Any) -> Any:
    return Floats(types.float64)(number), _generator(lambda builder, vector: vector)


@intrinsic
def as_whole(typing_context: Any, floats: Any) -> Any:
    """The same bits as whole numbers. Those keep the signs, and the order of positive floats."""
    whole = Vector(floats.lane.bitwidth, LANES)
    return whole(floats), emitting(lambda builder, vector: builder.bitcast(vector, whole.llvm))


@intrinsic
def root(typing_context: Any, floats: Any) -> Any:
    return floats(floats), _generator(partial(_call_llvm, "sqrt"))


@intrinsic
def magnitude(typing_context: Any, floats: Any) -> Any:
    return floats(floats), _generator(partial(_call_llvm, "fabs"))


def _first_if(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, first, second), first, second)


@intrinsic
def at_least(typing_context: Any, floats: Any, bound: Any) -> Any:
    return floats(floats, bound), _generator(partial(_first_if, ">"))


@intrinsic
def at_most(typing_context: Any, floats: Any, bound: Any) -> Any:
    return floats(floats, bound), _generator(partial(_first_if, "<"))


@intrinsic
def if_negative(typing_context: Any, floats: Any, then: Any, otherwise: Any) -> Any:
    def build(builder: Any, tested: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", tested, floats.llvm(None)), *choices)

    return floats(floats, then, otherwise), _generator(build)


def _fold(combine: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """Combine the lanes in double precision, the lower half with the upper until one is left."""
    vector = builder.fpext(vector, _DOUBLES)
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, [*range(first, first + half)]) for first in (0, half))
        vector = combine(builder, *halves)
    return builder.extract_element(vector, _INT32(0))


def _of_all_lanes(combine: Callable[..., Any]) -> Any:
    def operation(typing_context: Any, floats: Any) -> Any:
        return types.float64(floats), emitting(partial(_fold, combine))

    return intrinsic(operation)


total, product = _of_all_lanes(ir.IRBuilder.fadd), _of_all_lanes(ir.IRBuilder.fmul)
largest = _of_all_lanes(partial(_first_if, ">"))
