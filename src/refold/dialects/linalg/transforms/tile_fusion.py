"""Computing inside a loop just those parts of a tensor that it takes slices of."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import scf, tensor
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.structured import Structured
from refold.dialects.linalg.transforms.coverage import are_same, covers
from refold.dialects.linalg.transforms.tiling import Tiled, start_before
from refold.dialects.tensor.slice_motion import slice_earlier
from refold.dialects.tensor.windows import cast_to


def fuse_slice(part: tensor.ExtractSlice, rw: ir.Rewriter) -> ir.Operation | None:
    """Replace a slice of an op's result with a tile of that op, and return the tile. None if there is no such tile."""
    return _fuse(part, part.source, None, rw)


def _fuse(
    part: tensor.ExtractSlice, result: ir.Value, destination: ir.Value | None, rw: ir.Rewriter
) -> ir.Operation | None:
    """`destination` takes the place of the output that becomes `result`."""
    producer, window = result.defining_op, part.window
    model = None if producer is None else ir.Tiling.model_of(producer)
    if producer is None or model is None or not window.has_unit_strides or not ir.is_effect_free(producer):
        return None
    rw.position_before(part)
    rw.location = producer.location
    iterations = model.iterations_for(rw, result.index, ir.Tile(window.offsets, window.sizes))
    if iterations is None or model.obstacle([n for n, at in enumerate(iterations.offsets) if at != 0]):
        return None
    outputs = list(model.initial_outputs(rw))
    outputs[result.index] = destination or outputs[result.index]
    op, parts = model.compute_tile(rw, iterations, outputs)
    value = cast_to(rw, parts[result.index], part.whole.replace(shape=part.static_sizes))
    if part.part.rank != part.whole.rank:
        zeros = ir.Tile([0] * part.whole.rank, window.sizes)
        value = rw.value(tensor.ExtractSlice.of(value, zeros.window, part.type))
    rw.replace(part, cast_to(rw, value, part.type))
    return op


def _carried_as(part: tensor.ExtractSlice) -> ir.Value | None:
    """The argument that starts as the producer's destination, if the loops write this part of it and no other.

    Computing the tile there saves a buffer.
    """
    producer = part.source.defining_op
    loops: list[scf.For | scf.Forall] = []
    while isinstance(outer := (loops[0] if loops else part).parent_op, scf.For | scf.Forall):
        loops.insert(0, outer)
    loops = [loop for loop in loops if not loop.contains(producer)]
    if not loops or not isinstance(producer, Structured):
        return None
    own, innermost = producer.destinations[part.source.index], loops[-1]
    is_overwritten = producer.overwrites(own) and not producer.reads(own)
    for argument in (carried.argument for carried in innermost.carried_values()):
        initial = _initial_use(argument, loops)
        windows = [user.window if isinstance(user, ir.Slice) else None for user in argument.users]
        if initial and initial.value is own.value and windows and all(w and are_same(w, part.window) for w in windows):
            is_untouched = loops == [innermost] and isinstance(innermost, scf.Forall) and covers(innermost, part)
            return argument if is_overwritten or is_untouched else None
    return None


def _slices_for(op: ir.Operation) -> list[tensor.ExtractSlice]:
    found = dict.fromkeys(operand.defining_op for operand in op.operands)
    return [part for part in found if isinstance(part, tensor.ExtractSlice)]


def _initial_use(value: ir.Value, loops: Sequence[scf.For | scf.Forall]) -> ir.Use | None:
    """The operand of the outermost loop that `value`, an argument of the innermost one, starts as."""
    use = None
    for loop in reversed(loops):
        use = next((carried.initial for carried in loop.carried_values() if carried.argument is value), None)
        if use is None:
            return None
        value = use.value
    return use


def _fuse_into_output(part: tensor.ExtractSlice, initial: ir.Use, rw: ir.Rewriter) -> ir.Operation | None:
    """The loops start from the producer's destination, so each tile of it must be computed exactly once."""
    result, producer = initial.value, initial.value.defining_op
    if not isinstance(producer, ir.DestinationStyle):
        return None
    fused = _fuse(part, result, part.source, rw)
    if fused is not None:
        rw.set_operand(initial, producer.destinations[result.index].value)
    return fused


def fuse_producers(
    tiled: Tiled,
    rw: ir.Rewriter,
    where: Callable[[ir.Operation], bool] = lambda _: True,
    through_views: bool = False,
    erase_unused: bool = True,
) -> list[ir.Operation]:
    """Compute in the loops the tiles of what `tiled.op` depends on, as far as `where` holds of the producers.

    Returns the new tiles. With `through_views`, slices, casts and reshapes do not stand in the way.
    """
    if not tiled.loops:
        return []
    fused, producers = [], []
    pending = deque(_slices_for(tiled.op))
    while pending:
        part = pending.popleft()
        if part.is_erased or not tiled.loops[0].contains(part):
            continue
        while through_views and (earlier := slice_earlier(part, rw)):
            part = earlier
        initial = _initial_use(part.source, tiled.loops)
        producer = (part.source if initial is None else initial.value).defining_op
        if producer is None or not where(producer) or (initial is not None and not tiled.writes_once):
            continue
        op = fuse_slice(part, rw) if initial is None else _fuse_into_output(part, initial, rw)
        if op is not None:
            fused.append(op)
            producers.append(producer)
            pending += _slices_for(op)
    for producer in producers if erase_unused else ():
        if not producer.is_erased and not producer.has_uses():
            rw.erase(producer)
    return fused


