"""Freeing a `linalg.generic` of the operands and results that it does not need."""

from collections.abc import Collection, Sequence

import refold.extend as ir
from refold.dialects import arith, tensor
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.sizes import empty_tensor, sizes_of
from refold.dialects.linalg.structured import Yield, first_uses
from refold.dialects.linalg.table import Fill


def bound_all_loops(maps: Sequence[ir.AffineMap], loop_count: int) -> bool:
    """Whether operands with these maps give the size of every loop."""
    return len(first_uses(maps)) == loop_count


def can_drop(op: Generic, numbers: Collection[int]) -> bool:
    return bound_all_loops([map_ for n, map_ in enumerate(op.indexing_maps) if n not in numbers], op.loop_count)


def without_operands(op: Generic, rw: ir.Rewriter, numbers: Collection[int]) -> Generic:
    """A new op that takes the body of `op`, and lacks these operands. Only its yield may still use their elements."""
    count, maps = len(op.inputs), op.indexing_maps
    kept = [number for number in range(len(maps)) if number not in numbers]
    inputs, outputs = [op.operand(n) for n in kept if n < count], [op.operand(n) for n in kept if n >= count]
    rw.replace(op.body.terminator, Yield([op.yielded[n - count] for n in kept if n >= count]))
    op.body.erase_arguments(sorted(numbers))
    region = op.region.take_blocks()
    return rw.insert(Generic.build(inputs, outputs, region, [maps[n] for n in kept], op.iterator_types, op.location))


@ir.pattern
def read_filled_value(op: Generic, rw: ir.Rewriter) -> None:
    for value, element in zip(op.inputs, op.body.arguments, strict=False):
        if isinstance(fill := value.defining_op, Fill):
            rw.replace_uses(element, fill.value)


@ir.pattern
def inline_uniform_constant(op: Generic, rw: ir.Rewriter) -> None:
    for number, value in enumerate(op.inputs if op.is_on_tensors else ()):
        constant, element = ir.constant_attribute(value), op.body.arguments[number]
        scalar = constant.splat_value if isinstance(constant, ir.DenseElementsAttr) else constant
        if not isinstance(scalar, ir.IntegerAttr | ir.FloatAttr) or not can_drop(op, [number]):
            continue
        if (inlined := arith.materialize(scalar, element.type)) is not None:
            rw.replace_uses(element, inlined.results[0])
            rw.replace(op, without_operands(op, rw, [number]))
            return


@ir.pattern
def start_from_empty(op: Generic, rw: ir.Rewriter) -> None:
    """An output whose old elements do not matter need not keep the op that made them alive."""
    for use in op.destinations:
        type_ = use.value.type
        if not isinstance(type_, ir.RankedTensorType) or type_.encoding is not None or op.reads(use):
            continue
        if not isinstance(use.value.defining_op, tensor.Empty) and op.overwrites(use):
            rw.set_operand(use, empty_tensor(sizes_of(rw, use.value), type_.element_type))


def _is_dead(op: Generic, result: ir.Value) -> bool:
    uses = op.body.arguments[len(op.inputs) + result.index].uses
    return not result.has_uses() and all(use.owner is op.body.last and use.index == result.index for use in uses)


@ir.pattern
def drop_needless_operands(op: Generic, rw: ir.Rewriter) -> None:
    """Inputs that are not read, results that are not used, and those of either that repeat another."""
    count, maps, elements = len(op.inputs), op.indexing_maps, op.body.arguments
    dropped: dict[int, int | None] = {}  # for each, the operand that stands in for it
    firsts: dict[object, int] = {}
    for use in op.uses[: count + len(op.results)]:
        number, is_read = use.index, op.reads(use)
        is_dead = not is_read if number < count else _is_dead(op, op.results[number - count])
        if is_dead and can_drop(op, [*dropped, number]):
            dropped[number] = None
        elif number < count or not is_read:
            key = use.value, maps[number], None if number < count else op.yielded[number - count]
            if (first := firsts.setdefault(key, number)) != number:
                dropped[number] = first
    if not dropped:
        return
    for number, twin in dropped.items():
        if twin is not None:
            rw.replace_uses(elements[number], elements[twin])
    outputs = range(count, count + len(op.results))
    new = without_operands(op, rw, dropped)
    new.copy_attributes(op)
    new.doc, new.library_call = op.doc, op.library_call
    results: dict[int | None, ir.Value] = dict(zip((n for n in outputs if n not in dropped), new.results, strict=True))
    rw.replace(op, [results.get(dropped.get(number, number)) for number in outputs])


@ir.pattern
def drop_unused_accumulation(op: Generic, rw: ir.Rewriter) -> None:
    for result, old, new in zip(op.results, op.body.arguments[len(op.inputs) :], op.yielded, strict=False):
        step = new.defining_op
        if result.has_uses() or step is None or old.users != [step] or not new.has_one_use():
            continue
        if len(step.results) == 1 and ir.would_be_dead(step):
            rw.replace(step, old)
            return


@ir.pattern
def read_outputs_as_inputs(op: Generic, rw: ir.Rewriter) -> None:
    """Without a reduction, the old elements of an output are just one more input."""
    count, maps = len(op.inputs), op.indexing_maps
    moved = [use for use in op.destinations if op.reads(use) and maps[use.index].is_projected_permutation(True)]
    moved = [use for use in moved if op.overwrites(use) and _is_written_once(op, maps[use.index])]
    if not op.is_on_tensors or not op.is_all_parallel or not moved:
        return
    outputs: list[ir.Value] = list(op.outputs)
    for place, use in enumerate(moved):
        old, type_ = op.body.arguments[use.index + place], op.outputs[use.index - count].type
        rw.replace_uses(old, op.body.insert_argument(count + place, old.type, old.location))
        with rw.keep_position():
            _position_after(rw, use.value)
            empty = empty_tensor(sizes_of(rw, use.value), old.type, getattr(type_, "encoding", None))
            outputs[use.index - count] = rw.value(empty)
    inputs = [*op.inputs, *(use.value for use in moved)]
    maps = *maps[:count], *(maps[use.index] for use in moved), *maps[count:]
    new = Generic.build(inputs, outputs, op.region.take_blocks(), maps, op.iterator_types)
    new.copy_attributes(op)
    rw.replace(op, new)


def _is_written_once(op: Generic, map_: ir.AffineMap) -> bool:
    return all(op.static_loop_sizes[loop] == 1 for loop in map_.unused_dims())


def _position_after(builder: ir.Builder, value: ir.Value) -> None:
    if value.defining_op is not None:
        builder.position_after(value.defining_op)
    elif value.block is not None:
        builder.position_at_start(value.block)
