"""Operations, blocks and regions. Nothing here tells listeners: in a pass, change IR through the rewriter."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Final, Self, final

from mypy_extensions import i64, mypyc_attr

from refold.ir.core.base import Attribute, Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import UNKNOWN_LOCATION, Location
from refold.ir.core.values import BlockArgument, Use, Value
from refold.ir.support import services
from refold.ir.support.read_only import ArgumentList, AttributeDict, FieldList

if TYPE_CHECKING:
    from refold.ir.definitions.definition import OpDefinition
    from refold.ir.definitions.signatures import Signature

_NO_ATTRIBUTES: Final[dict[str, Attribute]] = {}
_NO_ATTRIBUTES_SHOWN: Final[Mapping[str, Attribute]] = AttributeDict()
_ORDER_GAP: Final = 1 << 32
_ORDER_STEP: Final = 1 << 16

# Compiled code calls these as it would any function, and takes what they give for lists.
_field_list: Final[Callable[[list[Value]], list[Value]]] = FieldList
_argument_list: Final[Callable[..., list[BlockArgument]]] = ArgumentList
_append: Final[Callable[[list[BlockArgument], BlockArgument], None]] = list.append


@mypyc_attr(allow_interpreted_subclasses=True)
class Operation:
    """Any operation. A new one is inert: it is not among its operands' users until it is put in a block."""

    def __init__(self, definition: OpDefinition, location: Location = UNKNOWN_LOCATION) -> None:
        self.definition = definition
        self.location = location
        self.uses: tuple[Use, ...] = ()
        self.results: tuple[Value, ...] = ()
        self.properties: tuple[Attribute | None, ...] = definition.default_properties
        self._attributes = _NO_ATTRIBUTES  # replaced, never changed, so ops can share it
        self.regions: tuple[Region, ...] = ()
        self.successors: tuple[Block, ...] = ()
        self.parent: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.order: i64 = 0
        self.worklist: object = None  # the worklist that holds this op
        self.known_signature: Signature | None = None  # may be outdated: read it with `signature_of`
        self.is_live = False
        self.is_erased = False
        self.scratch_mark = False  # for one analysis at a time, which leaves it False

    @final
    @property
    def name(self) -> str:
        return self.definition.name

    @final
    def has_trait(self, trait: object) -> bool:
        return trait in self.definition.traits

    @final
    def at(self, location: Location) -> Self:
        """Set the location, and return the op."""
        self.location = location
        return self

    @final
    def error(self, message: str) -> DiagnosticError:
        """An error about this op, to raise."""
        return DiagnosticError(self.location, f"'{self.name}' op {message}")

    def __str__(self) -> str:
        return services.to_text(self)

    def _repr_html_(self) -> str:
        """Highlighted text, for notebooks."""
        return services.to_html(self)

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_part

        return reduce_part(self)

    def __copy__(self) -> Operation:
        from refold.ir.editing.cloning import clone

        return clone(self)

    # Operands, results and successors

    @final
    @property
    def operands(self) -> list[Value]:
        return _field_list([use.value for use in self.uses])

    @final
    @property
    def operand_types(self) -> tuple[Type, ...]:
        return tuple([use.value.type for use in self.uses])

    @final
    @property
    def result_types(self) -> tuple[Type, ...]:
        return tuple([result.type for result in self.results])

    @final
    def operand(self, index: int) -> Value:
        return self.uses[index].value

    @final
    def set_operands(self, values: Sequence[Value]) -> None:
        """Replace all operands. Assign to a field instead to keep segment sizes right."""
        self.splice_operands(0, len(self.uses), list(values))

    @final
    def splice_operands(self, start: int, count: int, values: list[Value]) -> None:
        """Put `values` in the place of `count` operands from `start` on."""
        if len(values) == count:
            for offset, value in enumerate(values):
                if self.uses[start + offset].value is not value:
                    self.uses[start + offset].set(value)
            return
        added = tuple([Use(value, self, 0) for value in values])
        if self.is_live:
            for use in self.uses[start : start + count]:
                use.unlink()
            for use in added:
                use.link()
        self.uses = self.uses[:start] + added + self.uses[start + count :] if self.uses else added
        for index, use in enumerate(self.uses):
            use.index = index

    @final
    def has_uses(self) -> bool:
        for result in self.results:  # noqa: SIM110 (a hot loop)
            if result.first_use is not None:
                return True
        return False

    @final
    def set_successors(self, blocks: Sequence[Block]) -> None:
        if self.is_live:
            for block in self.successors:
                block.count_edge(self, -1)
            for block in blocks:
                block.count_edge(self, 1)
        self.successors = tuple(blocks)

    @final
    def set_regions(self, regions: Sequence[Region]) -> None:
        held = tuple(regions)
        for region in held:
            if region.parent is not None and region.parent is not self:
                raise ValueError(f"the region belongs to {region.parent!r}; move its blocks with take_blocks")
        for number, region in enumerate(held):
            region.parent = self
            region.number = number
        for number, region in enumerate(held):
            if region.number != number:
                raise ValueError(f"{self!r} cannot have one region twice")
        self.regions = held

    # Properties and discardable attributes

    @final
    @property
    def attributes(self) -> Mapping[str, Attribute]:
        """The discardable attributes. Change them with `set_attribute`."""
        return AttributeDict(self._attributes) if self._attributes else _NO_ATTRIBUTES_SHOWN

    @final
    def has_attributes(self) -> bool:
        return bool(self._attributes)

    @final
    def attribute(self, name: str) -> Attribute | None:
        """The property or discardable attribute that has this name in text."""
        index = self.definition.property_indices.get(name)
        return self._attributes.get(name) if index is None else self.properties[index]

    @final
    def set_attribute(self, name: str, value: Attribute | None) -> None:
        """Set a property or a discardable attribute; None removes it."""
        if value is not None and not isinstance(value, Attribute):
            raise TypeError(f"expected an attribute, not {value!r}")
        self.set_attributes({name: value})

    @final
    def set_attributes(self, entries: Mapping[str, Attribute | None]) -> Self:
        """`set_attribute` for each entry. Returns the op."""
        if entries:
            attributes, properties = dict(self._attributes), list(self.properties)
            for name, value in entries.items():
                index = self.definition.property_indices.get(name)
                if index is not None:
                    properties[index] = value
                elif value is None:
                    attributes.pop(name, None)
                else:
                    attributes[name] = value
            self._attributes, self.properties = attributes or _NO_ATTRIBUTES, tuple(properties)
        return self

    @final
    def copy_attributes(self, source: Operation) -> None:
        """Take the discardable attributes of an op of the same kind."""
        self._attributes = source._attributes

    @final
    def set_property(self, index: int, value: Attribute | None) -> None:
        if len(self.properties) == 1 and index == 0:
            self.properties = (value,)
        elif self.properties[index] is not value:
            properties = list(self.properties)
            properties[index] = value
            self.properties = tuple(properties)

    @final
    def all_attributes(self) -> dict[str, Attribute]:
        """The properties that are set and the discardable attributes, by their names in text."""
        entries = dict(self._attributes)
        for name, index in self.definition.property_indices.items():
            value = self.properties[index]
            if value is not None:
                entries[name] = value
        return entries

    # Nesting

    @final
    @property
    def parent_region(self) -> Region | None:
        return None if self.parent is None else self.parent.parent

    @final
    @property
    def parent_op(self) -> Operation | None:
        region = self.parent_region
        return None if region is None else region.parent

    @final
    def contains(self, other: Operation | None) -> bool:
        """Whether `other` is this op or is nested in it."""
        while other is not None and other is not self:
            other = other.parent_op
        return other is self

    @final
    def require_not_around(self, block: Block) -> None:
        """Raise if putting this op in `block` would put it inside itself."""
        if self.regions and self.contains(block.parent_op):
            raise ValueError(f"cannot put {self!r} inside itself")

    @final
    def is_before(self, other: Operation) -> bool:
        """Whether this comes earlier than `other`, which must be in the same block."""
        block = self.parent
        if block is None or other.parent is not block:
            raise ValueError(f"{self!r} and {other!r} are not in one block")
        if not block.is_ordered:
            block.renumber()
        return self.order < other.order

    @final
    def walk(self) -> list[Operation]:
        """A snapshot of this op and all nested ones, each before those inside it."""
        ops: list[Operation] = []
        op: Operation | None = self
        while op is not None:
            ops.append(op)
            op = next_in_walk(op, self, True)
        return ops

    @final
    def walk_post_order(self) -> list[Operation]:
        """A snapshot of this op and all nested ones, each after those inside it."""
        return _post_order([self])

    # Life cycle

    @final
    def activate(self) -> None:
        """Join the use lists of operands and successors."""
        if self.is_erased:
            raise ValueError(f"{self!r} has been erased")
        if not self.is_live:
            self.is_live = True
            for use in self.uses:
                use.link()
            for block in self.successors:
                block.count_edge(self, 1)

    @final
    def deactivate(self) -> None:
        if self.is_live:
            self.is_live = False
            for use in self.uses:
                use.unlink()
            for block in self.successors:
                block.count_edge(self, -1)

    @final
    def detach(self) -> None:
        """Leave the block. The op stays among its operands' users."""
        block = self.parent
        if block is None:
            return
        if self.previous is None:
            block.first = self.next
        else:
            self.previous.next = self.next
        if self.next is None:
            block.last = self.previous
        else:
            self.next.previous = self.previous
        self.parent = None
        self.previous = None
        self.next = None

    @final
    def require_unused(self) -> None:
        """Raise unless the op can be erased."""
        if self.is_erased:
            raise ValueError(f"{self!r} has already been erased")
        for result in self.results:
            use = result.first_use
            while use is not None:
                if not self.contains(use.owner):
                    raise ValueError(f"cannot erase {self!r}: {use.owner!r} still uses it")
                use = use.next

    @final
    def erase(self) -> None:
        """Delete this op, whose results must be unused, and all that it holds."""
        self.require_unused()
        for op in self.walk_post_order():
            op.discard()

    @final
    def discard(self) -> None:
        """Delete this op alone, unchecked. Breaking its cycles frees it without the garbage collector."""
        self.deactivate()
        self.detach()
        self.is_erased = True
        self.uses = ()
        for result in self.results:
            result.defining_op = None


