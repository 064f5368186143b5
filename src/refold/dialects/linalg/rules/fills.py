"""A tensor that holds one value everywhere stays so when its elements move."""

import refold.extend as ir
from refold.dialects import affine, tensor
from refold.dialects.linalg.packing import Pack
from refold.dialects.linalg.primitives import Transpose
from refold.dialects.linalg.sizes import empty_tensor, result_sizes, sizes_of
from refold.dialects.linalg.table import Copy, Fill


def _fill_of(value: ir.Value) -> Fill | None:
    return value.defining_op if isinstance(value.defining_op, Fill) else None


def _is_same(first: ir.Value, second: ir.Value | None) -> bool:
    constant = ir.constant_attribute(first)
    return first is second or (
        constant is not None and second is not None and constant is ir.constant_attribute(second)
    )


def _filled(op: ir.Operation, value: ir.Value, output: ir.ValueLike) -> Fill:
    return Fill.build([value], [output], op.location)


@ir.canonical_pattern
def reshape_of_fill(op: tensor.CollapseShape | tensor.ExpandShape, rw: ir.Rewriter) -> None:
    if fill := _fill_of(op.src):
        rw.replace(op, _filled(op, fill.value, ir.clone(op, {op.src: fill.outputs[0]})))


@ir.canonical_pattern
def extract_of_fill(op: tensor.Extract, rw: ir.Rewriter) -> None:
    if fill := _fill_of(op.tensor):
        rw.replace(op, fill.value)


@ir.canonical_pattern
def pad_of_fill(op: tensor.Pad, rw: ir.Rewriter) -> None:
    if (fill := _fill_of(op.source)) and fill.value is op.uniform_padding:
        empty = empty_tensor(result_sizes(rw, op.result), fill.value.type)
        rw.replace(op, tensor.cast_to(_filled(op, fill.value, empty).results[0], op.type))


@ir.canonical_pattern
def concat_of_fills(op: tensor.Concat, rw: ir.Rewriter) -> None:
    fills = [fill for fill in map(_fill_of, op.inputs) if fill]
    if len(fills) == len(op.inputs) > 0 and all(_is_same(fills[0].value, fill.value) for fill in fills):
        outputs = tensor.Concat([fill.outputs[0] for fill in fills], op.type, op.dim)
        rw.replace(op, _filled(op, fills[0].value, outputs))


@ir.canonical_pattern
def pack_of_fill(op: Pack, rw: ir.Rewriter) -> None:
    fill = _fill_of(op.source)
    if fill and op.dest.has_one_use() and (op.padding_value is None or _is_same(fill.value, op.padding_value)):
        rw.replace(op, _filled(op, fill.value, op.dest))


@ir.canonical_pattern
def transpose_of_fill(op: Transpose, rw: ir.Rewriter) -> None:
    if fill := _fill_of(op.input):
        rw.replace(op, _filled(op, fill.value, op.init))


@ir.canonical_pattern
def copy_with_fill(op: Copy, rw: ir.Rewriter) -> None:
    (source,), (output,) = op.inputs, op.outputs
    if (fill := _fill_of(source)) and fill.value.type is output.type.element_type:
        rw.replace(op, _filled(op, fill.value, output))
    elif fill := _fill_of(output):
        rw.replace(op, Copy.build([source], fill.outputs, op.location, cast=op.cast))


def _are_disjoint(first: tensor.InsertSlice, second: tensor.InsertSlice) -> bool:
    def span(op: tensor.InsertSlice, dim: int) -> list[int] | None:
        offset, size, stride = op.static_offsets[dim], op.static_sizes[dim], op.static_strides[dim]
        return None if ir.DYNAMIC in (offset, size, stride) else sorted((offset, offset + (size - 1) * stride))

    spans = [(span(first, dim), span(second, dim)) for dim in range(first.whole.rank)]
    return any(one and other and (one[1] < other[0] or other[1] < one[0]) for one, other in spans)


@ir.canonical_pattern
def insert_padded_into_fill(op: tensor.InsertSlice, rw: ir.Rewriter) -> None:
    """Padding need not be written where its value already is."""
    pad, dest = op.source.defining_op, op.dest
    if not isinstance(pad, tensor.Pad) or op.part.rank != op.whole.rank:
        return
    while isinstance(earlier := dest.defining_op, tensor.InsertSlice) and _are_disjoint(op, earlier):
        dest = earlier.dest
    fill, amounts = _fill_of(dest), map(ir.constant_index, pad.mixed_low + pad.mixed_high)
    if not fill or fill.value is not pad.uniform_padding or any((amount or 0) < 0 for amount in amounts):
        return
    if ir.DYNAMIC in op.static_strides:
        return
    low, start = ir.affine_dims(2)
    offsets = [
        affine.composed_apply(rw, ir.AffineMap(2, 0, (low * stride + start,)), terms)
        for stride, *terms in zip(op.static_strides, pad.mixed_low, op.window.offsets, strict=True)
    ]
    window = ir.Window(offsets, sizes_of(rw, pad.source), op.window.strides)
    rw.replace(op, tensor.InsertSlice.of(pad.source, op.dest, window))


PATTERNS = [
    reshape_of_fill,
    extract_of_fill,
    pad_of_fill,
    concat_of_fills,
    pack_of_fill,
    transpose_of_fill,
    copy_with_fill,
    insert_padded_into_fill,
]
