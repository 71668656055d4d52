"""Vectors of 16 single-precision numbers, whose results are the same to the last bit on every CPU.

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

from .vectors import _call_llvm, _load, _VectorModel

LANES = 16
_INT32 = ir.IntType(32)


class Floats(types.Type):
    llvm = ir.VectorType(ir.FloatType(), LANES)


_FLOATS = Floats("Floats")
register_model(Floats)(_VectorModel)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(lanes))


def _generator(build: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for build(builder, *vectors)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def as_vector(value: Any, kind: Any) -> Any:
            if kind == _FLOATS:
                return value
            single = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(Floats.llvm(None), single, _INT32(0))
            return _shuffle(builder, first, [0] * LANES)

        return build(builder, *map(as_vector, arguments, signature.args))

    return generate


def _infer(context: Any) -> Callable:
    return lambda first, second: _FLOATS if _FLOATS in (first, second) else None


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
    """The elements of a float32 array from array[index] on."""
    return _FLOATS(array, index), _load


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    return _FLOATS(number), _generator(lambda builder, vector: vector)


@intrinsic
def root(typing_context: Any, floats: Any) -> Any:
    return _FLOATS(floats), _generator(partial(_call_llvm, "sqrt"))


@intrinsic
def magnitude(typing_context: Any, floats: Any) -> Any:
    return _FLOATS(floats), _generator(partial(_call_llvm, "fabs"))


def _first_if(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, first, second), first, second)


@intrinsic
def at_least(typing_context: Any, floats: Any, bound: Any) -> Any:
    return _FLOATS(floats, bound), _generator(partial(_first_if, ">"))


@intrinsic
def at_most(typing_context: Any, floats: Any, bound: Any) -> Any:
    return _FLOATS(floats, bound), _generator(partial(_first_if, "<"))


@intrinsic
def if_negative(typing_context: Any, floats: Any, then: Any, otherwise: Any) -> Any:
    def build(builder: Any, tested: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", tested, Floats.llvm(None)), *choices)

    return _FLOATS(floats, then, otherwise), _generator(build)


def _fold(combine: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """Combine the lanes in double precision, the lower half with the upper until one is left."""
    vector = builder.fpext(vector, ir.VectorType(ir.DoubleType(), LANES))
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, [*range(first, first + half)]) for first in (0, half))
        vector = combine(builder, *halves)
    return builder.extract_element(vector, _INT32(0))


@intrinsic
def product(typing_context: Any, floats: Any) -> Any:
    return types.float64(floats), _generator(partial(_fold, ir.IRBuilder.fmul))


@intrinsic
def largest(typing_context: Any, floats: Any) -> Any:
    return types.float64(floats), _generator(partial(_fold, partial(_first_if, ">")))
