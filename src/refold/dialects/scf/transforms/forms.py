"""Turning one kind of loop into another."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common.loop_bodies import move_body
from refold.dialects.scf.base import Yield
from refold.dialects.scf.forall import Forall
from refold.dialects.scf.loops import Condition, For, While
from refold.dialects.scf.parallel import Parallel


def _bounds_as_values(loop: Forall, rw: ir.Rewriter) -> list[list[ir.Value]]:
    """The lower bounds, the upper bounds and the steps."""
    rw.position_before(loop)
    rw.location = loop.location
    columns = [[dimension[part] for dimension in loop.dimensions] for part in range(3)]
    return [[rw.value(arith.Constant.of(n)) if isinstance(n, int) else n for n in column] for column in columns]


def forall_to_for(loop: Forall, rw: ir.Rewriter) -> list[For]:
    """Replace the loop with a nest of sequential ones, outermost first. They carry the shared outputs."""
    if any(op.name != "tensor.parallel_insert_slice" for op in loop.combining_ops):
        raise loop.error("cannot become sequential: its results are not made of slices")
    nest: list[For] = []
    carried: Sequence[ir.Value] = list(loop.shared_outs)
    for lower, upper, step in zip(*_bounds_as_values(loop, rw), strict=True):
        inner = rw.insert(For.build(lower, upper, step, carried, location=loop.location))
        if nest and carried:
            rw.insert(Yield(inner.results))
        nest.append(inner)
        carried = inner.iter_args
        rw.position_at_start(inner.body)
    for counter, inner in zip(loop.induction_variables, nest, strict=True):
        rw.replace_uses(counter, inner.induction_variable)
    assert rw.block is not None
    for op in loop.body.ops[:-1]:
        rw.move(op, rw.block, rw.before)
    updated = _inserted_in_turn(loop, carried, rw)
    for shared, value in zip(loop.output_args, carried, strict=True):
        rw.replace_uses(shared, value)
    if nest and updated:
        rw.insert(Yield(updated))
    rw.replace(loop, nest[0].results if nest else updated)
    return nest


def _inserted_in_turn(loop: Forall, carried: Sequence[ir.Value], rw: ir.Rewriter) -> list[ir.Value]:
    updated = list(carried)
    for op in loop.combining_ops:
        from refold.dialects import tensor

        assert isinstance(op, tensor.ParallelInsertSlice)
        position = op.dest.index - loop.rank
        updated[position] = rw.value(tensor.InsertSlice.of(op.source, updated[position], op.window))
    return updated


def forall_to_parallel(loop: Forall, rw: ir.Rewriter) -> Parallel:
    """Replace a loop over buffers with an `scf.parallel`, which keeps its `mapping`."""
    if loop.results or not loop.rank:
        raise loop.error("cannot become 'scf.parallel': that needs a dimension, and no shared outputs")
    lower, upper, step = _bounds_as_values(loop, rw)
    parallel = Parallel.build(lower, upper, step, location=loop.location)
    rw.insert(parallel.set_attributes({"mapping": loop.all_attributes().get("mapping")}))
    move_body(loop.body, parallel.body, parallel.induction_variables, rw)
    rw.erase(loop)
    return parallel


def for_to_while(loop: For, rw: ir.Rewriter) -> While:
    """Replace the loop with an `scf.while` that carries the counter first."""
    rw.position_before(loop)
    rw.location = loop.location
    general = While.build([loop.lower_bound, *loop.init_args], loop.body.argument_types, loop.location)
    rw.insert(general.set_attributes(loop.attributes))
    before, after = general.before.entry, general.after.entry
    rw.position_at_end(before)
    below = arith.CmpIPredicate.ult if loop.unsigned_cmp else arith.CmpIPredicate.slt
    rw.insert(Condition(arith.CmpI(below, before.arguments[0], loop.upper_bound), before.arguments))
    rw.position_at_end(after)
    following = rw.value(arith.AddI(after.arguments[0], loop.step))
    rw.insert(Yield([following, *loop.body.terminator.operands]))
    move_body(loop.body, after, after.arguments, rw)
    rw.replace(loop, general.results[1:])
    return general
