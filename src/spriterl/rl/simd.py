"""A vector of LANES float32 numbers, as a type that Numba's kernels keep in registers.

Vectors take +, − and ×, with each other or with a number on the right. Numba's own loop over a row
tests for overlap each time, which costs as much as the row does. Its sums are fast only with
`fastmath`, under which a kernel that calls another rounds in one way when freshly compiled and in
another when cached. The sums here have one order.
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
_WHOLE, _PART = ir.VectorType(_FLOAT, LANES), ir.VectorType(_FLOAT, QUARTER)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("Vector")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WHOLE)


def _pick(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _quarters(context: Any, builder: Any, kind: Any, array: Any, start: Any, flip: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    first = builder.bitcast(first, _PART.as_pointer())
    return [builder.gep(first, [builder.xor(flip, flip.type(q))]) for q in range(4)]


@intrinsic
def load(typing: Any, array: Any, start: Any, flip: Any) -> Any:
    """From array.flat[start] on, in a contiguous array. Quarter q is read from quarter q ^ flip."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.load(p, align=4) for p in _quarters(context, builder, array, *arguments)]
        halves = (_pick(builder, parts[q], parts[q + 1], range(2 * QUARTER)) for q in (0, 2))
        return _pick(builder, next(halves), next(halves), range(LANES))

    return _VECTOR(array, types.int64, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, start: Any, flip: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        whole = arguments[3]
        for q, place in enumerate(_quarters(context, builder, array, *arguments[:3])):
            lanes = range(q * QUARTER, (q + 1) * QUARTER)
            builder.store(_pick(builder, whole, whole, lanes), place, align=4)

    return types.void(array, types.int64, types.int64, _VECTOR), generate


@intrinsic
def fetch(typing: Any, array: Any, start: Any) -> Any:
    """Start to bring a vector into the processor's cache, and do not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [byte, _INT, _INT, _INT])
        prefetch = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for place in _quarters(context, builder, array, arguments[0], arguments[1], _INT(0)):
            builder.call(prefetch, [builder.bitcast(place, byte), _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.int64), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Its halves are added until one number is left."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        while half := sums.type.count // 2:
            halves = (_pick(builder, sums, sums, range(i, i + half)) for i in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, _INT(0))

    return types.float32(_VECTOR), generate


@intrinsic
def where_positive(typing: Any, test: Any, vector: Any) -> Any:
    """The vector, with zeros where the test is not above zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = _WHOLE(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[1], zero)

    return _VECTOR(_VECTOR, _VECTOR), generate


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: _VECTOR if left == _VECTOR else None

    @lower_builtin(operation, _Vector, _Vector)
    @lower_builtin(operation, _Vector, types.Float)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if signature.args[1] != _VECTOR:
            number = context.cast(builder, right, signature.args[1], types.float32)
            first = builder.insert_element(_WHOLE(ir.Undefined), number, _INT(0))
            right = _pick(builder, first, first, [0] * LANES)
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
