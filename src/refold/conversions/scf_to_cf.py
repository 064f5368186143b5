"""Structured control flow as blocks and branches.

An op is lowered before those inside it, so each of its regions is still one block, and blocks are moved only once.
"""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import arith, cf, scf

to_cf = ir.Conversion(
    illegal=[scf.For, scf.If, scf.While, scf.Parallel, scf.Forall, scf.ExecuteRegion, scf.IndexSwitch],
    unknown=True,
    backward=True,
)


class ConvertScfToCf(ir.Pass, name="convert-scf-to-cf", aliases=["convert-scf-to-std"]):
    """Lower structured control flow to blocks and branches."""

    _is_self_contained = True

    allow_pattern_rollback: bool = True  # accepted as mlir-opt has it; no pattern here needs to be undone

    def run(self, op: ir.Operation) -> None:
        to_cf.run(op)


def _split_after(rw: ir.Rewriter, op: ir.Operation) -> ir.Block | None:
    """End the block with `op`, and return a new one with the rest. Declines where there cannot be more blocks."""
    block, holder = op.parent, op.parent_op
    assert block is not None
    if holder is not None and holder.definition.has_single_blocks:
        rw.decline(f"it is inside '{holder.name}', whose regions must stay single blocks")
        return None
    return rw.split_block(block, op.next)


def _inline_before(rw: ir.Rewriter, region: ir.Region, anchor: ir.Block) -> ir.Block:
    """Returns what was the region's entry block."""
    entry = region.entry
    assert anchor.parent is not None
    rw.inline_region(region, anchor.parent, anchor)
    return entry


def _leave_to(rw: ir.Rewriter, end: ir.Operation, target: ir.Block, location: ir.Location) -> None:
    rw.replace(end, cf.Br(target, end.operands).at(location))


def _finish(rw: ir.Rewriter, op: ir.Operation, branch: ir.Operation, results: Sequence[ir.Value]) -> None:
    rw.position_before(op)
    rw.insert(branch)
    rw.replace(op, results)


def _receive_results(block: ir.Block, op: ir.Operation) -> list[ir.Value]:
    return [block.add_argument(result.type, op.location) for result in op.results]


def _with_loop_hints(back_edge: ir.Operation, loop: ir.Operation) -> ir.Operation:
    """LLVM looks for a loop's annotations on its back edge."""
    return back_edge.set_attributes({name: value for name, value in loop.attributes.items() if _is_llvm(value)})


def _is_llvm(attribute: ir.Attribute) -> bool:
    name = attribute.qualified_name
    return (getattr(attribute, "dialect", None) if name is None else name.dialect.name) == "llvm"


@to_cf.pattern
def lower_if(op: scf.If, rw: ir.Rewriter) -> None:
    if (join := _split_after(rw, op)) is None:
        return
    if op.results:  # they arrive in a block of their own, as in mlir-opt
        rest, region = join, join.parent
        assert region is not None
        join = rw.create_block(region, op.result_types, rest)
        rw.insert(cf.Br(rest))
    targets = [join, join]
    for number, region in enumerate(op.regions):
        if not region.is_empty:
            targets[number] = _inline_before(rw, region, join)
            _leave_to(rw, targets[number].terminator, join, op.location)
    _finish(rw, op, cf.CondBr(op.condition, targets[0], (), targets[1], ()), join.arguments)


@to_cf.pattern
def lower_for(op: scf.For, rw: ir.Rewriter) -> None:
    if (rest := _split_after(rw, op)) is None:
        return
    header = _inline_before(rw, op.region, rest)
    body = rw.split_block(header, header.first)
    counter, *carried = header.arguments
    end = body.terminator
    back_edge = cf.Br(header, [arith.AddI(counter, op.step).at(op.location), *end.operands])
    rw.replace(end, _with_loop_hints(back_edge, op).at(op.location))
    less = arith.CmpIPredicate.ult if op.unsigned_cmp else arith.CmpIPredicate.slt
    rw.position_at_end(header)
    rw.insert(cf.CondBr(arith.CmpI(less, counter, op.upper_bound), body, (), rest, ()))
    _finish(rw, op, cf.Br(header, [op.lower_bound, *op.init_args]), carried)


