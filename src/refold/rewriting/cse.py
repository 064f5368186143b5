"""Common subexpression elimination."""

from __future__ import annotations

from typing import final

from refold.ir.core.locations import UNKNOWN_LOCATION
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.declare.traits import QualifiesRegions
from refold.ir.editing.listeners import DEAD_OP, Origin
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.dominance import DominatorTree, has_ssa_dominance
from refold.ir.queries.effects import Effect, effects_of, is_effect_free, is_trivially_dead, own_effects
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


def _may_write(effects: list[Effect] | None) -> bool:
    return effects is None or any(effect.kind == "write" for effect in effects)


@final
class _Scope:
    """The ops known in one isolated region, while they dominate the current op."""

    def __init__(self, rewriter: Rewriter, origin: Origin, doomed: list[Operation]) -> None:
        self.rewriter = rewriter
        self.origin = origin
        self.doomed = doomed
        self.known: dict[Key, list[Operation]] = {}
        self.order: list[Key] = []

    def region(self, region: Region) -> None:
        if region.is_empty:
            return
        start = len(self.order)
        if region.has_one_block:
            self.block(region.entry, not has_ssa_dominance(region))
        else:
            tree = DominatorTree(region)
            pending = [(region.entry, start)]
            while pending:
                block, size = pending.pop()
                self.forget(size)
                self.block(block, False)
                pending.extend([(child, len(self.order)) for child in reversed(tree.children(block))])
        self.forget(start)

    def forget(self, size: int) -> None:
        while len(self.order) > size:
            self.known[self.order.pop()].pop()

    def block(self, block: Block, is_graph: bool) -> None:
        reads: dict[Key, Operation] = {}  # since the last write
        for op in block.ops:
            if op.regions:
                kind = op.definition
                is_closed = kind.is_isolated or not kind.is_registered or QualifiesRegions in kind.traits
                scope = _Scope(self.rewriter, self.origin, self.doomed) if is_closed else self
                for region in op.regions:
                    scope.region(region)
            if op.definition.is_terminator:
                continue
            if is_trivially_dead(op):
                self.doomed.append(op)
            elif not op.regions:
                self.plain_op(op, is_graph, reads)
            elif is_effect_free(op):
                self.pure_op(op, is_graph)
            elif reads and _may_write(effects_of(op)):
                reads.clear()

    def plain_op(self, op: Operation, is_graph: bool, reads: dict[Key, Operation]) -> None:
        effects = own_effects(op)
        if effects is not None and not effects:
            self.pure_op(op, is_graph)
        elif effects is not None and all(effect.kind == "read" for effect in effects):
            earlier = reads.setdefault(_key(op), op)
            if earlier is not op:
                self.replace(op, earlier, is_graph)
        elif reads and _may_write(effects):
            reads.clear()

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
