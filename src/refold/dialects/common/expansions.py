"""Ops that are defined by the simpler ops that stand for them. One function then both lowers and runs them."""

from collections.abc import Callable, Sequence
from typing import Any

import refold.extend as ir
from refold.dialects import func

Expand = Callable[[Any, ir.Builder], ir.Value | Sequence[ir.Value] | None]
"""Inserts the ops that stand for an op, and gives what stands for its results, or None if there is nothing."""


def expand_all(root: ir.Operation, kinds: tuple[type[ir.Operation], ...], expand: Expand) -> None:
    """Replace each op of these kinds, the innermost first."""
    rw, step = ir.Rewriter(), ir.PassStep(expand)
    for op in root.walk_post_order():
        if isinstance(op, kinds) and rw.begin(step, op):
            rw.position_before(op)
            rw.location = op.location
            if (results := expand(op, rw)) is not None:
                rw.replace(op, results)
            rw.end()


def expansion_of(op: ir.Operation, frame: "ir.Frame", expand: Expand) -> ir.Region:
    """A region that takes the operands of `op`, which has no regions, and gives its results."""
    known: dict[ir.Operation, ir.Region] = frame.interpreter.state.setdefault(expand, {})
    if op not in known:
        region, builder = ir.Region(), ir.Builder(location=op.location)
        block = builder.create_block(region, op.operand_types)
        stand_in = ir.clone(op, dict(zip(op.operands, block.arguments, strict=True)))
        results = expand(stand_in, builder)
        if results is None:
            raise ir.UnsupportedError("on these types")
        builder.insert(func.Return([results] if isinstance(results, ir.Value) else results))
        known[op] = region
    return known[op]
