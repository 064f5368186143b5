"""Putting new ops into blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar, final

from refold.ir.attributes import IntegerAttr
from refold.ir.base import Attribute, Type, type_of
from refold.ir.core import Block, Operation, Region
from refold.ir.definition import OpDefinition
from refold.ir.dialect import Dialect
from refold.ir.fields import as_value
from refold.ir.locations import UNKNOWN_LOCATION, Location
from refold.ir.properties import IntegerCodec
from refold.ir.values import Value

if TYPE_CHECKING:
    from refold.ir.op import ValueLike

AnyOp = TypeVar("AnyOp", bound=Operation)


class Builder:
    """Inserts ops in `block`, before `before` or else at the end. One that has no location gets `location`."""

    def __init__(self, where: Block | Operation | None = None, location: Location = UNKNOWN_LOCATION) -> None:
        """Start at the end of a block, or of an op's first region."""
        self.block = where.regions[0].blocks[-1] if isinstance(where, Operation) else where
        self.before: Operation | None = None
        self.location = location

    @final
    def position_before(self, op: Operation) -> None:
        self.block = op.parent
        self.before = op

    @final
    def position_after(self, op: Operation) -> None:
        self.block = op.parent
        self.before = op.next

    @final
    def position_at_start(self, block: Block) -> None:
        self.block = block
        self.before = block.first

    @final
    def position_at_end(self, block: Block) -> None:
        self.block = block
        self.before = None

    @final
    def keep_position(self) -> _KeptPosition:
        """`with builder.keep_position():` puts the position and the location back afterwards."""
        return _KeptPosition(self)

    @final
    def insert(self, op: AnyOp) -> AnyOp:
        """Insert a new op, after those of its operands that are new too."""
        if op.parent is not None:
            raise ValueError(f"{op!r} is already in a block")
        pending: list[Operation] = [op]
        waiting: set[Operation] | None = None
        while pending:
            top = pending[-1]
            operand = _new_operand(top)
            if operand is None:
                self._place(pending.pop())
                continue
            waiting = {top} if waiting is None else waiting
            if operand in waiting:
                raise ValueError(f"{operand!r} depends on itself")
            waiting.add(operand)
            pending.append(operand)
        return op

    @final
    def _place(self, op: Operation) -> None:
        block = self.block if self.before is None else self.before.parent
        if block is None:
            raise ValueError("the builder has no position")
        if op.location is UNKNOWN_LOCATION:
            op.location = self.location
        block.insert(op, self.before)
        self.inserted(op)

    def inserted(self, op: Operation) -> None:
        """Called for each op that this builder places."""

    @final
    def value(self, source: ValueLike) -> Value:
        """The value that `source` stands for, with its op inserted if that is new."""
        value = as_value(source)
        if value.defining_op is not None and not value.defining_op.is_live:
            self.insert(value.defining_op)
        return value

    @final
    def create_block(self, region: Region, types: Sequence[Type] = (), before: Block | None = None) -> Block:
        """Add a block with arguments of `types`, and move into it."""
        block = Block(types, self.location)
        region.insert(block, before)
        self.position_at_end(block)
        return block


def _new_operand(op: Operation) -> Operation | None:
    for use in op.uses:
        definer = use.value.defining_op
        if definer is not None and not definer.is_live:
            return definer
    return None


@final
class _KeptPosition:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.block = builder.block
        self.before = builder.before
        self.location = builder.location

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self.builder.block = self.block
        self.builder.before = self.before
        self.builder.location = self.location


def materialize(dialect: Dialect | None, value: Attribute, type_: Type) -> Operation | None:
    """A new constant op for `value`, as `dialect` makes one; None if it cannot."""
    if dialect is None:
        return None
    if dialect.materialize is not None:
        return dialect.materialize(value, type_)
    for definition in dialect.ops.values():
        if definition.is_constant and (op := _constant_op(definition, value, type_)):
            return op
    return None


def _constant_op(definition: OpDefinition, value: Attribute, type_: Type) -> Operation | None:
    codec, constraint = definition.property_fields[0].codec, definition.result_fields[0].constraint
    if isinstance(codec, IntegerCodec) and isinstance(value, IntegerAttr):
        value = codec.encode(value.value)
    if not codec.accepts(value) or (constraint is not None and not constraint.holds(type_)):
        return None
    if definition.same_types and type_of(value) is not type_:
        return None
    op = definition.create(result_types=[type_])
    op.set_property(0, value)
    return op
