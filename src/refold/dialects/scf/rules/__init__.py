"""The canonicalizations of scf. Each op tries its own patterns in order, and then those for all region branches."""

import refold as ir
from refold.dialects.scf.conditionals import ExecuteRegion, If, IndexSwitch
from refold.dialects.scf.loops import For, While
from refold.dialects.scf.rules import conditionals, for_loops, parallel_loops, while_loops
from refold.rewriting.region_branch import simplify_inputs

__all__ = ["conditionals", "for_loops", "parallel_loops", "while_loops"]


@ir.canonical_pattern
def simplify_passed_values(op: ExecuteRegion | For | If | IndexSwitch | While, rw: ir.Rewriter) -> None:
    if op.results or isinstance(op, While):
        simplify_inputs(op, rw)
