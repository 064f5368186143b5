"""How the properties of a registered op are stored, as derived from its declaration.

Those that are attributes come first, by name. Native ones follow, and from version 6 on the segment sizes.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any, Final, final

from refold.bytecode import wire
from refold.bytecode.encodings import Change, Part, Upgrade, encoding_of
from refold.bytecode.entries import EntryInput, EntryOutput
from refold.bytecode.wire import in_range
from refold.ir.core.base import Attribute
from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import SINGLE, PropertyField, sizes_attribute, sizes_in

_MAX_POSITION_BITS: Final = 8


@final
class PropertyLayout:
    """The layout in one version of the format, as one release of MLIR wrote it."""

    def __init__(self, definition: OpDefinition, version: int, release: int) -> None:
        encoding, mnemonic = encoding_of(definition.dialect), definition.name.partition(".")[2]
        fields = {field.text_name: field for field in definition.property_fields}
        is_required = {name: field.arity == SINGLE for name, field in fields.items()}
        changes: list[Change] = [
            change for change in encoding.history if change.release > release and mnemonic in change.ops.split()
        ]
        changes.sort(key=attrgetter("release"))
        for change in changes[::-1]:
            for name in change.added.split():
                del is_required[name]
            is_required.update({name.removesuffix("!"): name.endswith("!") for name in change.removed.split()})
        self.upgrades: list[Upgrade] = [change.upgrade for change in changes if change.upgrade is not None]

        self.native: list[tuple[PropertyField, Part]] = []
        for name, part in encoding.native_properties.get(mnemonic, {}).items():
            if is_required.pop(name, None) is not None:
                self.native.append((fields[name], part))
        self.segments: list[tuple[PropertyField, int]] = []
        counts = {
            "operandSegmentSizes": len(definition.operand_fields),
            "resultSegmentSizes": len(definition.result_fields),
        }
        for name, count in counts.items():
            if version >= wire.NATIVE_SEGMENT_SIZES and name in is_required and fields[name].is_hidden:
                del is_required[name]
                self.segments.append((fields[name], count))
        self.attributes: list[tuple[str, bool]] = sorted(is_required.items())

    def read(self, source: EntryInput) -> dict[str, Attribute]:
        """The properties that are set, by their names in text."""
        found: dict[str, Attribute] = {}
        for name, is_required in self.attributes:
            if (value := source.attribute() if is_required else source.optional_attribute()) is not None:
                found[name] = value
        for field, part in self.native:
            if (value := field.encode(part.read(source))) is not None:
                found[field.text_name] = value
        for field, count in self.segments:
            found[field.text_name] = sizes_attribute(_read_sizes(source, count))
        source.finish("them")
        return found

    def write(self, out: EntryOutput, op: Operation) -> None:
        for name, is_required in self.attributes:
            value: Any = op.attribute(name)
            if not is_required:
                out.optional_attribute(value)
            elif value is None:
                raise op.error(f"requires attribute '{name}'")
            else:
                out.attribute(value)
        for field, part in self.native:
            part.write(out, field.read(op))
        for field, _ in self.segments:
            sizes = sizes_in(op, field.position)
            out.flagged(len(sizes), False)
            for size in sizes:
                out.number(size)


def _read_sizes(source: EntryInput, count: int) -> list[int]:
    """Either the first sizes in order, or those that are not zero, each with its position in its low bits."""
    sizes = [0] * count
    stored, is_sparse = source.flagged()
    if stored > count:
        raise ValueError(f"there are {stored} segment sizes for {count} segments")
    bits = source.number() if is_sparse and stored else 0
    if bits > _MAX_POSITION_BITS:
        raise ValueError(f"the position of a segment cannot take {bits} bits")
    for position in range(stored):
        both = source.number()
        sizes[in_range(both & ((1 << bits) - 1), count, "segment") if is_sparse else position] = both >> bits
    return sizes
