"""Shape constraints as assertions."""

import refold.extend as ir
from refold.dialects import cf, shape


@ir.pattern
def require_broadcastable(op: shape.CstrBroadcastable, rw: ir.Rewriter) -> None:
    rw.replace(op, shape.CstrRequire(shape.IsBroadcastable(op.shapes), "required broadcastable shapes"))


@ir.pattern
def require_equal(op: shape.CstrEq, rw: ir.Rewriter) -> None:
    rw.replace(op, shape.CstrRequire(shape.ShapeEq(op.shapes), "required equal shapes"))


@ir.pattern
def assert_requirement(op: shape.CstrRequire, rw: ir.Rewriter) -> None:
    rw.insert(cf.Assert(op.pred, op.msg))
    rw.replace(op, shape.ConstWitness(True))


class ConvertShapeConstraints(ir.Pass, name="convert-shape-constraints"):
    """Check shape constraints with `cf.assert`, and replace their witnesses with passing ones."""

    def run(self, op: ir.Operation) -> None:
        patterns = [require_broadcastable, require_equal, assert_requirement]
        ir.apply_greedily(op, patterns, top_down=False, region_simplify="aggressive")