def next_in_walk(op: Operation, root: Operation, enters: bool) -> Operation | None:
    """The op after `op` in a pre-order walk of `root`. Unless `enters`, the ops inside `op` are skipped."""
    following = _first_op(op, 0, None) if enters and op.regions else None
    while following is None and op is not root:
        block = op.parent
        if op.next is not None or block is None:
            return op.next
        region = block.parent
        owner = None if region is None else region.parent
        if region is None or owner is None:
            return None
        following = _first_op(owner, region.number + 1, block.next)
        op = owner
    return following


def _first_op(owner: Operation, first_region: i64, block: Block | None) -> Operation | None:
    """The first op from `block` on, or else in the regions of `owner` from `first_region` on."""
    while True:
        while block is not None:
            if block.first is not None:
                return block.first
            block = block.next
        if first_region >= len(owner.regions):
            return None
        block = owner.regions[first_region].first
        first_region += 1


def _post_order(pending: list[Operation]) -> list[Operation]:
    ops = []
    while pending:
        op = pending.pop()
        ops.append(op)
        for region in op.regions:
            pending.extend(region.ops)
    ops.reverse()
    return ops


@final
class Block:
    """Ops in order, with arguments. Control enters at the first op and leaves at the last."""

    def __init__(self, types: Sequence[Type] = (), location: Location = UNKNOWN_LOCATION) -> None:
        """A block with arguments of `types`, all at `location`."""
        self.arguments: list[BlockArgument] = _argument_list()
        self.first: Operation | None = None
        self.last: Operation | None = None
        self.parent: Region | None = None
        self.previous: Block | None = None
        self.next: Block | None = None
        self.is_ordered = True
        self._branches: dict[Operation, int] | None = None  # how many edges lead here from each terminator
        for type_ in types:
            self.add_argument(type_, location)

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_part

        return reduce_part(self)

    @property
    def parent_op(self) -> Operation | None:
        return None if self.parent is None else self.parent.parent

    @property
    def is_entry(self) -> bool:
        return self.parent is not None and self.previous is None

    @property
    def argument_types(self) -> tuple[Type, ...]:
        return tuple([argument.type for argument in self.arguments])

    def add_argument(self, type_: Type, location: Location = UNKNOWN_LOCATION) -> BlockArgument:
        argument = BlockArgument(type_, self, len(self.arguments), location)
        _append(self.arguments, argument)
        return argument

    def insert_argument(self, index: int, type_: Type, location: Location = UNKNOWN_LOCATION) -> BlockArgument:
        argument = BlockArgument(type_, self, index, location)
        self._set_arguments([*self.arguments[:index], argument, *self.arguments[index:]])
        return argument

    def erase_arguments(self, indices: Sequence[int]) -> None:
        doomed = set(indices)
        if any(self.arguments[index].has_uses() for index in doomed):
            raise ValueError("cannot erase a block argument that is still used")
        self._set_arguments([argument for argument in self.arguments if argument.index not in doomed])

    def _set_arguments(self, arguments: list[BlockArgument]) -> None:
        self.arguments = _argument_list(arguments)
        for index, argument in enumerate(arguments):
            argument.index = index

    @property
    def ops(self) -> list[Operation]:
        """A snapshot."""
        ops = []
        op = self.first
        while op is not None:
            ops.append(op)
            op = op.next
        return ops

    @property
    def terminator(self) -> Operation:
        """The last op."""
        if self.last is None:
            raise ValueError("the block is empty")
        return self.last

    def append(self, op: Operation) -> None:
        self.insert(op, None)

    def insert(self, op: Operation, before: Operation | None) -> None:
        """Put `op` before `before`, or at the end. An op that is in a block moves."""
        if op is before:
            return
        if before is not None and before.parent is not self:
            raise ValueError(f"{before!r} is not in this block")
        op.activate()
        op.detach()
        previous = self.last if before is None else before.previous
        op.parent = self
        op.previous = previous
        op.next = before
        if previous is None:
            self.first = op
            op.order = i64(0) if before is None else before.order - _ORDER_GAP
        else:
            previous.next = op
            op.order = previous.order + _ORDER_GAP
        if before is None:
            self.last = op
        else:
            before.previous = op
            if previous is not None:
                room = (before.order - previous.order) >> 1
                op.order = previous.order + (room if room < _ORDER_STEP else i64(_ORDER_STEP))
                self.is_ordered = self.is_ordered and room > 0

    def renumber(self) -> None:
        order: i64 = 0
        for op in self.ops:
            op.order = order
            order += _ORDER_GAP
        self.is_ordered = True

    def ancestor_of(self, op: Operation | None) -> Operation | None:
        """The op of this block that is or holds `op`."""
        while op is not None and op.parent is not self:
            op = op.parent_op
        return op

    @property
    def successors(self) -> tuple[Block, ...]:
        return () if self.last is None else self.last.successors

    @property
    def branches(self) -> list[Operation]:
        """The terminators that lead here, newest first."""
        if self._branches is None:
            return []
        branches = list(self._branches)
        if len(branches) > 1:
            branches.reverse()
        return branches

    @property
    def predecessors(self) -> list[Block]:
        """One entry for each edge that leads here."""
        blocks: list[Block] = []
        if self._branches is not None:
            for op, edges in self._branches.items():
                if op.parent is not None:
                    for _ in range(edges):
                        blocks.append(op.parent)
        if len(blocks) > 1:
            blocks.reverse()
        return blocks

    def has_predecessors(self) -> bool:
        return bool(self._branches)

    @property
    def single_predecessor(self) -> Block | None:
        """The predecessor, if just one edge leads here."""
        if self._branches is None or len(self._branches) != 1:
            return None
        branch = self.branches[0]
        return branch.parent if self._branches[branch] == 1 else None

    def count_edge(self, branch: Operation, change: int) -> None:
        if self._branches is None:
            self._branches = {}
        count = self._branches.get(branch, 0) + change
        if count:
            self._branches[branch] = count
        else:
            del self._branches[branch]

    def detach(self) -> None:
        region = self.parent
        if region is None:
            return
        if self.previous is None:
            region.first = self.next
        else:
            self.previous.next = self.next
        if self.next is None:
            region.last = self.previous
        else:
            self.next.previous = self.previous
        self.parent = None
        self.previous = None
        self.next = None


