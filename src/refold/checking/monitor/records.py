"""A record of how IR stands, from which to tell what a rewrite changed and to make the old IR again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import filterfalse
from typing import Any, NamedTuple

from refold.interfaces.symbols import Function
from refold.ir.core.base import Attribute, Type
from refold.ir.core.locations import UNKNOWN_LOCATION
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Value
from refold.ir.definitions.definition import attach_operands

Layout = list[list[tuple[Block, list[BlockArgument], tuple[Type, ...]]]]


class OpState(NamedTuple):
    """`layout` has the blocks of each region, with their arguments and those arguments' types."""

    operands: list[Value]
    properties: tuple[Attribute | None, ...]
    attributes: Mapping[str, Attribute]
    successors: tuple[Block, ...]
    results: tuple[Value, ...]
    result_types: list[Type]
    parent: Block | None
    layout: Layout | None
    is_located: bool

    def differs_only_in_operands(self, other: "OpState") -> bool:
        return len(self.operands) == len(other.operands) and self[1:-1] == other[1:-1]

    def inert_op(self, op: Operation, operands: list[Value]) -> Operation:
        """`op` as it was, without its regions and successors."""
        copy = op.definition.create(operands, self.result_types, location=op.location).set_attributes(self.attributes)
        copy.properties = self.properties
        return copy


def unit_of(op: Operation) -> Operation:
    """What is recorded along with `op`: the outermost function around it, or else the root without its functions."""
    function = None
    while True:
        function = op if isinstance(op, Function) else function
        parent = op.parent_op
        if parent is None:
            return function or op
        op = parent


def ops_outside_functions(root: Operation) -> tuple[list[Operation], list[Operation]]:
    """The ops of `root` that no function holds, each before those inside it, and the outermost functions."""
    ops: list[Operation] = []
    functions: list[Operation] = []
    pending = [root]
    while pending:
        op = pending.pop()
        if isinstance(op, Function):
            functions.append(op)
        else:
            ops.append(op)
            pending += [inner for region in op.regions for inner in region.ops][::-1]
    return ops, functions


def _state(op: Operation) -> tuple[Any, ...]:
    """An `OpState` as a plain tuple, which is quicker to make."""
    return (
        [use.value for use in op.uses],
        op.properties,
        op.attributes,
        op.successors,
        op.results,
        [result.type for result in op.results],
        op.parent,
        _layout(op) if op.regions else None,
        op.location is not UNKNOWN_LOCATION,
    )


class Record:
    """Given an `earlier` one, it looks only at the ops that are new or `suspects`, and takes the rest as they were."""

    def __init__(self, unit: Operation, earlier: "Record | None" = None, suspects: Iterable[Operation] = ()) -> None:
        self.unit = unit
        self.ops = unit.walk() if isinstance(unit, Function) else ops_outside_functions(unit)[0]
        self._states: dict[Operation, tuple[Any, ...]] = {} if earlier is None else earlier._states.copy()
        present = set(self.ops)
        self._read = (present - self._states.keys()).union(present.intersection(suspects))
        for op in self._states.keys() - present:
            del self._states[op]
        for op in self._read:
            self._states[op] = _state(op)

    def holds_for(self, ops: Iterable[Operation]) -> bool:
        """Whether these ops are as they were."""
        return all(self._states.get(op) == _state(op) for op in ops)

    def __contains__(self, op: Operation) -> bool:
        return op in self._states

    def __getitem__(self, op: Operation) -> OpState:
        return OpState(*self._states[op])

    def changes_to(self, new: "Record") -> "Changes | None":
        changed = {op for op in new._read if self._states.get(op) != new._states[op]}
        if not changed and self.ops == new.ops:
            return None
        removed = list(filterfalse(new._states.__contains__, self.ops))
        return Changes(self, new, list(filter(changed.__contains__, new.ops)), removed)

    @contextmanager
    def restored(self) -> Iterator[tuple[dict[Operation, Operation], dict[Value, Value]]]:
        """A copy of the IR as it was, which sees the symbols around the original: the copy of each op and value."""
        ops: dict[Operation, Operation] = {}
        values: dict[Value, Value] = {}
        blocks: defaultdict[Block, Block] = defaultdict(Block)
        for op in self.ops:
            state = self[op]
            copy = ops[op] = state.inert_op(op, [])
            values.update(zip(state.results, copy.results, strict=True))
            copy.set_regions([Region(*(blocks[block] for block, _, _ in region)) for region in state.layout or ()])
            for block, arguments, types in (entry for region in state.layout or () for entry in region):
                for argument, type_ in zip(arguments, types, strict=True):
                    values[argument] = blocks[block].add_argument(type_, argument.location)
        for op in self.ops[1:]:
            state = self[op]
            attach_operands(ops[op], [values.get(value) or Value(value.type) for value in state.operands])
            ops[op].set_successors([blocks[block] for block in state.successors])
            assert state.parent is not None
            blocks[state.parent].append(ops[op])
        ops[self.unit].parent = self.unit.parent
        yield ops, values
        ops[self.unit].parent = None


def _layout(op: Operation) -> Layout:
    return [[(block, block.arguments[:], block.argument_types) for block in region.blocks] for region in op.regions]


class Changes:
    """Constants may move freely, so one that only moved is not `modified` and does not make the ops `reordered`."""

    def __init__(self, old: Record, new: Record, differing: list[Operation], removed: list[Operation]) -> None:
        self.old, self.new, self.removed = old, new, removed
        self.added = [op for op in differing if op not in old]
        self.modified = [op for op in differing if op in old and _matters(op, old[op], new[op])]
        self.unlocated = [op for op in differing if not new[op].is_located and (op not in old or old[op].is_located)]
        gone, come = set(removed), set(self.added)
        kept = list(filterfalse(gone.__contains__, old.ops)), list(filterfalse(come.__contains__, new.ops))
        self.has_moves = kept[0] != kept[1] or any(op in old and old[op].parent is not op.parent for op in differing)
        self.is_reordered = self.has_moves and _without_constants(kept[0]) != _without_constants(kept[1])


def _matters(op: Operation, old: OpState, new: OpState) -> bool:
    return (old._replace(parent=new.parent) if op.definition.is_constant else old)[:-1] != new[:-1]


def _without_constants(ops: list[Operation]) -> list[Operation]:
    return [op for op in ops if not op.definition.is_constant]