class Fused(NamedTuple):
    """What now computes the producer's results inside, and the op that holds it, which may be a new one."""

    ops: Sequence[ir.Operation]
    container: ir.Operation


def fuse_into(producer: ir.Operation, container: ir.Operation, rw: ir.Rewriter, writes_once: bool = False) -> Fused:
    """Compute in `container` what it uses of `producer`: a tile for each slice, and else a copy.

    An `scf.forall` whose tiles make up a whole result of the producer also gives that to the users after it.
    `writes_once` is that of the `Tiled` that made the loop, and tells what its bounds may no longer show.
    """
    if producer.definition.is_registered and not ir.is_effect_free(producer):
        raise producer.error("cannot be fused: it has effects")
    fused = []
    while uses := [use for result in producer.results for use in result.uses if container.contains(use.owner)]:
        inner = [use for use in uses if use.owner is not container]
        op = None
        for part in (use.owner for use in inner if isinstance(use.owner, tensor.ExtractSlice)):
            op, container = _fuse_and_yield(part, container, rw)
            if op is not None:
                break
        op = op or _fuse_shared_output(uses, container, rw, writes_once)
        if op is None and not inner:
            break
        fused.append(op or _copy_before(inner[0], producer, rw))
    if not fused:
        raise producer.error(f"cannot be fused: no part of its results can be computed inside '{container.name}'")
    return Fused(fused, container)


def _fuse_and_yield(
    part: tensor.ExtractSlice, loop: ir.Operation, rw: ir.Rewriter
) -> tuple[ir.Operation | None, ir.Operation]:
    result, producer, window, dominance = part.source, part.source.defining_op, part.window, ir.Dominance()
    later = [
        use for use in result.uses if not loop.contains(use.owner) and dominance.properly_dominates(loop, use.owner)
    ]
    if not (later and isinstance(loop, scf.Forall) and isinstance(producer, Generic) and covers(loop, part)):
        return _fuse(part, result, _carried_as(part), rw), loop
    op = fuse_slice(part, rw)
    if not isinstance(op, Generic):
        return op, loop
    initial = producer.outputs[result.index]
    start_before(loop, rw)
    wider = scf.Forall.build(loop.dimensions, [*loop.shared_outs, initial], loop.region.take_blocks())
    wider.mapping = loop.mapping
    shared = rw.insert(wider.set_attributes(loop.attributes)).body.add_argument(initial.type, loop.location)
    destination = op.outputs[result.index].defining_op
    assert destination is not None
    rw.set_operand(destination.uses[0], shared)
    rw.position_at_start(wider.body.terminator.regions[0].entry)
    rw.insert(tensor.ParallelInsertSlice.of(op.results[result.index], shared, window))
    rw.replace_uses(result, wider.results[-1], later.__contains__)
    rw.replace(loop, wider.results[:-1])
    return op, wider


def _copy_before(use: ir.Use, producer: ir.Operation, rw: ir.Rewriter) -> ir.Operation:
    user = use.owner
    start_before(user.parent_op if isinstance(user.parent_op, ir.InParallel) else user, rw)
    copy = rw.insert(ir.clone(producer))
    rw.set_operand(use, copy.results[use.value.index])
    return copy


def _fuse_shared_output(
    uses: Sequence[ir.Use], loop: ir.Operation, rw: ir.Rewriter, writes_once: bool
) -> ir.Operation | None:
    """For a producer of what an `scf.forall` starts from. A loop that may leave parts alone still starts from it."""
    for initial, argument, _, _ in loop.carried_values() if isinstance(loop, scf.Forall) else ():
        parts = [user for user in argument.users if isinstance(user, tensor.ExtractSlice)]
        producer = initial.value.defining_op
        if initial in uses and len(parts) == 1 and isinstance(producer, ir.DestinationStyle):
            assert isinstance(loop, scf.Forall)
            updates = [user for user in argument.users if user is not parts[0]]
            is_tile = all(
                isinstance(u, tensor.ParallelInsertSlice) and are_same(u.window, parts[0].window) for u in updates
            )
            if updates and is_tile and (writes_once or covers(loop, parts[0])):
                return _fuse_into_output(parts[0], initial, rw)
            return _fuse(parts[0], initial.value, None, rw)
    return None
