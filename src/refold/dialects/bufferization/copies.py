"""Allocating a buffer like another, and giving a buffer another type."""

import refold.extend as ir
from refold.dialects import arith, memref
from refold.dialects.memref.casts import are_cast_compatible
from refold.dialects.memref.layouts import strides_and_offset


def dynamic_sizes(builder: ir.Builder, buffer: ir.ShapedValue, type_: ir.ShapedType | None = None) -> list[ir.Value]:
    """The sizes of a memref that its type, or `type_`, leaves open."""
    dims = [dim for dim, size in enumerate((type_ or buffer.type).shape) if size == ir.DYNAMIC]
    return [builder.value(memref.Dim(buffer, arith.Constant.of(dim))) for dim in dims]


def cast_to(builder: ir.Builder, buffer: ir.Value, type_: ir.Type) -> ir.Value:
    """`buffer` as a memref of `type_`: itself, or the result of a new cast."""
    return buffer if buffer.type is type_ else builder.value(memref.Cast(buffer, type_))


def cast_always_holds(source: ir.BaseMemRefType, target: ir.BaseMemRefType) -> bool:
    """Whether there is a cast, and it claims nothing about the strides and the offset that `source` does not."""
    if not are_cast_compatible(source, target):
        return False
    if not isinstance(source, ir.MemRefType) or not isinstance(target, ir.MemRefType):
        return True
    have, want = source.strides_and_offset(), target.strides_and_offset()
    if have is None or want is None:
        return False
    if target.layout is None and source.layout is not None and ir.DYNAMIC in want[0]:
        return False  # its strides are products of its sizes, which those of the source need not be
    pairs = zip((*have[0], have[1]), (*want[0], want[1]), strict=True)
    return not any(ours == ir.DYNAMIC != theirs for ours, theirs in pairs)


def allocate_as(builder: ir.Builder, type_: ir.MemRefType, sizes: list[ir.Value], alignment: int | None) -> ir.Value:
    """A new buffer of `type_`, whose layout may be partly dynamic."""
    plain = type_.replace(layout=None)
    if type_.layout is None or cast_always_holds(plain, type_):
        return cast_to(builder, builder.value(memref.Alloc(sizes, [], plain, alignment)), type_)
    layout = type_.strides_and_offset()
    if layout is None or any(ir.DYNAMIC != number < 0 for number in (*layout[0], layout[1])):
        return builder.value(memref.Alloc(sizes, [], type_, alignment))
    return _view_of_flat_buffer(builder, type_, ir.merge_indices(type_.shape, sizes), alignment)


def _view_of_flat_buffer(
    builder: ir.Builder, type_: ir.MemRefType, sizes: list[ir.MixedIndex], alignment: int | None
) -> ir.Value:
    """The strides that the type states come first; each other one steps over all that is laid out so far."""

    def value(index: ir.MixedIndex) -> ir.ValueLike:
        return arith.Constant.of(index) if isinstance(index, int) else index

    stated, offset = strides_and_offset(type_)
    strides, span = list[ir.MixedIndex](stated), builder.value(value(1))
    for dim in sorted(range(type_.rank), key=lambda dim: (stated[dim] == ir.DYNAMIC, -dim)):
        strides[dim] = span if stated[dim] == ir.DYNAMIC else stated[dim]
        last = arith.SubI(arith.MaxSI(value(sizes[dim]), value(1)), value(1))
        span = builder.value(arith.AddI(span, arith.MulI(last, value(strides[dim]))))
    start = 0 if offset == ir.DYNAMIC else offset
    flat = memref.Alloc(
        [arith.AddI(span, value(start))], [], type_.replace(shape=(ir.DYNAMIC,), layout=None), alignment
    )
    window = ir.Window([builder.value(value(0)) if offset == ir.DYNAMIC else offset], sizes, strides)
    return builder.value(memref.ReinterpretCast(flat, *window.fields(), type_))


def cast_or_copy(builder: ir.Builder, buffer: ir.ShapedValue, type_: ir.Type, alignment: int | None = None) -> ir.Value:
    """The contents of `buffer` in a memref of `type_`: through a cast if that cannot fail, and else in a copy."""
    assert isinstance(type_, ir.BaseMemRefType)
    if buffer.type is type_ or cast_always_holds(buffer.type, type_):
        return cast_to(builder, buffer, type_)
    if not isinstance(type_, ir.MemRefType) or buffer.type.memory_space is not type_.memory_space:
        raise ir.DiagnosticError(builder.location, f"a buffer of type '{buffer.type}' cannot become a '{type_}'")
    copy = allocate_as(builder, type_, dynamic_sizes(builder, buffer, type_), alignment)
    builder.insert(memref.Copy(buffer, copy))
    return copy
