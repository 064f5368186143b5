"""Which allocations a memref may be a view of."""

from typing import NamedTuple

import refold.extend as ir
from refold.dialects import arith, memref
from refold.dialects.bufferization.rules import is_allocated
from refold.dialects.common.value_flow import flows_in


class Origins(NamedTuple):
    """The values beyond which a memref cannot be traced."""

    values: frozenset[ir.Value]
    are_allocations: bool
    are_allocations_or_arguments: bool


def base_of(buffer: ir.Value) -> ir.Value:
    """The memref that `buffer` is a view of, or has the base of."""
    buffer = ir.viewed_buffer(buffer)
    while isinstance(query := buffer.defining_op, memref.ExtractStridedMetadata) and query.source is not buffer:
        buffer = ir.viewed_buffer(query.source)
    return buffer


def _is_function_argument(value: ir.Value) -> bool:
    block = value.block
    return (
        value.defining_op is None and block is not None and block.is_entry and isinstance(block.parent_op, ir.Function)
    )


class OriginAnalysis:
    """Follows views, selections and control flow backwards. It remembers, so those must not change."""

    def __init__(self) -> None:
        self._origins: dict[ir.Value, Origins] = {}
        self._incoming: dict[ir.Operation, dict[ir.Value, list[ir.Use]]] = {}

    def _sources(self, buffer: ir.Value) -> list[ir.Value]:
        owner = buffer.defining_op or (buffer.block.parent_op if buffer.block else None)
        if isinstance(owner, arith.Select):
            return owner.operands[1:]
        if owner is None or not owner.regions:
            return []
        if owner not in self._incoming:
            incoming = self._incoming[owner] = {}
            for use, target in flows_in(owner):
                incoming.setdefault(target, []).append(use)
        return [use.value for use in self._incoming[owner].get(buffer, ())]

    def of(self, buffer: ir.Value) -> Origins:
        buffer = base_of(buffer)
        if buffer not in self._origins:
            ends: set[ir.Value] = set()
            seen, pending = {buffer}, [buffer]
            while pending:
                value = pending.pop()
                if value in self._origins:
                    ends |= self._origins[value].values
                elif sources := set(map(base_of, self._sources(value))):
                    pending += sources - seen
                    seen |= sources
                else:
                    ends.add(value)
            others = [value for value in ends if not is_allocated(value)]
            self._origins[buffer] = Origins(frozenset(ends), not others, all(map(_is_function_argument, others)))
        return self._origins[buffer]

    def is_same_allocation(self, first: ir.Value, second: ir.Value) -> bool | None:
        """None if only a run can tell."""
        ours, theirs = self.of(first), self.of(second)
        if base_of(first) is base_of(second) or (len(ours.values) == 1 and ours.values == theirs.values):
            return True
        is_new = any(a.are_allocations and b.are_allocations_or_arguments for a, b in ((ours, theirs), (theirs, ours)))
        return False if is_new and ours.values.isdisjoint(theirs.values) else None
