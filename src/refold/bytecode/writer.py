"""From IR to bytecode."""

from __future__ import annotations

from collections.abc import Mapping
from typing import final

from refold.bytecode import wire
from refold.bytecode.encoder import Encoder
from refold.bytecode.encodings import CURRENT_RELEASE
from refold.bytecode.entries import EntryOutput
from refold.bytecode.properties import PropertyLayout
from refold.bytecode.resources import write_resources
from refold.bytecode.use_order import UseRanking, write_orders
from refold.bytecode.wire import Output, to_bytes
from refold.ir.builtin.attributes import DictionaryAttr
from refold.ir.core.base import Attribute
from refold.ir.core.diagnostics import DiagnosticError, emit
from refold.ir.core.locations import UnknownLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.signatures import Signature, signature_of
from refold.ir.support import services
from refold.ir.support.stack import on_deep_stack
from refold.text.io import Source
from refold.text.read.upstream_names import is_declared_upstream
from refold.text.write.options import DIALECT_VERSIONS


def write_source(source: Source, version: int = wire.LATEST_VERSION, *, elide_resource_data: bool = False) -> bytes:
    """The bytecode of a valid op that uses no values from outside."""
    try:
        return on_deep_stack(lambda: _write(source, version, elide_resource_data))
    except ValueError as fault:
        raise DiagnosticError(source.op.location, f"cannot write bytecode: {fault}") from None


def _write(source: Source, version: int, elide_resource_data: bool) -> bytes:
    if not 0 <= version <= wire.LATEST_VERSION:
        raise ValueError(f"unsupported version {version}; it must be from 0 to {wire.LATEST_VERSION}")
    encoder, file = Encoder(version), Output()
    file.raw(wire.MAGIC)
    file.number(version)
    file.raw(to_bytes(wire.PRODUCER) + b"\0")
    # Each section adds to the tables of those that follow it.
    file.section(wire.IR_SECTION, _OpWriter(encoder, source.op).write())
    sizes, entries = encoder.entry_sections()
    file.section(wire.ENTRY_SIZE_SECTION, sizes)
    file.section(wire.ENTRY_SECTION, entries)
    write_resources(file, encoder, source.external_resources, elide_resource_data)
    file.section(wire.DIALECT_SECTION, encoder.dialect_section(_dialect_versions(source, version)))
    file.section(wire.STRING_SECTION, encoder.string_section())
    if version >= wire.PROPERTIES:
        file.section(wire.PROPERTY_SECTION, encoder.property_section())
    services.let_go(encoder)
    return bytes(file.data)


def _dialect_versions(source: Source, version: int) -> dict[str, bytes]:
    stated = source.external_resources.get(DIALECT_VERSIONS, {})
    for name in stated if version < wire.DIALECT_VERSIONS else ():
        message = f"bytecode version {version} has no place for the version of dialect '{name}'"
        emit("warning", source.op.location, message)
    return {name: bytes.fromhex(str(digits)) for name, digits in stated.items()}


