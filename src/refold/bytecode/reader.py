"""From bytecode to IR."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, final

from refold.bytecode import wire
from refold.bytecode.container import Container
from refold.bytecode.decoder import Decoder
from refold.bytecode.encodings import CURRENT_RELEASE
from refold.bytecode.entries import EntryInput
from refold.bytecode.properties import PropertyLayout
from refold.bytecode.resources import read_resources
from refold.bytecode.use_order import StoredOrder, UseRanking, read_orders
from refold.bytecode.wire import Input, in_range, of_class
from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.builtin.types import none
from refold.ir.core.base import Attribute
from refold.ir.core.diagnostics import DiagnosticError, emit
from refold.ir.core.locations import UNKNOWN_LOCATION, FileLineColLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import (
    OpDefinition,
    attach_operands,
    attach_results,
    find_definition,
    unregistered_definition,
)
from refold.ir.definitions.fields import SINGLE
from refold.ir.definitions.signatures import signature_of
from refold.ir.queries.verifier import verify
from refold.ir.support import registry
from refold.ir.support.stack import MAX_NESTING, on_deep_stack
from refold.text.io import Source
from refold.text.read.parser import dialect_claiming, set_properties

# What is stored once may be copied for each use, so these keep memory in proportion to the file.
_LONGEST_DIALECT_NAME: Final = 1024
_FREE_ATTRIBUTES: Final = 1_000_000
_ATTRIBUTES_PER_BYTE: Final = 32


def read_source(
    data: bytes, file: str, *, allow_unregistered: bool = False, implicit_module: bool = True, verified: bool = True
) -> Source:
    """The IR in `data`, as `text.io.parse_source` gives that in text."""
    return on_deep_stack(lambda: _read(data, FileLineColLoc(file, 0, 0), allow_unregistered, implicit_module, verified))


def _read(
    data: bytes,
    location: FileLineColLoc,
    allow_unregistered: bool,
    implicit_module: bool,
    verified: bool,
    foreign: frozenset[str] = frozenset(),
) -> Source:
    """The ops of the dialects `foreign` are read as unregistered."""
    container: Container | None = None
    try:
        container = Container(data)
        blobs, external = read_resources(container)
        block = _OpReader(Decoder(container, blobs, allow_unregistered), foreign).read()
    except ValueError as fault:
        error = DiagnosticError(location, f"cannot read bytecode: {fault}")
        if container is not None and container.producer.startswith("StableHLO"):
            error.note(location, "this is a portable artifact; export text instead, as by JAX's `mlir_module()`")
        elif container is not None and container.release != CURRENT_RELEASE:
            error.note(location, f"MLIR {container.release} wrote this file; its own mlir-opt can turn it into text")
        raise error from None
    root = _root(block, location, implicit_module)
    # To these early versions, the first release wrote the ops of dialects that it lacked without their properties.
    if allow_unregistered and container.version < wire.PROPERTIES and not foreign:
        incomplete = frozenset([op.definition.prefix for op in root.walk() if _has_lost_property(op)])
        if incomplete:
            names = ", ".join(sorted(incomplete))
            emit("warning", location, f"required properties are missing, so ops of {names} are read as unregistered")
            return _read(data, location, allow_unregistered, implicit_module, verified, incomplete)
    if verified:
        verify(root)
    return Source(root, external)


def _has_lost_property(op: Operation) -> bool:
    dialect = op.definition.dialect
    if dialect is None or not dialect.is_built_in or dialect.name in registry.in_first_release:
        return False
    return any(held.arity == SINGLE and op.properties[held.position] is None for held in op.definition.property_fields)


def _root(block: Block, location: FileLineColLoc, implicit_module: bool) -> Operation:
    module = find_definition("builtin.module")
    assert module is not None
    ops = block.ops
    if len(ops) == 1 and (ops[0].definition is module or not implicit_module):
        ops[0].detach()
        return ops[0]
    if not implicit_module:
        raise DiagnosticError(location, f"source must contain a single top-level operation, found: {len(ops)}")
    return module.create(regions=[Region(block)], location=location)


@final
class _OpKind:
    """An entry of the table of op names, and the properties that have been decoded for it, by their index."""

    def __init__(self, definition: OpDefinition, was_registered: bool, file: Container) -> None:
        self.definition = definition
        self.was_registered = was_registered
        self.layout = PropertyLayout(definition, file.version, file.release)
        self.properties: dict[int, Mapping[str, Attribute]] = {}
        self.models: dict[int, Operation] = {}  # an op that has just those


@final
class _OpReader:
    """Values are numbered from the nearest isolated op. A region takes the numbers after all those of its parent."""

    def __init__(self, decoder: Decoder, foreign: frozenset[str]) -> None:
        self._foreign = foreign
        self._decoder = decoder
        self._file = decoder.file
        self._kinds: list[_OpKind | None] = [None] * len(self._file.op_names)
        self._properties: list[Input] = []
        if self._file.version >= wire.PROPERTIES:
            table = self._file.section(wire.PROPERTY_SECTION)
            self._properties = [table.part(table.number()) for _ in range(table.count() if table.remaining() else 0)]
        self._values: list[Value | None] = []  # one that is used early has a stand-in until it is defined
        self._next_value = 0
        self._depth = 0
        self._orders: dict[Value, StoredOrder | None] = {}
        # Each block and value takes a byte, which bounds what all regions together can claim to hold.
        self._unclaimed = self._file.section(wire.IR_SECTION).remaining()
        self._attribute_budget = _FREE_ATTRIBUTES + _ATTRIBUTES_PER_BYTE * self._unclaimed
        self._op_count = 0
        self._moved = self._moved_properties()

    def _moved_properties(self) -> dict[int, DictionaryAttr]:
        moved: dict[int, DictionaryAttr] = {}
        if self._properties:
            source, size = self._decoder.over(self._properties[-1]), len(wire.MOVED_PROPERTIES)
            if source.remaining() > size and source.take(size) == wire.MOVED_PROPERTIES:
                while source.remaining():
                    number = source.number()
                    moved[number] = of_class(source.attribute(), DictionaryAttr)
        return moved

    def read(self) -> Block:
        source, block = self._decoder.over(self._file.section(wire.IR_SECTION)), Block()
        self._block(source, block, [])
        source.finish("the operations")
        if block.arguments:
            raise ValueError("the top level has arguments")
        if self._orders:
            ranking = UseRanking([nested for op in block.ops for nested in op.walk()])
            for value, order in self._orders.items():
                ranking.arrange(value, order)
        return block

    # Regions and values

    def _regions(self, source: EntryInput, op: Operation) -> None:
        count, is_isolated = source.flagged()
        inner, outer_values = source, self._values
        if is_isolated:
            self._values = []
            if self._file.version >= wire.REGION_SECTIONS:
                inner = self._decoder.over(source.section_of(wire.IR_SECTION))
        self._depth += 1
        if self._depth > MAX_NESTING + 1:  # text leaves the outermost module implicit
            raise ValueError(f"nesting is limited to {MAX_NESTING} levels")
        op.set_regions([self._region(inner) for _ in range(self._claim(count))])
        self._depth -= 1
        self._values = outer_values
        if inner is not source:
            inner.finish(f"the regions of '{op.name}'")

    def _claim(self, count: int) -> int:
        if count > self._unclaimed:
            raise ValueError(f"{count} more regions, blocks or values cannot fit in the IR section")
        self._unclaimed -= count
        return count

    def _region(self, source: EntryInput) -> Region:
        blocks = [Block() for _ in range(self._claim(source.number()))]
        if not blocks:
            return Region()
        values, outer_next = self._values, self._next_value
        first = self._next_value = len(values)
        values.extend([None] * self._claim(source.number()))
        for block in blocks:
            self._block(source, block, blocks)
        if self._next_value != len(values):
            raise ValueError("a region defines fewer values than it declares")
        del values[first:]
        self._next_value = outer_next
        return Region(*blocks)

    def _block(self, source: EntryInput, block: Block, siblings: list[Block]) -> None:
        op_count, has_arguments = source.flagged()
        if has_arguments:
            self._arguments(source, block)
        for _ in range(min(op_count, source.remaining() + 1)):
            self._op(source, block, siblings)

    def _arguments(self, source: EntryInput, block: Block) -> None:
        may_omit_location = self._file.version >= wire.OPTIONAL_ARGUMENT_LOCATIONS
        for _ in range(source.count()):
            type_index, has_location = source.flagged() if may_omit_location else (source.number(), True)
            block.add_argument(self._decoder.type(type_index), source.location() if has_location else UNKNOWN_LOCATION)
        for argument in block.arguments:
            self._define(argument)
        if self._file.version >= wire.USE_ORDERS and source.byte():
            read_orders(source, block.arguments, self._orders)

    def _define(self, value: Value) -> None:
        if self._depth == 0:  # the top level does not declare its values
            self._values.append(None)
        if self._next_value >= len(self._values):
            raise ValueError("a region defines more values than it declares")
        stand_in = self._values[self._next_value]
        if stand_in is not None:
            stand_in.replace_all_uses_with(value)
            self._orders.setdefault(value, None)
        self._values[self._next_value] = value
        self._next_value += 1

    def _operand(self, source: Input) -> Value:
        index = in_range(source.number(), len(self._values), "value")
        value = self._values[index]
        if value is None:
            value = self._values[index] = Value(none)
        return value

    # Operations

    def _op(self, source: EntryInput, block: Block, siblings: list[Block]) -> None:
        kind, parts = self._kind(source.number()), source.byte()
        op = kind.definition.allocate(source.location())
        moved = self._moved.get(self._op_count) if self._moved and not kind.definition.is_registered else None
        self._op_count += 1
        if parts & wire.HAS_ATTRIBUTES:
            self._set_attributes(op, of_class(source.attribute(), DictionaryAttr), moved)
        if moved is not None:
            set_properties(op, moved)
        model = None
        if parts & wire.HAS_PROPERTIES:
            index = in_range(source.number(), len(self._properties), "set of properties")
            model = self._set_properties(op, kind, index)
        if parts & wire.HAS_RESULTS:
            attach_results(op, source.types())
        if parts & wire.HAS_OPERANDS:
            attach_operands(op, [self._operand(source) for _ in range(source.count())])
        if parts & wire.HAS_SUCCESSORS:
            numbers = [source.number() for _ in range(source.count())]
            op.set_successors([siblings[in_range(number, len(siblings), "block")] for number in numbers])
        if parts & wire.HAS_USE_ORDERS and self._file.version >= wire.USE_ORDERS:
            read_orders(source, op.results, self._orders)
        for upgrade in kind.layout.upgrades:
            upgrade(op)
        if model is not None and not kind.layout.upgrades:
            op.known_signature = model.known_signature  # it mostly holds, and is far quicker to check than to find
            model.known_signature = signature_of(op)
            model.properties = op.properties
        block.append(op)
        for result in op.results:
            self._define(result)
        if parts & wire.HAS_REGIONS:
            self._regions(source, op)

    def _kind(self, index: int) -> _OpKind:
        kind = self._kinds[in_range(index, len(self._kinds), "op name")]
        if kind is None:
            dialect, mnemonic, was_registered = self._file.op_names[index]
            if len(dialect) > _LONGEST_DIALECT_NAME:
                raise ValueError(f"the name of a dialect is limited to {_LONGEST_DIALECT_NAME} characters")
            name = f"{dialect}.{mnemonic}" if mnemonic else dialect
            definition = unregistered_definition(name) if dialect in self._foreign else self._definition(name)
            kind = self._kinds[index] = _OpKind(definition, was_registered, self._file)
        return kind

    def _definition(self, name: str) -> OpDefinition:
        definition = find_definition(name)
        if definition is not None:
            return definition
        if not name or "\0" in name:
            raise ValueError(f"{name!r} is not a valid name for an operation")
        dialect = dialect_claiming(name)
        if dialect is not None and not dialect.allows_unknown:
            from refold.text.read.suggestions import hint_for_op

            raise ValueError(f"dialect '{dialect.name}' has no operation '{name}'{hint_for_op(name)}")
        if dialect is None and not self._decoder.allow_unregistered:
            raise ValueError(f"'{name}' is of an unregistered dialect; to keep it, use --allow-unregistered-dialect")
        return unregistered_definition(name)

    def _set_attributes(self, op: Operation, attributes: DictionaryAttr, moved: DictionaryAttr | None) -> None:
        self._attribute_budget -= len(attributes.entries)
        if self._attribute_budget < 0:
            raise ValueError(f"too many operations share a dictionary of {len(attributes.entries)} attributes")
        if moved is None:
            op.set_attributes(attributes.mapping)
        else:
            op.set_attributes({name: value for name, value in attributes.entries if name not in moved.mapping})

    def _set_properties(self, op: Operation, kind: _OpKind, index: int) -> Operation | None:
        """Returns the model that they were copied from, if any."""
        if not kind.was_registered:
            set_properties(op, self._decoder.over(self._properties[index]).attribute())
            return None
        if not op.definition.is_registered:
            raise ValueError(
                f"the properties of '{op.name}' are in the private encoding of its dialect; "
                f"convert the file to generic text, or to bytecode of version {wire.PROPERTIES - 1}"
            )
        model = kind.models.get(index)
        if model is None:
            try:
                kind.properties[index] = kind.layout.read(self._decoder.over(self._properties[index]))
            except ValueError as fault:
                raise ValueError(f"in the properties of '{op.name}': {fault}") from None
            model = kind.models[index] = kind.definition.allocate(op.location).set_attributes(kind.properties[index])
        if op.properties is not kind.definition.default_properties or op.has_attributes():
            op.set_attributes(kind.properties[index])
            return None
        op.properties = model.properties
        op.copy_attributes(model)
        return model
