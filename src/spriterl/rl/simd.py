"""A vector is a row of float32 that Numba's kernels keep in the processor's registers.

Numba's own loop over a row tests for overlap each time, and keeps a running sum in memory. Its sums
are fast only with `fastmath`, under which a kernel that calls another rounds in one way when
freshly compiled and in another when cached.

Vectors take +, − and ×, with each other or with a number on the right. Those and `total` round in
one fixed order, while `add_times` and `dot` let the compiler fuse and reorder.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
QUARTER = LANES // 4  # one line of the processor's cache
_INT, _FLOAT = ir.IntType(32), ir.FloatType()


class _Vector(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Vector({width})")
        self.vector = ir.VectorType(_FLOAT, width)


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.vector)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any, vector: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, vector.as_pointer())


def _row(context: Any, builder: Any, kind: Any, array: Any, n: Any, vector: Any) -> Any:
    return _pointer(context, builder, kind, array, builder.mul(n, n.type(vector.count)), vector)


def _spread(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, _INT(0))
    return _pick(builder, first, first, [0] * vector.count)


def _pick(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _quarters(context: Any, builder: Any, kind: Any, array: Any, start: Any, flip: Any) -> Any:
    first = _pointer(context, builder, kind, array, start, ir.VectorType(_FLOAT, QUARTER))
    return [builder.gep(first, [builder.xor(flip, flip.type(q))]) for q in range(4)]


@intrinsic
def load(typing: Any, array: Any, start: Any, flip: Any) -> Any:
    """Read LANES numbers from a contiguous array.flat[start:], with quarter q from q ^ flip."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = [builder.load(p, align=4) for p in _quarters(context, builder, array, *args)]
        halves = (_pick(builder, parts[q], parts[q + 1], range(2 * QUARTER)) for q in (0, 2))
        return _pick(builder, next(halves), next(halves), range(LANES))

    return _Vector(LANES)(array, types.int64, types.int64), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, flip: Any, vector: Any) -> Any:
    """Write what `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        whole = args[3]
        for q, place in enumerate(_quarters(context, builder, array, *args[:3])):
            lanes = range(q * QUARTER, (q + 1) * QUARTER)
            builder.store(_pick(builder, whole, whole, lanes), place, align=4)

    return types.void(array, types.int64, types.int64, vector), emit


@intrinsic
def fetch(typing: Any, array: Any, start: Any) -> Any:
    """Start to bring a vector into the processor's cache, and do not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [byte, _INT, _INT, _INT])
        prefetch = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for place in _quarters(context, builder, array, args[0], args[1], _INT(0)):
            builder.call(prefetch, [builder.bitcast(place, byte), _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.int64), emit


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Add the vector's halves until one number is left."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (sums,) = args
        while sums.type.count > 1:
            half = sums.type.count // 2
            halves = (_pick(builder, sums, sums, range(i, i + half)) for i in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, _INT(0))

    return types.float32(vector), emit


@intrinsic
def where_positive(typing: Any, test: Any, vector: Any) -> Any:
    """Give the vector, with zeros where the test is not above zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = vector.vector(None)
        return builder.select(builder.fcmp_ordered(">", args[0], zero), args[1], zero)

    return vector(vector, vector), emit


@intrinsic
def load_row(_: Any, array: Any, n: Any, lanes: Any) -> Any:
    """Read the n-th `len(lanes)` numbers. A tuple's length is known when a kernel is compiled."""
    row = _Vector(len(lanes))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, array, args[0], args[1], row.vector), align=4)

    return row(array, types.intp, lanes), emit


@intrinsic
def store_row(_: Any, array: Any, n: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, array, args[0], args[1], row.vector), align=4)

    return types.void(array, types.intp, row), emit


@intrinsic
def add_times(_: Any, total: Any, scale: Any, row: Any) -> Any:
    """Give total + scale × row."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(_spread(builder, args[1], row.vector), args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return row(row, types.float32, row), emit


@intrinsic
def filled(_: Any, number: Any, lanes: Any) -> Any:
    row = _Vector(len(lanes))

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _spread(builder, args[0], row.vector)

    return row(types.float32, lanes), emit


@intrinsic
def larger(_: Any, row: Any, other: Any) -> Any:
    """Give the larger of each pair. A NaN in the first vector stays."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), args[1], args[0])

    return row(row, row), emit


@intrinsic
def dot(_: Any, row: Any, other: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, row.vector])
        name = f"llvm.vector.reduce.fadd.v{row.vector.count}f32"
        total = get_or_insert_function(builder.module, kind, name)
        products = builder.fmul(*args, flags=["contract"])
        return builder.call(total, [_FLOAT(-0.0), products], fastmath=["reassoc", "contract"])

    return types.float32(row, row), emit


@intrinsic
def differing(_: Any, array: Any, start: Any, other: Any, other_start: Any) -> Any:
    """Give a bit for each of 64 numbers that is not as in `other`, or not 0 if that is None."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(array.dtype.bitwidth), 64)

        def read(kind: Any, value: Any, first: Any) -> Any:
            return builder.load(_pointer(context, builder, kind, value, first, vector), align=1)

        theirs = vector(None) if other == types.none else read(other, *args[2:])
        flags = builder.icmp_unsigned("!=", read(array, *args[:2]), theirs)
        return builder.bitcast(flags, ir.IntType(64))

    return types.uint64(array, types.intp, other, types.intp), emit


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Vector) else None

    @lower_builtin(operation, _Vector, _Vector)
    @lower_builtin(operation, _Vector, types.Float)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        if not isinstance(signature.args[1], _Vector):
            number = context.cast(builder, right, signature.args[1], types.float32)
            right = _spread(builder, number, left.type)
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
