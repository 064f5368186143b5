"""Copying and moving the bodies of sequential loops, whichever dialect counts for them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import refold.extend as ir

AnyLoop = TypeVar("AnyLoop", bound=ir.Loop)

MOST_UNROLLED_OPS = 1_000_000


def require_unrollable(loop: ir.Loop, copies: int) -> None:
    """Refuse a number of copies that makes no sense, or more code than can be held."""
    if copies < 1:
        raise loop.error(f"cannot be unrolled by {copies}: the factor must be positive")
    if copies > 1 and copies * len(loop.regions[0].walk()) > MOST_UNROLLED_OPS:
        raise loop.error(f"cannot be unrolled {copies} times: that would take more than {MOST_UNROLLED_OPS:,} ops")


def continue_in_copy(loop: AnyLoop, rw: ir.Rewriter) -> AnyLoop:
    """Put a copy of `loop` after it, which starts from its results and takes their uses."""
    copy = ir.clone(loop)
    rw.position_after(loop)
    rw.insert(copy)
    for result, carried in zip(loop.results, copy.carried_values(), strict=True):
        rw.replace_uses(result, copy.results[result.index])
        rw.set_operand(carried.initial, result)
    return copy


def repeat_body(loop: ir.Loop, copies: int, counter_in: Callable[[int], ir.ValueLike], rw: ir.Rewriter) -> None:
    """Make the body run `copies` times over. `counter_in(n)` is the induction variable in copy `n`, from 1 on."""
    body = loop.regions[0].entry
    counter, *arguments = body.arguments
    *ops, end = body.ops
    yielded, is_counted = list(end.operands), counter.has_uses()
    latest = yielded
    rw.position_before(end)
    rw.location = loop.location
    for number in range(1, copies):
        mapping: dict[ir.Value, ir.Value] = dict(zip(arguments, latest, strict=True))
        if is_counted:
            mapping[counter] = rw.value(counter_in(number))
        for op in ops:
            rw.insert(ir.clone(op, mapping))
        latest = [mapping.get(value, value) for value in yielded]
    for use, value in zip(end.uses, latest, strict=True):
        rw.set_operand(use, value)


def replace_with_iteration(loop: ir.Loop, counter: ir.ValueLike, rw: ir.Rewriter) -> None:
    """Replace a loop that runs once with its body. A new `counter` is inserted only if it is used."""
    body = loop.regions[0].entry
    rw.position_before(loop)
    rw.location = loop.location
    if body.arguments[0].has_uses():
        rw.replace_uses(body.arguments[0], counter)
    for carried in loop.carried_values():
        rw.replace_uses(carried.argument, carried.initial.value)
    *ops, end = body.ops
    for op in ops:
        rw.move_before(op, loop)
    rw.replace(loop, list(end.operands))


def move_body(source: ir.Block, target: ir.Block, arguments: Sequence[ir.ValueLike], rw: ir.Rewriter) -> None:
    """Move all but the terminator of `source` before that of `target`, with `arguments` for its first ones."""
    for old, new in zip(source.arguments, arguments, strict=False):
        rw.replace_uses(old, new)
    for op in source.ops[:-1]:
        rw.move_before(op, target.terminator)
