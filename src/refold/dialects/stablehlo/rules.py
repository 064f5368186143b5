"""Canonical forms: identities, chains of moves, static shapes, and constants within a size limit."""

from collections.abc import Callable
from typing import Any

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Checked, Shape, kind_of, picked
from refold.dialects.stablehlo.formulas import splat
from refold.dialects.stablehlo.ops.elementwise import Binary
from refold.dialects.tensor.base import splat_in_shape

MOST_FOLDED_ELEMENTS = 4096

# For each op: the kinds of element, and the right operand that leaves the left one as it is.
_NEUTRAL: dict[type[ir.Operation], tuple[str, float]] = {
    hlo.Add: ("biuf", -0.0),
    hlo.Subtract: ("iuf", 0.0),
    hlo.Multiply: ("biuf", 1),
    hlo.Divide: ("iuf", 1),
    hlo.And: ("biu", -1),
    **dict.fromkeys([hlo.Or, hlo.Xor, hlo.ShiftLeft, hlo.ShiftRightLogical, hlo.ShiftRightArithmetic], ("biu", 0)),
}
# Likewise, the right operand that is the result whatever the left one is.
_ABSORBING: dict[type[ir.Operation], tuple[str, float]] = {
    hlo.Multiply: ("biu", 0),
    hlo.And: ("biu", 0),
    hlo.Or: ("biu", -1),
}
# Whether an op whose result has the type of its first operand gives that operand.
_CHANGES_NOTHING: dict[type[ir.Operation], Callable[[Any], object]] = {
    **dict.fromkeys([hlo.Convert, hlo.BitcastConvert, hlo.Reshape, hlo.Real], lambda op: True),
    **dict.fromkeys([hlo.And, hlo.Or, hlo.Maximum, hlo.Minimum], lambda op: op.lhs is op.rhs),
    **dict.fromkeys([hlo.Slice, hlo.DynamicSlice], lambda op: op.type.has_static_shape),
    hlo.BroadcastInDim: lambda op: _is_ascending(op.broadcast_dimensions),
    hlo.Transpose: lambda op: _is_ascending(op.permutation),
    hlo.Reverse: lambda op: set(picked(op.type.shape, op.dimensions)) <= {1},
    hlo.Concatenate: lambda op: len(op.inputs) == 1,
    hlo.Pad: lambda op: not any(op.edge_padding_low + op.edge_padding_high + op.interior_padding),
}


def _is_ascending(dimensions: Shape) -> bool:
    return list(dimensions) == sorted(dimensions)


def _is_all(value: ir.Value, kinds: str, number: float) -> bool:
    type_, constant = value.type, ir.constant_attribute(value)
    if constant is None or kind_of(type_) not in kinds or not isinstance(type_, ir.RankedTensorType):
        return False
    return constant is splat(number, type_)


def _as_result(op: ir.Operation, value: ir.Value) -> ir.Value | None:
    """`value`, unless its type says more or less than the result's."""
    return value if value.type is op.result_types[0] else None


@ir.fold_function
def changes_nothing(op: Checked) -> ir.Folded:
    holds = _CHANGES_NOTHING.get(type(op))
    return _as_result(op, op.operands[0]) if holds is not None and holds(op) else None


@ir.fold_function
def neutral_or_absorbing_operand(op: Binary) -> ir.Folded:
    for table, result in (_NEUTRAL, op.lhs), (_ABSORBING, op.rhs):
        if type(op) in table and _is_all(op.rhs, *table[type(op)]):
            return _as_result(op, result)
    return None


@ir.fold_function
def settled_choice(op: hlo.Select) -> ir.Folded:
    if op.on_true is op.on_false or _is_all(op.pred, "b", 1):
        return _as_result(op, op.on_true)
    return _as_result(op, op.on_false) if _is_all(op.pred, "b", 0) else None


@ir.fold_function
def known_size(op: hlo.GetDimensionSize) -> ir.Folded:
    size = op.input.type.shape[op.dimension]
    return None if size == ir.DYNAMIC else splat(size, op.result.type)


@ir.fold_function
def moved_splat(op: hlo.BroadcastInDim | hlo.Reshape | hlo.Transpose | hlo.Reverse | hlo.Slice) -> ir.Folded:
    return splat_in_shape(op.input, op.result.type)


@ir.canonical_pattern
def reshape_once(op: hlo.Reshape, rw: ir.Rewriter) -> None:
    if isinstance(inner := op.input.defining_op, hlo.Reshape):
        rw.update(op, input=inner.input)


@ir.canonical_pattern
def transpose_once(op: hlo.Transpose, rw: ir.Rewriter) -> None:
    """A broadcast can lay out its result in any order."""
    inner = op.input.defining_op
    if isinstance(inner, hlo.Transpose):
        rw.update(op, input=inner.input, permutation=picked(inner.permutation, op.permutation))
    elif isinstance(inner, hlo.BroadcastInDim) and op.result.type.has_static_shape:
        places = tuple(map(op.permutation.index, inner.broadcast_dimensions))
        rw.replace(op, hlo.BroadcastInDim(inner.input, places, op.type))


@ir.canonical_pattern
def broadcast_once(op: hlo.BroadcastInDim, rw: ir.Rewriter) -> None:
    if isinstance(inner := op.input.defining_op, hlo.BroadcastInDim):
        places = picked(op.broadcast_dimensions, inner.broadcast_dimensions)
        rw.update(op, input=inner.input, broadcast_dimensions=places)


@ir.canonical_pattern
def static_form(op: hlo.DynamicBroadcastInDim | hlo.DynamicReshape | hlo.DynamicIota, rw: ir.Rewriter) -> None:
    if not op.result.type.has_static_shape:
        rw.decline("the result's shape is dynamic")
    elif isinstance(op, hlo.DynamicBroadcastInDim):
        rw.replace(op, hlo.BroadcastInDim(op.input, op.broadcast_dimensions, op.type))
    elif isinstance(op, hlo.DynamicReshape):
        rw.replace(op, hlo.Reshape(op.input, op.type))
    else:
        rw.replace(op, hlo.Iota(op.iota_dimension, op.type))


def _is_small(type_: ir.Type) -> bool:
    if not isinstance(type_, ir.RankedTensorType) or not type_.has_static_shape or kind_of(type_) == "q":
        return False
    return type_.element_count <= MOST_FOLDED_ELEMENTS


@ir.canonical_pattern
def run_on_constants(op: Checked, rw: ir.Rewriter) -> None:
    constants = [ir.constant_attribute(operand) for operand in op.operands]
    if not constants or None in constants or op.regions or not ir.is_effect_free(op):
        return
    is_kept = isinstance(op, hlo.BroadcastInDim | hlo.OptimizationBarrier)
    if is_kept or not all(map(_is_small, op.operand_types + op.result_types)):
        return
    frame = ir.Frame(ir.Interpreter())
    try:
        for operand, constant in zip(op.operands, constants, strict=True):
            frame.values[operand] = ir.from_attribute(constant, operand.type)
        frame.run_op(op)
    except ir.ExecutionError as error:
        rw.decline(error.reason)
        return
    rw.replace(op, [hlo.Constant(_as_attribute(frame.array(result), result.type)) for result in op.results])


def _as_attribute(array: ir.Array, type_: Any) -> ir.DenseElementsAttr:
    parts = [element.members if isinstance(element, ir.Aggregate) else (element,) for element in array.elements]
    return ir.DenseElementsAttr.from_bits(type_, [bits for element in parts for bits in element])
