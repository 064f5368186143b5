"""The canonicalizations of scf. Each op tries its own patterns in order, and then those for all region branches."""

import refold.extend as ir
from refold.dialects.scf.conditionals import ExecuteRegion, If, IndexSwitch
from refold.dialects.scf.loops import For, While
from refold.dialects.scf.rules import conditionals, for_loops, while_loops
from refold.extend import simplify_inputs

__all__ = ["conditionals", "for_loops", "while_loops"]


@ir.canonical_pattern
def simplify_passed_values(op: ExecuteRegion | IndexSwitch | While, rw: ir.Rewriter) -> None:
    if not isinstance(op, While) or not _needs_all_its_values(op):
        simplify_inputs(op, rw)


def _needs_all_its_values(op: While) -> bool:
    """True of most loops, and far quicker to see than to work out: each value is used, and changes on its own."""
    before, after = op.regions[0].entry, op.regions[1].entry
    for argument in before.arguments + after.arguments:
        if argument.first_use is None:
            return False
    passed, yielded = before.terminator.operands[1:], after.terminator.operands
    for value in passed:
        if value.block is not before:
            return False
    for value in yielded:
        if value.defining_op is None or value.block is not after:
            return False
    return len({*passed, *yielded}) == len(passed) + len(yielded)


@ir.canonical_pattern
def simplify_if_results(op: If, rw: ir.Rewriter) -> None:
    """A lone result that is used needs no look: it would have become a select if it came from outside."""
    results = op.results
    if results and (len(results) > 1 or results[0].first_use is None):
        simplify_inputs(op, rw)


@ir.canonical_pattern
def simplify_carried_values(op: For, rw: ir.Rewriter) -> None:
    """A lone result that is used, and that the body computes, needs no look."""
    results = op.results
    if len(results) == 1 and results[0].first_use is not None:
        body = op.regions[0].entry
        source = body.terminator.operand(0).defining_op
        if source is not None and source.parent is body:
            return
    if results:
        simplify_inputs(op, rw)
