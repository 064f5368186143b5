"""Simplifying `linalg.pack` and `linalg.unpack`."""

import refold.extend as ir
from refold.dialects import tensor
from refold.dialects.linalg.packing import Pack, Relayout, UnPack


def _replace_operands(op: Pack | UnPack, rw: ir.Rewriter, source: ir.Value, dest: ir.Value) -> None:
    """A tile size becomes an integer where the new packed type has one."""
    packed = (dest if isinstance(op, Pack) else source).type
    assert isinstance(packed, ir.RankedTensorType)
    known = packed.shape[op.plain_type.rank :]
    tiles = [tile if size == ir.DYNAMIC else size for tile, size in zip(op.mixed_tiles, known, strict=True)]
    layout = op.inner_dims_pos, tiles, op.outer_dims_perm
    new = Pack.of(source, dest, *layout, op.padding_value) if isinstance(op, Pack) else UnPack.of(source, dest, *layout)
    try:
        new.verify_signature()
    except ir.DiagnosticError:
        rw.decline("the sizes contradict each other")
        return
    new.copy_attributes(op)
    rw.replace(op, tensor.cast_to(new.result, op.type))


@ir.canonical_pattern(benefit=2)
def relayout_of_casts(op: Pack | UnPack, rw: ir.Rewriter) -> None:
    source, dest = tensor.before_vague_cast(op.source), tensor.before_vague_cast(op.dest)
    if source or dest:
        _replace_operands(op, rw, source or op.source, dest or op.dest)


@ir.canonical_pattern
def round_trip(op: Relayout, rw: ir.Rewriter) -> None:
    first = op.source.defining_op
    if not isinstance(first, Relayout) or type(first) is type(op) or first.source.type is not op.type:
        return
    if op.has_layout_of(first) and not any(isinstance(each, Pack) and each.padding_value for each in (op, first)):
        rw.replace(op, first.source)


@ir.canonical_pattern
def drop_unused_padding(op: Pack, rw: ir.Rewriter) -> None:
    if op.padding_value is not None and not op.inner_tiles and not op.may_pad:
        rw.update(op, padding_value=None)


@ir.canonical_pattern
def unpack_into_update(op: UnPack, rw: ir.Rewriter) -> None:
    if isinstance(update := op.dest.defining_op, ir.DestinationStyle):
        rw.update(op, dest=update.destinations[op.dest.index].value)


@ir.canonical_pattern
def slice_of_unpack(op: UnPack, rw: ir.Rewriter) -> None:
    """An unpack can itself leave out the end of its last tiles."""
    part = op.result.users[0] if op.result.has_one_use() else None
    if not isinstance(part, tensor.ExtractSlice) or part.part.rank != part.whole.rank or part.sizes:
        return
    if not part.window.has_zero_offsets or any(ir.constant_index(step) != 1 for step in part.window.strides):
        return
    tiles = dict(zip(op.inner_dims_pos, op.static_inner_tiles, strict=True))
    for dim, count in zip(op.outer_order, op.source.type.shape, strict=False):
        size, tile = part.part.shape[dim], tiles.get(dim, 1)
        if ir.DYNAMIC in (count, tile) or count * tile - size >= tile:
            return
    window = ir.Window(*map(ir.fold_constants, part.window))
    new = ir.clone(op, {op.dest: tensor.ExtractSlice.of(op.dest, window, part.type).result})
    new.result.type = part.part
    rw.replace(part, rw.insert(new))
    rw.erase(op)


@ir.canonical_pattern
def share_untiled_sizes(op: Pack | UnPack, rw: ir.Rewriter) -> None:
    plain, packed = list(op.plain_type.shape), list(op.packed_type.shape)
    for outer, dim in enumerate(op.outer_order):
        if dim not in op.inner_dims_pos:
            plain[dim] = packed[outer] = packed[outer] if plain[dim] == ir.DYNAMIC else plain[dim]
    types = op.plain_type.replace(shape=tuple(plain)), op.packed_type.replace(shape=tuple(packed))
    if types != (op.plain_type, op.packed_type):
        source, dest = types if isinstance(op, Pack) else types[::-1]
        _replace_operands(op, rw, tensor.cast_to(op.source, source), tensor.cast_to(op.dest, dest))


PATTERNS = [relayout_of_casts]
