"""How the tensor dialect becomes allocations, views, loads and stores."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import refold.extend as ir
from refold.dialects import affine, arith, linalg, memref, tensor
from refold.dialects.bufferization.copies import cast_to
from refold.dialects.bufferization.models import View
from refold.dialects.bufferization.one_shot.buffer_types import memref_like
from refold.dialects.linalg.sizes import index_value, size_of, sizes_of
from refold.dialects.memref import layouts
from refold.dialects.tensor.slices import SliceUpdate
from refold.extend import BufferAlias, BufferBuilder, Bufferizable, MixedIndex, TensorFacts, Window


def _ranked(type_: ir.Type) -> ir.MemRefType:
    assert isinstance(type_, ir.MemRefType)
    return type_


def _sum(builder: ir.Builder, *terms: MixedIndex) -> MixedIndex:
    total: ir.AffineExpr = reduce(add, ir.affine_dims(len(terms)))
    return affine.composed_apply(builder, ir.AffineMap(len(terms), 0, (total,)), terms)


def _window_type(source: ir.Type, window: Window, shape: Sequence[int]) -> ir.MemRefType:
    """The first dimensions of size 1 are the ones that `shape` leaves out."""
    wanted, dropped = list(shape), []
    for dim, size in enumerate(ir.static_part(window.sizes)):
        if wanted and wanted[0] == size:
            wanted.pop(0)
        else:
            dropped.append(dim)
    return layouts.subview_type(_ranked(source), window, dropped)


def _copy_into(builder: ir.Builder, source: ir.ShapedValue, dest: ir.Value, window: Window) -> None:
    part = memref.SubView(dest, *window.fields(), _window_type(dest.type, window, source.type.shape))
    builder.insert(memref.Copy(source, part))


# Questions


@ir.implements(Bufferizable, tensor.Dim, tensor.Rank, tensor.Extract)
class _Question(Bufferizable):
    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return isinstance(self.op, tensor.Extract)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        source, *indices = map(buffers.buffer, op.operands)
        if isinstance(op, tensor.Extract):
            buffers.rewriter.replace(op, memref.Load(source, indices))
        else:
            buffers.rewriter.replace(op, memref.Dim(source, indices[0]) if indices else memref.Rank(source))


# New buffers


class _Creation(Bufferizable):
    def allocate(self, buffers: BufferBuilder, dynamic_sizes: Sequence[ir.Value]) -> ir.Value:
        return buffers.allocate(self.buffer_type(self.op.results[0], buffers), dynamic_sizes)

    def allocate_sized(self, buffers: BufferBuilder, sizes: Sequence[MixedIndex]) -> ir.ShapedValue:
        pairs = zip(sizes, self.op.results[0].type.shape, strict=True)
        return self.allocate(buffers, [index_value(buffers.rewriter, s) for s, static in pairs if static == ir.DYNAMIC])


def _fill_from_region(rw: ir.Rewriter, buffer: ir.ShapedValue, region: ir.Region) -> None:
    """Give each element what `region` yields for its indices."""
    end = region.entry.terminator
    body = ir.Block([buffer.type.element_type], rw.location)
    rw.insert(linalg.Map([], buffer, [], ir.Region(body)))
    with rw.keep_position():
        rw.position_at_end(body)
        rw.inline_block(region.entry, body, [rw.value(linalg.Index(dim)) for dim in range(buffer.type.rank)])
        rw.replace(end, linalg.Yield(end.operands))


@ir.implements(Bufferizable, tensor.Empty)
class _Empty(_Creation):
    def has_contents(self, result: ir.Value) -> bool:
        return False

    def bufferize(self, buffers: BufferBuilder) -> None:
        buffers.replace(self.op, [self.allocate(buffers, self.op.operands)])


@ir.implements(Bufferizable, tensor.FromElements)
class _FromElements(_Creation):
    def bufferize(self, buffers: BufferBuilder) -> None:
        rw, buffer, shape = buffers.rewriter, self.allocate(buffers, []), self.op.type.shape
        if self.op.uses:
            numbers = [rw.value(arith.Constant.of(number)) for number in range(max(shape, default=0))]
            for element, position in zip(self.op.operands, ir.positions(shape), strict=True):
                rw.insert(memref.Store(element, buffer, [numbers[index] for index in position]))
        buffers.replace(self.op, [buffer])


@ir.implements(Bufferizable, tensor.Splat)
class _Splat(_Creation):
    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw = self.op, buffers.rewriter
        buffer = self.allocate(buffers, op.dynamic_sizes)
        rw.insert(linalg.Map.build([], buffer, lambda *_: op.input, rw.location))
        buffers.replace(op, [buffer])


@ir.implements(Bufferizable, tensor.Generate)
class _Generate(_Creation):
    def bufferize(self, buffers: BufferBuilder) -> None:
        buffer = self.allocate(buffers, self.op.dynamic_extents)
        _fill_from_region(buffers.rewriter, buffer, self.op.body)
        buffers.replace(self.op, [buffer])


@ir.implements(Bufferizable, tensor.Pad)
class _Pad(_Creation):
    op: tensor.Pad

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return buffers.plain_type(tensor.type, self.op.source)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw, source = self.op, buffers.rewriter, buffers.buffer(self.op.source)
        low, high = op.mixed_low, op.mixed_high
        dims = [dim for dim, size in enumerate(op.result.type.shape) if size == ir.DYNAMIC]
        sizes = [_sum(rw, size_of(rw, source, dim), low[dim], high[dim]) for dim in dims]
        buffer = self.allocate(buffers, [index_value(rw, size) for size in sizes])
        _fill_from_region(rw, buffer, op.region)
        window = Window(low, sizes_of(rw, source), [1] * len(low))
        if any((ir.constant_index(amount) or 0) < 0 for amount in (*low, *high)):
            raise op.error("cannot be bufferized with negative padding: use 'tensor.extract_slice'")
        _copy_into(rw, source, buffer, window)
        buffers.replace(op, [buffer])


@ir.implements(Bufferizable, tensor.Concat)
class _Concat(_Creation):
    op: tensor.Concat

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw, axis = self.op, buffers.rewriter, self.op.dim
        parts = [buffers.buffer(value) for value in op.inputs]
        known = [max(sizes) for sizes in zip(*(part.type.shape for part in parts), strict=True)]
        sizes = [size_of(rw, parts[0], dim) if size == ir.DYNAMIC else size for dim, size in enumerate(known)]
        sizes[axis] = _sum(rw, *(size_of(rw, part, axis) for part in parts))
        buffer = self.allocate_sized(buffers, sizes)
        sizes, offsets = sizes_of(rw, buffer), list[MixedIndex]([0] * len(sizes))
        for part in parts:
            sizes[axis] = size_of(rw, part, axis)
            rw.insert(memref.Copy(part, memref.SubView.of(buffer, Window(offsets, sizes, [1] * len(sizes)))))
            offsets[axis] = _sum(rw, offsets[axis], sizes[axis])
        buffers.replace(op, [buffer])


@ir.implements(Bufferizable, tensor.Bitcast, when=lambda op: op.dest.type.has_rank and op.source.type.has_rank)
class _Bitcast(_Creation):
    def bufferize(self, buffers: BufferBuilder) -> None:
        rw, source, element = buffers.rewriter, buffers.buffer(self.op.source), self.op.type.element_type
        if not all(
            ir.is_signless_integer(t) or isinstance(t, ir.FloatType) for t in (source.type.element_type, element)
        ):
            raise self.op.error("cannot be bufferized on integers that have a sign")
        buffer = self.allocate_sized(buffers, sizes_of(rw, source))
        rw.insert(linalg.Map.build([source], buffer, lambda _, x, old: arith.Bitcast(x, element), rw.location))
        buffers.replace(self.op, [buffer])


# Views


@ir.implements(Bufferizable, tensor.Cast)
class _Cast(View):
    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        source = buffers.buffer_type(self.op.source)
        if source.has_rank and tensor.type.has_rank:
            return source.replace(shape=tensor.type.shape)
        return memref_like(tensor.type, source.memory_space, any_layout=True)

    def bufferize(self, buffers: BufferBuilder) -> None:
        type_ = self.buffer_type(self.op.dest, buffers)
        buffers.replace(self.op, [cast_to(buffers.rewriter, buffers.buffer(self.op.source), type_)])


@ir.implements(Bufferizable, tensor.ExtractSlice)
class _ExtractSlice(View):
    op: tensor.ExtractSlice

    def operand_aliases(self, use: ir.Use, facts: TensorFacts) -> Sequence[BufferAlias]:
        return [BufferAlias(self.op.result, is_whole=False)]

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return _window_type(buffers.buffer_type(self.op.source), self.op.window, tensor.type.shape)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op = self.op
        view = memref.SubView(buffers.buffer(op.source), *op.window.fields(), self.buffer_type(op.result, buffers))
        buffers.replace(op, [buffers.rewriter.value(view)])


@ir.implements(Bufferizable, tensor.ExpandShape)
class _ExpandShape(View):
    op: tensor.ExpandShape

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        source = _ranked(buffers.buffer_type(self.op.src))
        return layouts.expanded_type(source, tensor.type.shape, self.op.reassociation)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, type_ = self.op, self.buffer_type(self.op.result, buffers)
        view = memref.ExpandShape.of(buffers.buffer(op.src), op.reassociation, type_, op.mixed_output_shape)
        buffers.replace(op, [buffers.rewriter.value(view)])


@ir.implements(Bufferizable, tensor.CollapseShape)
class _CollapseShape(View):
    """A source whose groups may not be contiguous is copied first, and so read."""

    op: tensor.CollapseShape

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return True

    def view_type(self, source: ir.MemRefType) -> ir.MemRefType | None:
        layout, groups = source.strides_and_offset(), self.op.reassociation
        if layout is None:
            return None
        if not ir.has_identity_layout(source):
            for group in groups:
                outer = [dim for dim in group[:-1] if source.shape[dim] != 1]
                inner = source.shape[outer[0] + 1 : group[-1] + 1] if outer else ()
                if outer and ir.DYNAMIC in (*inner, *(layout[0][dim] for dim in (*outer, group[-1]))):
                    return None
        return layouts.collapsed_type(source, groups)

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return self.view_type(_ranked(buffers.buffer_type(self.op.src))) or buffers.plain_type(tensor.type, self.op.src)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, source = self.op, buffers.buffer(self.op.src)
        type_ = self.buffer_type(op.result, buffers)
        if self.view_type(source.type) is None:
            source = buffers.copy_of(source)
        buffers.replace(op, [buffers.rewriter.value(memref.CollapseShape(source, op.reassociation, type_))])


@ir.implements(Bufferizable, tensor.Reshape)
class _Reshape(View):
    """A source with a layout is copied first, and so read."""

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return True

    def buffer_type(self, tensor: ir.ShapedValue, buffers: BufferBuilder) -> ir.BaseMemRefType:
        return buffers.plain_type(tensor.type, self.op.source)

    def bufferize(self, buffers: BufferBuilder) -> None:
        source, shape = map(buffers.buffer, self.op.operands)
        if source.type.has_rank and not ir.has_identity_layout(source.type):
            source = buffers.copy_of(source)
        view = memref.Reshape(source, shape, self.buffer_type(self.op.result, buffers))
        buffers.replace(self.op, [buffers.rewriter.value(view)])


# Updates


@ir.implements(Bufferizable, tensor.Insert)
class _Insert(Bufferizable):
    def bufferize(self, buffers: BufferBuilder) -> None:
        dest = buffers.buffer(self.op.dest)
        buffers.rewriter.insert(memref.Store(self.op.scalar, dest, self.op.indices))
        buffers.replace(self.op, [dest])


@ir.implements(Bufferizable, tensor.InsertSlice, tensor.ParallelInsertSlice)
class _SliceUpdate(Bufferizable):
    op: SliceUpdate

    def reads_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        window, whole = self.op.window, self.op.whole
        is_all = whole.has_static_shape and self.op.static_sizes == whole.shape
        is_all = is_all and window.has_zero_offsets and window.has_unit_strides
        return use.index == 0 or not (is_all or isinstance(self.op, tensor.ParallelInsertSlice))

    def writes_operand(self, use: ir.Use, facts: TensorFacts) -> bool:
        return use.index == 1

    def must_be_in_place(self, use: ir.Use) -> bool:
        return isinstance(self.op, tensor.ParallelInsertSlice)

    def inserted_part(self) -> tuple[ir.Use, ir.Use]:
        return self.op.uses[0], self.op.uses[1]

    def is_inserted_part(self, value: ir.Value) -> bool:
        part = value.defining_op
        is_of_dest = isinstance(part, tensor.ExtractSlice) and part.source is self.op.dest
        return is_of_dest and isinstance(part, tensor.ExtractSlice) and part.window.is_same_as(self.op.window)

    def bufferize(self, buffers: BufferBuilder) -> None:
        op, rw = self.op, buffers.rewriter
        source, dest = buffers.buffer(op.source), buffers.buffer(op.dest)
        if isinstance(op.parent_op, ir.InParallel):
            rw.position_before(op.parent_op)
        _copy_into(rw, source, dest, op.window)
        buffers.replace(op, [dest] * len(op.results))
