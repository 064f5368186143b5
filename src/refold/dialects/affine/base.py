"""The dialect, and its constants."""

import refold.extend as ir
from refold.dialects import arith

dialect = ir.Dialect("affine", models="refold.dialects.affine")
dialect.materializer(arith.materialize)


def index_attribute(value: int) -> ir.IntegerAttr:
    return ir.IntegerAttr.wrapping(value, ir.index)
