"""Merging two reshapes in a row into one, for any dialect's pair of `Collapse` and `Expand`."""

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod

import refold.extend as ir
from refold.dialects import arith
from refold.extend import (
    Collapse,
    Expand,
    MixedIndex,
    Reassociation,
    Reshape,
    collapsed_shape,
    compose_reassociations,
    constant_index,
    groups_of,
    has_identity_layout,
    reassociation_for_collapse,
)


def _have_no_layouts(first: Reshape, second: Reshape) -> bool:
    return all(map(has_identity_layout, (first.src.type, first.type, second.type)))


def _replace(op: Reshape, rw: ir.Rewriter, source: ir.Value, groups: Reassociation) -> None:
    """Reshape `source` to the result of `op`, with an op of the same kind."""
    if isinstance(op, Expand):
        rw.replace(op, op.of(source, groups, op.type, op.mixed_output_shape))
    else:
        rw.replace(op, type(op)(source, groups, op.type))


def merge_same_direction(op: Reshape, rw: ir.Rewriter) -> None:
    """Two collapses, or two expansions."""
    first = op.src.defining_op
    if isinstance(first, type(op)) and first is not op and _have_no_layouts(first, op):
        groups = compose_reassociations(first.reassociation, op.reassociation)
        if groups is not None:
            _replace(op, rw, first.src, groups)


def merge_collapse_of_expand(op: Collapse, rw: ir.Rewriter, cast: Callable[[ir.Value, ir.Type], ir.Expr]) -> None:
    """`cast` makes the dialect's cast, for when the rank stays the same."""
    expand = op.src.defining_op
    if not isinstance(expand, Expand) or not _have_no_layouts(expand, op) or expand.src.type is op.type:
        return
    source, result = expand.src.type, op.result.type
    fine, coarse = (expand, op) if source.rank > result.rank else (op, expand)
    fine_ends = [group[-1] for group in fine.reassociation]
    if any(group[-1] not in fine_ends for group in coarse.reassociation):
        return
    groups = tuple(tuple(dim for dim, end in enumerate(fine_ends) if end in group) for group in coarse.reassociation)
    if source.rank > result.rank:
        _replace(op, rw, expand.src, groups)
    elif source.rank < result.rank:
        sizes = expand.mixed_output_shape
        products = [
            _product([sizes[dim] for dim in group], rw) if size == ir.DYNAMIC else size
            for group, size in zip(op.reassociation, result.shape, strict=True)
        ]
        rw.replace(op, expand.of(expand.src, groups, result, products))
    else:
        rw.replace(op, cast(expand.src, result))


def _product(sizes: Sequence[MixedIndex], rw: ir.Rewriter) -> MixedIndex:
    known = prod(size for size in map(constant_index, sizes) if size is not None)
    unknown = [size for size in sizes if isinstance(size, ir.Value) and constant_index(size) is None]
    if not unknown:
        return known if 0 <= known < 1 << 63 else rw.value(arith.Constant(ir.IntegerAttr.wrapping(known, ir.index)))
    product = reduce(lambda lhs, rhs: rw.value(arith.MulI(lhs, rhs)), unknown)
    return (
        product
        if known == 1
        else rw.value(arith.MulI(product, arith.Constant(ir.IntegerAttr.wrapping(known, ir.index))))
    )


def merge_expand_of_collapse(op: Expand, rw: ir.Rewriter) -> None:
    collapse = op.src.defining_op
    if not isinstance(collapse, Collapse) or not _have_no_layouts(collapse, op):
        return
    source, result = collapse.src.type, op.result.type
    if source.rank > result.rank:
        groups = _regroup(source.shape, collapse.reassociation, result.shape, op.reassociation)
        if groups is not None:
            rw.replace(op, type(collapse)(collapse.src, groups, result))
    elif source.rank < result.rank:
        groups = _regroup(result.shape, op.reassociation, source.shape, collapse.reassociation)
        if groups is not None:
            _replace(op, rw, collapse.src, groups)


def _regroup(
    higher: Sequence[int], higher_groups: Reassociation, lower: Sequence[int], lower_groups: Reassociation
) -> Reassociation | None:
    """How one shape collapses to another of lower rank, given how both collapse to a third."""
    if not higher_groups:
        return reassociation_for_collapse(higher, lower)
    lengths: list[int] = []
    for higher_group, lower_group in zip(higher_groups, lower_groups, strict=True):
        many, few = [higher[dim] for dim in higher_group], [lower[dim] for dim in lower_group]
        if many.count(ir.DYNAMIC) >= 2 and few.count(ir.DYNAMIC) >= 2:
            return None
        groups = groups_of([1] * len(few)) if many == few else reassociation_for_collapse(many, few)
        if groups is None:
            return None
        lengths.extend(map(len, groups))
    regrouped = groups_of(lengths)
    return regrouped if collapsed_shape(higher, regrouped) == tuple(lower) else None
