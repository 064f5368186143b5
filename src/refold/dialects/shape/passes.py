"""The shape dialect's own passes."""

import refold.extend as ir
from refold.dialects import func, shape
from refold.dialects.shape.reduce import extent_type


@ir.pattern
def trust_shapes(op: shape.CstrBroadcastable | shape.CstrEq, rw: ir.Rewriter) -> None:
    rw.replace(op, shape.ConstWitness(True))


@ir.pattern
def trust_condition(op: shape.CstrRequire, rw: ir.Rewriter) -> None:
    rw.replace(op, shape.ConstWitness(True))


class RemoveShapeConstraints(ir.Pass[func.Func], name="remove-shape-constraints"):
    """Replace constraints on shapes with a passing witness; with `all`, also `shape.cstr_require`."""

    all: bool = False

    def run(self, op: func.Func) -> None:
        patterns = [trust_shapes, trust_condition] if self.all else [trust_shapes]
        ir.apply_greedily(op, patterns, top_down=False, region_simplify="aggressive")


_simpler_ops = ir.Conversion(legal=["arith", shape.dialect], illegal=[shape.NumElements])


@_simpler_ops.pattern
def num_elements_as_product(op: shape.NumElements, rw: ir.Rewriter) -> None:
    one = ir.materialize(shape.dialect, ir.IntegerAttr(1, ir.index), op.type)
    assert one is not None
    body = ir.Block([ir.index, extent_type(op.shape.type), op.type], op.location)
    _, extent, product = body.arguments
    ir.Builder(body, op.location).insert(shape.Yield([shape.Mul(extent, product, op.type)]))
    rw.replace(op, shape.Reduce(op.shape, one.results, [op.type], ir.Region(body)))


class ShapeToShapeLowering(ir.Pass[func.Func], name="shape-to-shape-lowering"):
    """Express `shape.num_elements` as a `shape.reduce`."""

    def run(self, op: func.Func) -> None:
        _simpler_ops.run(op)
