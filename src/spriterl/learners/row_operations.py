"""Two operations on rows of float32 tables, as single vector instructions for Numba's kernels.

Numba's own loop over a row tests for overlap each time, which costs as much as the row does.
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


@intrinsic
def add_row(typing: Any, target: Any, to: Any, source: Any, row: Any, scale: Any) -> Any:
    """target[to] += scale × source[row], for contiguous tables of WIDTH columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _row(context, builder, target, *arguments[:2])
        added = builder.load(_row(context, builder, source, *arguments[2:4]), align=4)
        scales = builder.insert_element(_ROW(ir.Undefined), arguments[4], _INT(0))
        scales = builder.shuffle_vector(scales, scales, ir.VectorType(_INT, WIDTH)(None))
        added = builder.fmul(scales, added, flags=["contract"])
        total = builder.fadd(builder.load(place, align=4), added, flags=["contract"])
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
