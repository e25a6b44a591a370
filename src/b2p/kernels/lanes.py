"""A block of 32 floats as one value in kernels, kept in the processor's vector registers.

Numba vectorises plain loops, but through memory and with no way to turn a comparison into a bit
mask. These few operations give both. LLVM splits them to fit whatever registers there are.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32

_FLOAT, _INT, _LONG = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _BlockType(types.Type):  # type: ignore[misc]
    pass


_block = _BlockType("lanes")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(builder, *arguments)`, which writes LLVM instructions, callable in kernels."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        typed = signature, lambda _context, builder, _signature, values: emit(builder, *values)
        by_arity = (lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed)
        operation: Callable[..., Any] = intrinsic(by_arity[len(signature.args) - 1])
        return operation

    return define


def _call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, fastmath=flags)


def _fuse(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, left, right, total)


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


def _address(builder: Any, row: Any, block: Any) -> Any:
    return builder.inttoptr(
        builder.add(row, builder.mul(block, _LONG(4 * LANES))), _VECTOR.as_pointer()
    )


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), _LONG)


@_operation(_block(types.float32))
def repeated(builder: Any, value: Any) -> Any:
    return _repeat(builder, value)


@_operation(_block(types.int64, types.int64))
def load(builder: Any, row: Any, block: Any) -> Any:
    """The given block of the floats that start at the address `row`."""
    return builder.load(_address(builder, row, block), align=4)


@_operation(types.void(types.int64, types.int64, _block))
def store(builder: Any, row: Any, block: Any, values: Any) -> Any:
    builder.store(values, _address(builder, row, block), align=4)
    return cgutils.voidptr_t(None)


@_operation(_block(_block, types.float32, _block))
def add_scaled(builder: Any, total: Any, weight: Any, values: Any) -> Any:
    return builder.fadd(total, builder.fmul(_repeat(builder, weight), values))


@_operation(_block(_block, types.float32, _block))
def fuse_scaled(builder: Any, total: Any, weight: Any, values: Any) -> Any:
    """`add_scaled` in one instruction where there is one, and then with one rounding."""
    return _fuse(builder, _repeat(builder, weight), values, total)


@_operation(_block(_block, _block, _block))
def fuse(builder: Any, total: Any, left: Any, right: Any) -> Any:
    """total + left ∘ right"""
    return _fuse(builder, left, right, total)


@_operation(_block(types.float32, _block))
def scaled(builder: Any, weight: Any, values: Any) -> Any:
    return builder.fmul(_repeat(builder, weight), values)


@_operation(types.float32(_block))
def summed(builder: Any, values: Any) -> Any:
    name = f"llvm.vector.reduce.fadd.v{LANES}f32"
    return _call(builder, name, _FLOAT, _FLOAT(-0.0), values, flags=("reassoc",))


@_operation(types.int64(_block, types.float32))
def at_least(builder: Any, values: Any, floor: Any) -> Any:
    """One bit per lane."""
    return _bits(builder, builder.fcmp_ordered(">=", values, _repeat(builder, floor)))


@_operation(types.int64(_block))
def nonzero(builder: Any, values: Any) -> Any:
    return _bits(builder, builder.fcmp_ordered("!=", values, _VECTOR(None)))


@_operation(types.float32(_block))
def highest(builder: Any, values: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", _FLOAT, values)


@_operation(types.float32(_block))
def lowest(builder: Any, values: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fmin.v{LANES}f32", _FLOAT, values)


@_operation(types.int64(types.int64))
def first_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.true_bit)


@_operation(types.CPointer(types.float32)(types.int64))
def floats_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _FLOAT.as_pointer())


@_operation(types.CPointer(types.int32)(types.int64))
def indices_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _INT.as_pointer())


@_operation(types.void(types.int64))
def prefetch(builder: Any, address: Any) -> Any:
    """Start to load the cache line at an address, for reading."""
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(3), _INT(1))
    return cgutils.voidptr_t(None)


@_operation(types.void(types.int64, types.int64))
def push_in(builder: Any, address: Any, value: Any) -> Any:
    """Put an integer among the 32 ascending ones at an address, and drop the least of them all."""
    longs = ir.VectorType(_LONG, LANES)
    pointer = builder.inttoptr(address, longs.as_pointer())
    old = builder.load(pointer, align=8)
    above = ir.VectorType(_INT, LANES)(list(range(1, LANES + 1)))
    higher = builder.shuffle_vector(old, longs([2**63 - 1] * LANES), above)
    raised = _call(builder, f"llvm.smax.v{LANES}i64", longs, old, _repeat(builder, value))
    builder.store(_call(builder, f"llvm.smin.v{LANES}i64", longs, raised, higher), pointer, align=8)
    return cgutils.voidptr_t(None)


def blocks_for(size: int) -> int:
    return -(-size // LANES)
