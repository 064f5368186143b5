"""Turning `affine.for` into `affine.parallel`."""

import refold.extend as ir
from refold.dialects.affine.control import Yield
from refold.dialects.affine.loop import For
from refold.dialects.affine.parallel import Parallel
from refold.dialects.affine.transforms.accesses import accesses_in
from refold.dialects.arith import AtomicRMWKind, Overflow
from refold.dialects.common.loop_bodies import move_body

_LATER = ir.Distances.forward([0])
_REDUCTIONS = {
    f"arith.{kind.name}{'i' if kind.name[:4] in ('maxs', 'maxu', 'mins', 'minu') else ''}": kind
    for kind in AtomicRMWKind
}


def carried_dependence(loop: For, aliasing: ir.Aliasing | None = None) -> ir.Dependence | None:
    """A dependence through memory between two iterations of the loop, if there is one."""
    aliasing = aliasing or ir.Aliasing(loop)
    accesses = accesses_in(loop, aliasing)
    return ir.find_dependence(accesses, accesses, aliasing, _LATER)


def _reduction(carried: ir.Carried) -> ir.Operation | None:
    """The op that combines the carried value with something, if it has no other use."""
    assert carried.yielded is not None
    op = carried.yielded.value.defining_op
    if op is None or op.name not in _REDUCTIONS or isinstance(carried.argument.type, ir.ShapedType | ir.IndexType):
        return None
    return (
        op
        if carried.argument.users == [op] and carried.argument.has_one_use() and op.results[0].has_one_use()
        else None
    )


def parallelize(loop: For, rw: ir.Rewriter, aliasing: ir.Aliasing | None = None, reductions: bool = False) -> Parallel:
    """Replace the loop with a parallel one. With `reductions` it may carry sums and the like, which are reordered."""
    combiners = [op for each in loop.carried_values() if (op := _reduction(each))] if reductions else []
    if len(combiners) != len(loop.results) or loop.step < 1:
        raise loop.error("cannot be made parallel: it carries values from one iteration to the next")
    if dependence := carried_dependence(loop, aliasing):
        raise dependence.forbids(loop, "made parallel")
    (lower, lower_operands), (upper, upper_operands) = loop.lower_bound, loop.upper_bound
    kinds = tuple(_REDUCTIONS[op.name] for op in combiners)
    bounds = lower, (len(lower.results),), upper, (len(upper.results),), [*lower_operands, *upper_operands]
    rw.position_before(loop)
    if not combiners:
        parallel = rw.insert(Parallel(*bounds, (loop.step,), (), (), loop.region.take_blocks()).at(loop.location))
        rw.erase(loop)
        return parallel
    body = ir.Block([ir.index], loop.location)
    body.append(Yield().at(loop.location))
    parallel = rw.insert(Parallel(*bounds, (loop.step,), kinds, loop.result_types, ir.Region(body)).at(loop.location))
    move_body(loop.body, body, body.arguments, rw)
    terms = []
    for op, carried, total in zip(combiners, loop.carried_values(), parallel.results, strict=True):
        terms.append(op.operand(op.operand(0) is carried.argument))
        rw.move_before(op, loop)
        op.set_operands([carried.initial.value, total])
        if "overflow" in op.definition.fields_by_name:  # the partial sums are others now
            rw.update(op, overflow=Overflow(0))
        rw.modified(op)
    rw.update(body.terminator, values=terms)
    rw.replace(loop, [op.results[0] for op in combiners])
    return parallel
