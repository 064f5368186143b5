"""Folds and canonicalizations of masks and masking."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import UNIT_DIM, Dim, dims_of, mask_for
from refold.dialects.vector.masks import ConstantMask, CreateMask, Mask
from refold.dialects.vector.rules.matching import producer, uniform_mask
from refold.dialects.vector.shapes import VScale


def clamped_mask(bounds: Sequence[int], type_: ir.VectorType) -> ConstantMask:
    """The mask for bounds that may lie outside their dimensions."""
    sizes = tuple(map(min, bounds, type_.shape or (1,)))
    return ConstantMask(sizes if min(sizes) > 0 else (0,) * len(sizes), type_)


@ir.fold_function
def fold_constant_mask(op: ConstantMask) -> ir.Folded:
    is_set = uniform_mask(op.result)
    return None if is_set is None else ir.DenseElementsAttr.from_bits(op.result.type, [is_set])


@ir.canonical_pattern
def create_mask_of_constants(op: CreateMask, rw: ir.Rewriter) -> None:
    bounds = list(map(_static_bound, op.bounds, dims_of(op.type) or [UNIT_DIM]))
    known = [bound for bound in bounds if bound is not None]
    if len(known) == len(bounds):
        rw.replace(op, clamped_mask(known, op.result.type))


def _static_bound(bound: ir.Value, dim: Dim) -> int | None:
    """The bound as `constant_mask` would state it, which for a scalable dimension is all or nothing."""
    size, is_scalable = dim
    if (known := ir.constant(bound)) is not None:
        return None if is_scalable and known >= 0 else known
    multiple = _vscale_multiple(bound)
    return multiple if multiple is not None and multiple >= size else None


def _vscale_multiple(value: ir.Value) -> int | None:
    if producer(value, VScale):
        return 1
    if product := producer(value, arith.MulI):
        for scale, factor in (product.operands, product.operands[::-1]):
            if producer(scale, VScale):
                return ir.constant(factor)
    return None


@ir.fold_function
def fold_mask(op: Mask) -> ir.Folded:
    """A mask that holds nothing, or that sets every lane, gives way to what it yields."""
    masked, end = op.masked_op, op.body.entry.terminator
    if masked is None:
        return end.operands if op.results and op.passthru is None else None
    if not uniform_mask(op.mask) or op.parent is None:
        return None
    op.parent.insert(masked, op)
    return end.operands or op


@ir.canonical_pattern
def empty_mask_with_passthru(op: Mask, rw: ir.Rewriter) -> None:
    if op.masked_op is not None or (passthru := op.passthru) is None:
        return
    if isinstance(passthru.type, ir.VectorType) and mask_for(passthru.type) is op.mask.type:
        rw.replace(op, arith.Select(op.mask, op.body.entry.terminator.operand(0), passthru))
