"""Computing, when compiling, what depends on weights alone."""

from collections.abc import Callable
from typing import Any

import refold.extend as ir
from refold.dialects import arith, builtin, func, linalg, tensor
from refold.targets.schedule.reading import DIVISIONS, SCALARS, is_copy, shape_of

Evaluate = Callable[[ir.Operation], Any]
"""Gives the results of `@weights` in a module."""

_ARRANGEMENTS = tensor.Empty, tensor.ExpandShape, tensor.CollapseShape, tensor.ExtractSlice, linalg.Fill
_MOST_GROWTH = 4  # in elements: a larger result would cost more to keep and to read than to compute


def _inputs(op: ir.Operation) -> list[ir.Value]:
    inside = set(op.walk())
    used = (value for inner in op.walk() for value in inner.operands)
    return [value for value in used if value.block is None or value.block.parent_op not in inside]


def _count(value: ir.Value) -> int:
    is_read = isinstance(value.type, ir.ShapedType) and not isinstance(value.defining_op, tensor.Empty | linalg.Fill)
    return value.type.element_count if is_read and isinstance(value.type, ir.ShapedType) else 0


def _indices(value: ir.Value, op: linalg.Generic) -> range | None:
    """The values of a loop's index, or of a constant less that."""
    source = value.defining_op
    if isinstance(source, linalg.Index):
        return range(op.static_loop_sizes[source.dim])
    if isinstance(source, arith.SubI) and (last := ir.constant_index(source.lhs)) is not None:
        return range(last + 1 - taken.stop, last + 1 - taken.start) if (taken := _indices(source.rhs, op)) else None
    return None if (number := ir.constant_index(value)) is None else range(number, number + 1)


def _reads_inside(read: ir.Operation, op: ir.Operation) -> bool:
    if not isinstance(read, tensor.Extract) or not isinstance(op, linalg.Generic):
        return False
    pairs = zip((_indices(index, op) for index in read.indices), shape_of(read.operand(0)), strict=True)
    return all(taken is not None and taken.start >= 0 and taken.stop <= size for taken, size in pairs)


def _computes(op: ir.Operation) -> bool:
    """Whether it makes new elements, not too many, and cannot crash on the way."""
    if not isinstance(op, linalg.Generic | tensor.Pad | tensor.Concat) or is_copy(op) or not op.results:
        return False
    for inner in op.walk():
        is_scalar = inner.name.startswith(("arith.", "math.", "linalg.")) or inner.name in ("cf.assert", "tensor.yield")
        if inner is not op and (not is_scalar or isinstance(inner, DIVISIONS)) and not _reads_inside(inner, op):
            return False
    is_stored = all(element in SCALARS and element is not ir.i1 for element in map(ir.element_type, op.result_types))
    return is_stored and sum(map(_count, op.results)) <= _MOST_GROWTH * sum(map(_count, set(_inputs(op))))


def _fixed_ops(block: ir.Block) -> dict[ir.Operation, bool]:
    """The ops that depend on constants alone, and for each whether there is more to it than a view of one."""
    fixed: dict[ir.Operation, bool] = {}
    for op in block.ops:
        sources = [value.defining_op for value in _inputs(op)]
        is_static = all(not isinstance(t, ir.ShapedType) or t.has_static_shape for t in op.result_types)
        if is_static and all(source in fixed for source in sources):
            if isinstance(op, (arith.Constant, *_ARRANGEMENTS)) or is_copy(op):
                fixed[op] = False
            elif _computes(op):
                fixed[op] = True
    return fixed


def prepare_weights(function: func.Func, evaluate: Evaluate) -> None:
    """Replace each such computation in the entry block with its result. If a check fails, all are left to the call."""
    fixed = _fixed_ops(function.body.entry)
    computed = [op for op, is_computed in fixed.items() if is_computed]
    if not computed:
        return
    needed = set(computed)
    for op in reversed(fixed):
        if op in needed:
            needed.update(value.defining_op for value in _inputs(op) if value.defining_op is not None)
    results = [result for op in computed for result in op.results]
    module, mapping = builtin.Module(), dict[ir.Value, ir.Value]()
    builder = ir.Builder(module)
    helper = builder.insert(func.Func("weights", ir.FunctionType((), tuple(result.type for result in results))))
    builder.create_block(helper.body)
    for op in filter(needed.__contains__, fixed):
        for inner in builder.insert(ir.clone(op, mapping)).walk():
            inner.location = ir.UNKNOWN_LOCATION  # so that equal checks share a kernel
    builder.insert(func.Return([mapping[result] for result in results]))
    try:
        arrays = evaluate(module)
    except (ir.DiagnosticError, ir.ExecutionError):
        return
    rw, pending = ir.Rewriter(), iter([arrays] if len(results) == 1 else arrays)
    for op in computed:
        rw.position_before(op)
        rw.location = op.location
        types = [type_ for type_ in op.result_types if isinstance(type_, ir.ShapedType)]
        data = [ir.DenseResourceAttr(type_, ir.Resource("prepared", next(pending).tobytes())) for type_ in types]
        rw.replace(op, [arith.Constant(each) for each in data])
