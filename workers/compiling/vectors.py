"""Integer vectors for Numba kernels, as LLVM vector types.

No instruction set is named: LLVM splits each vector over the registers that the CPU has, be they
AVX-512, AVX2, SSE2 or NEON. Vectors support | & ^ + - << >> and the comparisons > and ==, which
give lanes of −1 and 0. Shifts are logical. Loads and stores check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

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


def _broadcast(builder: Any, vector: Vector, value: Any) -> Any:
    """A whole number in every lane. Vectors pass unchanged."""
    if isinstance(value.type, ir.VectorType):
        return value
    lane = vector.llvm.element
    value = (builder.trunc if value.type.width > lane.width else builder.sext)(value, lane)
    first = builder.insert_element(vector.llvm(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, vector.lanes)(None))


def _call_llvm(builder: Any, name: str, vector: Vector, result: Any, arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{vector.lanes}i{vector.bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _define(operations: tuple[Callable, ...], build: Callable) -> None:
    """Define `vector op vector` and `vector op integer`."""

    def infer(context: Any) -> Callable:
        return lambda first, second: first if isinstance(first, Vector) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type
        result = build(builder, arguments[0], _broadcast(builder, vector, arguments[1]))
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


@intrinsic(prefer_literal=True)
def load(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """That many consecutive elements, from array[index] on. One index runs through all axes."""
    vector = Vector(array.dtype.bitwidth, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return vector(array, index, lanes), generate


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

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, vector, arguments[0])

    return vector(value, bits, lanes), generate


@intrinsic
def paired(typing_context: Any, low: Any, high: Any) -> Any:
    """Lanes of twice the width, with these low and high halves (on a little-endian CPU)."""
    wide = Vector(2 * low.bits, low.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = [lane + half * low.lanes for lane in range(low.lanes) for half in (0, 1)]
        halves = builder.shuffle_vector(*arguments, ir.VectorType(_INT32, len(order))(order))
        return builder.bitcast(halves, wide.llvm)

    return wide(low, low), generate


@intrinsic(prefer_literal=True)
def narrowed(typing_context: Any, vector: Any, shifts: Any, bits: Any) -> Any:
    """Each lane divided by 2^shift, rounded down, and held within a lane of that many bits."""
    narrow = Vector(bits.literal_value, vector.lanes)
    top = 2 ** (narrow.bits - 1)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.ashr(*arguments[:2])
        for name, bound in (("smax", -top), ("smin", top - 1)):
            values = _call_llvm(builder, name, vector, vector.llvm, [values, vector.llvm(bound)])
        return builder.trunc(values, narrow.llvm)

    return narrow(vector, vector, bits), generate


@intrinsic
def to_bits(typing_context: Any, vector: Any) -> Any:
    """A comparison of up to 64 lanes as one word, with bit i for lane i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        negative = builder.icmp_signed("<", arguments[0], vector.llvm(None))
        return builder.zext(builder.bitcast(negative, ir.IntType(vector.lanes)), _INT64)

    return types.int64(vector), generate


@intrinsic
def from_bits(typing_context: Any, word: Any) -> Any:
    """A word as 64 bytes of 0 and 1."""
    vector = Vector(8, 64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), 64))
        return builder.zext(flags, vector.llvm)

    return vector(types.int64), generate


def _lane_by_lane(name: str) -> Any:
    """LLVM's function of this name, of two vectors."""

    def operation(typing_context: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _call_llvm(builder, name, first, first.llvm, arguments)

        return first(first, first), generate

    return intrinsic(operation)


larger, smaller = _lane_by_lane("smax"), _lane_by_lane("smin")
# first − second, held within the range of a lane instead of wrapping round.
minus_saturating = _lane_by_lane("ssub.sat")


@intrinsic
def shifted_down(typing_context: Any, vector: Any, bits: Any) -> Any:
    """Each lane divided by 2^bits, rounded down."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ashr(arguments[0], _broadcast(builder, vector, arguments[1]))

    return vector(vector, types.int64), generate


def _wide_products(builder: Any, vector: Vector, arguments: Any) -> Any:
    wide = ir.VectorType(ir.IntType(2 * vector.bits), vector.lanes)
    return builder.mul(*(builder.sext(argument, wide) for argument in arguments))


@intrinsic
def upper_product(typing_context: Any, first: Any, second: Any) -> Any:
    """The upper half of each lane's product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = _wide_products(builder, first, arguments)
        return builder.trunc(builder.lshr(products, products.type(first.bits)), first.llvm)

    return first(first, first), generate


@intrinsic
def dot(typing_context: Any, first: Any, second: Any) -> Any:
    """The sum of the lanes' products, which must fit in twice the bits of a lane."""
    wide = Vector(2 * first.bits, first.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = _wide_products(builder, first, arguments)
        total = _call_llvm(builder, "vector.reduce.add", wide, wide.llvm.element, [products])
        return builder.sext(total, _INT64)

    return types.int64(first, first), generate


def _of_all_lanes(name: str) -> Any:
    """LLVM's reduction of this name."""

    def operation(typing_context: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lane = vector.llvm.element
            result = _call_llvm(builder, f"vector.reduce.{name}", vector, lane, arguments)
            return builder.sext(result, _INT64)

        return types.int64(vector), generate

    return intrinsic(operation)


# The sum wraps round within the range of a lane.
smallest, summed = _of_all_lanes("smin"), _of_all_lanes("add")


@allocating
def aligned_bytes(size: int) -> NDArray[np.int8]:
    """An empty array that starts a cache line. A vector across two lines loads at half speed."""
    spacious = np.empty(size + 64, np.int8)
    start = -np.int64(spacious.ctypes.data) & 63
    return spacious[start : start + size]
