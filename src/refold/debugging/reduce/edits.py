"""The ways to make a module smaller, in terms of traits and interfaces alone.

Each kind lists its edits of a module in a fixed order. Any run of them may be applied together, so an edit checks that
its op is still there. An edit may leave the module invalid: the search verifies every candidate.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from refold.debugging.reduce.values import NoStandIn, StandIns, editable_signature
from refold.interfaces.control_flow import Branch
from refold.ir.builtin.attributes import ArrayAttr, TypeAttr
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Type
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import BlockArgument, Value
from refold.ir.editing.cloning import clone
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import symbol_name, symbol_references
from refold.rewriting.regions import erase_unreachable_blocks

Edit = Callable[[], None]
EditKind = Callable[[Operation], Iterator[Edit]]
StandIn = Callable[[Type, Operation], Value]


def _removable(root: Operation) -> list[Operation]:
    """Users come before what they use, so that a run of deletions needs few stand-ins."""
    return [op for op in root.walk_post_order()[-2::-1] if not _ends_block(op) and symbol_name(op) is None]


def _ends_block(op: Operation) -> bool:
    """An unknown op at the end of a block may be a terminator, but need not be: the verifier decides."""
    return op.definition.is_terminator or bool(op.successors)


def _delete(op: Operation, stand_in: StandIn) -> None:
    if not op.is_erased:
        Rewriter().replace(op, [stand_in(result.type, op) if result.has_uses() else None for result in op.results])


def delete_symbols(root: Operation) -> Iterator[Edit]:
    ops = root.walk()
    users: dict[str, list[Operation]] = {}
    for op in ops:
        for reference in symbol_references(op):
            for part in reference.root, *reference.nested:
                users.setdefault(part, []).append(op)
    stand_in = StandIns(root).unrelated
    for op in ops[1:]:
        if (name := symbol_name(op)) is not None:
            yield partial(_delete_symbol, op, users.get(name, []), stand_in)


def _delete_symbol(symbol: Operation, users: Sequence[Operation], stand_in: StandIn) -> None:
    """Calls and the like go with it. A user that is a symbol itself may be all that matters, so it stays."""
    _delete(symbol, stand_in)
    for user in users:
        if user.parent is not None and not _ends_block(user) and symbol_name(user) is None:
            _delete(user, stand_in)


def delete_ops(root: Operation) -> Iterator[Edit]:
    stand_in = StandIns(root).unrelated
    return (partial(_delete, op, stand_in) for op in _removable(root))


def bypass_ops(root: Operation) -> Iterator[Edit]:
    """Keeps the flow of data that deleting cuts: each operand in turn takes the place of a result."""
    stand_in = StandIns(root).nearest
    for op in _removable(root):
        if op.has_uses():
            yield partial(_delete, op, stand_in)
            for index in range(1, len(op.uses)):
                if op.result_types == (op.operand(index).type,):
                    yield partial(_forward, op, index)


def _forward(op: Operation, index: int) -> None:
    if not op.is_erased:
        Rewriter().replace(op, op.operand(index))


def unwrap_regions(root: Operation) -> Iterator[Edit]:
    stand_in = StandIns(root).unrelated
    for op in root.walk()[1:]:
        if not _ends_block(op) and editable_signature(op) is None:
            for body in (region.entry for region in op.regions if region.has_one_block):
                last = body.last
                if last is None or not _ends_block(last):
                    yield partial(_unwrap, op, body, False, stand_in)
                if last is not None and (_ends_block(last) or not last.definition.is_registered):
                    yield partial(_unwrap, op, body, True, stand_in)


def _unwrap(op: Operation, body: Block, has_terminator: bool, stand_in: StandIn) -> None:
    """Put the ops of `body` in the place of `op`, whose results become what the terminator passed."""
    if op.is_erased:
        return
    rewriter = Rewriter()
    for argument in body.arguments:
        if argument.has_uses():
            rewriter.replace_uses(argument, stand_in(argument.type, op))
    last = body.last
    for inner in body.ops[:-1] if has_terminator else body.ops:
        rewriter.move_before(inner, op)
    passed = last.operands if last is not None and has_terminator else []
    for result, value in zip(reversed(op.results), reversed(passed), strict=False):
        if value.type is result.type:
            rewriter.replace_uses(result, value)
    _delete(op, stand_in)


def exit_early(root: Operation) -> Iterator[Edit]:
    stand_in = StandIns(root).unrelated
    for region in (region for op in root.walk() for region in op.regions):
        exits = [block.last for block in region.blocks if block.last is not None and not block.successors]
        for block in region.blocks if exits else ():
            if block.successors:
                yield partial(_exit, block, clone(exits[0]), stand_in)


def _exit(block: Block, ending: Operation, stand_in: StandIn) -> None:
    if block.parent is not None:
        ending.set_operands([stand_in(type_, block.terminator) for type_ in ending.operand_types])
        _delete(block.terminator, stand_in)
        block.append(ending)
        erase_unreachable_blocks([block.parent], Rewriter())


def _leads_out(start: Block, avoided: Block) -> bool:
    pending, seen = [start], {avoided}
    while pending:
        block = pending.pop()
        if block not in seen:
            if not block.successors:
                return True
            seen.add(block)
            pending += block.successors
    return False


def follow_branches(root: Operation) -> Iterator[Edit]:
    for op in root.walk():
        if isinstance(op, Branch):
            yield from (partial(_follow, op, index) for index in range(len(op.successors)))


def _follow(branch: Branch, index: int) -> None:
    """Replace a branch with a copy of one successor, which takes no dialect's unconditional branch."""
    block, target = branch.parent, branch.successors[index]
    if block is None or block.parent is None or not _leads_out(target, block):  # or a loop would never end
        return
    copies: dict[Value, Value] = dict(zip(target.arguments, branch.successor_operands(index), strict=False))
    branch.erase()
    for op in target.ops:
        block.append(clone(op, copies))
    originals = {value: [use for use in value.uses if target.ancestor_of(use.owner) is None] for value in copies}
    erase_unreachable_blocks([block.parent], Rewriter())
    if target.parent is None:
        for value, uses in originals.items():
            for use in uses:
                use.set(copies[value])


