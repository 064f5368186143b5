"""The canonicalizations of cf: deciding branches, and skipping blocks that only branch."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, ub
from refold.dialects.cf.ops import Assert, Br, Case, CondBr, Switch
from refold.dialects.common.known_conditions import propagate_condition

Target = tuple[ir.Block, Sequence[ir.Value]]


def _target(op: ir.Branch, index: int) -> Target:
    return op.successors[index], op.successor_operands(index)


def _jump(op: ir.Branch, index: int, rw: ir.Rewriter) -> None:
    rw.replace(op, Br(*_target(op, index)))


def _skip(op: ir.Branch, index: int) -> Target | None:
    """Where a successor leads, if all it does is branch."""
    block = op.successors[index]
    onward = block.first
    if not isinstance(onward, Br) or any(user is not onward for value in block.arguments for user in value.users):
        return None
    if _jumps_for_ever(block):
        return None
    passed: dict[ir.Value, ir.Value] = dict(zip(block.arguments, op.successor_operands(index), strict=True))
    return onward.dest, [passed.get(value, value) for value in onward.operands]


def _jumps_for_ever(block: ir.Block) -> bool:
    seen = set()
    while block not in seen:
        seen.add(block)
        if not isinstance(block.last, Br):
            return False
        block = block.last.dest
    return True


def _skip_all(op: ir.Branch) -> list[Target] | None:
    """The targets of `op` with `_skip` applied to each; None if that changes nothing."""
    skipped = [_skip(op, index) for index in range(len(op.successors))]
    return [target or _target(op, index) for index, target in enumerate(skipped)] if any(skipped) else None


def _only_way_in(op: ir.Operation) -> ir.Operation | None:
    """The terminator of another block from which the one edge into the block of `op` comes."""
    predecessor = None if op.parent is None else op.parent.single_predecessor
    return None if predecessor is None or predecessor is op.parent else predecessor.last


@ir.canonical_pattern
def drop_true_assertion(op: Assert, rw: ir.Rewriter) -> None:
    if ir.constant(op.arg) == 1:
        rw.erase(op)


@ir.canonical_pattern
def merge_with_only_predecessor(op: Br, rw: ir.Rewriter) -> None:
    block, dest, passed = op.parent, op.dest, op.operands
    if block is None or dest is block or dest.single_predecessor is not block:
        return
    # In an unreachable loop, the branch may pass arguments of the very block that would go.
    if not any(isinstance(value, ir.BlockArgument) and value.owner is dest for value in passed):
        rw.erase(op)
        rw.inline_block(dest, block, passed)


@ir.canonical_pattern
def skip_block_after_br(op: Br, rw: ir.Rewriter) -> None:
    if target := _skip(op, 0):
        rw.replace(op, Br(*target))


@ir.canonical_pattern
def decide_constant_cond_br(op: CondBr, rw: ir.Rewriter) -> None:
    if (truth := ir.constant(op.condition)) is not None:
        _jump(op, 0 if truth else 1, rw)


@ir.canonical_pattern
def skip_blocks_after_cond_br(op: CondBr, rw: ir.Rewriter) -> None:
    if targets := _skip_all(op):
        rw.replace(op, CondBr(op.condition, *targets[0], *targets[1], op.branch_weights or None))


@ir.canonical_pattern
def join_identical_successors(op: CondBr, rw: ir.Rewriter) -> None:
    """If the operands differ, and nothing else leads to the block, selects choose between them."""
    dest = op.true_dest
    if dest is op.false_dest and (op.true_dest_operands == op.false_dest_operands or len(dest.branches) == 1):
        pairs = zip(op.true_dest_operands, op.false_dest_operands, strict=True)
        rw.replace(op, Br(dest, [a if a is b else arith.Select(op.condition, a, b) for a, b in pairs]))


@ir.canonical_pattern
def decide_repeated_cond_br(op: CondBr, rw: ir.Rewriter) -> None:
    earlier = _only_way_in(op)
    if isinstance(earlier, CondBr) and earlier.condition is op.condition:
        _jump(op, 0 if earlier.true_dest is op.parent else 1, rw)


@ir.canonical_pattern
def propagate_branch_condition(op: CondBr, rw: ir.Rewriter) -> None:
    if not op.condition.has_one_use():
        sides = ((op.true_dest, True), (op.false_dest, False))
        for dest, truth in sides:
            if dest.single_predecessor is not None:
                propagate_condition(op, {dest: truth}, rw, nested=False)


@ir.canonical_pattern
def avoid_unreachable_successor(op: CondBr, rw: ir.Rewriter) -> None:
    if isinstance(op.true_dest.first, ub.Unreachable):
        _jump(op, 1, rw)
    elif isinstance(op.false_dest.first, ub.Unreachable):
        _jump(op, 0, rw)


def _keep_cases(op: Switch, kept: Sequence[Case], rw: ir.Rewriter) -> None:
    if len(kept) != len(op.case_destinations):
        rw.replace(op, Switch.build(op.flag, op.default_destination, op.default_operands, kept))


def _decide_switch(op: Switch, flag: int, rw: ir.Rewriter) -> None:
    _jump(op, next((index for index, case in enumerate(op.cases, 1) if case.value == flag), 0), rw)


@ir.canonical_pattern
def decide_switch_without_cases(op: Switch, rw: ir.Rewriter) -> None:
    if not op.case_destinations:
        _jump(op, 0, rw)


@ir.canonical_pattern
def drop_cases_like_default(op: Switch, rw: ir.Rewriter) -> None:
    """A later case with the same value goes too, or it would take over."""
    default, dropped, kept = _target(op, 0), set(), []
    for case in op.cases:
        if case.value in dropped or (case.dest, case.operands) == default:
            dropped.add(case.value)
        else:
            kept.append(case)
    _keep_cases(op, kept, rw)


@ir.canonical_pattern
def decide_constant_switch(op: Switch, rw: ir.Rewriter) -> None:
    if (flag := ir.constant(op.flag)) is not None:
        _decide_switch(op, flag, rw)


@ir.canonical_pattern
def skip_blocks_after_switch(op: Switch, rw: ir.Rewriter) -> None:
    if targets := _skip_all(op):
        cases = [Case(case.value, *target) for case, target in zip(op.cases, targets[1:], strict=True)]
        rw.replace(op, Switch.build(op.flag, *targets[0], cases))


@ir.canonical_pattern
def narrow_repeated_switch(op: Switch, rw: ir.Rewriter) -> None:
    """After a case of a switch on the same flag, the flag is known. After the default, it is none of the cases."""
    earlier = _only_way_in(op)
    if not isinstance(earlier, Switch) or earlier.flag is not op.flag:
        return
    if earlier.default_destination is op.parent:
        excluded = {case.value for case in earlier.cases}
        _keep_cases(op, [case for case in op.cases if case.value not in excluded], rw)
    else:
        _decide_switch(op, next(case.value for case in earlier.cases if case.dest is op.parent), rw)
