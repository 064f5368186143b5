"""The operation folder: keeps constants unique, at the start of their region, and accounts for their locations."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Final, final

from refold.interfaces.simplification import PartlyConstant
from refold.ir.builtin.attributes import StringAttr
from refold.ir.core.base import Attribute, Type
from refold.ir.core.dialect import Dialect
from refold.ir.core.locations import UNKNOWN_LOCATION, FusedLoc, Location, adds_nothing
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.editing.builder import materialize
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.constants import value_of_constant
from refold.rewriting.fold.single_op import IN_PLACE, folding_of
from refold.rewriting.rules.operand_shapes import constant_of

FUSION_TAG: Final = StringAttr("CSE")

erases_constant_locations: Final = ContextVar("erases constant locations", default=False)
"""Whether a moved or merged constant loses its location, as in mlir-opt 22, instead of gaining others."""


def _fused(own: Location, other: Location) -> Location:
    if other is UNKNOWN_LOCATION or adds_nothing(own, other):
        return own
    return other if own is UNKNOWN_LOCATION else FusedLoc((own, other), FUSION_TAG)


def replace_constant_results(op: Operation, rewriter: Rewriter) -> None:
    """Give the users of the results that `op` states to be constant a new constant each, just before `op`."""
    if isinstance(op, PartlyConstant):
        with rewriter.keep_position():
            rewriter.position_before(op)
            for result, value in op.constant_results():
                constant = materialize(op.definition.dialect, value, result.type) if result.has_uses() else None
                if constant is not None:
                    rewriter.replace_uses(result, constant.at(op.location).results[0])


@final
class _Pool:
    """The constants of one isolated region."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.entry: Block = region.entry
        self.constants: dict[object, Operation] = {}  # by dialect, value and type
        self.newest: Operation | None = None
        self._leading: set[Operation] | None = None

    def find(self, key: object) -> Operation | None:
        op = self.constants.get(key)
        return None if op is None or op.is_erased else op

    def was_leading(self, op: Operation) -> bool:
        """Whether only constants stood before `op` when this was first asked."""
        if self._leading is None:
            self._leading = set()
            first = self.entry.first
            while first is not None and first.definition.is_constant:
                self._leading.add(first)
                first = first.next
        return op in self._leading


@final
class OperationFolder:
    """With `discovery_order`, hoisted constants keep the order in which they are met; otherwise each goes first."""

    def __init__(self, rewriter: Rewriter, discovery_order: bool = False) -> None:
        self.rewriter = rewriter
        self.discovery_order = discovery_order
        self.owned: set[Operation] = set()
        self._erases: bool = erases_constant_locations.get()
        self._pools: dict[Region, _Pool] = {}

    def _pool(self, block: Block | None) -> _Pool:
        region = None if block is None else block.parent
        if region is None:
            raise ValueError("cannot fold an op that is in no region")
        pool = self._pools.get(region)
        if pool is not None:
            return pool
        inner: list[Region] = []
        while pool is None:
            inner.append(region)
            owner = region.parent
            outer = None if owner is None else owner.parent_region
            if owner is None or outer is None or owner.definition.is_isolated or not owner.definition.is_registered:
                pool = _Pool(region)
            else:
                region, pool = outer, self._pools.get(outer)
        for region in inner:
            self._pools[region] = pool
        return pool

    def _combined(self, own: Location, other: Location) -> Location:
        return UNKNOWN_LOCATION if self._erases else _fused(own, other)

    def adopt(self, op: Operation) -> bool:
        """Take in an existing constant op: hoist it, or merge it into an equal one and return False."""
        if op in self.owned:
            return True
        pool = self._pool(op.parent)
        key = constant_of(op).key
        existing = pool.find(key)
        if existing is not None:
            existing.location = self._combined(existing.location, op.location)
            self.rewriter.replace(op, existing)
            return False
        if op.parent is not pool.entry or not (op.previous is None or op.previous in self.owned):
            if not self._erases or op.parent is not pool.entry:
                op.location = self._combined(op.location, pool.region.location)
            self._place(op, pool)
            for observer in self.rewriter.observers:  # to drivers this is no change, or they would never converge
                observer.inserted(op)
        pool.constants[key] = pool.newest = op
        self.owned.add(op)
        return True

    def _place(self, op: Operation, pool: _Pool) -> None:
        after = pool.newest if self.discovery_order else None
        pool.entry.insert(op, pool.entry.first if after is None or after.is_erased else after.next)

    def constant(
        self, block: Block, dialect: Dialect | None, value: Attribute, type_: Type, at: Location
    ) -> Value | None:
        """The one constant for `value` that ops in `block` can use, made if need be; None if `dialect` has none."""
        pool = self._pool(block)
        op = self._constant(pool, dialect, value, type_, self._combined(at, pool.region.location))
        return None if op is None else op.results[0]

    def _constant(
        self, pool: _Pool, dialect: Dialect | None, value: Attribute, type_: Type, location: Location
    ) -> Operation | None:
        op = pool.find((dialect, value, type_))
        if op is None:
            made = materialize(dialect, value, type_)
            if made is None:
                return None
            key = constant_of(made).key  # the answer may be in another dialect
            op = pool.find(key)
            if op is None:
                op = made.at(location)
                self._place(op, pool)
                self.rewriter.inserted(op)
                pool.constants[key] = pool.newest = op
                self.owned.add(op)
            pool.constants[dialect, value, type_] = op
        op.location = self._combined(op.location, location)
        return op

    def try_fold(self, op: Operation, max_in_place: int = 1) -> bool:
        """Fold `op`, up to `max_in_place` times over while it only changes in place. Returns whether it did."""
        if op in self.owned or op.parent is None:
            return False
        folding = folding_of(op.definition)
        if not self.rewriter.begin(folding.origin, op):
            return False
        replace_constant_results(op, self.rewriter)
        for _ in range(max_in_place):
            folded = [value_of_constant(op)] if op.definition.is_constant else folding.fold(op, self.rewriter.current)
            if folded is not IN_PLACE:
                if folded is not None:
                    self._replace(op, folded)
                break
            self.rewriter.modified(op)
        return self.rewriter.end()

    def _replace(self, op: Operation, folded: list[Any]) -> None:
        pool = self._pool(op.parent)
        is_in_place = pool.was_leading(op) and not self._erases
        location = op.location if is_in_place else self._combined(op.location, pool.region.location)
        values: list[Value] = []
        for index, item in enumerate(folded):
            if isinstance(item, Value):
                values.append(item)
                continue
            constant = self._constant(pool, op.definition.dialect, item, op.results[index].type, location)
            if constant is None:
                return
            if constant.parent is op.parent and not self.discovery_order:
                pool.entry.insert(constant, pool.entry.first)
            values.append(constant.results[0])
        self.rewriter.replace(op, values)
