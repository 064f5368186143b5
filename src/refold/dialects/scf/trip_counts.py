"""How often a counted loop runs."""

import refold.extend as ir
from refold.dialects import arith

Bound = ir.Value | int


def trip_count(lower: Bound, upper: Bound, step: Bound, unsigned: bool = False) -> int | None:
    """The number of steps from `lower` to `upper`, if it is known. A step that is not positive gives none."""
    if lower is upper:
        return 0
    first, end = _number(lower, unsigned), _number(upper, unsigned)
    if first is not None and end is not None:
        span: int | None = end - first
    else:
        span = _added_constant(lower, upper, unsigned)
    stride = _number(step, unsigned)
    if (stride is not None and stride <= 0) or (span is not None and span <= 0):
        return 0
    if span is None or stride is None:
        return None
    return -(-span // stride)


def _number(bound: Bound, unsigned: bool) -> int | None:
    if isinstance(bound, int):
        return bound
    attribute = ir.constant_attribute(bound)
    if not isinstance(attribute, ir.IntegerAttr):
        return None
    if unsigned:
        return attribute.unsigned
    return -attribute.value if attribute.type is ir.i1 else attribute.value


def _added_constant(lower: Bound, upper: Bound, unsigned: bool) -> int | None:
    """`c` if `upper` is `lower + c` and that sum cannot wrap."""
    total = None if isinstance(upper, int) else upper.defining_op
    if not isinstance(total, arith.AddI) or total.lhs is not lower:
        return None
    exact = arith.Overflow.nuw if unsigned else arith.Overflow.nsw
    return _number(total.rhs, unsigned) if exact in total.overflow else None