def drop_region_results(root: Operation) -> Iterator[Edit]:
    stand_in = StandIns(root).unrelated
    for is_carried in False, True:
        for op in root.walk():
            if op.regions and all(region.has_one_block and region.entry.last for region in op.regions):
                unused = [result for result in op.results if not result.has_uses()]
                yield from (partial(_drop_region_result, op, result, is_carried, stand_in) for result in unused)


def _drop_region_result(op: Operation, result: Value, is_carried: bool, stand_in: StandIn) -> None:
    """Guesses that results line up with the last operands of terminators, and in a loop with its last inputs too."""
    if result not in op.results:
        return
    from_end = len(op.results) - result.index
    bodies = [region.entry for region in op.regions]
    passers = [body.terminator for body in bodies] + [op] * is_carried
    receivers = bodies if is_carried else []
    if any(len(passer.uses) < from_end for passer in passers) or any(len(b.arguments) < from_end for b in receivers):
        return
    for passer in passers:
        passer.splice_operands(len(passer.uses) - from_end, 1, [])
    for body in receivers:
        if (argument := body.arguments[-from_end]).has_uses():
            argument.replace_all_uses_with(stand_in(argument.type, op))
        body.erase_arguments([argument.index])
    op.results = tuple(kept for kept in op.results if kept is not result)
    for index, kept in enumerate(op.results):
        kept.index = index


def drop_results(root: Operation) -> Iterator[Edit]:
    for op in root.walk():
        if (signature := editable_signature(op)) is not None:
            yield from (partial(_drop_result, op, index) for index in reversed(range(len(signature.results))))


def _drop_result(function: Operation, index: int) -> None:
    signature = editable_signature(function)
    assert signature is not None
    for block in function.regions[0].blocks:
        if not block.successors and block.terminator.operand_types == signature.results:
            block.terminator.splice_operands(index, 1, [])
    results = signature.results[:index] + signature.results[index + 1 :]
    _retype(function, FunctionType(signature.inputs, results), "res_attrs", index)


def _retype(function: Operation, signature: FunctionType, attributes: str, dropped: int) -> None:
    function.set_attribute("function_type", TypeAttr(signature))
    if isinstance(dictionaries := function.attribute(attributes), ArrayAttr):
        kept = dictionaries.elements[:dropped] + dictionaries.elements[dropped + 1 :]
        function.set_attribute(attributes, ArrayAttr(kept) if kept else None)


def drop_arguments(root: Operation) -> Iterator[Edit]:
    for op in root.walk():
        for block in (block for region in op.regions for block in region.blocks):
            is_open = editable_signature(op) if block.is_entry else all(isinstance(b, Branch) for b in block.branches)
            if is_open:
                yield from (partial(_drop_argument, unused) for unused in block.arguments if not unused.has_uses())


def _drop_argument(argument: BlockArgument) -> None:
    block, index = argument.owner, argument.index
    for branch in block.branches:
        assert isinstance(branch, Branch)
        for number, successor in enumerate(branch.successors):
            if successor is block:
                passed = list(branch.successor_operands(number))
                branch.set_successor_operands(number, passed[:index] + passed[index + 1 :])
    block.erase_arguments([index])
    function = block.parent_op
    if block.is_entry and function is not None and (signature := editable_signature(function)) is not None:
        _retype(function, FunctionType(block.argument_types, signature.results), "arg_attrs", index)


def drop_attributes(root: Operation) -> Iterator[Edit]:
    for op in root.walk():
        optional = [name for name in ("arg_attrs", "res_attrs") if op.attribute(name) is not None]
        yield from (partial(op.set_attribute, name, None) for name in dict.fromkeys([*op.attributes, *optional]))


def delete_unreachable_blocks(root: Operation) -> Iterator[Edit]:
    for op in root.walk():
        for region in op.regions:
            if region.first is not region.last:
                yield partial(erase_unreachable_blocks, [region], Rewriter())


def apply_all(edits: Sequence[Edit]) -> None:
    """An op for whose results nothing can stand in is left, as the others of its run may still go."""
    for edit in edits:
        try:
            edit()
        except NoStandIn:
            continue


EDIT_KINDS: dict[str, EditKind] = {
    "deleting symbols": delete_symbols,
    "deleting unreachable blocks": delete_unreachable_blocks,
    "deleting ops": delete_ops,
    "exiting early": exit_early,
    "following branches": follow_branches,
    "unwrapping regions": unwrap_regions,
    "bypassing ops": bypass_ops,
    "dropping results of functions": drop_results,
    "dropping results of regions": drop_region_results,
    "dropping arguments": drop_arguments,
    "dropping attributes": drop_attributes,
}
