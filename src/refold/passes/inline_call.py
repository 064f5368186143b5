"""Inlining one call: whether that is legal, and doing it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Final

from refold.interfaces.inlining import CastingCall, InlinableFunction, RestrictsInlining
from refold.interfaces.symbols import Call
from refold.ir.core.base import Type
from refold.ir.core.locations import UNKNOWN_LOCATION, CallSiteLoc, Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.declare.traits import ReturnLike
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import nearest_symbol_table, symbol_references

# A location lists its frames innermost first, so adding a caller copies them all. Longer lists are nested instead.
_MOST_FLAT_FRAMES: Final = 32


class Callee:
    """What decides where a function can be inlined, gathered once for all calls. Any change makes it stale."""

    def __init__(self, function: InlinableFunction) -> None:
        self.function = function
        self.body = function.regions[0]
        self.ops = self.body.walk()
        self.result_types = {end.operand_types for end in _returns(self.body)}
        self.restricted = [op for op in self.ops if isinstance(op, RestrictsInlining)]
        self.is_movable = all(
            op.definition.is_registered and not op.definition.is_symbol and not op.definition.is_symbol_table
            for op in self.ops
        )

    @cached_property
    def refers_to_symbols(self) -> bool:
        return any(map(symbol_references, self.ops))

    def fits_at(self, call: Call) -> bool:
        body, region, host = self.body, call.parent_region, call.parent_op
        if not self.is_movable or not self.function.can_inline_at(call) or call.definition.is_terminator:
            return False
        if region is None or host is None or not host.definition.is_registered:
            return False
        if not self.has_types_for(call):
            return False
        if not (body.has_one_block and self.result_types) and not self._can_branch_in(host):
            return False
        if self.function.parent_op is not nearest_symbol_table(call) and self.refers_to_symbols:
            return False
        if isinstance(host, RestrictsInlining) and not host.accepts_inlined(body):
            return False
        arguments: dict[Value, Value] = dict(zip(body.arguments, call.call_arguments, strict=True))
        return all(op.can_inline_into(region, arguments) for op in self.restricted)

    def has_types_for(self, call: Call) -> bool:
        passed = tuple(value.type for value in call.call_arguments)
        pairs = [(passed, self.body.entry.argument_types), *((given, call.result_types) for given in self.result_types)]
        return all(sources == targets or _can_cast(call, sources, targets) for sources, targets in pairs)

    def _can_branch_in(self, host: Operation) -> bool:
        takes_blocks = not host.definition.has_single_blocks and not host.definition.has_graph_regions
        return takes_blocks and self.function.branch(Block(), ()) is not None


def _can_cast(call: Call, sources: Sequence[Type], targets: Sequence[Type]) -> bool:
    if not isinstance(call, CastingCall) or len(sources) != len(targets):
        return False
    return all(a is b or call.can_cast(a, b) for a, b in zip(sources, targets, strict=True))


def _cast(call: Call, values: Sequence[Value], types: Sequence[Type], before: Operation, rw: Rewriter) -> list[Value]:
    if not isinstance(call, CastingCall):
        return list(values)
    with rw.keep_position():
        rw.position_before(before)
        return [
            value if value.type is type_ else rw.insert(call.cast(value, type_).at(call.location)).results[0]
            for value, type_ in zip(values, types, strict=True)
        ]


def _returns(body: Region) -> list[Operation]:
    return [block.last for block in body.blocks if block.last is not None and block.last.has_trait(ReturnLike)]


def replace_call(call: Call, callee: InlinableFunction, body: Region, rewriter: Rewriter) -> None:
    """Put the blocks of `body`, which is that of `callee` or a copy of it, in the place of `call`."""
    block, region, returns = call.parent, call.parent_region, _returns(body)
    assert block is not None
    assert region is not None
    _add_call_site(body, call.location)
    callee.prepare_inlining(call, body, rewriter)
    restricted = [op for op in body.walk() if isinstance(op, RestrictsInlining)]
    arguments = _cast(call, call.call_arguments, body.entry.argument_types, call, rewriter)
    if body.has_one_block and returns:
        rewriter.inline_block(body.entry, call, arguments)
        results = _cast(call, returns[0].operands, call.result_types, call, rewriter)
        rewriter.erase(returns[0])
    else:
        head = _split_off_head(call, block, region, rewriter)
        results = [block.add_argument(type_, call.location) for type_ in call.result_types]
        for end in returns:
            branch = callee.branch(block, _cast(call, end.operands, call.result_types, end, rewriter))
            assert branch is not None
            rewriter.replace(end, branch)
        rewriter.inline_block(body.entry, head, arguments)
        rewriter.inline_region(body, region, block)
    rewriter.replace(call, results)
    for op in restricted:
        op.adapt_to_caller()
        rewriter.modified(op)


def _split_off_head(call: Call, block: Block, region: Region, rewriter: Rewriter) -> Block:
    """Give a new block the arguments, the predecessors and the ops before `call`.

    Calls are inlined first to last, so moving the ops after each would take quadratic time.
    """
    head = Block()
    region.insert(head, block)
    head.arguments, block.arguments = block.arguments, head.arguments
    for argument in head.arguments:
        argument.owner = head
    for branch in reversed(block.branches):
        branch.set_successors([head if successor is block else successor for successor in branch.successors])
        rewriter.modified(branch)
    while block.first is not None and block.first is not call:
        rewriter.move(block.first, head)
    return head


def _add_call_site(body: Region, caller: Location) -> None:
    if caller is UNKNOWN_LOCATION:
        return
    ops = body.walk()
    for op in ops:
        op.location = _called_from(op.location, caller)
    for region in (body, *(region for op in ops for region in op.regions)):
        for block in region.blocks:
            for argument in block.arguments:
                argument.own_location = _called_from(argument.location, caller)


def _called_from(location: Location, caller: Location) -> Location:
    frames: list[Location] = []
    outermost = location
    while isinstance(outermost, CallSiteLoc):
        if len(frames) == _MOST_FLAT_FRAMES:
            return CallSiteLoc(location, caller)
        frames.append(outermost.callee)
        outermost = outermost.caller
    for frame in (outermost, *reversed(frames)):
        caller = CallSiteLoc(frame, caller)
    return caller
