"""Running the memref dialect."""

import operator
from collections.abc import Sequence
from math import prod

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.arith.interpretation import combine
from refold.dialects.common import execution
from refold.dialects.common.execution import note_alignment
from refold.extend import (
    CONSTANT,
    GLOBAL,
    HEAP,
    INDEX_MASK,
    POISON,
    STACK,
    Array,
    Buffer,
    Frame,
    MemRef,
    RuntimeValue,
    UndefinedBehaviorError,
    UnsupportedError,
    contiguous_strides,
    from_attribute,
    interprets,
    poison_of,
    reinterpret,
    without_positions,
)

_ADDRESS_BITS_IN_BUFFER = 32

# Allocation


def _allocate(type_: ir.MemRefType, shape: Sequence[int], storage: str, frame: Frame) -> MemRef:
    view = MemRef.allocate(type_, shape, storage)
    cells = view.buffer.cells
    frame.interpreter.spend_on_elements(len(cells))
    cells[:] = [poison_of(type_.element_type, frame.interpreter.vscale)] * len(cells)
    return view


@interprets(memref.Alloc, memref.Alloca)
def alloc(op: memref.Alloc | memref.Alloca, frame: Frame) -> MemRef:
    storage = HEAP if isinstance(op, memref.Alloc) else STACK
    view = _allocate(op.memref.type, execution.sizes_of(op.memref.type, op.dynamic_sizes, frame), storage, frame)
    if op.symbol_operands and op.memref.type.strides_and_offset() is not None:
        frame.interpreter.made_arbitrary_choice = True
    if storage == STACK:
        frame.stack.append(view.buffer)
        return view
    return ir.allocated_by(op, view, frame.interpreter)


@interprets(memref.Realloc)
def realloc(op: memref.Realloc, frame: Frame) -> MemRef:
    old = frame.memref(op.source)
    new = _allocate(op.result.type, execution.sizes_of(op.result.type, op.operands[1:], frame), HEAP, frame)
    for index in range(min(old.shape[0], new.shape[0])):
        new[[index]] = old[[index]]
    old.buffer.free()
    return ir.allocated_by(op, new, frame.interpreter)


@interprets(memref.Dealloc)
def dealloc(op: memref.Dealloc, frame: Frame) -> None:
    frame.memref(op.memref).buffer.free()


@interprets(memref.AllocaScope)
def alloca_scope(op: memref.AllocaScope, frame: Frame) -> list[RuntimeValue]:
    depth = len(frame.stack)
    results = frame.run(op.body_region)
    frame.release_stack(depth)
    return results


@interprets(memref.Global)
def set_up(symbol: memref.Global, frame: Frame) -> None:
    if symbol in frame.interpreter.globals:
        return
    view = _allocate(symbol.type, symbol.type.shape, GLOBAL, frame)
    if symbol.initial_value is None:
        view.fill(execution.defined_elsewhere(symbol, frame).contents())
    elif not isinstance(symbol.initial_value, ir.UnitAttr):
        view.fill(from_attribute(symbol.initial_value, symbol.type))
    view.buffer.storage = CONSTANT if symbol.constant else GLOBAL
    frame.interpreter.globals[symbol] = view


@interprets(memref.GetGlobal)
def get_global(op: memref.GetGlobal, frame: Frame) -> RuntimeValue:
    symbol = frame.symbol(op, op.global_name)
    if not isinstance(symbol, memref.Global):  # as in the middle of a conversion
        raise UnsupportedError(f"{op.global_name} is no longer a memref")
    set_up(symbol, frame)
    return frame.interpreter.globals[symbol]


# Access


@interprets(memref.Load)
def load(op: memref.Load, frame: Frame) -> RuntimeValue:
    note_alignment(op.memref, op.indices, op.alignment, frame)
    return frame.memref(op.memref)[frame.integers(op.indices)]


@interprets(memref.Store)
def store(op: memref.Store, frame: Frame) -> None:
    note_alignment(op.memref, op.indices, op.alignment, frame)
    frame.memref(op.memref)[frame.integers(op.indices)] = frame[op.value]


@interprets(memref.Copy)
def copy(op: memref.Copy, frame: Frame) -> None:
    source, target = frame.memref(op.source), frame.memref(op.target)
    frame.interpreter.spend_on_elements(prod(source.shape))
    target.fill(source.contents())
    if source.buffer is target.buffer:  # lowered, the elements move in any order
        for read, written in ir.in_parallel(zip(source.places(), target.places(), strict=True)):
            source.buffer.check(read, 1)
            target.buffer.check(written, 1, writes=True)


