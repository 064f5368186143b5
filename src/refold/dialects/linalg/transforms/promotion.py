"""Giving an op contiguous copies of the subviews that it works on."""

from collections.abc import Collection, Sequence
from math import prod

import refold.extend as ir
from refold.dialects import arith, memref
from refold.dialects.common.index_bounds import upper_bound
from refold.dialects.linalg.base import element_of
from refold.dialects.linalg.sizes import index_value
from refold.dialects.linalg.structured import Structured
from refold.dialects.linalg.table import Copy, Fill
from refold.dialects.linalg.tiling.parts import part_of
from refold.dialects.linalg.transforms.padding import constant_of, harmless_padding
from refold.dialects.linalg.transforms.tiling import start_before
from refold.extend import MixedIndex


def _sizes(view: memref.SubView) -> list[MixedIndex]:
    dynamic = iter(view.sizes)
    return [next(dynamic) if size == ir.DYNAMIC else size for size in view.result.type.shape]


def _bytes_of(type_: ir.Type) -> int | None:
    if isinstance(type_, ir.ComplexType):
        return (part := _bytes_of(type_.element_type)) and 2 * part
    if not isinstance(type_, ir.IntegerType | ir.FloatType | ir.IndexType):
        return None
    return 1 << (-(-getattr(type_, "width", 64) // 8) - 1).bit_length()


def _grown_loops(op: Structured, sizes: dict[int, list[MixedIndex]], views: dict[int, memref.SubView]) -> list[int]:
    """The loops that run longer if the op works on whole buffers of these sizes."""
    grown: dict[int | None, MixedIndex] = {}
    for number, full in sizes.items():
        for loop, old, new in zip(op.indexing_maps[number].dim_positions, _sizes(views[number]), full, strict=True):
            if not ir.same_index(old, new):
                grown[loop] = new
    for loop, size in grown.items():
        for number, map_ in enumerate(op.indexing_maps):
            dims = [dim for dim, expr in enumerate(map_.results) if loop is None or expr.uses(ir.AffineDim(loop))]
            if any(number not in sizes or sizes[number][dim] != size for dim in dims):
                raise op.error(f"cannot work on full tiles: operand #{number} would not be as large as the others")
    return [loop for loop in grown if loop is not None]


def _allocate(
    rw: ir.Rewriter, sizes: Sequence[MixedIndex], element_bytes: int, on_stack: bool, space: ir.Attribute | None
) -> memref.Alloc | memref.Alloca:
    kind = memref.Alloca if on_stack else memref.Alloc
    known = [size for size in sizes if isinstance(size, int)]
    if len(known) == len(sizes):
        return rw.insert(kind.of(ir.MemRefType((prod(known) * element_bytes,), ir.i8, memory_space=space)))
    count = index_value(rw, sizes[0])
    for factor in (*sizes[1:], element_bytes):
        count = rw.value(arith.MulI(count, index_value(rw, factor)))
    return rw.insert(kind.of(ir.MemRefType((ir.DYNAMIC,), ir.i8, memory_space=space), [count]))


def promote(
    op: Structured,
    rw: ir.Rewriter,
    operands: Collection[int] | None = None,
    *,
    full_tiles: Collection[int] = (),
    exact_sizes: bool = False,
    alignment: int | None = None,
    on_stack: bool = False,
    memory_space: ir.Attribute | None = None,
) -> None:
    """Copy those of the numbered operands, by default of all, that are subviews into new buffers, and outputs back.

    Unless `exact_sizes`, a buffer has the largest size that its subview can have. The op works on all of it for the
    operands in `full_tiles`. The inputs must not overlap what the op writes before it reads them.
    """
    definers = {use.index: use.value.defining_op for use in op.uses if operands is None or use.index in operands}
    views = {number: view for number, view in definers.items() if isinstance(view, memref.SubView)}
    if not views:
        raise op.error("cannot be promoted: none of the chosen operands is a subview")
    widths = {number: _bytes_of(view.result.type.element_type) or 0 for number, view in views.items()}
    if not all(widths.values()) or (alignment is not None and (alignment < 1 or alignment & (alignment - 1))):
        raise op.error("cannot be promoted: its elements must be numbers, and the alignment a power of 2")
    sizes = {
        number: [size if exact_sizes else upper_bound(size) or size for size in _sizes(view)]
        for number, view in views.items()
    }
    full = {number: sizes[number] for number in views if number in full_tiles}
    padding = harmless_padding(op, _grown_loops(op, full, views), "promoted")

    start_before(op, rw)
    buffers, wholes, parts = [], {}, {}
    for number, view in views.items():
        extents = [index_value(rw, size) for size in sizes[number]]
        start, rank = index_value(rw, 0), len(extents)
        buffers.append(_allocate(rw, ir.fold_constants(extents), widths[number], on_stack, memory_space))
        buffers[-1].alignment = alignment
        type_ = ir.MemRefType((ir.DYNAMIC,) * rank, view.result.type.element_type, memory_space=memory_space)
        wholes[number] = rw.value(memref.View(buffers[-1].memref, start, extents, type_))
        parts[number] = part_of(rw, wholes[number], ir.Tile([0] * rank, _sizes(view)))
        if number in full:
            rw.insert(Fill.build([constant_of(padding[number], element_of(wholes[number].type))], [wholes[number]]))
    for number, view in views.items():
        rw.insert(Copy.build([view.result], [parts[number]], op.location))
        rw.set_operand(op.uses[number], wholes[number] if number in full else parts[number])
    rw.position_after(op)
    for number, view in views.items():
        if number >= len(op.inputs):
            rw.insert(Copy.build([parts[number]], [view.result], op.location))
    for buffer in () if on_stack else buffers:
        rw.insert(memref.Dealloc(buffer.memref))
