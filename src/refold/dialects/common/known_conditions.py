"""Using what a branch knows: its condition is true on one side, and false on the other."""

from collections.abc import Iterator, Mapping

import refold as ir
from refold.dialects import arith

_FEW_USES = 8


def propagate_condition(branch: ir.Operation, sides: Mapping[ir.Block, bool], rw: ir.Rewriter, nested: bool) -> None:
    """Replace the first operand of `branch` by its truth in each block of `sides`; with `nested`, at any depth."""
    constants: dict[bool, ir.Value] = {}
    for use, side in _uses_in(branch, sides, nested):
        truth = sides[side]
        if truth not in constants:
            constants[truth] = rw.value(arith.Constant.of(truth, ir.i1))
        rw.set_operand(use, constants[truth])


def _uses_in(branch: ir.Operation, sides: Mapping[ir.Block, bool], nested: bool) -> list[tuple[ir.Use, ir.Block]]:
    """Newest first. Either the use list or the blocks may be huge, so this reads both until one ends."""
    condition = branch.operand(0)
    listed: list[tuple[ir.Use, ir.Block]] = []
    walked: list[tuple[ir.Use, ir.Block]] = []
    walk, use, count = _ops_in(sides, nested), condition.first_use, 0
    while use is not None:
        block = use.owner.parent
        while nested and block is not None and block not in sides and block is not branch.parent:
            block = None if (owner := block.parent_op) is None else owner.parent
        if block is not None and block in sides:
            listed.append((use, block))
        use, count = use.next, count + 1
        if count > _FEW_USES:
            if (step := next(walk, None)) is None:
                return walked[::-1]
            walked.extend((operand, step[1]) for operand in step[0].uses if operand.value is condition)
    return listed


def _ops_in(sides: Mapping[ir.Block, bool], nested: bool) -> Iterator[tuple[ir.Operation, ir.Block]]:
    for side in sides:
        pending = [side.first]
        while pending:
            if (op := pending.pop()) is not None:
                yield op, side
                pending.append(op.next)
                if nested:
                    pending.extend(block.first for region in op.regions for block in region.blocks)
