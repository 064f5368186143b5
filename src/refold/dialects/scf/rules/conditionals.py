"""Patterns for `scf.if`, `scf.index_switch` and `scf.execute_region`."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.common.known_conditions import propagate_condition
from refold.dialects.scf.base import Yield
from refold.dialects.scf.conditionals import ExecuteRegion, If, IndexSwitch
from refold.dialects.scf.rules.bodies import only_terminates, replace_results, replace_terminator, replace_with_body


def _yielded(region: ir.Region) -> list[ir.Value]:
    return [] if region.first is None else list(region.first.terminator.operands)


def _is_negation(value: ir.Value, other: ir.Value) -> bool:
    op = value.defining_op
    return isinstance(op, arith.XOrI) and op.lhs is other and ir.constant(op.rhs) == 1


@ir.canonical_pattern
def combine_adjacent_ifs(second: If, rw: ir.Rewriter) -> None:
    """Two in a row on the same condition, or on opposite ones, become one."""
    first = second.previous
    if not isinstance(first, If):
        return
    if first.condition is second.condition:
        sequels = second.regions
    elif _is_negation(first.condition, second.condition) or _is_negation(second.condition, first.condition):
        sequels = second.regions[::-1]
    else:
        return
    for result in first.results:
        for use in result.uses:
            for region, sequel in zip(first.regions, sequels, strict=True):
                if sequel.contains(use.owner.parent_region):
                    rw.set_operand(use, _yielded(region)[result.index])
    types = first.result_types + second.result_types
    combined = rw.insert(If(first.condition, types, *[region.take_blocks() for region in first.regions]))
    for region, sequel in zip(combined.regions, sequels, strict=True):
        _append_branch(region, sequel, rw)
    rw.replace(first, combined.results[: len(first.results)])
    rw.replace(second, combined.results[len(first.results) :])


def _append_branch(region: ir.Region, sequel: ir.Region, rw: ir.Rewriter) -> None:
    if region.is_empty:
        rw.inline_region(sequel, region)
    elif not sequel.is_empty:
        ends = region.entry.terminator, sequel.entry.terminator
        rw.inline_block(sequel.entry, region.entry)
        rw.position_at_end(region.entry)
        rw.insert(Yield(ends[0].operands + ends[1].operands).at(ends[1].location))
        for end in ends:
            rw.erase(end)


@ir.canonical_pattern
def combine_nested_ifs(op: If, rw: ir.Rewriter) -> None:
    """One that holds just another becomes one on both conditions, if neither does anything otherwise."""
    inner = op.regions[0].entry.first
    if not isinstance(inner, If) or inner.next is not op.then_block.last:
        return
    if not only_terminates(op.else_block) or not only_terminates(inner.else_block):
        return
    then_values, else_values, selected = _yielded(op.then_region), _yielded(op.else_region), []
    for index, value in enumerate(then_values):
        if value.defining_op is not inner:
            selected.append(index)
        elif _yielded(inner.else_region)[value.index] is else_values[index]:
            then_values[index] = _yielded(inner.then_region)[value.index]
        else:
            return
    # Unlike `andi`, this is not poison where only the inner condition is, which was never looked at.
    condition = arith.Select(op.condition, inner.condition, arith.Constant.of(0, ir.i1))
    both = rw.insert(If(condition, op.result_types, ir.Region(ir.Block())))
    results = list(both.results)
    rw.position_before(both)
    for index in selected:
        results[index] = rw.value(arith.Select(op.condition, then_values[index], else_values[index]))
    rw.inline_block(inner.then_block, both.then_block)
    replace_terminator(both.then_block, then_values, rw)
    if else_values:
        rw.create_block(both.else_region)
        rw.insert(Yield(else_values))
    rw.replace(op, results)


@ir.canonical_pattern
def propagate_if_condition(op: If, rw: ir.Rewriter) -> None:
    condition = op.condition
    if not condition.has_one_use() and ir.constant_attribute(condition) is None:
        sides = {op.then_block: True}
        if (otherwise := op.else_block) is not None:
            sides[otherwise] = False
        propagate_condition(op, sides, rw, nested=True)


@ir.canonical_pattern
def select_values_from_outside(op: If, rw: ir.Rewriter) -> None:
    """A result that neither branch computes is a select."""
    if not op.results:
        return
    then_block, else_block = op.then_region.entry, op.else_region.entry
    for use in then_block.terminator.uses:
        if use.value.block is not then_block and else_block.terminator.operand(use.index).block is not else_block:
            _select_results(op, then_block, else_block, rw)
            return


def _select_results(op: If, then_block: ir.Block, else_block: ir.Block, rw: ir.Rewriter) -> None:
    pairs = list(zip(then_block.terminator.operands, else_block.terminator.operands, strict=True))
    computed = [index for index, (a, b) in enumerate(pairs) if a.block is then_block or b.block is else_block]
    types = [op.results[index].type for index in computed]
    rest = rw.insert(If(op.condition, types, op.then_region.take_blocks(), op.else_region.take_blocks()))
    remaining = dict(zip(computed, rest.results, strict=True))
    rw.position_before(rest)
    results = [
        remaining.get(index) or (a if a is b else rw.value(arith.Select(op.condition, a, b)))
        for index, (a, b) in enumerate(pairs)
    ]
    replace_terminator(then_block, [pairs[index][0] for index in computed], rw)
    replace_terminator(else_block, [pairs[index][1] for index in computed], rw)
    replace_results(op, results, rw)


@ir.canonical_pattern
def drop_empty_else(op: If, rw: ir.Rewriter) -> None:
    otherwise = op.else_region.first
    if otherwise is not None and not op.results and otherwise.first is otherwise.last:
        rw.replace(op, If(op.condition, (), op.then_region.take_blocks()).set_attributes(op.attributes))


@ir.canonical_pattern
def decide_constant_if(op: If, rw: ir.Rewriter) -> None:
    truth = ir.constant(op.condition)
    if truth is None:
        return
    if taken := op.then_block if truth else op.else_block:
        replace_with_body(op, taken, rw)
    else:
        rw.erase(op)


@ir.canonical_pattern
def use_condition_for_result(op: If, rw: ir.Rewriter) -> None:
    """A result that is true in one branch and false in the other is the condition, or its negation."""
    for result in op.results:
        if result.type is ir.i1 and result.has_uses():
            truths = [ir.constant(_yielded(region)[result.index]) for region in op.regions]
            if truths == [1, 0]:
                rw.replace_uses(result, op.condition)
            elif truths == [0, 1]:
                rw.replace_uses(result, arith.XOrI(op.condition, arith.Constant.of(1, ir.i1)))


@ir.canonical_pattern
def decide_constant_index_switch(op: IndexSwitch, rw: ir.Rewriter) -> None:
    if (value := ir.constant(op.arg)) is not None:
        replace_with_body(op, op.region_for(value).entry, rw)


@ir.canonical_pattern
def inline_single_block(op: ExecuteRegion, rw: ir.Rewriter) -> None:
    if op.region.has_one_block and not op.no_inline and isinstance(op.region.entry.last, Yield):
        replace_with_body(op, op.region.entry, rw)


@ir.canonical_pattern
def inline_many_blocks(op: ExecuteRegion, rw: ir.Rewriter) -> None:
    """Only into a region that is known to allow many blocks."""
    before, outer = op.parent, op.parent_region
    if op.no_inline or before is None or outer is None or not isinstance(outer.parent, ir.Function | ExecuteRegion):
        return
    from refold.dialects import cf  # most programs never need it

    after = rw.split_block(before, op)
    rw.position_at_end(before)
    rw.insert(cf.Br(op.region.entry))
    for block in op.region.blocks:
        if isinstance(block.last, Yield):
            rw.replace(block.last, cf.Br(after, block.last.values))
    rw.inline_region(op.region, outer, after)
    rw.replace(op, [after.add_argument(result.type, op.location) for result in op.results])
