"""Computing the elements of a tensor in the body of the op that reads them."""

import refold.extend as ir
from refold.dialects import affine, arith, tensor
from refold.dialects.linalg.generic import Generic
from refold.dialects.linalg.rules import movements, packing, sizes
from refold.dialects.linalg.structured import Index, Structured, Yield
from refold.dialects.linalg.transforms import expansion, operands


def fuse_elementwise(use: ir.Use, rw: ir.Rewriter) -> Generic | None:
    """Replace the `linalg.generic` that has this input with one that also runs the body of the input's producer.

    The producer stays for its other users. Gives None, and tells `rw` why, if the two cannot be fused.
    """
    producer, consumer = use.value.defining_op, use.owner
    if not isinstance(producer, Generic) or not isinstance(consumer, Generic) or use.index >= len(consumer.inputs):
        rw.decline("the operand is not an input of one linalg.generic and a result of another")
        return None
    count, own_maps, maps = len(producer.inputs), producer.indexing_maps, consumer.indexing_maps
    written = own_maps[count + use.value.index]
    if not producer.is_all_parallel or not written.is_permutation or not ir.is_effect_free(producer):
        rw.decline("the producer does not compute each element on its own, without effects")
        return None
    if any(producer.reads(own) and not own_maps[own.index].is_permutation for own in producer.destinations):
        rw.decline("the producer carries a value from one iteration to the next")
        return None
    to_producer = written.inverse_with_broadcasts().compose(maps[use.index])
    brought = [map_.compose(to_producer) for map_ in own_maps]
    others = [*maps[: use.index], *maps[use.index + 1 :]]

    # An output of the producer comes along if its old elements or its sizes matter.
    along = [own.index for own in producer.destinations if producer.reads(own)]
    if not operands.bound_all_loops([*others, *(brought[n] for n in (*range(count), *along))], consumer.loop_count):
        if not consumer.is_all_parallel:
            rw.decline("only the operand gives the size of a loop of the reduction")
            return None
        along = sorted({*along, count + use.value.index})
    # If the consumer came to an element twice, it would the second time see the new element and not the old.
    is_once = to_producer.is_permutation
    new_inputs, new_outputs = [*range(count), *(() if is_once else along)], along if is_once else []

    def spliced(own: list[ir.Value], theirs: list[ir.Value]) -> list[ir.Value]:
        split = len(consumer.inputs)
        inputs = [*theirs[: use.index], *(own[n] for n in new_inputs), *theirs[use.index + 1 : split]]
        return [*inputs, *(own[n] for n in new_outputs), *theirs[split:]]

    values = spliced(producer.operands, consumer.operands)
    old_elements = spliced(list(producer.body.arguments), list(consumer.body.arguments))
    fused_maps = [(brought if element.block is producer.body else maps)[element.index] for element in old_elements]
    split = len(values) - len(consumer.outputs) - len(new_outputs)
    with rw.keep_position():
        rw.position_before(consumer)
        rw.location = ir.fuse([consumer.location, producer.location])
        fused = Generic.build(values[:split], values[split:], None, fused_maps, consumer.iterator_types, rw.location)
        rw.position_at_end(rw.insert(fused).body)
        mapping: dict[ir.Value, ir.Value] = dict(zip(old_elements, fused.body.arguments, strict=True))
        produced = _inline_producer(producer, rw, mapping, to_producer)
        mapping[consumer.body.arguments[use.index]] = produced[use.value.index]
        yielded = _clone_steps(consumer, rw, mapping)
        rw.insert(Yield([*(produced[n - count] for n in new_outputs), *yielded]))
    rw.replace(consumer, fused.results[len(new_outputs) :])
    return fused


def _inline_producer(
    producer: Generic, rw: ir.Rewriter, mapping: dict[ir.Value, ir.Value], to_producer: ir.AffineMap
) -> list[ir.Value]:
    if queries := producer.index_ops:
        indices = [rw.value(Index(loop)) for loop in range(to_producer.num_dims)]
        for query in queries:
            index = affine.Apply(to_producer.with_results([to_producer.results[query.dim]]), indices)
            mapping[query.result] = rw.value(index)
    return _clone_steps(producer, rw, mapping)


def _clone_steps(op: Generic, rw: ir.Rewriter, mapping: dict[ir.Value, ir.Value]) -> list[ir.Value]:
    """Insert copies of the ops of a body that `mapping` does not yet stand for, and give what they yield."""
    for step in op.body.ops[:-1]:
        if not step.results or step.results[0] not in mapping:
            rw.insert(ir.clone(step, mapping))
    return [mapping.get(value, value) for value in op.yielded]


@ir.pattern
def fuse_producer(op: Generic, rw: ir.Rewriter) -> None:
    for use in op.uses[: len(op.inputs)]:
        producer = use.value.defining_op
        if isinstance(producer, Generic) and expansion.is_only_use(use) and fuse_elementwise(use, rw):
            rw.erase(producer)
            return


def _transposed(source: ir.DenseElementsAttr, axes: list[int], type_: ir.ShapedType) -> ir.DenseElementsAttr:
    import numpy as np

    elements = np.frombuffer(source.data, f"V{len(source.data) // type_.element_count}") if source.data else np.empty(0)
    return ir.DenseElementsAttr(type_, elements.reshape(source.type.shape).transpose(axes).tobytes())


@ir.pattern
def transpose_constant(op: Structured, rw: ir.Rewriter) -> None:
    source = ir.constant_attribute(op.operand(0)) if len(op.uses) == 2 and len(op.results) == 1 else None
    if not isinstance(source, ir.DenseElementsAttr) or not op.operand(0).has_one_use():
        return
    (read, written), type_ = op.indexing_maps, op.outputs[0].type
    if not (read.is_permutation and written.is_permutation and type_.has_static_shape and op.is_all_parallel):
        return
    is_number = isinstance(type_.element_type, ir.IntegerType | ir.FloatType)
    if not is_number or op.body.first is not op.body.last or op.yielded[0] is not op.body.arguments[0]:
        return
    if source.is_splat:
        rw.replace(op, arith.Constant(source.reshape(type_)))
        return
    rw.replace(op, arith.Constant(_transposed(source, [read.results.index(loop) for loop in written.results], type_)))


class FuseElementwiseOps(ir.Pass, name="linalg-fuse-elementwise-ops"):
    """Fuse elementwise ops on tensors into their only users, also across reshapes."""

    def run(self, op: ir.Operation) -> None:
        own = [
            fuse_producer,
            operands.read_filled_value,
            operands.inline_uniform_constant,
            operands.start_from_empty,
            operands.drop_needless_operands,
            operands.drop_unused_accumulation,
            *expansion.PATTERNS,
        ]
        tidying = [movements.erase_identity_generic, *sizes.PATTERNS, *packing.PATTERNS, transpose_constant]
        patterns = ir.with_canonical_patterns([*own, *tidying], affine.Apply, tensor.CollapseShape, tensor.ExpandShape)
        ir.apply_greedily(op, patterns, region_simplify="aggressive")
