"""Patterns for `scf.while`."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.scf.conditionals import If
from refold.dialects.scf.loops import Condition, While
from refold.dialects.scf.rules.bodies import only_terminates


@ir.canonical_pattern
def assume_condition_in_body(op: While, rw: ir.Rewriter) -> None:
    """The second region runs only if the condition held."""
    end = op.before.entry.terminator
    condition, true = end.operand(0), None
    if condition.has_one_use():
        return
    for value, argument in zip(end.operands[1:], op.after.arguments, strict=True):
        if value is condition and argument.has_uses():
            true = true or rw.value(arith.Constant.of(1, ir.i1))
            rw.replace_uses(argument, true)


@ir.canonical_pattern
def decide_repeated_comparison(op: While, rw: ir.Rewriter) -> None:
    """The second region makes the comparison that let it run, or the opposite one."""
    condition, *passed = op.before.entry.terminator.operands
    test = condition.defining_op
    if not isinstance(test, arith.CmpI):
        return
    compared = test.operands
    for value, argument in zip(passed, op.after.arguments, strict=True):
        if value in compared:
            for use in argument.uses:
                again = use.owner
                if isinstance(again, arith.CmpI) and not again.is_erased:
                    _decide_comparison(again, use.index, value, test, rw)


def _decide_comparison(again: arith.CmpI, side: int, value: ir.Value, test: arith.CmpI, rw: ir.Rewriter) -> None:
    """`test` holds, and the operand of `again` on `side` equals `value`."""
    same_operands = test.operand(side) is value and test.operand(1 - side) is again.operand(1 - side)
    if same_operands and again.predicate in (test.predicate, test.predicate.negated):
        truth = arith.Constant.of(again.predicate is test.predicate, ir.i1)
        rw.replace(again, rw.insert(truth.at(again.location)))


@ir.canonical_pattern
def pass_arguments_in_order(op: While, rw: ir.Rewriter) -> None:
    """If the first region passes on its own arguments in another order, the results are permuted instead."""
    before = op.before.entry
    condition, *passed = before.terminator.operands
    if passed == before.arguments or len(passed) != len(before.arguments) or set(passed) != set(before.arguments):
        return
    order = [value.index for value in passed]
    rw.replace(before.terminator, Condition(condition, before.arguments))
    loop = rw.insert(While.build(op.inits, before.argument_types, op.location))
    rw.inline_block(before, loop.before.entry, loop.before.arguments)
    rw.inline_block(op.after.entry, loop.after.entry, [loop.after.arguments[index] for index in order])
    rw.replace(op, [loop.results[index] for index in order])


@ir.canonical_pattern
def move_if_into_body(op: While, rw: ir.Rewriter) -> None:
    """What the first region does last, and only if the loop goes on, the second region can do first."""
    end = op.before.entry.terminator
    branch = end.previous
    if not isinstance(branch, If) or branch.condition is not end.operand(0) or not only_terminates(branch.else_block):
        return
    before, after, then_block = op.before.entry, op.after.entry, branch.then_block
    # Which result of the `if` each argument receives must be noted before any of its uses is replaced.
    received = {
        argument: value.index
        for argument, value in zip(after.arguments, end.operands[1:], strict=True)
        if value.defining_op is branch
    }
    for result in branch.results:
        rw.replace_uses(result, branch.else_region.entry.terminator.operand(result.index))
    captures = [
        use for inner in branch.then_region.walk_post_order() for use in inner.uses if use.value.block is before
    ]
    captured = list(dict.fromkeys(use.value for use in captures))
    types = [*op.result_types, *[value.type for value in captured]]
    loop = rw.insert(While(op.inits, types, op.before.take_blocks(), op.after.take_blocks()))
    arguments = {value: after.add_argument(value.type, op.location) for value in captured}
    rw.update(end, args=[*end.operands[1:], *captured])
    for use in captures:
        rw.set_operand(use, arguments[use.value])
    for argument, index in received.items():
        rw.replace_uses(argument, then_block.terminator.operand(index))
    rw.erase(then_block.terminator)
    rw.inline_block(then_block, after.ops[0])
    rw.erase(branch)
    rw.replace(op, loop.results[: len(op.results)])
