"""Tables whose keys are types or strings."""

from typing import Self

import refold.extend as ir

dialect = ir.Dialect("dlti", models="refold.dialects.dlti")

_LAYOUT_KEYS = frozenset(
    f"dlti.{name}"
    for name in (
        *("endianness", "mangling_mode", "stack_alignment", "function_pointer_alignment", "legal_int_widths"),
        *("default_memory_space", "alloca_memory_space", "program_memory_space", "global_memory_space"),
    )
)


def _parse_key(p: ir.AttributeParser) -> ir.Type | str:
    if not p.at_string() and not p.at_type():
        raise p.expected("a type or a quoted string")
    return p.string() if p.at_string() else p.type()


def _print_key(p: ir.AttributePrinter, key: ir.Type | str) -> None:
    p.emit(ir.StringAttr(key) if isinstance(key, str) else key)


class DataLayoutEntry(ir.Attribute, name=dialect / "dl_entry"):
    """One key with its value."""

    key: ir.Type | str
    value: ir.Attribute

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        key = _parse_key(p)
        p.expect(",")
        value = p.attribute()
        p.expect(">")
        return cls(key, value)

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        _print_key(p, self.key)
        p.emit(", ", self.value, ">")


class Table(ir.Attribute):
    """`<key = value, ...>`, with each key once."""

    entries: tuple[DataLayoutEntry, ...] = ()

    def verify(self) -> None:
        seen = set()
        for entry in self.entries:
            if entry.key == "":
                raise ValueError("empty string as DLTI key is not allowed")
            if entry.key in seen:
                raise ValueError(f"repeated DLTI key: {entry.key}")
            seen.add(entry.key)
            self.verify_entry(entry.key, entry.value)

    def verify_entry(self, key: ir.Type | str, value: ir.Attribute) -> None:
        """Raise ValueError for an entry that this kind of table cannot have."""

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        def entry() -> DataLayoutEntry:
            if p.token.startswith("#"):
                return p.attribute_of(DataLayoutEntry)
            key = _parse_key(p)
            p.expect("=")
            return DataLayoutEntry(key, p.attribute())

        return cls(tuple(p.delimited("<", entry)))

    def print(self, p: ir.AttributePrinter) -> None:
        p.write("<")
        for index, entry in enumerate(self.entries):
            p.write(", " if index else "")
            _print_key(p, entry.key)
            p.emit(" = ", entry.value)
        p.write(">")


class Map(Table, name=dialect / "map"):
    """Any facts about a target."""


class DataLayoutSpec(Table, name=dialect / "dl_spec"):
    """The sizes and alignments of types, in bits, and the byte order."""

    def verify_entry(self, key: ir.Type | str, value: ir.Attribute) -> None:
        if isinstance(key, str):
            if key.startswith("dlti.") and key not in _LAYOUT_KEYS:
                raise ValueError(f"unknown data layout entry name: {key}")
            if key == "dlti.endianness" and value not in (ir.StringAttr("big"), ir.StringAttr("little")):
                raise ValueError("'dlti.endianness' data layout entry is expected to be either 'big' or 'little'")
        elif key is ir.index:
            if not isinstance(value, ir.IntegerAttr) or not 0 <= value.value < 1 << 24:
                raise ValueError("expected a width in the data layout entry for 'index'")
        elif isinstance(key, ir.IntegerType | ir.FloatType) or str(key) == "!llvm.struct<()>":
            _verify_alignments(key, value, sizes=(1, 2), first=0)
        elif str(key).startswith("!llvm.ptr"):
            _verify_alignments(key, value, sizes=(3, 4), first=1)
        elif str(key).startswith("!llvm.") or (key.qualified_name is None and not isinstance(key, ir.OpaqueType)):
            raise ValueError(f"unexpected data layout entry for '{key}'")


def _verify_alignments(key: ir.Type, value: ir.Attribute, sizes: tuple[int, int], first: int) -> None:
    """`value` has one of `sizes` numbers, with the required and the preferred alignment from `first` on."""
    lists = [((size,), ir.i64) for size in sizes]
    if not isinstance(value, ir.DenseElementsAttr) or (value.type.shape, value.type.element_type) not in lists:
        raise ValueError(f"expected {sizes[0]} or {sizes[1]} dense i64 elements in the data layout entry for '{key}'")
    numbers = value.integers()
    if min(numbers) < 0:
        raise ValueError(f"the data layout entry for '{key}' has a negative number")
    if min(numbers[first : first + 2]) != numbers[first]:
        raise ValueError("preferred alignment is expected to be greater than or equal to the abi alignment")


class TargetDeviceSpec(Table, name=dialect / "target_device_spec"):
    """Facts about one device."""

    def verify_entry(self, key: ir.Type | str, value: ir.Attribute) -> None:
        if not isinstance(key, str):
            raise ValueError(f"dlti.target_device_spec does not allow type as a key: '{key}'")


class TargetSystemSpec(Table, name=dialect / "target_system_spec"):
    """The devices of a system, by name."""

    def verify_entry(self, key: ir.Type | str, value: ir.Attribute) -> None:
        if not isinstance(key, str) or not isinstance(value, TargetDeviceSpec):
            raise ValueError("each entry of a dlti.target_system_spec must map a string to a dlti.target_device_spec")


class FunctionPointerAlignment(
    ir.Attribute,
    name=dialect / "function_pointer_alignment",
    syntax="`<` $alignment `,` struct($function_dependent) `>`",
):
    """The alignment of the addresses of functions."""

    alignment: int
    function_dependent: bool
