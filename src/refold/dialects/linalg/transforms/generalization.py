"""Spelling out named ops as `linalg.generic`."""

import refold.extend as ir
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.structured import Structured


def generalize(op: Structured, rw: ir.Rewriter) -> Generic:
    """Replace a structured op with the `linalg.generic` that has its maps, its loops and its body."""
    if isinstance(op, Generic):
        return op
    maps, iterators = op.indexing_maps, op.iterator_types
    generic = Generic.build(op.inputs, op.outputs, op.regions[0].take_blocks(), maps, iterators, op.location)
    rw.replace(op, generic)
    return generic


@ir.pattern
def named_op_as_generic(op: Structured, rw: ir.Rewriter) -> None:
    generalize(op, rw)


class GeneralizeNamedOps(ir.Pass, name="linalg-generalize-named-ops"):
    """Replace each named structured op with a `linalg.generic`."""

    def run(self, op: ir.Operation) -> None:
        ir.apply_greedily(op, [named_op_as_generic], top_down=False, region_simplify="aggressive")
