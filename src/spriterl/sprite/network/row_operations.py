"""Operations on rows of float32 tables, as single vector instructions for Numba's kernels.

Numba's own loop over a row tests for overlap each time, which costs as much as the row does.
Its sums are fast only with `fastmath`, under which a kernel that calls another rounds in one way
when freshly compiled and in another when cached. The sums here have one order.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

WIDTH = 64
_LINE = 64  # bytes that the processor fetches at once
_ROW, _BYTE, _INT = ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(8), ir.IntType(32)


def _row(context: Any, builder: Any, kind: Any, table: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, table).data
    return builder.gep(builder.bitcast(data, _ROW.as_pointer()), [row])


def _load(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.load(builder.bitcast(first, _ROW.as_pointer()), align=4)


def _fold(builder: Any, row: Any) -> Any:
    """The sum of a row: its halves are added until one number is left."""
    while half := row.type.count // 2:
        places = (ir.VectorType(_INT, half)(list(range(i, i + half))) for i in (0, half))
        row = builder.fadd(*(builder.shuffle_vector(row, row, place) for place in places))
    return builder.extract_element(row, _INT(0))


@intrinsic
def row_sum(typing: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fold(builder, _load(context, builder, row, arguments[0], _INT(0)))

    return types.float32(row), generate


@intrinsic
def row_dot(typing: Any, table: Any, start: Any, row: Any, rectify: Any) -> Any:
    """The sum of table.flat[start + j] × row[j], or × max(row[j], 0), for a contiguous table."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left = _load(context, builder, table, *arguments[:2])
        right, zero = _load(context, builder, row, arguments[2], _INT(0)), _ROW(None)
        rectified = builder.select(builder.fcmp_ordered(">", right, zero), right, zero)
        return _fold(builder, builder.fmul(left, builder.select(arguments[3], rectified, right)))

    return types.float32(table, types.int64, row, types.boolean), generate


@intrinsic
def add_row(typing: Any, target: Any, to: Any, source: Any, row: Any, scale: Any) -> Any:
    """target[to] += scale × source[row], for contiguous tables of WIDTH columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _row(context, builder, target, *arguments[:2])
        added = builder.load(_row(context, builder, source, *arguments[2:4]), align=4)
        scales = builder.insert_element(_ROW(ir.Undefined), arguments[4], _INT(0))
        scales = builder.shuffle_vector(scales, scales, ir.VectorType(_INT, WIDTH)(None))
        added = builder.fmul(scales, added)
        total = builder.fadd(builder.load(place, align=4), added)
        builder.store(total, place, align=4)

    return types.void(target, types.int64, source, types.int64, types.float32), generate


@intrinsic
def fetch_row(typing: Any, table: Any, row: Any) -> Any:
    """Start to bring table[row] into the processor's cache, and do not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(_row(context, builder, table, *arguments), _BYTE.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
        prefetch = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, 4 * WIDTH, _LINE):
            builder.call(prefetch, [builder.gep(start, [_INT(offset)]), _INT(0), _INT(3), _INT(1)])

    return types.void(table, types.int64), generate