@interprets(memref.AtomicRMW, memref.GenericAtomicRMW)
def atomic_rmw(op: memref.AtomicRMW | memref.GenericAtomicRMW, frame: Frame) -> RuntimeValue:
    """The plain op gives the value that was there, and the generic one likewise, as both are lowered."""
    view, indices = frame.memref(op.memref), frame.integers(op.indices)
    old = view[indices]
    if isinstance(op, memref.AtomicRMW):
        view[indices] = combine(op.kind, op.type, old, frame[op.value])
    else:
        [view[indices]] = frame.run(op.atomic_body, [old])
    return old


@interprets(memref.Prefetch)
def prefetch(op: memref.Prefetch, frame: Frame) -> None:
    """It changes nothing that a program can see."""


# Queries


@interprets(memref.Dim)
def dim(op: memref.Dim, frame: Frame) -> int:
    return execution.size_along(frame.memref(op.source).shape, frame.integer(op.index))


@interprets(memref.Rank)
def rank(op: memref.Rank, frame: Frame) -> int:
    return len(frame.memref(op.memref).shape)


@interprets(memref.ExtractStridedMetadata)
def extract_strided_metadata(op: memref.ExtractStridedMetadata, frame: Frame) -> list[RuntimeValue]:
    view = frame.memref(op.source)
    return [MemRef(view.buffer, ()), *[number & INDEX_MASK for number in (view.offset, *view.shape, *view.strides)]]


@interprets(memref.ExtractAlignedPointerAsIndex)
def address(op: memref.ExtractAlignedPointerAsIndex, frame: Frame) -> int:
    """It tells buffers apart, as deallocation needs, but nothing can be reached through it."""
    users = {user.name for user in op.results[0].users}
    if not users <= {"arith.cmpi", "memref.store"}:
        raise UnsupportedError("an address that is more than compared or stored")
    frame.interpreter.made_arbitrary_choice |= "memref.store" in users
    numbers: dict[Buffer, int] = frame.interpreter.state.setdefault(address, {})
    buffer = frame.memref(op.source).buffer
    return numbers.setdefault(buffer, len(numbers) + 1) << _ADDRESS_BITS_IN_BUFFER


# Views


def _typed(view: MemRef, type_: ir.BaseMemRefType) -> MemRef:
    """`view`, which may not contradict `type_`. A stride that is never multiplied is taken from the type."""
    if not isinstance(type_, ir.MemRefType):
        return view
    pairs = zip(type_.shape, view.shape, strict=False)
    if type_.rank != len(view.shape) or any(stated not in (ir.DYNAMIC, size) for stated, size in pairs):
        raise UndefinedBehaviorError(f"the sizes {list(view.shape)} do not fit the type '{type_}'")
    layout = (contiguous_strides(view.shape), 0) if type_.layout is None else type_.strides_and_offset()
    if layout is None:
        return view
    strides = [found if stated == ir.DYNAMIC else stated for stated, found in zip(layout[0], view.strides, strict=True)]
    offset = view.offset if layout[1] == ir.DYNAMIC else layout[1]
    moved = any(size > 1 and old != new for size, old, new in zip(view.shape, view.strides, strides, strict=True))
    if (moved or offset != view.offset) and all(view.shape):
        found = f"the strides {list(view.strides)} and the offset {view.offset}"
        raise UndefinedBehaviorError(f"{found} do not fit the type '{type_}'")
    return MemRef(view.buffer, view.shape, strides, offset)


@interprets(memref.Cast, memref.MemorySpaceCast)
def cast(op: memref.Cast | memref.MemorySpaceCast, frame: Frame) -> RuntimeValue:
    return POISON if frame[op.source] is POISON else _typed(frame[op.source], op.dest.type)


@interprets(memref.AssumeAlignment)
def assume_alignment(op: memref.AssumeAlignment, frame: Frame) -> list[RuntimeValue]:
    return frame.all(op.operands)


@interprets(memref.DistinctObjects)
def distinct_objects(op: memref.DistinctObjects, frame: Frame) -> list[RuntimeValue]:
    views = frame.all(op.operands)
    places = [(view.buffer, place) for view in views if view is not POISON for place in set(view.places())]
    if len(set(places)) < len(places):
        raise UndefinedBehaviorError("its operands overlap")
    return views


@interprets(memref.SubView)
def subview(op: memref.SubView, frame: Frame) -> MemRef:
    source, dropped = frame.memref(op.source), op.dropped_dims
    offsets, sizes, steps = execution.window_within(op.window, source.shape, frame)
    offset = source.offset + sum(start * stride for start, stride in zip(offsets, source.strides, strict=True))
    strides = [step * stride for step, stride in zip(steps, source.strides, strict=True)]
    return MemRef(source.buffer, without_positions(sizes, dropped), without_positions(strides, dropped), offset)