@final
class _OpWriter:
    def __init__(self, encoder: Encoder, root: Operation) -> None:
        self._encoder = encoder
        self._version = encoder.version
        self._root = root
        self._ranking = UseRanking(root.walk())
        self._values: dict[Value, int] = {}
        self._blocks: dict[Block, int] = {}
        self._layouts: dict[OpDefinition, PropertyLayout] = {}
        self._property_indices: dict[Signature, int] = {}
        self._warnings: set[str] = set()
        self._op_count = 0
        self._moved = EntryOutput(encoder)

    def write(self) -> Output:
        root = self._root
        if root.uses or root.successors:
            raise ValueError(f"'{root.name}' has operands or successors, so it cannot stand alone")
        out = EntryOutput(self._encoder)
        out.flagged(1, False)
        self._op(out, root, 0)
        if self._moved.data:
            self._encoder.properties.index(wire.MOVED_PROPERTIES + bytes(self._moved.data))
        return out

    def _op(self, out: EntryOutput, op: Operation, value_count: int) -> None:
        """`value_count` is how many values the regions around `op` define, up to the nearest isolated op."""
        has_properties = self._version >= wire.PROPERTIES and _has_properties(op)
        attributes: Mapping[str, Attribute] = (
            op.attributes if self._version >= wire.PROPERTIES else self._merged_attributes(op)
        )
        if has_properties and not op.definition.is_registered and (moved := self._move_properties(op)) is not None:
            has_properties, attributes = False, {**attributes, **moved.mapping}
        self._op_count += 1
        orders = self._ranking.places(op.results) if self._version >= wire.USE_ORDERS else {}
        out.number(self._encoder.definitions.index(op.definition))
        out.byte(
            (wire.HAS_ATTRIBUTES if attributes else 0)
            | (wire.HAS_PROPERTIES if has_properties else 0)
            | (wire.HAS_RESULTS if op.results else 0)
            | (wire.HAS_OPERANDS if op.uses else 0)
            | (wire.HAS_SUCCESSORS if op.successors else 0)
            | (wire.HAS_USE_ORDERS if orders else 0)
            | (wire.HAS_REGIONS if op.regions else 0)
        )
        out.location(op.location)
        if attributes:
            out.attribute(DictionaryAttr.of(attributes))
        if has_properties:
            out.number(self._property_index(op))
        if op.results:
            out.number(len(op.results))
            for result in op.results:
                out.type(result.type)
        if op.uses:
            out.number(len(op.uses))
            for use in op.uses:
                number = self._values.get(use.value)
                if number is None:
                    raise ValueError(f"'{op.name}' uses a value from outside '{self._root.name}'")
                out.number(number)
        if op.successors:
            out.number(len(op.successors))
            for block in op.successors:
                out.number(self._blocks[block])
        if orders:
            write_orders(out, len(op.results), orders)
        if op.regions:
            self._regions(out, op, value_count)

    def _regions(self, out: EntryOutput, op: Operation, value_count: int) -> None:
        is_isolated = op.definition.is_isolated or op is self._root
        out.flagged(len(op.regions), is_isolated)
        inner = EntryOutput(self._encoder) if is_isolated and self._version >= wire.REGION_SECTIONS else out
        for region in op.regions:
            self._region(inner, region, 0 if is_isolated else value_count)
        if inner is not out:
            out.section(wire.IR_SECTION, inner)

    def _region(self, out: EntryOutput, region: Region, first_value: int) -> None:
        blocks, count = region.blocks, first_value
        out.number(len(blocks))
        if not blocks:
            return
        for number, block in enumerate(blocks):
            self._blocks[block] = number
            for argument in block.arguments:
                self._values[argument] = count
                count += 1
            for op in block.ops:
                for result in op.results:
                    self._values[result] = count
                    count += 1
        out.number(count - first_value)
        for block in blocks:
            ops = block.ops
            out.flagged(len(ops), bool(block.arguments))
            if block.arguments:
                self._arguments(out, block)
            for op in ops:
                self._op(out, op, count)

    def _arguments(self, out: EntryOutput, block: Block) -> None:
        out.number(len(block.arguments))
        for argument in block.arguments:
            has_location = True
            if self._version >= wire.OPTIONAL_ARGUMENT_LOCATIONS:
                has_location = not isinstance(argument.location, UnknownLoc)
                out.flagged(self._encoder.types.index(argument.type), has_location)
            else:
                out.type(argument.type)
            if has_location:
                out.location(argument.location)
        if self._version >= wire.USE_ORDERS:
            orders = self._ranking.places(block.arguments)
            out.byte(wire.HAS_USE_ORDERS if orders else 0)
            if orders:
                write_orders(out, len(block.arguments), orders)

    # Properties

    def _layout(self, definition: OpDefinition) -> PropertyLayout:
        if definition not in self._layouts:
            self._layouts[definition] = PropertyLayout(definition, self._version, CURRENT_RELEASE)
        return self._layouts[definition]

    def _property_index(self, op: Operation) -> int:
        signature = signature_of(op)
        index = self._property_indices.get(signature)
        if index is None:
            out = EntryOutput(self._encoder)
            if op.definition.is_registered:
                self._layout(op.definition).write(out, op)
            elif (only := op.properties[0]) is not None:
                out.attribute(only)
            index = self._property_indices[signature] = self._encoder.properties.index(bytes(out.data))
        return index

    def _move_properties(self, op: Operation) -> DictionaryAttr | None:
        """The properties of an unregistered op, if they are to be stored among its attributes.

        A reader that knows the op would take them for its dialect's own encoding, but it finds them there.
        """
        movable = _movable_properties(op) if is_declared_upstream(op.name) else None
        if movable is None:
            self._warn(
                op,
                f"a tool that knows dialect '{op.definition.prefix}' will misread its properties in this bytecode; "
                f"give it text, or bytecode of version {wire.PROPERTIES - 1}",
            )
        else:
            self._moved.number(self._op_count)
            self._moved.attribute(movable)
        return movable

    def _merged_attributes(self, op: Operation) -> dict[str, Attribute]:
        """Early versions have one dictionary, with no place for properties that upstream keeps in another form."""
        attributes = op.all_attributes()
        if not op.definition.is_registered and _has_properties(op):
            movable = _movable_properties(op)
            attributes.update({} if movable is None else movable.mapping)
            self._report_loss(op, "the properties", "" if movable is None else ", so they become attributes")
        for field, _ in self._layout(op.definition).native:
            attributes.pop(field.text_name, None)
            if field.is_stated(op):
                self._report_loss(op, f"the property '{field.text_name}'")
        return attributes

    def _report_loss(self, op: Operation, what: str, remedy: str = "") -> None:
        self._warn(op, f"bytecode version {self._version} has no place for {what} of '{op.name}'{remedy}")

    def _warn(self, op: Operation, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            emit("warning", op.location, message)


def _movable_properties(op: Operation) -> DictionaryAttr | None:
    """Those of an unregistered op, if they can share a dictionary with its attributes."""
    stored = op.properties[0]
    return stored if isinstance(stored, DictionaryAttr) and stored.mapping.keys().isdisjoint(op.attributes) else None


def _has_properties(op: Operation) -> bool:
    return bool(op.properties) if op.definition.is_registered else op.properties[0] is not None