@to_cf.pattern
def lower_while(op: scf.While, rw: ir.Rewriter) -> None:
    """A loop whose second region only passes its arguments on is a do-while loop, and needs no block for that."""
    if (rest := _split_after(rw, op)) is None:
        return
    test, end, after = op.condition_op, op.yield_op, op.after.entry
    before = _inline_before(rw, op.before, rest)
    if after.first is end and end.operands == after.arguments:
        branch = _with_loop_hints(cf.CondBr(test.condition, before, test.args, rest, ()), op)
    else:
        _inline_before(rw, op.after, rest)
        rw.replace(end, _with_loop_hints(cf.Br(before, end.operands), op))
        branch = cf.CondBr(test.condition, after, test.args, rest, ())
    results = test.args
    rw.replace(test, branch)
    _finish(rw, op, cf.Br(before, op.inits), results)


@to_cf.pattern
def lower_execute_region(op: scf.ExecuteRegion, rw: ir.Rewriter) -> None:
    if (rest := _split_after(rw, op)) is None:
        return
    for block in op.region.blocks:
        if isinstance(block.last, scf.Yield):
            _leave_to(rw, block.last, rest, op.location)
    _finish(rw, op, cf.Br(_inline_before(rw, op.region, rest)), _receive_results(rest, op))


def _fits_32_bits(op: scf.IndexSwitch) -> bool:
    """Whether the switch goes the same way on the low 32 bits of its selector, which is all that mlir-opt keeps."""
    source = op.arg.defining_op
    narrow = source.operand(0).type if isinstance(source, arith.IndexCast) else None
    numbers = [0 if isinstance(narrow, ir.IntegerType) and narrow.width <= 32 else ir.constant(op.arg), *op.cases]
    return not op.cases or all(number is not None and -(1 << 31) <= number < 1 << 31 for number in numbers)


@to_cf.pattern
def lower_index_switch(op: scf.IndexSwitch, rw: ir.Rewriter) -> None:
    if (rest := _split_after(rw, op)) is None:
        return
    blocks = [_inline_before(rw, region, rest) for region in [*op.case_regions, op.default_region]]
    for block in blocks:
        _leave_to(rw, block.terminator, rest, block.terminator.location)
    flag = arith.IndexCast(op.arg, ir.i32 if _fits_32_bits(op) else ir.i64)
    switch = cf.Switch.build(flag, blocks[-1], (), list(map(cf.Case, op.cases, blocks)))
    _finish(rw, op, switch, _receive_results(rest, op))


def _replace_with_loop_nest(
    rw: ir.Rewriter,
    op: ir.Operation,
    ranges: Sequence[tuple[ir.Value, ir.Value, ir.Value]],
    carried: Sequence[ir.Value],
) -> None:
    """Run the body of `op` in one `scf.for` for each range, and fold what it yields into `carried`."""
    body = op.regions[0].entry
    end = body.terminator
    loops: list[scf.For] = []
    for lower, upper, step in ranges:
        block = ir.Block([ir.index], op.location)
        for value in carried:
            block.add_argument(value.type, value.location)
        loop = rw.insert(scf.For(lower, upper, step, carried, [value.type for value in carried], ir.Region(block)))
        if loops:
            rw.insert(scf.Yield(loop.results))
        loops.append(loop)
        carried = block.arguments[1:]
        rw.position_at_end(block)
    reduced = []
    for so_far, value, reduction in zip(carried, end.operands, end.regions, strict=False):
        answer = reduction.entry.terminator
        rw.inline_block(reduction.entry, end, [so_far, value])
        reduced.append(answer.operand(0))
        rw.erase(answer)
    rw.erase(end)
    anchor = rw.insert(scf.Yield(reduced)) if loops else op
    rw.inline_block(body, anchor, [loop.induction_variable for loop in loops])
    rw.replace(op, loops[0].results if loops else ())


@to_cf.pattern
def lower_parallel(op: scf.Parallel, rw: ir.Rewriter) -> None:
    _replace_with_loop_nest(rw, op, list(zip(op.lower_bound, op.upper_bound, op.step, strict=True)), op.init_vals)


@to_cf.pattern
def lower_forall(op: scf.Forall, rw: ir.Rewriter) -> None:
    if op.results:
        rw.decline("it has shared outputs, which must be bufferized first")
        return
    columns = [
        [rw.value(arith.Constant.of(bound)) if isinstance(bound, int) else bound for bound in column]
        for column in zip(*op.dimensions, strict=True)
    ]
    _replace_with_loop_nest(rw, op, list(zip(*columns, strict=True)), ())
