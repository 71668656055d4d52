"""Machine operations on single words, which Numba does not offer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def emitting(build: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for build(builder, *arguments)."""
    return lambda context, builder, signature, arguments: build(builder, *arguments)


@intrinsic
def count_ones(typing_context: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.int64), emitting(ir.IRBuilder.ctpop)


@intrinsic
def lowest_one(typing_context: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""
    return types.int64(types.int64), emitting(partial(ir.IRBuilder.cttz, flag=ir.IntType(1)(0)))


@intrinsic
def highest_one(typing_context: Any, word: Any) -> Any:
    """The position of the highest set bit, or −1 if there is none."""

    def build(builder: Any, bits: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(bits, ir.IntType(1)(0)))

    return types.int64(types.int64), emitting(build)


@intrinsic
def high_product(typing_context: Any, first: Any, second: Any) -> Any:
    """The upper half of the 128-bit product of two unsigned words."""

    def build(builder: Any, *factors: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emitting(build)


@intrinsic
def is_raised(typing_context: Any, flag: Any) -> Any:
    """Whether another thread has set flag[0]. A plain read could be hoisted out of its loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flag)(context, builder, arguments[0]).data
        value = builder.load_atomic(data, "monotonic", align=1)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), generate
