"""For kernels: a row of float32 that stays in the CPU's vector registers.

Numba's own loops keep a running sum in memory. Row n of an array is its n-th `len(lanes)` numbers:
the width is a tuple's length, so that it is known when a kernel is compiled.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FLOAT = ir.FloatType()


class _Row(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Row({width})")
        self.vector = ir.VectorType(_FLOAT, width)


@register_model(_Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: _Row) -> None:
        super().__init__(manager, row, row.vector)


def _address(context: Any, builder: Any, kind: Any, array: Any, n: Any, row: _Row) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    place = builder.gep(data, [builder.mul(n, n.type(row.vector.count))])
    return builder.bitcast(place, row.vector.as_pointer())


def _spread(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


@intrinsic
def load(_: Any, array: Any, n: Any, lanes: Any) -> Any:
    row = _Row(len(lanes))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], row), align=4)

    return row(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, n: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], row), align=4)

    return types.void(array, types.intp, row), emit


@intrinsic
def add_times(_: Any, total: Any, scale: Any, row: Any) -> Any:
    """total + scale × row"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(_spread(builder, args[1], row.vector), args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return row(row, types.float32, row), emit


@intrinsic
def filled(_: Any, number: Any, lanes: Any) -> Any:
    row = _Row(len(lanes))
    return row(types.float32, lanes), lambda _, builder, __, args: _spread(
        builder, args[0], row.vector
    )


@intrinsic
def larger(_: Any, row: Any, other: Any) -> Any:
    """A NaN in the first stays."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), args[1], args[0])

    return row(row, row), emit


@intrinsic
def dot(_: Any, row: Any, other: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, row.vector])
        name = f"llvm.vector.reduce.fadd.v{row.vector.count}f32"
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        products = builder.fmul(*args, flags=["contract"])
        return builder.call(total, [_FLOAT(-0.0), products], fastmath=["reassoc", "contract"])

    return types.float32(row, row), emit


@intrinsic
def differing(_: Any, array: Any, start: Any, other: Any, other_start: Any) -> Any:
    """A bit for each of 64 numbers that is not as in `other`, or not 0 if that is None."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        number = ir.IntType(array.dtype.bitwidth)
        vector = ir.VectorType(number, 64)

        def read(kind: Any, value: Any, first: Any) -> Any:
            data = context.make_array(kind)(context, builder, value).data
            place = builder.gep(data, [first])
            return builder.load(builder.bitcast(place, vector.as_pointer()), align=1)

        theirs = vector(None) if other == types.none else read(other, *args[2:])
        flags = builder.icmp_unsigned("!=", read(array, *args[:2]), theirs)
        return builder.bitcast(flags, ir.IntType(64))

    return types.uint64(array, types.intp, other, types.intp), emit