@interprets(memref.ReinterpretCast)
def reinterpret_cast(op: memref.ReinterpretCast, frame: Frame) -> MemRef:
    [offset], sizes, strides = map(frame.integers, op.window)
    if min(sizes, default=0) < 0:
        raise UndefinedBehaviorError(f"the sizes {sizes} include a negative one")
    return _typed(MemRef(frame.memref(op.source).buffer, sizes, strides, offset), op.result.type)


@interprets(memref.Transpose)
def transpose(op: memref.Transpose, frame: Frame) -> MemRef:
    source, order = frame.memref(op.source), [dim or 0 for dim in op.permutation.dim_positions]
    return MemRef(source.buffer, [source.shape[n] for n in order], [source.strides[n] for n in order], source.offset)


@interprets(memref.ExpandShape)
def expand_shape(op: memref.ExpandShape, frame: Frame) -> MemRef:
    source = frame.memref(op.src)
    sizes = execution.expanded_sizes(op, source.shape, frame)
    strides = [
        stride * inner
        for stride, group in zip(source.strides, op.reassociation, strict=True)
        for inner in contiguous_strides([sizes[dim] for dim in group])
    ]
    return _typed(MemRef(source.buffer, sizes, strides or None, source.offset), op.result.type)


@interprets(memref.CollapseShape)
def collapse_shape(op: memref.CollapseShape, frame: Frame) -> MemRef:
    source, strides = frame.memref(op.src), []
    for group in op.reassociation:
        stated = [dim for dim in group if op.src.type.shape[dim] != 1] or [group[-1]]
        dims = [dim for dim in stated if source.shape[dim] != 1] or stated[:1]
        strides.append(source.strides[dims[-1]])
        contiguous = [strides[-1] * inner for inner in contiguous_strides([source.shape[dim] for dim in dims])]
        if contiguous != [source.strides[dim] for dim in dims] and all(source.shape):
            raise UndefinedBehaviorError(f"the dimensions {list(group)} are not contiguous")
    sizes = execution.collapsed_sizes(op, source.shape)
    return _typed(MemRef(source.buffer, sizes, strides, source.offset), op.result.type)


@interprets(memref.Reshape)
def reshape(op: memref.Reshape, frame: Frame) -> MemRef:
    source = frame.memref(op.source)
    sizes = execution.signed_elements(frame.memref(op.shape).contents(), op.shape.type)
    return _typed(MemRef(source.buffer, execution.reshaped_sizes(source.shape, sizes)), op.result.type)


class Reinterpreted(Buffer):
    """The cells of `base` from `start` on, which are `width` bits wide, seen as elements of another type."""

    def __init__(self, base: Buffer, start: int, width: int, element: ir.Type) -> None:
        super().__init__([], base.storage)
        self.base, self.start, self.base_width = base, start, width
        self.shape = element.shape if isinstance(element, ir.VectorType) else None
        scalar_width = getattr(ir.element_type(element), "width", 0)
        if not scalar_width or not width or (self.shape is not None and scalar_width % width):
            raise UnsupportedError(f"a view with elements of type '{element}'")
        self.mask = (1 << scalar_width) - 1
        self.width = width << ((scalar_width - 1) // width).bit_length()
        self.count = self.width // width * prod(self.shape or ())

    def _places(self, place: int) -> range:
        first = operator.index(self.start + place * self.count)  # an unknown one is settled once, for both ends
        return range(first, first + self.count)

    def read(self, place: int) -> RuntimeValue:
        padded = reinterpret([self.base.read(n) for n in self._places(place)], self.base_width, self.width)
        scalars = [scalar if scalar is POISON else scalar & self.mask for scalar in padded]
        return scalars[0] if self.shape is None else Array(self.shape, scalars)

    def write(self, place: int, value: RuntimeValue) -> None:
        cells = reinterpret([value] if self.shape is None else value.elements, self.width, self.base_width)
        for base_place, cell in zip(self._places(place), cells, strict=True):
            self.base.write(base_place, cell)

    def free(self) -> None:
        self.base.free()


@interprets(memref.View)
def view(op: memref.View, frame: Frame) -> MemRef:
    source, type_ = frame.memref(op.source), op.result.type
    sizes = execution.sizes_of(type_, op.sizes, frame)
    if min(sizes, default=0) < 0:
        raise UndefinedBehaviorError(f"the sizes {sizes} include a negative one")
    return MemRef(Reinterpreted(source.buffer, frame.integer(op.byte_shift), 8, type_.element_type), sizes)
