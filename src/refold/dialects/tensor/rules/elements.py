"""Taking an element from where it comes from."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.tensor.casts import Cast
from refold.dialects.tensor.creation import FromElements, Generate
from refold.dialects.tensor.elements import Extract
from refold.extend import effects_of, would_be_dead


@ir.canonical_pattern
def extract_of_cast(op: Extract, rw: ir.Rewriter) -> None:
    cast = op.tensor.defining_op
    if isinstance(cast, Cast) and cast.source.type.has_rank:
        rw.replace(op, Extract(cast.source, op.indices))


@ir.canonical_pattern
def extract_of_index_cast(op: Extract, rw: ir.Rewriter) -> None:
    cast = op.tensor.defining_op
    if isinstance(cast, arith.IndexCast) and isinstance(cast.operand(0).type, ir.RankedTensorType):
        rw.replace(op, arith.IndexCast(Extract(cast.operand(0), op.indices), op.type))


@ir.canonical_pattern
def extract_of_generate(op: Extract, rw: ir.Rewriter) -> None:
    generate = op.tensor.defining_op
    if not isinstance(generate, Generate) or generate.contains(op) or not _computes_the_same_at(generate, op):
        return
    copies: dict[ir.Value, ir.Value] = dict(zip(generate.body.arguments, op.indices, strict=True))
    for inner in generate.body.ops[:-1]:
        rw.insert(ir.clone(inner, copies))
    rw.replace(op, copies.get(generate.yielded, generate.yielded))


def _computes_the_same_at(generate: Generate, op: ir.Operation) -> bool:
    """Whether the body may run again at `op`: it writes nothing, and nothing on the way changes what it reads."""
    if ir.is_effect_free(generate):
        return True
    if not would_be_dead(generate) or op.parent is not generate.parent or not generate.is_before(op):
        return False
    between = generate.next
    while between is not None and between is not op:
        effects = effects_of(between)
        if effects is None or any(effect.kind in ("write", "free") for effect in effects):
            return False
        between = between.next
    return True


@ir.canonical_pattern
def gather_complex_constants(op: FromElements, rw: ir.Rewriter) -> None:
    """No op holds one complex constant, so an `extract` of one cannot fold by itself."""
    if not isinstance(op.result.type.element_type, ir.ComplexType):
        return
    extracts = (value.defining_op for value in op.elements)
    folded = [extract.fold() for extract in extracts if isinstance(extract, Extract)]
    numbers = [number for number in folded if isinstance(number, ir.ArrayAttr)]
    if len(numbers) == len(op.uses):
        rw.replace(op, arith.Constant(ir.DenseElementsAttr.of(op.result.type, numbers)))
