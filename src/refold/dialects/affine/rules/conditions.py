"""Canonicalizations of `affine.if`."""

import refold.extend as ir
from refold.dialects.affine.control import If
from refold.extend import affine_constant_value


@ir.canonical_pattern
def drop_empty_else(op: If, rw: ir.Rewriter) -> None:
    block = op.else_region.first
    if block is not None and block.first is block.last and not op.results:
        rw.erase_block(block)
        rw.modified(op)


@ir.canonical_pattern
def inline_decided_if(op: If, rw: ir.Rewriter) -> None:
    """The sets `0 == 0` and `1 == 0` are how passes write true and false."""
    value = affine_constant_value(op.condition.constraints[0])
    if op.condition.is_equality != (True,) or value not in (0, 1):
        return
    taken = (op.else_region if value else op.then_region).first
    if taken is None:
        rw.erase(op)
        return
    terminator = taken.terminator
    rw.inline_block(taken, op)
    rw.replace(op, terminator.operands)
    rw.erase(terminator)
