"""Lowering constants and elementwise ops. Splats and broadcasts among the operands cost no tensor."""

from collections.abc import Callable, Sequence

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.emitter import Access, Emitter, Values, lowers
from refold.dialects import arith
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo import scalars
from refold.dialects.stablehlo.ops.elementwise import Pointwise


@lowers(hlo.Constant)
def constant(op: hlo.Constant, emit: Emitter) -> ir.Value:
    type_, scalar = op.result.type, scalars.scalar_constant(op.value)
    if scalar is None:
        return emit(arith.Constant(op.value))
    return (
        emit.filled(type_.shape, scalar, type_.element_type) if type_.shape else emit.boxed(scalar, type_.element_type)
    )


def access_through_broadcasts(value: ir.Value, indices: Sequence[ir.AffineExpr]) -> Access:
    """The tensor that `value` repeats, and where that has the element at `indices`."""
    while isinstance(op := value.defining_op, hlo.BroadcastInDim) and op.input.type.has_static_shape:
        pairs = zip(op.input.type.shape, op.broadcast_dimensions, strict=True)
        indices = [
            indices[place] if size == op.result.type.shape[place] else ir.AffineConstant(0) for size, place in pairs
        ]
        value = op.input
    return value, indices


def mapped(op: ir.Operation, emit: Emitter, compute: Callable[[Values], ir.Value]) -> ir.Value:
    """The result of an op that computes each element from one of each operand."""
    result = op.result_types[0]
    assert isinstance(result, ir.RankedTensorType)
    if not result.shape:
        return emit.boxed(compute(list(map(emit.read, op.operands))), result.element_type)
    loops = ir.affine_dims(result.rank)
    is_whole = [bool(getattr(type_, "shape", ())) for type_ in op.operand_types]
    accesses = [access_through_broadcasts(v, loops * whole) for v, whole in zip(op.operands, is_whole, strict=True)]
    uniform = {
        number: emit.read(value)
        for number, (value, indices) in enumerate(accesses)
        if not indices or scalars.scalar_constant(ir.constant_attribute(value)) is not None
    }
    sizes = result.shape if result.has_static_shape else emit.sizes(op.operands[is_whole.index(True)])

    def body(*arguments: ir.Value) -> Values:
        varying = iter(arguments)
        return [compute([uniform[number] if number in uniform else next(varying) for number in range(len(accesses))])]

    inputs = [access for number, access in enumerate(accesses) if number not in uniform]
    return emit.generic(result.rank, inputs, [(emit.empty(sizes, result.element_type), loops)], body)[0]


@lowers(Pointwise, hlo.BitcastConvert)
def pointwise(op: ir.Operation, emit: Emitter) -> ir.Value:
    if not scalars.is_pointwise(op):
        raise ir.UnsupportedError("it has no meaning for these types")
    return mapped(op, emit, lambda elements: scalars.compute(op, emit.rw, elements))


@lowers(hlo.Map)
def map_(op: hlo.Map, emit: Emitter) -> ir.Value:
    return mapped(op, emit, lambda elements: emit.apply(op.computation, elements)[0])
