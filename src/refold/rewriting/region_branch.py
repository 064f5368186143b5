"""Canonicalizations that hold for any `RegionBranch` op.

An input is a result of the op or an argument of one of its regions that takes its value along edges. Its feeds are
the operands at the other ends of those edges.
"""

from __future__ import annotations

from refold.interfaces.control_flow import RegionBranch
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import BlockArgument, Use, Value
from refold.ir.definitions.fields import VARIADIC
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.edges import edge_sources

_Feeds = dict[Value, list[Use]]


def simplify_inputs(op: RegionBranch, rewriter: Rewriter) -> None:
    """Bypass inputs that can have but one value, or else those that repeat another, or else drop the unused ones."""
    feeds = _feeds_of(op)
    before = rewriter.changes
    _bypass_fixed_inputs(op, feeds, rewriter)
    if rewriter.changes == before and len(feeds) > 1:
        _bypass_repeated_inputs(feeds, rewriter)
    if rewriter.changes == before:
        _drop_unused_inputs(op, feeds, rewriter)


def _feeds_of(op: RegionBranch) -> _Feeds:
    feeds: _Feeds = {}
    for source in edge_sources(op):
        for edge in op.edges(source):
            position = edge.start
            for value in edge.inputs:
                uses = feeds.get(value)
                if uses is None:
                    feeds[value] = [source.uses[position]]
                else:
                    uses.append(source.uses[position])
                position += 1
    return feeds


def _bypass_fixed_inputs(op: Operation, feeds: _Feeds, rewriter: Rewriter) -> None:
    for value in feeds:
        if value.has_uses() and (origin := _only_origin(value, feeds)) is not None:
            region = origin.region
            if region is not None and region.parent is not op:
                rewriter.replace_uses(value, origin)


def _only_origin(value: Value, feeds: _Feeds) -> Value | None:
    """The one value other than an input that reaches `value` along any path of edges."""
    origin: Value | None = None
    pending = [value]
    seen: set[Value] | None = None
    while pending:
        for use in feeds[pending.pop()]:
            fed = use.value
            if fed not in feeds:
                if origin is not None and fed is not origin:
                    return None
                origin = fed
                continue
            seen = {value} if seen is None else seen
            if fed not in seen:
                seen.add(fed)
                pending.append(fed)
    return origin


def _bypass_repeated_inputs(feeds: _Feeds, rewriter: Rewriter) -> None:
    """Two results, or two arguments of a block, are equal if every edge gives both the same value."""
    firsts: dict[tuple[object, ...], Value] = {}
    for value, uses in feeds.items():
        key: list[object] = [value.block]
        for use in uses:
            key.append(use.value)
        first = firsts.setdefault(tuple(key), value)
        if first is not value:
            rewriter.replace_uses(value, first)


def _drop_unused_inputs(op: Operation, feeds: _Feeds, rewriter: Rewriter) -> None:
    unused = _removable_inputs(feeds)
    if not unused:
        return
    operands: dict[Operation, set[int]] = {}
    arguments: dict[Block, list[int]] = {}
    results: set[int] = set()
    for value in unused:
        for use in feeds[value]:
            operands.setdefault(use.owner, set()).add(use.index)
        if isinstance(value, BlockArgument):
            arguments.setdefault(value.owner, []).append(value.index)
        else:
            results.add(value.index)
    for source, positions in operands.items():
        _erase_operands(source, positions)
        rewriter.modified(source)
    for block, indices in arguments.items():
        block.erase_arguments(indices)
        rewriter.modified(op)
    if results:
        _erase_results(op, results, rewriter)


def _removable_inputs(feeds: _Feeds) -> list[Value]:
    """An unused input stays if it shares a feed with one that stays."""
    removable = [value for value in feeds if value.first_use is None]
    while removable:
        going = set(removable)
        needed = {use for value, uses in feeds.items() if value not in going for use in uses}
        removable = [value for value in removable if needed.isdisjoint(feeds[value])]
        if len(removable) == len(going):
            break
    return removable


def _erase_operands(op: Operation, positions: set[int]) -> None:
    """Through the fields, which keep segment sizes right."""
    for field in op.definition.operand_fields[::-1]:
        start, count = field.span(op, len(op.uses))
        kept = [use.value for use in op.uses[start : start + count] if use.index not in positions]
        if len(kept) != count:
            field.write(op, kept if field.arity == VARIADIC else None)


def _erase_results(op: Operation, indices: set[int], rewriter: Rewriter) -> None:
    types = [result.type for result in op.results if result.index not in indices]
    narrower = op.definition.create(op.operands, types, [region.take_blocks() for region in op.regions])
    narrower.properties = op.properties
    rewriter.position_before(op)
    rewriter.insert(narrower.set_attributes(op.attributes).at(op.location))
    kept = iter(narrower.results)
    rewriter.replace(op, [None if result.index in indices else next(kept) for result in op.results])
