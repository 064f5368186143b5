"""The steps that transform structured ops."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import linalg
from refold.dialects.linalg import Generic, Structured, transforms
from refold.dialects.linalg.base import element_of
from refold.dialects.linalg.transforms.vectorization_in_parts import Vectorizable
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.running import Item, Lists, Made, Schedule, on_each, runs
from refold.dialects.vector.transforms.hoisting import hoist_transfers
from refold.extend import MixedIndex


def _index(item: Item, step: Step) -> MixedIndex:
    if isinstance(item, ir.IntegerAttr):
        return item.value
    value = item.results[0] if isinstance(item, ir.Operation) and len(item.results) == 1 else item
    if not isinstance(value, ir.Value) or value.type is not ir.index:
        raise step.error("takes as a size an integer, or an op with one result of type index")
    return value


def _sizes(
    step: Step, schedule: Schedule, target: ir.Operation, static: Sequence[int] | None, handles: Sequence[ir.Value]
) -> list[MixedIndex]:
    """A handle among the sizes has one item, or one for each target."""
    if (static or ()).count(ir.DYNAMIC) != len(handles):
        raise step.error("needs an operand for each dynamic size")
    targets, dynamic = schedule.given(step.operand(0)), []
    for items in map(schedule.items, handles):
        if len(items) not in (1, len(targets)):
            raise step.error(f"has {len(targets)} targets, but {len(items)} values for a size")
        dynamic.append(_index(items[targets.index(target) if items[1:] and target in targets else 0], step))
    return [dynamic.pop(0) if size == ir.DYNAMIC else size for size in static or ()]


def _constants(step: Step, sizes: Sequence[MixedIndex]) -> list[int]:
    known = [size for size in map(ir.constant_index, sizes) if size is not None]
    if len(known) != len(sizes):
        raise step.error("needs sizes that are constants")
    return known


@on_each("structured.tile_using_for")
def _tile_using_for(op: ir.Operation, step: Step, schedule: Schedule) -> Made:
    sizes, rw = _sizes(step, schedule, op, step.static_sizes, step.dynamic_sizes), schedule.rewriter
    scalable = [loop for loop, is_scalable in enumerate(step.scalable_sizes) if is_scalable]
    tiled = transforms.tile(op, sizes, rw, step.interchange, scalable)
    return [tiled.op, *tiled.loops]


@on_each("structured.tile_using_forall")
def _tile_using_forall(op: ir.Operation, step: Step, schedule: Schedule) -> Made:
    def listed(name: str) -> list[MixedIndex]:
        if (packed := getattr(step, f"packed_{name}")) is not None:
            return [_index(item, step) for item in schedule.items(packed)]
        return _sizes(step, schedule, op, getattr(step, f"static_{name}"), getattr(step, name))

    counts, sizes, rw = listed("num_threads"), listed("tile_sizes"), schedule.rewriter
    if bool(counts) == bool(sizes):
        raise step.error("needs either num_threads or tile_sizes")
    tiled = transforms.tile_among_threads(op, counts, rw) if counts else transforms.tile_in_parallel(op, sizes, rw)
    for loop in tiled.loops:
        loop.set_attribute("mapping", step.mapping)
    schedule.complete_loops.update(tiled.loops if tiled.writes_once else ())
    return [tiled.op, tiled.loops]


@on_each("structured.tile_reduction_using_for", Structured)
def _tile_reduction_using_for(op: Structured, step: Step, schedule: Schedule) -> Made:
    split = transforms.tile_reduction(op, step.tile_sizes, schedule.rewriter, step.reduction_dims)
    return [*split.fills, split.op, *split.combiners, split.loops[0]]


@on_each("structured.scalarize", Structured)
def _scalarize(op: Structured, step: Step, schedule: Schedule) -> Made:
    return [transforms.tile(op, [int(size == ir.DYNAMIC) for size in op.static_loop_sizes], schedule.rewriter).op]


@on_each("structured.fuse")
def _fuse(op: ir.Operation, step: Step, schedule: Schedule) -> Made:
    sizes, rw = _sizes(step, schedule, op, step.static_tile_sizes, step.tile_sizes), schedule.rewriter
    order = _constants(step, _sizes(step, schedule, op, step.static_tile_interchange, step.tile_interchange))
    if step.use_forall:
        tiled = transforms.tile_in_parallel(op, sizes, rw, unit_steps=False)
    else:
        tiled = transforms.tile(op, sizes, rw, order)
    transforms.fuse_producers(tiled, rw, through_views=step.apply_cleanup, erase_unused=False)
    return [tiled.op, *tiled.loops]


@runs("structured.fuse_into_containing_op")
def _fuse_into_containing_op(step: Step, schedule: Schedule) -> Lists:
    pending, fused = list(dict.fromkeys(schedule.ops(step.producer_op))), list[ir.Operation]()
    container = schedule.one(step.containing_op, ir.Operation, step)
    while pending:
        used = [op for op in pending if any(container.contains(u) for result in op.results for u in result.users)]
        pending.remove(producer := (used or pending)[0])
        with schedule.changing(step, producer):
            writes_once = container in schedule.complete_loops
            tiles, container = transforms.fuse_into(producer, container, schedule.rewriter, writes_once)
        fused += tiles
    schedule.bind(step.containing_op, [container])
    return [fused, [container]]


@on_each("structured.generalize", Structured)
def _generalize(op: Structured, step: Step, schedule: Schedule) -> Made:
    return [transforms.generalize(op, schedule.rewriter)]


@on_each("structured.specialize", Structured)
def _specialize(op: Structured, step: Step, schedule: Schedule) -> Made:
    named = transforms.specialize(op, schedule.rewriter) if isinstance(op, Generic) else op
    if named is None:
        raise op.error("cannot be specialized: no named op means the same")
    return [named]


@on_each("structured.interchange", Generic)
def _interchange(op: Generic, step: Step, schedule: Schedule) -> Made:
    transforms.interchange(op, step.iterator_interchange or range(op.loop_count), schedule.rewriter)
    return [op]


@on_each("structured.pack", Structured)
def _pack(op: Structured, step: Step, schedule: Schedule) -> Made:
    sizes = _sizes(step, schedule, op, step.static_packed_sizes, step.packed_sizes)
    return [transforms.pack(op, sizes, schedule.rewriter).op]


@on_each("structured.pack_transpose", linalg.Relayout)
def _pack_transpose(op: linalg.Relayout, step: Step, schedule: Schedule) -> Made:
    user = schedule.one(step.target_linalg_op, Structured, step)
    pack = user.outputs[op.source.index].defining_op if op.source.defining_op is user else op
    if not isinstance(pack, linalg.Pack):
        raise op.error(f"does not belong to a packed operand of '{user.name}'")
    return transforms.permute_packed(pack, user, schedule.rewriter, step.outer_perm, step.inner_perm)


@on_each("structured.lower_pack", linalg.Pack)
def _lower_pack(op: linalg.Pack, step: Step, schedule: Schedule) -> Made:
    return transforms.lower_pack(op, schedule.rewriter, step.lowerPadLikeWithInsertSlice)


@on_each("structured.lower_unpack", linalg.UnPack)
def _lower_unpack(op: linalg.UnPack, step: Step, schedule: Schedule) -> Made:
    return transforms.lower_unpack(op, schedule.rewriter, step.lowerUnpadLikeWithExtractSlice)


def _padding_value(written: ir.Attribute, type_: ir.Type, step: Step) -> ir.Attribute:
    value = ir.parse_attribute(f"{written.value} : {type_}") if isinstance(written, ir.StringAttr) else written
    if ir.type_of(value) is not type_ and not (isinstance(value, ir.ArrayAttr) and isinstance(type_, ir.ComplexType)):
        raise step.error(f"expects a padding value of type '{type_}', got {written}")
    return value


@on_each("structured.pad", Structured)
def _pad(op: Structured, step: Step, schedule: Schedule) -> Made:
    loops = step.padding_dimensions
    multiples = _constants(step, _sizes(step, schedule, op, step.static_pad_to_multiple_of, step.pad_to_multiple_of))
    if len(multiples) not in (0, len(loops)):
        raise step.error("needs a multiple for each padded dimension")
    pairs = zip(step.padding_values, op.operand_types, strict=False)
    return transforms.pad(
        op,
        dict(zip(loops, multiples or [1] * len(loops), strict=True)),
        schedule.rewriter,
        [_padding_value(value, element_of(type_), step) for value, type_ in pairs],
        nofold=[number for number, flag in enumerate(step.nofold_flags) if flag],
        copy_back=step.copy_back_op,
        allow_dynamic=step.use_prescribed_tensor_shapes,
    )


@on_each("structured.promote", Structured)
def _promote(op: Structured, step: Step, schedule: Schedule) -> Made:
    flags = [*step.use_full_tile_buffers, *[step.use_full_tiles_by_default] * len(op.uses)]
    if step.mapping is not None:
        raise step.error("cannot promote into the memory of a device")
    transforms.promote(
        op,
        schedule.rewriter,
        step.operands_to_promote or None,
        full_tiles=[number for number, is_full in enumerate(flags) if is_full],
        exact_sizes=step.use_original_subview_size,
        alignment=step.alignment,
        on_stack=step.use_alloca,
        memory_space=step.memory_space,
    )
    return [op]


@on_each("structured.convert_conv2d_to_img2col", Structured)
def _img2col(op: Structured, step: Step, schedule: Schedule) -> Made:
    made = transforms.img2col(op, schedule.rewriter)
    return [made.patches, made.result]


@on_each("structured.vectorize")
def _vectorize(op: ir.Operation, step: Step, schedule: Schedule) -> None:
    if not isinstance(op, Vectorizable):
        raise op.error("cannot be vectorized: it is not a structured op, a pad, a pack or an unpack")
    sizes = _constants(step, _sizes(step, schedule, op, step.static_vector_sizes, step.vector_sizes))
    masked = not step.assume_dynamic_dims_match_vec_sizes
    transforms.vectorize(op, schedule.rewriter, sizes, step.scalable_sizes, masked)


@on_each("structured.vectorize_children_and_apply_patterns")
def _vectorize_children(op: ir.Operation, step: Step, schedule: Schedule) -> Made:
    transforms.vectorize_all(
        op,
        schedule.listener,
        contractions=not step.disable_multi_reduction_to_contract_patterns,
        plain_maps=not step.disable_transfer_permutation_map_lowering_patterns,
    )
    return [op]


@on_each("structured.hoist_redundant_vector_transfers")
def _hoist_transfers(op: ir.Operation, step: Step, schedule: Schedule) -> Made:
    hoist_transfers(op, schedule.rewriter, assume_in_bounds=not step.verify_non_zero_trip)
    return [op]
