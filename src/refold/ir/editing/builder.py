"""Putting new ops into blocks."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import FrameType
from typing import Final, TypeVar, final

from refold.ir.builtin.attributes import IntegerAttr
from refold.ir.core.base import Attribute, Type, type_of
from refold.ir.core.dialect import Dialect
from refold.ir.core.locations import UNKNOWN_LOCATION, FileLineColLoc, Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.declare.op import ValueLike
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import as_value
from refold.ir.definitions.properties import IntegerCodec
from refold.ir.definitions.signatures import Signature, signature_of, verify_signature

AnyOp = TypeVar("AnyOp", bound=Operation)

_OWN_FRAMES: Final = 1 if __file__.endswith(".py") else 0  # a compiled function has no frame

# Folding makes the same small integers again and again, and copying is far cheaper than constructing.
_MAX_RECENT_CONSTANTS: Final = 4096
_recent_constants: Final[dict[tuple[Dialect, Attribute, Type], Signature]] = {}


class Builder:
    """Inserts ops in `block`, before `before` or else at the end.

    An op that has no location gets `location`. Without that, in a user's code, it gets the line that inserts it.
    """

    def __init__(self, where: Block | Operation | None = None, location: Location = UNKNOWN_LOCATION) -> None:
        """Start at the end of a block, or of an op's first region."""
        self.block = where.regions[0].blocks[-1] if isinstance(where, Operation) else where
        self.before: Operation | None = None
        self.location = location
        self.is_for_user = not _is_ours(sys._getframe(_OWN_FRAMES))

    @final
    def current_location(self) -> Location:
        """What an op without a location would get."""
        if self.location is not UNKNOWN_LOCATION or not self.is_for_user:
            return self.location
        frame = sys._getframe(0)
        while frame.f_back is not None and (_is_ours(frame) or frame.f_globals.get("__name__") == "contextlib"):
            frame = frame.f_back
        return FileLineColLoc(frame.f_code.co_filename, frame.f_lineno, 1)

    @final
    def position_before(self, op: Operation) -> None:
        """New ops go just before `op`, in the order in which they are inserted."""
        self.block = op.parent
        self.before = op

    @final
    def position_after(self, op: Operation) -> None:
        """New ops go between `op` and the op that follows it now."""
        self.block = op.parent
        self.before = op.next

    @final
    def position_at_start(self, block: Block) -> None:
        """New ops go before the op that is first in `block` now."""
        self.block = block
        self.before = block.first

    @final
    def position_at_end(self, block: Block) -> None:
        """New ops go last in `block`, even after a terminator."""
        self.block = block
        self.before = None

    @final
    def keep_position(self) -> _KeptPosition:
        """`with builder.keep_position():` puts the position and the location back afterwards."""
        return _KeptPosition(self)

    @final
    def insert(self, op: AnyOp) -> AnyOp:
        """Insert a new op, after those of its operands that are new too."""
        if op.parent is not None or op.is_erased:
            raise ValueError(f"{op!r} {'has been erased' if op.is_erased else 'is already in a block'}")
        if _new_operand(op) is None:
            self._place(op)
            return op
        pending: list[Operation] = [op]
        waiting: set[Operation] = {op}
        while pending:
            top = pending[-1]
            operand = _new_operand(top)
            if operand is None:
                self._place(pending.pop())
                continue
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
            op.location = self.current_location()
        for use in op.uses:
            if use.value.defining_op is None and use.value.block is None:
                raise ValueError(f"operand #{use.index} of {op!r} is in no block: its op may have been erased")
        if self.is_for_user:
            _check_operands(op, block)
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
        elif value.defining_op is None and value.block is None:
            raise ValueError(f"{value!r} is in no block: its op may have been erased")
        return value

    @final
    def create_block(self, region: Region, types: Sequence[Type] = (), before: Block | None = None) -> Block:
        """Add a block with arguments of `types`, and move into it."""
        block = Block(types, self.current_location())
        region.insert(block, before)
        self.position_at_end(block)
        return block


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "refold"


def _isolated_region(block: Block | None) -> Region | None:
    """The nearest one around `block`; None while an op around it is in no block yet."""
    region = None if block is None else block.parent
    while region is not None and region.parent is not None and not region.parent.definition.is_isolated:
        region = region.parent.parent_region
    return None if region is None or region.parent is None else region


def _check_operands(op: Operation, block: Block) -> None:
    """Report at once, where the mistake is made, what the verifier would find later."""
    op.require_not_around(block)
    home = _isolated_region(block)
    for use in op.uses:
        origin = _isolated_region(use.value.block)
        if home is not None and origin is not None and origin is not home:
            raise ValueError(f"operand #{use.index} of {op!r} belongs to another function: {origin.parent!r}")
    if op.definition.is_registered:
        verify_signature(op)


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
    model = _recent_constants.get((dialect, value, type_))
    if model is not None:
        return model.new_op(UNKNOWN_LOCATION)
    made = _new_constant(dialect, value, type_)
    if made is not None and isinstance(value, IntegerAttr) and not (made.uses or made.regions or made.has_attributes()):
        if len(_recent_constants) > _MAX_RECENT_CONSTANTS:
            _recent_constants.clear()
        _recent_constants[dialect, value, type_] = signature_of(made)
    return made


def _new_constant(dialect: Dialect, value: Attribute, type_: Type) -> Operation | None:
    if dialect.materialize is not None:
        made: Operation | None = dialect.materialize(value, type_)
        return made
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
