"""Constant bounds of the sizes of tiles."""

from math import inf

import refold.extend as ir
from refold.dialects import affine, memref, tensor
from refold.extend import MixedIndex

_Interval = tuple[float, float]
_ANY: _Interval = -inf, inf
_DEEPEST_SEARCH = 12


def upper_bound(index: MixedIndex) -> int | None:
    """A number that `index` never exceeds, as far as affine ops, loops and slices tell."""
    return _finite(_interval(index, _DEEPEST_SEARCH)[1])


def lower_bound(index: MixedIndex) -> int | None:
    """A number that `index` is never below."""
    return _finite(_interval(index, _DEEPEST_SEARCH)[0])


def size_bound(value: ir.Value, dim: int) -> int | None:
    """The same for a dimension of a tensor or a buffer."""
    return _finite(_size_interval(value, dim, _DEEPEST_SEARCH)[1])


def _finite(bound: float) -> int | None:
    return None if abs(bound) == inf else int(bound)


def _interval(index: MixedIndex, depth: int) -> _Interval:
    if (known := ir.constant_index(index)) is not None:
        return known, known
    assert isinstance(index, ir.Value)
    op, owner = index.defining_op, index.block and index.block.parent_op
    if not depth:
        return _ANY
    if isinstance(op, affine.Apply | affine.Min | affine.Max):
        inputs = {leaf: _interval(value, depth - 1) for leaf, value in op.applied_map.bindings.items()}
        lows, highs = zip(*(_of_expr(result, inputs) for result in op.map.results), strict=True)
        return (max(lows), max(highs)) if isinstance(op, affine.Max) else (min(lows), min(highs))
    if isinstance(op, tensor.Dim | memref.Dim) and (dim := ir.constant_index(op.operand(1))) is not None:
        return _size_interval(op.operand(0), dim, depth - 1)
    if op is None and isinstance(owner, ir.Loop):
        for counter, bounds in zip(owner.induction_variables, owner.loop_bounds() or (), strict=False):
            if counter is index:
                return _interval(bounds.lower, depth - 1)[0], _interval(bounds.upper, depth - 1)[1] - 1
    return _ANY


def _of_expr(expr: ir.AffineExpr, inputs: dict[ir.AffineExpr, _Interval]) -> _Interval:
    if isinstance(expr, ir.AffineConstant):
        return expr.value, expr.value
    if not isinstance(expr, ir.AffineBinary):
        return inputs[expr]
    (low, high), (least, most) = _of_expr(expr.lhs, inputs), _of_expr(expr.rhs, inputs)
    if expr.kind is ir.ADD:
        return low + least, high + most
    if least != most or (expr.kind is not ir.MUL and least <= 0):
        return _ANY
    if expr.kind is ir.MUL:
        return (min(low * least, high * least), max(low * least, high * least)) if least else (0, 0)
    if expr.kind is ir.MOD:
        return 0, least - 1
    rounding = least - 1 if expr.kind is ir.CEILDIV else 0
    low, high = (end if abs(end) == inf else (end + rounding) // least for end in (low, high))
    return low, high


def _size_interval(value: ir.Value, dim: int, depth: int) -> _Interval:
    shape, op = getattr(value.type, "shape", ()), value.defining_op
    if not depth or not 0 <= dim < len(shape):
        return 0, inf
    if shape[dim] != ir.DYNAMIC:
        return shape[dim], shape[dim]
    position = shape[:dim].count(ir.DYNAMIC)
    match op:
        case tensor.ExtractSlice() | memref.SubView() if len(op.sizes) == shape.count(ir.DYNAMIC):
            return _interval(op.sizes[position], depth - 1)
        case tensor.Empty() | memref.Alloc() | memref.Alloca():
            return _interval(op.dynamic_sizes[position], depth - 1)
        case tensor.Cast() | memref.Cast() if op.source.type.has_rank:
            return _size_interval(op.source, dim, depth - 1)
        case ir.DestinationStyle():
            return _size_interval(op.destinations[value.index].value, dim, depth - 1)
    owner = op or (value.block and value.block.parent_op)
    for carried in owner.carried_values() if isinstance(owner, ir.Loop) else ():
        if value in (carried.argument, carried.result) and _keeps_shape(carried):
            return _size_interval(carried.initial.value, dim, depth - 1)
    return 0, inf


def _keeps_shape(carried: ir.Carried) -> bool:
    value = carried.argument if carried.yielded is None else carried.yielded.value
    while (op := value.defining_op) is not None:
        if isinstance(op, ir.DestinationStyle) and op.destinations:
            value = op.destinations[value.index].value
        elif isinstance(op, ir.Loop) and (inner := [c for c in op.carried_values() if c.result is value]):
            if not _keeps_shape(inner[0]):
                return False
            value = inner[0].initial.value
        else:
            return False
    return value is carried.argument
