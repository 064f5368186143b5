"""Patterns for `scf.for`."""

from collections.abc import Callable

import refold.extend as ir
from refold.dialects.scf.loops import For
from refold.dialects.scf.rules.bodies import only_terminates, replace_results, replace_terminator, replace_with_body


@ir.canonical_pattern
def remove_trivial_loop(op: For, rw: ir.Rewriter) -> None:
    """One that runs never or once, or that only yields values from outside."""
    count = op.trip_count()
    if count is None:
        return
    body = op.region.entry
    if count == 0:
        replace_results(op, op.init_args, rw)
    elif count == 1:
        replace_with_body(op, body, rw, [op.lower_bound, *op.init_args])
    elif only_terminates(body) and all(value.block is not body for value in body.terminator.operands):
        replace_results(op, body.terminator.operands, rw)


@ir.canonical_pattern
def carry_tensor_before_cast(op: For, rw: ir.Rewriter) -> None:
    """Moves a cast that forgets sizes of an initial value into the body, and to the result."""
    for result in op.results:
        if isinstance(result.type, ir.RankedTensorType) and result.has_one_use():
            from refold.dialects import tensor  # slow to import, and needed only by programs that have tensors

            precise = tensor.before_vague_cast(op.init_args[result.index])
            if precise is not None and precise.type is not result.type:
                _carry_instead(op, result.index, precise, tensor.Cast, rw)
                return


def _carry_instead(
    op: For, index: int, initial: ir.Value, cast: Callable[[ir.Value, ir.Type], ir.Expr], rw: ir.Rewriter
) -> None:
    """Start a carried value from `initial`. Casts keep the old type for the body and the result."""
    old_type, init_args = op.results[index].type, list(op.init_args)
    init_args[index] = initial
    loop = For.build(op.lower_bound, op.upper_bound, op.step, init_args, op.unsigned_cmp, op.location)
    rw.insert(loop.set_attributes(op.attributes))
    arguments: list[ir.Value] = list(loop.body.arguments)
    rw.position_at_end(loop.body)
    arguments[index + 1] = rw.value(cast(arguments[index + 1], old_type))
    rw.inline_block(op.body, loop.body, arguments)
    yielded = list(loop.body.terminator.operands)
    rw.position_before(loop.body.terminator)
    yielded[index] = rw.value(cast(yielded[index], initial.type))
    replace_terminator(loop.body, yielded, rw)
    results = list(loop.results)
    rw.position_after(loop)
    results[index] = rw.value(cast(results[index], old_type))
    rw.replace(op, results)
