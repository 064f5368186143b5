"""SSA values and their use lists."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, Generic, final

from mypy_extensions import mypyc_attr

from refold.ir.core.base import T_co
from refold.ir.core.locations import UNKNOWN_LOCATION, Location

if TYPE_CHECKING:
    from refold.ir.core.operation import Block, Operation, Region


class Value(Generic[T_co]):
    """The result number `index` of `defining_op`, or else a block argument."""

    __match_args__: Final = ("defining_op",)

    def __init__(self, type: T_co, defining_op: Operation | None = None, index: int = 0) -> None:
        self.type = type
        self.defining_op = defining_op
        self.index = index
        self.first_use: Use | None = None

    @property
    def block(self) -> Block | None:
        """The block in which the value is defined."""
        return None if self.defining_op is None else self.defining_op.parent

    @final
    @property
    def region(self) -> Region | None:
        block = self.block
        return None if block is None else block.parent

    @property
    def location(self) -> Location:
        return UNKNOWN_LOCATION if self.defining_op is None else self.defining_op.location

    @final
    @property
    def uses(self) -> list[Use]:
        """A snapshot, newest first."""
        uses = []
        use = self.first_use
        while use is not None:
            uses.append(use)
            use = use.next
        return uses

    @final
    @property
    def users(self) -> list[Operation]:
        """The owner of each use."""
        return [use.owner for use in self.uses]

    @final
    def has_uses(self) -> bool:
        return self.first_use is not None

    @final
    def has_one_use(self) -> bool:
        return self.first_use is not None and self.first_use.next is None

    @final
    def replace_all_uses_with(self, replacement: Value) -> None:
        if replacement is not self:
            while (use := self.first_use) is not None:
                use.set(replacement)

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_part

        return reduce_part(self)

    def __repr__(self) -> str:
        owner = "" if self.defining_op is None else f" {self.index} of {self.defining_op.name}"
        return f"<Value{owner} : {self.type}>"


Def = Value
"""For `match`: `case arith.AddI(Def(arith.MulI(a, b)), c)` looks through an operand to the op that defines it."""


@final
class BlockArgument(Value[T_co]):
    """Argument number `index` of the block `owner`."""

    def __init__(self, type: T_co, owner: Block, index: int, location: Location) -> None:
        super().__init__(type, None, index)
        self.owner = owner
        self.own_location = location

    @property
    def block(self) -> Block:
        return self.owner

    @property
    def location(self) -> Location:
        return self.own_location

    def __repr__(self) -> str:
        return f"<BlockArgument {self.index} : {self.type}>"


@final
class Use:
    """Operand number `index` of `owner`, and a link in the list of its value's uses while `owner` is live."""

    def __init__(self, value: Value, owner: Operation, index: int) -> None:
        self.value = value
        self.owner = owner
        self.index = index
        self.previous: Use | None = None
        self.next: Use | None = None

    def link(self) -> None:
        head = self.value.first_use
        self.next = head
        if head is not None:
            head.previous = self
        self.value.first_use = self

    def unlink(self) -> None:
        previous, following = self.previous, self.next
        if previous is None:
            self.value.first_use = following
        else:
            previous.next = following
        if following is not None:
            following.previous = previous
        self.previous = None
        self.next = None

    def set(self, value: Value) -> None:
        if self.owner.is_live:
            self.unlink()
            self.value = value
            self.link()
        else:
            self.value = value


@mypyc_attr(allow_interpreted_subclasses=True)
class ValueSource:
    """Something other than an op that can stand for an operand, such as a literal in a rule."""

    def as_value(self) -> Value:
        raise NotImplementedError


@final
class LiteralValue(Value[T_co]):
    """The constant that `source` stands for in a rule."""

    def __init__(self, type: T_co, source: ValueSource) -> None:
        super().__init__(type)
        self.source = source