@final
class Region:
    """The blocks that an op holds. Control enters at the first."""

    def __init__(self, *blocks: Block) -> None:
        self.first: Block | None = None
        self.last: Block | None = None
        self.parent: Operation | None = None
        self.number: i64 = 0  # among the regions of its op
        self.known_dominators: object = None  # may be outdated: read it with `dominator_tree`
        for block in blocks:
            self.append(block)

    def __reduce__(self) -> tuple[object, ...]:
        from refold.ir.editing.pickling import reduce_part

        return reduce_part(self)

    @property
    def blocks(self) -> list[Block]:
        """A snapshot."""
        blocks = []
        block = self.first
        while block is not None:
            blocks.append(block)
            block = block.next
        return blocks

    @property
    def ops(self) -> list[Operation]:
        """A snapshot of the ops of all blocks, without nested ones."""
        ops = []
        block = self.first
        while block is not None:
            op = block.first
            while op is not None:
                ops.append(op)
                op = op.next
            block = block.next
        return ops

    @property
    def entry(self) -> Block:
        if self.first is None:
            raise ValueError("the region is empty")
        return self.first

    @property
    def arguments(self) -> list[BlockArgument]:
        return _argument_list() if self.first is None else self.first.arguments

    @property
    def is_empty(self) -> bool:
        return self.first is None

    @property
    def has_one_block(self) -> bool:
        return self.first is not None and self.first is self.last

    @property
    def location(self) -> Location:
        return UNKNOWN_LOCATION if self.parent is None else self.parent.location

    def walk(self) -> list[Operation]:
        """A snapshot of all ops inside, each before those that it holds."""
        ops: list[Operation] = []
        for op in self.ops:
            if op.regions:
                ops.extend(op.walk())
            else:
                ops.append(op)
        return ops

    def walk_post_order(self) -> list[Operation]:
        return _post_order(self.ops)

    def find_named(self, names: Sequence[str]) -> list[Operation]:
        """Those of `walk` that have one of these names."""
        wanted, found = set(names), []
        block = self.first
        while block is not None:
            top = block.first
            while top is not None:
                op: Operation | None = top
                while op is not None:
                    if op.definition.name in wanted:
                        found.append(op)
                    op = next_in_walk(op, top, True)
                top = top.next
            block = block.next
        return found

    def contains(self, other: Region | None) -> bool:
        """Whether `other` is this region or is nested in it."""
        while other is not None and other is not self:
            other = None if other.parent is None else other.parent.parent_region
        return other is self

    def append(self, block: Block) -> None:
        self.insert(block, None)

    def insert(self, block: Block, before: Block | None) -> None:
        """Put `block` before `before`, or at the end. A block that is in a region moves."""
        if block is before:
            return
        block.detach()
        previous = self.last if before is None else before.previous
        block.parent = self
        block.previous = previous
        block.next = before
        if previous is None:
            self.first = block
        else:
            previous.next = block
        if before is None:
            self.last = block
        else:
            before.previous = block

    def take_blocks(self) -> Region:
        """Move all blocks to a new region, and return that."""
        return Region(*self.blocks)
