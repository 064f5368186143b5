"""Common subexpression elimination."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from refold.ir.core.locations import UNKNOWN_LOCATION
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.declare.traits import QualifiesRegions
from refold.ir.editing.listeners import DEAD_OP, Origin
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.dominance import dominator_tree, has_ssa_dominance
from refold.ir.queries.effects import ALLOCATES, READS, UNKNOWN, WRITES, own_effect_kinds, would_be_dead
from refold.ir.queries.equivalence import equivalent_regions

Key = tuple[object, ...]


def eliminate_common_subexpressions(root: Operation, rewriter: Rewriter, origin: Origin) -> None:
    """Replace each op inside `root` that repeats a dominating one, and erase those that were unused to begin with.

    Each replacement is a rewrite of `origin`.
    """
    doomed: list[Operation] = []
    for region in root.regions:
        _Scope(rewriter, origin, doomed).region(region)
    for op in doomed:
        if not op.is_erased and rewriter.begin(DEAD_OP, op):
            rewriter.erase(op)
            rewriter.end()


def _key(op: Operation) -> Key:
    parts: list[object] = [op.definition]
    for stored in op.properties:
        parts.append(stored)
    if op.definition.is_commutative and len(op.uses) == 2 and id(op.operand(0)) > id(op.operand(1)):
        parts.append(op.operand(1))
        parts.append(op.operand(0))
    else:
        for use in op.uses:
            parts.append(use.value)
    for result in op.results:
        parts.append(result.type)
    if op.has_attributes():
        parts.append(frozenset(op.attributes.items()))
    for region in op.regions:  # enough of the body that few ops share a key without being the same
        for inner in region.ops:
            parts.append(inner.properties)
            parts.append(frozenset([value for value in inner.operands if value.region is not region]))
            parts.append(inner.definition)
    return tuple(parts)


def _could_go(op: Operation, kinds: i64) -> bool:
    """`would_be_dead`, given the kinds of effects of the op and its regions."""
    if kinds & ALLOCATES:  # then it matters on what
        return would_be_dead(op)
    return not kinds & ~READS and not op.definition.is_symbol


@final
class _Scope:
    """The ops known in one isolated region, while they dominate the current op."""

    def __init__(self, rewriter: Rewriter, origin: Origin, doomed: list[Operation]) -> None:
        self.rewriter = rewriter
        self.origin = origin
        self.doomed = doomed
        self.known: dict[Key, list[Operation]] = {}
        self.order: list[Key] = []

    def region(self, region: Region) -> i64:
        """Returns the kinds of effects that its ops have. Asking at each level of a nest would be quadratic."""
        kinds: i64 = 0
        if region.is_empty:
            return kinds
        start = len(self.order)
        if region.has_one_block:
            kinds = self.block(region.entry, not has_ssa_dominance(region))
        else:
            tree = dominator_tree(region)
            pending = [(region.entry, start)]
            while pending:
                block, size = pending.pop()
                self.forget(size)
                kinds |= self.block(block, False)
                pending.extend([(child, len(self.order)) for child in reversed(tree.children(block))])
            if len(tree.blocks) < len(region.blocks):  # the unreachable ones were not visited
                kinds = UNKNOWN
        self.forget(start)
        return kinds

    def forget(self, size: int) -> None:
        while len(self.order) > size:
            self.known[self.order.pop()].pop()

    def block(self, block: Block, is_graph: bool) -> i64:
        reads: dict[Key, Operation] = {}  # since the last write
        all_kinds: i64 = 0
        for op in block.ops:
            kinds = own_effect_kinds(op)
            if op.regions:
                inner_kinds = self.regions_of(op)
                if op.definition.has_recursive_effects:
                    kinds |= inner_kinds
            all_kinds |= kinds
            if op.definition.is_terminator:
                continue
            if not op.has_uses() and _could_go(op, kinds):
                self.doomed.append(op)
            elif not kinds:
                self.pure_op(op, is_graph)
            elif kinds == READS and not op.regions:
                earlier = reads.setdefault(_key(op), op)
                if earlier is not op:
                    self.replace(op, earlier, is_graph)
            elif kinds & WRITES and reads:
                reads.clear()
        return all_kinds

    def regions_of(self, op: Operation) -> i64:
        definition = op.definition
        is_closed = definition.is_isolated or not definition.is_registered or QualifiesRegions in definition.traits
        scope = _Scope(self.rewriter, self.origin, self.doomed) if is_closed else self
        kinds: i64 = 0
        for region in op.regions:
            kinds |= scope.region(region)
        return kinds

    def pure_op(self, op: Operation, is_graph: bool) -> None:
        if op.regions and any(region.first is not region.last for region in op.regions):
            return
        key = _key(op)
        candidates = self.known.get(key)
        if candidates is None:
            candidates = self.known[key] = []
        for earlier in candidates:
            if not op.regions or all(
                equivalent_regions(a, b) for a, b in zip(op.regions, earlier.regions, strict=True)
            ):
                self.replace(op, earlier, is_graph)
                return
        candidates.append(op)
        self.order.append(key)

    def replace(self, op: Operation, earlier: Operation, is_graph: bool) -> None:
        if not self.rewriter.begin(self.origin, op):
            return
        for index, result in enumerate(op.results):
            for use in result.uses:
                # In a graph region a user may be known already, by a key that has this operand.
                if not is_graph or not self.known.get(_key(use.owner)):
                    self.rewriter.set_operand(use, earlier.results[index])
        if not op.has_uses():
            self.rewriter.erase(op)
        if earlier.location is UNKNOWN_LOCATION:
            earlier.location = op.location
        self.rewriter.end()
