"""Sizes and strides that are known without asking the memref."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.memref import Dim, ExtractStridedMetadata, Load, Reshape


@ir.canonical_pattern
def dim_of_reshape(op: Dim, rw: ir.Rewriter) -> None:
    """Read the size from the shape right after the reshape, before anything can overwrite it."""
    reshape = op.source.defining_op
    if not isinstance(reshape, Reshape) or not _is_defined_before(op.index, reshape, op):
        return
    rw.position_after(reshape)
    size = rw.value(Load(reshape.shape, [op.index]))
    rw.replace(op, size if size.type is ir.index else rw.value(arith.IndexCast(size, ir.index)))


def _is_defined_before(value: ir.Value, op: ir.Operation, later_user: ir.Operation) -> bool:
    """Whether `value` plainly dominates `op`, which dominates a user of it. This builds no dominator tree."""
    if value.block is op.parent:
        return value.defining_op is None or value.defining_op.is_before(op)
    if later_user.parent is op.parent:
        return True
    region = value.region
    return region is not None and region is not op.parent_region and region.contains(op.parent_region)


@ir.canonical_pattern
def static_metadata(op: ExtractStridedMetadata, rw: ir.Rewriter) -> None:
    for result, known in op.used_constants():
        rw.replace_uses(result, arith.Constant(ir.IntegerAttr.wrapping(known, ir.index)))
        rw.modified(op)
