"""Taking a slice earlier: of the source of a slice, a cast or a reshape."""

from math import prod

import refold.extend as ir
from refold.dialects import affine, arith
from refold.dialects.affine.index_arithmetic import evaluate
from refold.dialects.tensor.casts import Cast
from refold.dialects.tensor.shapes import CollapseShape, ExpandShape
from refold.dialects.tensor.slices import ExtractSlice
from refold.dialects.tensor.windows import cast_to, slice_of
from refold.extend import MixedIndex


def slice_earlier(part: ExtractSlice, rw: ir.Rewriter) -> ExtractSlice | None:
    """Replace `part` with a slice of what its source is a view of, and return that. None if there is none."""
    view, window = part.source.defining_op, part.window
    if not window.has_unit_strides or part.part.rank != part.whole.rank:
        return None
    rw.position_before(part)
    rw.location = part.location
    tile = ir.Tile(window.offsets, window.sizes)
    value: ir.Value
    match view:
        case Cast() if view.source.type.has_rank and not window.bounds_fault(view.source.type.shape):
            earlier = rw.insert(slice_of(view.source, tile))
            value = earlier.result
        case ExtractSlice() if view.window.has_unit_strides and view.part.rank == view.whole.rank:
            pairs = zip(view.window.offsets, tile.offsets, strict=True)
            offsets = [evaluate(rw, lambda a, b: a + b, *pair, symbols=2) for pair in pairs]
            earlier = rw.insert(slice_of(view.source, ir.Tile(offsets, tile.sizes)))
            value = earlier.result
        case ExpandShape() if _is_contiguous(view, tile):
            earlier = rw.insert(slice_of(view.src, _collapsed_tile(rw, view, tile)))
            value = rw.value(ExpandShape.of(earlier, view.reassociation, part.type, tile.sizes))
        case CollapseShape() if (expanded := _expanded_tile(view, tile)) is not None:
            earlier = rw.insert(slice_of(view.src, expanded))
            value = rw.value(CollapseShape(earlier, view.reassociation, part.type))
        case _:
            return None
    rw.replace(part, cast_to(rw, value, part.type))
    return earlier


@ir.pattern
def slice_of_slice(op: ExtractSlice, rw: ir.Rewriter) -> None:
    if isinstance(op.source.defining_op, ExtractSlice):
        slice_earlier(op, rw)


@ir.pattern
def slice_before_reshape(op: ExtractSlice, rw: ir.Rewriter) -> None:
    if isinstance(op.source.defining_op, ExpandShape | CollapseShape):
        slice_earlier(op, rw)


def _is_contiguous(view: ExpandShape, tile: ir.Tile) -> bool:
    """Whether, in each group, the dimensions after the first of which it has several are whole."""
    for group in view.reassociation:
        first = next((n for n, dim in enumerate(group) if tile.sizes[dim] != 1), len(group))
        if any(tile.sizes[dim] != view.static_output_shape[dim] for dim in group[first + 1 :]):
            return False
    return True


def _collapsed_tile(rw: ir.Rewriter, view: ExpandShape, tile: ir.Tile) -> ir.Tile:
    offsets: list[MixedIndex] = []
    sizes: list[MixedIndex] = []
    for group in view.reassociation:
        digits = [arith.Constant.of(at) if isinstance(at := tile.offsets[dim], int) else at for dim in group]
        dynamic, static = ir.split_indices([view.mixed_output_shape[dim] for dim in group])
        is_single = len(group) == 1
        offsets.append(
            tile.offsets[group[0]] if is_single else rw.value(affine.LinearizeIndex(digits, dynamic, static, True))
        )
        factors = [tile.sizes[dim] for dim in group]
        sizes.append(evaluate(rw, lambda first, *rest: prod(rest, start=first), *factors))
    return ir.Tile(offsets, sizes)


def _expanded_tile(view: CollapseShape, tile: ir.Tile) -> ir.Tile | None:
    """For a tile that has all of each group, or whose group has at most one dimension of another size than 1."""
    shape = view.src.type.shape
    offsets: list[MixedIndex] = [0] * len(shape)
    sizes: list[MixedIndex] = list(shape)
    for group, offset, size in zip(view.reassociation, *tile, strict=True):
        wide = [dim for dim in group if shape[dim] != 1] or [group[0]]
        if len(wide) == 1:
            offsets[wide[0]], sizes[wide[0]] = offset, size
        elif ir.DYNAMIC in (shape[dim] for dim in wide) or size != prod(shape[dim] for dim in wide):
            return None
    return ir.Tile(offsets, sizes)
