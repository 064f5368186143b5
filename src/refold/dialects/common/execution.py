"""What the interpretations of several dialects share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, repeat, takewhile
from math import prod
from operator import index, mul

import refold.extend as ir
from refold.extend import POISON, Array, Frame, MemRef, RuntimeValue, UndefinedBehaviorError, Window, positions, signed

_FEW_VALUES = 256


def switch_successor(selector: int, case_values: ir.DenseElementsAttr | None) -> int:
    """The default comes first among the successors."""
    cases = [] if case_values is None else case_values.stored_bits()
    return cases.index(selector) + 1 if selector in cases else 0


def _positive(step: int) -> int:
    if step <= 0:
        raise UndefinedBehaviorError(f"the step {step} is not positive")
    return step


def counted(lower: int, upper: int, step: int) -> range:
    return range(lower, upper, _positive(step))


def counters(lower: int, upper: int, step: int) -> Iterable[int]:
    """As `counted`. In a symbolic run, a loop whose bounds may be many things asks before each step if it goes on."""
    if all(isinstance(n, int) or n.span.stop - n.span.start <= _FEW_VALUES for n in (lower, upper, step)):
        return counted(lower, upper, step)
    return takewhile(lambda counter: counter < upper, accumulate(repeat(_positive(step)), initial=lower))


def iterations(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """As `itertools.product`, which would first list each range, however long."""
    if not ranges:
        yield ()
    elif all(ranges):
        for outer in iterations(ranges[:-1]):
            for inner in ranges[-1]:
                yield (*outer, inner)


def sizes_of(type_: ir.ShapedType, dynamic_sizes: Iterable[ir.Value], frame: Frame) -> list[int]:
    dynamic = map(index, frame.integers(dynamic_sizes))
    return [next(dynamic) if size == ir.DYNAMIC else size for size in type_.shape]


def size_along(shape: Sequence[int], dim: int) -> int:
    if not 0 <= dim < len(shape):
        raise UndefinedBehaviorError(f"there is no dimension {dim} in a rank of {len(shape)}")
    return shape[dim]


def signed_elements(array: Array, type_: ir.Type) -> list[int]:
    """The elements of a value of `type_`, none of which may be poison."""
    if POISON in array.elements:
        raise UndefinedBehaviorError(f"it depends on a poison element of type '{ir.element_type(type_)}'")
    width = getattr(ir.element_type(type_), "width", 64)
    return [signed(element, width) for element in array.elements]


def _lies_within(offset: int, size: int, stride: int, bound: int) -> bool:
    return not size or (0 <= offset < bound and (size == 1 or 0 <= offset + (size - 1) * stride < bound))


def window_within(window: Window, shape: Sequence[int], frame: Frame) -> tuple[list[int], list[int], list[int]]:
    """The offsets, sizes and strides of a slice, which must lie inside `shape`."""
    offsets, sizes, strides = map(frame.integers, window)
    for offset, size, stride, bound in zip(offsets, sizes, strides, shape, strict=True):
        if size < 0 or (size > bound and stride) or not _lies_within(offset, index(size), stride, bound):
            raise UndefinedBehaviorError(f"the slice {offsets} {sizes} {strides} is outside the sizes {list(shape)}")
    return offsets, list(map(index, sizes)), strides


def collapsed_sizes(op: ir.Reshape, shape: Sequence[int]) -> list[int]:
    return [prod(shape[dim] for dim in group) for group in op.reassociation]


def _factors(sizes: Iterable[int], count: int) -> list[int] | None:
    """The sizes, if they make `count` elements. Taken one by one, an unknown size can be only a few things."""
    settled: list[int] = []
    for size in sizes:
        if size < 0 or (count and (size > count // prod(settled) or not index(size))):
            return None
        settled.append(index(size))
        if count and count % prod(settled):
            return None
    return settled if prod(settled) == count else None


def expanded_sizes(op: ir.Expand, shape: Sequence[int], frame: Frame) -> list[int]:
    given = frame.integers(op.mixed_output_shape)
    sizes = _factors(given, prod(shape))
    if sizes is None or collapsed_sizes(op, sizes) != list(shape):
        raise UndefinedBehaviorError(f"the sizes {list(shape)} do not expand to {given}")
    return sizes


def reshaped_sizes(shape: Sequence[int], sizes: list[int]) -> list[int]:
    factors = _factors(sizes, prod(shape))
    if factors is None:
        raise UndefinedBehaviorError(f"the sizes {list(shape)} cannot be reshaped to {sizes}")
    return factors


def chosen(condition: RuntimeValue, if_true: RuntimeValue, if_false: RuntimeValue) -> RuntimeValue:
    """A selection among values that are not bits, of which `semantics` cannot speak."""
    if isinstance(condition, Array):
        if not isinstance(if_true, Array) or not isinstance(if_false, Array):
            return POISON
        if not condition.shape == if_true.shape == if_false.shape:
            raise UndefinedBehaviorError("the operands differ in their sizes")
        return Array(condition.shape, list(map(chosen, condition.elements, if_true.elements, if_false.elements)))
    if condition is POISON:
        is_sized = isinstance(if_true, Array) and if_true.shape == getattr(if_false, "shape", None)
        return Array.splat(if_true.shape, POISON) if is_sized else POISON
    return if_true if condition else if_false


def shifted(start: Sequence[int], offsets: Sequence[int]) -> list[int]:
    """`start`, with `offsets` added to its last entries."""
    padding = len(start) - len(offsets)
    if padding < 0 and any(offsets[:-padding]):
        raise UndefinedBehaviorError(f"the access has more dimensions than the {len(start)} that there are")
    return [index + (offsets[dim - padding] if dim >= padding else 0) for dim, index in enumerate(start)]


def tabulated(shape: Sequence[int], element_at: Callable[[tuple[int, ...]], RuntimeValue]) -> Array:
    return Array(shape, [element_at(indices) for indices in positions(shape)])


def entries(array: Array) -> Iterator[tuple[tuple[int, ...], RuntimeValue]]:
    """Each element, after its indices."""
    return zip(positions(array.shape), array.elements, strict=True)


def read_block(source: Array | MemRef, start: Sequence[int], shape: Sequence[int]) -> Array:
    return tabulated(shape, lambda offsets: source[shifted(start, offsets)])


def write_block(target: Array | MemRef, start: Sequence[int], block: Array) -> None:
    for offsets, element in entries(block):
        target[shifted(start, offsets)] = element


def deliver(destinations: Sequence[ir.Value], contents: Sequence["ir.Bulk"], frame: Frame) -> list[Array]:
    """The new contents of an op's destinations: a memref is filled with them, and those of tensors are its results."""
    results = []
    for destination, bulk in zip(destinations, contents, strict=True):
        if isinstance(destination.type, ir.BaseMemRefType):
            frame.memref(destination).fill(bulk.array())
        else:
            results.append(bulk.array())
    return results


def defined_elsewhere(symbol: ir.Operation, frame: Frame) -> RuntimeValue:
    """The value of a global that is only declared, which whoever answers external calls may make up."""
    answer = frame.interpreter.on_external_call
    values = None if answer is None else answer(symbol, [])
    if values is None:
        raise ir.UnsupportedError(f"@{ir.symbol_name(symbol)} is defined elsewhere")
    return values[0]


def note_alignment(base: ir.Value, start: Sequence[ir.Value], alignment: int | None, frame: Frame) -> None:
    """A memref has no address. If the access is aligned only where its buffer is not, the run proves nothing."""
    if alignment and isinstance(base.type, ir.BaseMemRefType):
        memref, size = frame.memref(base), -(-ir.bit_width(base.type.element_type) // 8)
        place = memref.offset + sum(map(mul, frame.integers(start), memref.strides))
        if size > 0 and place * size % alignment:
            frame.interpreter.made_arbitrary_choice = True
