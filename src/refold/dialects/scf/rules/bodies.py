"""Moving and copying the bodies of ops."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import ub
from refold.dialects.scf.base import Yield


def replace_with_body(op: ir.Operation, body: ir.Block, rw: ir.Rewriter, arguments: Sequence[ir.Value] = ()) -> None:
    """Put the ops of `body` in the place of `op`, and what it yields in the place of the results."""
    terminator = body.terminator
    rw.inline_block(body, op, arguments)
    replace_results(op, terminator.operands, rw)
    rw.erase(terminator)


def replace_results(op: ir.Operation, values: Sequence[ir.Value], rw: ir.Rewriter) -> None:
    """In unreachable code or a graph region, one of `values` may be a result of `op`. That has no defined value."""
    rw.replace(op, [ub.Poison(value.type) if value.defining_op is op else value for value in values])


def only_terminates(block: ir.Block | None) -> bool:
    """Whether the block is absent, or holds nothing but its terminator."""
    return block is None or block.first is block.last


def replace_terminator(block: ir.Block, values: Sequence[ir.Value], rw: ir.Rewriter) -> None:
    rw.replace(block.terminator, Yield(values))


def insert_with_contents(op: ir.Operation, rw: ir.Rewriter) -> ir.Operation:
    """Insert an op whose regions hold new ops, so that listeners hear of those too."""
    for inner in rw.insert(op).walk()[1:]:
        rw.inserted(inner)
    return op


def copy_ops(block: ir.Block, mapping: dict[ir.Value, ir.Value], rw: ir.Rewriter) -> list[ir.Value]:
    """Insert copies of all but the terminator, and return the copies of its operands."""
    for op in block.ops[:-1]:
        insert_with_contents(ir.clone(op, mapping), rw)
    return [mapping.get(value, value) for value in block.terminator.operands]
