"""Moving reshapes out of the way of fusion, by giving the ops beside them the higher rank."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import affine, tensor
from refold.dialects.linalg.base import shape_of
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.primitives import Transpose
from refold.dialects.linalg.sizes import index_value, loop_sizes, size_of, sizes_of
from refold.dialects.linalg.structured import Index, Structured
from refold.dialects.linalg.table import Copy, Fill
from refold.extend import MixedIndex, Reassociation


def is_only_use(use: ir.Use) -> bool:
    """Whether the op that defines the operand has no other use, of any result."""
    producer = use.value.defining_op
    return producer is not None and all(
        result.has_one_use() if result is use.value else not result.has_uses() for result in producer.results
    )


def _can_split(op: Structured, use: ir.Use, groups: Reassociation, shape: Sequence[int]) -> bool:
    """Whether every operand can be expanded as this one is to `shape`."""
    maps = op.indexing_maps
    if not op.is_on_tensors or not groups or not all(map_.is_projected_permutation() for map_ in maps):
        return False
    sizes: dict[ir.AffineExpr, int] = dict(zip(ir.affine_dims(op.loop_count), op.static_loop_sizes, strict=True))
    sizes |= zip(maps[use.index].results, ir.collapsed_shape(shape, groups), strict=True)
    return all(
        tuple(sizes[loop] for loop in map_.results) == shape_of(type_)
        for map_, type_ in zip(maps, op.operand_types, strict=True)
    )


def split_loops(
    op: Structured, rw: ir.Rewriter, use: ir.Use, groups: Reassociation, sizes: Sequence[MixedIndex]
) -> Structured:
    """Replace `op` with one that has a loop for each of `sizes`, into which `groups` split the dimensions of `use`."""
    maps, parts = op.indexing_maps, [[size] for size in loop_sizes(rw, op)]
    for loop, group in zip(_loops(maps[use.index]), groups, strict=True):
        parts[loop] = [sizes[dim] for dim in group]
    new_loops = ir.groups_of(list(map(len, parts)))
    iterators = [kind for kind, part in zip(op.iterator_types, parts, strict=True) for _ in part]
    new_maps = [
        ir.AffineMap.projection(len(iterators), [n for loop in _loops(m) for n in new_loops[loop]]) for m in maps
    ]
    regroupings = [ir.groups_of([len(parts[loop]) for loop in _loops(map_)]) for map_ in maps]

    values: list[ir.Value] = []
    for value, map_, own in zip(op.operands, maps, regroupings, strict=True):
        wanted = [size for loop in _loops(map_) for size in parts[loop]]
        collapse = value.defining_op
        if len(values) == use.index < len(op.inputs) and isinstance(collapse, tensor.CollapseShape):
            value = collapse.src
        elif isinstance(value.type, ir.RankedTensorType) and len(wanted) > len(own):
            value = rw.value(
                tensor.ExpandShape.of(value, own, value.type.replace(shape=ir.static_part(wanted)), wanted)
            )
        values.append(value)
    inputs, outputs = values[: len(op.inputs)], values[len(op.inputs) :]

    new: Structured
    if isinstance(op, Transpose):
        order = [new_maps[0].results.index(loop) for loop in new_maps[1].results]
        new = Transpose.build(inputs[0], outputs[0], order, op.location)
    elif isinstance(op, Fill | Copy):
        new = type(op).build(inputs, outputs, op.location).set_attributes(op.all_attributes())
        new.set_regions([op.region.take_blocks()])
    else:
        _rejoin_indices(op, rw, new_loops, parts)
        new = Generic.build(inputs, outputs, op.regions[0].take_blocks(), new_maps, iterators, op.location)
    pairs = zip(rw.insert(new).results, regroupings[len(inputs) :], op.result_types, strict=True)
    rw.replace(op, [value if value.type is old else tensor.CollapseShape(value, own, old) for value, own, old in pairs])
    return new


def _loops(map_: ir.AffineMap) -> list[int]:
    return [loop for loop in map_.dim_positions if loop is not None]


def _rejoin_indices(op: Structured, rw: ir.Rewriter, new_loops: Reassociation, parts: list[list[MixedIndex]]) -> None:
    (inner, outer), (size,) = ir.affine_dims(2), ir.affine_symbols(1)
    for query in op.index_ops:
        with rw.keep_position():
            rw.position_after(query)
            first, *others = new_loops[query.dim]
            digits = [rw.value(Index(loop)) for loop in others]
            index: MixedIndex = rw.value(Index(first))
            for digit, base in zip(digits, parts[query.dim][1:], strict=True):
                index = affine.composed_apply(rw, ir.AffineMap.of(inner + outer * size), [digit, index, base])
            rw.replace(query, index_value(rw, index))


@ir.pattern
def split_for_collapsed_input(op: Structured, rw: ir.Rewriter) -> None:
    for use in op.uses[: len(op.inputs)]:
        collapse = use.value.defining_op
        if not isinstance(collapse, tensor.CollapseShape) or not is_only_use(use):
            continue
        if _can_split(op, use, collapse.reassociation, collapse.src.type.shape):
            split_loops(op, rw, use, collapse.reassociation, sizes_of(rw, collapse.src))
            return


def _needed_before(op: ir.Operation, values: Sequence[ir.Value]) -> list[ir.Operation] | None:
    """The ops that must move for `values` to be available at `op`, in their order; None if they cannot."""
    block, late, pending = op.parent, set(), list(values)
    assert block is not None
    while pending:
        value = pending.pop()
        step = value.defining_op
        if ir.Dominance().is_available(value, op) or step in late:
            continue
        if step is None or step is op or step.parent is not block or step.regions or not ir.is_effect_free(step):
            return None
        late.add(step)
        pending += step.operands
    return [step for step in block.ops if step in late] if late else []


@ir.pattern
def split_for_expanded_result(op: tensor.ExpandShape, rw: ir.Rewriter) -> None:
    producer, number = op.src.defining_op, op.src.index
    if not isinstance(producer, Structured) or not is_only_use(op.uses[0]):
        return
    use, sizes = producer.destinations[number], op.mixed_output_shape
    if not _can_split(producer, use, op.reassociation, ir.static_part(sizes)):
        return
    if (late := _needed_before(producer, op.output_shape)) is None:
        rw.decline("the new sizes are not known before the producer")
        return
    for step in late:
        rw.move_before(step, producer)
    rw.position_before(producer)
    new = split_loops(producer, rw, use, op.reassociation, sizes)
    rw.replace(op, tensor.cast_to(new.results[number], op.type))


def _spread(amounts: Sequence[MixedIndex], groups: Reassociation) -> list[MixedIndex] | None:
    """The padding of each dimension at the higher rank; None if a dimension that is split has any."""
    if any(len(group) != 1 and ir.constant_index(amount) != 0 for amount, group in zip(amounts, groups, strict=True)):
        return None
    return [amount if len(group) == 1 else 0 for amount, group in zip(amounts, groups, strict=True) for _ in group]


def pad_like(
    model: tensor.Pad, source: ir.Value, low: Sequence[MixedIndex], high: Sequence[MixedIndex], type_: ir.Type
) -> tensor.Pad:
    """A new pad with the `uniform_padding` of `model`, in any rank."""
    value, body = model.uniform_padding, ir.Block([ir.index] * len(low), model.location)
    assert value is not None
    if value.defining_op is not None and value.region is model.region:
        value = ir.clone(value.defining_op).results[0]
    ir.Builder(body, model.location).insert(tensor.Yield(value))
    (lows, static_low), (highs, static_high) = ir.split_indices(low), ir.split_indices(high)
    return tensor.Pad(source, lows, highs, static_low, static_high, type_, ir.Region(body), model.nofold)


@ir.pattern
def pad_before_collapse(op: tensor.Pad, rw: ir.Rewriter) -> None:
    collapse = op.source.defining_op
    if not isinstance(collapse, tensor.CollapseShape) or not op.source.has_one_use() or op.uniform_padding is None:
        return
    groups, shape = collapse.reassociation, list(collapse.src.type.shape)
    low, high = _spread(op.mixed_low, groups), _spread(op.mixed_high, groups)
    if low is None or high is None or not groups:
        return
    for group, size in zip(groups, op.result.type.shape, strict=True):
        if len(group) == 1:
            shape[group[0]] = size
    if ir.collapsed_shape(shape, groups) == op.result.type.shape:
        padded = pad_like(op, collapse.src, low, high, op.result.type.replace(shape=tuple(shape)))
        rw.replace(op, tensor.CollapseShape(padded, groups, op.type))


@ir.pattern
def expand_before_pad(op: tensor.ExpandShape, rw: ir.Rewriter) -> None:
    pad, groups = op.src.defining_op, op.reassociation
    if not isinstance(pad, tensor.Pad) or not op.src.has_one_use() or pad.uniform_padding is None:
        return
    low, high = _spread(pad.mixed_low, groups), _spread(pad.mixed_high, groups)
    if low is None or high is None or not groups:
        return
    sizes, source = op.mixed_output_shape, pad.source
    if any(len(group) > 1 and source.type.shape[n] != op.src.type.shape[n] for n, group in enumerate(groups)):
        return
    for dim, group in enumerate(groups):
        if len(group) == 1:
            sizes[group[0]] = size_of(rw, source, dim)
    expanded = tensor.ExpandShape.of(source, groups, source.type.replace(shape=ir.static_part(sizes)), sizes)
    rw.replace(op, pad_like(pad, expanded.result, low, high, op.type))


@ir.pattern
def expand_before_collapse(op: tensor.ExpandShape, rw: ir.Rewriter) -> None:
    """Two reshapes that regroup different dimensions can change places."""
    collapse = op.src.defining_op
    if not isinstance(collapse, tensor.CollapseShape) or not op.reassociation:
        return
    source, wanted = collapse.src, op.mixed_output_shape
    pairs = list(zip(collapse.reassociation, op.reassociation, strict=True))
    for joined, split in pairs:
        before, after = [source.type.shape[dim] for dim in joined], [op.result.type.shape[dim] for dim in split]
        if min(len(joined), len(split)) > 1 and (before != after or before.count(ir.DYNAMIC) > 1):
            return
    sizes: list[MixedIndex] = []
    splits: list[int] = []
    joins: list[int] = []
    for joined, split in pairs:
        if len(joined) > 1:
            sizes += [size_of(rw, source, dim) for dim in joined]
            splits += [1] * len(joined)
            joins += [len(joined)] if len(split) == 1 else [1] * len(split)
        else:
            sizes += [wanted[dim] for dim in split]
            splits.append(len(split))
            joins += [1] * len(split)
    type_ = op.result.type.replace(shape=ir.static_part(sizes))
    expanded = (
        source
        if len(sizes) == len(splits)
        else tensor.ExpandShape.of(source, ir.groups_of(splits), type_, sizes).result
    )
    if len(sizes) > len(joins):
        groups = ir.groups_of(joins)
        expanded = tensor.CollapseShape(
            expanded, groups, type_.replace(shape=ir.collapsed_shape(type_.shape, groups))
        ).result
    rw.replace(op, tensor.cast_to(expanded, op.type))


PATTERNS = [
    split_for_expanded_result,
    pad_before_collapse,
    expand_before_pad,
    split_for_collapsed_input,
    expand_before_collapse,
]
