"""Integer vectors for Numba kernels, as LLVM vector types.

No instruction set is named: LLVM splits each vector over the registers that the CPU has, be they
AVX-512, AVX2, SSE2 or NEON. Vectors support | & ^ + - * << >> and the comparisons > and ==, which
give lanes of −1 and 0. Shifts are logical. Loads and stores check no bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from .intrinsics import emitting
from .jit import allocating

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(name=f"Vector({lanes} x int{bits})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.bits), self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _broadcast(vector: Vector, builder: Any, value: Any) -> Any:
    """A whole number in every lane. Vectors pass unchanged."""
    if isinstance(value.type, ir.VectorType):
        return value
    lane = vector.llvm.element
    value = (builder.trunc if value.type.width > lane.width else builder.sext)(value, lane)
    first = builder.insert_element(vector.llvm(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, vector.lanes)(None))


def _call_llvm(name: str, builder: Any, *vectors: Any) -> Any:
    """LLVM's function of this name. A reduction gives one lane, and any other a whole vector."""
    kind = vectors[0].type
    result = kind.element if name.startswith("vector.reduce.") else kind
    signature = ir.FunctionType(result, [kind] * len(vectors))
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _define(operations: tuple[Callable, ...], build: Callable) -> None:
    """Define `vector op vector` and `vector op integer`."""

    def infer(context: Any) -> Callable:
        return lambda first, second: first if isinstance(first, Vector) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type
        result = build(builder, arguments[0], _broadcast(vector, builder, arguments[1]))
        return result if result.type == vector.llvm else builder.sext(result, vector.llvm)

    for operation in operations:
        type_callable(operation)(infer)
        lower_builtin(operation, Vector, Vector)(generate)
        lower_builtin(operation, Vector, types.Integer)(generate)


_define((operator.or_, operator.ior), ir.IRBuilder.or_)
_define((operator.and_,), ir.IRBuilder.and_)
_define((operator.xor,), ir.IRBuilder.xor)
_define((operator.add,), ir.IRBuilder.add)
_define((operator.sub,), ir.IRBuilder.sub)
_define((operator.mul,), ir.IRBuilder.mul)
_define((operator.lshift,), ir.IRBuilder.shl)
_define((operator.rshift,), ir.IRBuilder.lshr)
_define((operator.gt,), lambda builder, first, second: builder.icmp_signed(">", first, second))
_define((operator.eq,), lambda builder, first, second: builder.icmp_signed("==", first, second))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    """The element that the first two arguments, an array and an index, point to."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    parts = [(arguments[1], index_type)]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    if len(index) == 1:  # Into the flattened array, which spares a hot loop the strides.
        element = builder.gep(array.data, index)
    else:
        element = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(element, vector.llvm.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, signature.return_type)
    return builder.load(address, align=1)


@intrinsic(prefer_literal=True)
def load(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """That many consecutive elements, from array[index] on. One index runs through all axes."""
    return Vector(array.dtype.bitwidth, lanes.literal_value)(array, index, lanes), _load


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector)
        builder.store(arguments[2], address, align=1)

    return types.void(array, index, vector), generate


@intrinsic(prefer_literal=True)
def filled(typing_context: Any, value: Any, bits: Any, lanes: Any) -> Any:
    """The same number in that many lanes of that many bits."""
    vector = Vector(bits.literal_value, lanes.literal_value)

    def build(builder: Any, number: Any, *literals: Any) -> Any:
        return _broadcast(vector, builder, number)

    return vector(value, bits, lanes), emitting(build)


@intrinsic
def paired(typing_context: Any, low: Any, high: Any) -> Any:
    """Lanes of twice the width, with these low and high halves (on a little-endian CPU)."""
    wide = Vector(2 * low.bits, low.lanes)

    def build(builder: Any, *both: Any) -> Any:
        order = [lane + half * low.lanes for lane in range(low.lanes) for half in (0, 1)]
        halves = builder.shuffle_vector(*both, ir.VectorType(_INT32, len(order))(order))
        return builder.bitcast(halves, wide.llvm)

    return wide(low, low), emitting(build)


@intrinsic(prefer_literal=True)
def narrowed(typing_context: Any, vector: Any, shifts: Any, bits: Any) -> Any:
    """Each lane divided by 2^shift, rounded down, and held within a lane of that many bits."""
    narrow = Vector(bits.literal_value, vector.lanes)
    top = 2 ** (narrow.bits - 1)

    def build(builder: Any, values: Any, shift: Any, literal: Any) -> Any:
        values = builder.ashr(values, shift)
        for name, bound in (("smax", -top), ("smin", top - 1)):
            values = _call_llvm(name, builder, values, vector.llvm(bound))
        return builder.trunc(values, narrow.llvm)

    return narrow(vector, vector, bits), emitting(build)


@intrinsic
def to_bits(typing_context: Any, vector: Any) -> Any:
    """A comparison of up to 64 lanes as one word, with bit i for lane i."""

    def build(builder: Any, values: Any) -> Any:
        negative = builder.icmp_signed("<", values, vector.llvm(None))
        return builder.zext(builder.bitcast(negative, ir.IntType(vector.lanes)), _INT64)

    return types.int64(vector), emitting(build)


@intrinsic
def to_words(typing_context: Any, vector: Any) -> Any:
    """A comparison of many lanes as a vector of such words."""
    words = Vector(64, vector.lanes // 64)

    def build(builder: Any, values: Any) -> Any:
        return builder.bitcast(builder.icmp_signed("<", values, vector.llvm(None)), words.llvm)

    return words(vector), emitting(build)


@intrinsic
def from_bits(typing_context: Any, word: Any) -> Any:
    """A word as 64 bytes of 0 and 1."""
    vector = Vector(8, 64)

    def build(builder: Any, bits: Any) -> Any:
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), 64))
        return builder.zext(flags, vector.llvm)

    return vector(types.int64), emitting(build)


def _lane_by_lane(name: str) -> Any:
    """LLVM's function of this name, of two vectors."""

    def operation(typing_context: Any, first: Any, second: Any) -> Any:
        return first(first, first), emitting(partial(_call_llvm, name))

    return intrinsic(operation)


larger, smaller = _lane_by_lane("smax"), _lane_by_lane("smin")
# first − second, held within the range of a lane instead of wrapping round.
minus_saturating = _lane_by_lane("ssub.sat")


@intrinsic
def shifted_down(typing_context: Any, vector: Any, bits: Any) -> Any:
    """Each lane divided by 2^bits, rounded down."""

    def build(builder: Any, values: Any, shift: Any) -> Any:
        return builder.ashr(values, _broadcast(vector, builder, shift))

    return vector(vector, types.int64), emitting(build)


@intrinsic
def ones(typing_context: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""
    return vector(vector), emitting(partial(_call_llvm, "ctpop"))


def _reduce(name: str, builder: Any, values: Any) -> Any:
    return builder.sext(_call_llvm(f"vector.reduce.{name}", builder, values), _INT64)


def _of_all_lanes(name: str) -> Any:
    """LLVM's reduction of this name."""

    def operation(typing_context: Any, vector: Any) -> Any:
        return types.int64(vector), emitting(partial(_reduce, name))

    return intrinsic(operation)


# The sum wraps round within the range of a lane.
smallest, greatest, summed = map(_of_all_lanes, ("smin", "smax", "add"))


@allocating
def aligned_bytes(size: int) -> NDArray[np.int8]:
    """An empty array that starts a cache line. A vector across two lines loads at half speed."""
    spacious = np.empty(size + 64, np.int8)
    start = -np.int64(spacious.ctypes.data) & 63
    return spacious[start : start + size]
