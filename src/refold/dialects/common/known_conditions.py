"""Using what a branch knows: its condition is true on one side, and false on the other."""

from collections.abc import Mapping

import refold.extend as ir
from refold.dialects import arith
from refold.extend import uses_in


def propagate_condition(branch: ir.Operation, sides: Mapping[ir.Block, bool], rw: ir.Rewriter, nested: bool) -> None:
    """Replace the first operand of `branch` by its truth in each block of `sides`; with `nested`, at any depth."""
    constants: dict[bool, ir.Value] = {}
    for use, side in uses_in(branch.operand(0), sides, branch.parent, nested):
        truth = sides[side]
        if truth not in constants:
            constants[truth] = rw.value(arith.Constant.of(truth, ir.i1))
        rw.set_operand(use, constants[truth])
