"""Attributes of constants, functions and modules."""

from __future__ import annotations

from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.enums import ComdatKind, ModRef, ModuleFlagBehavior, Overflow, ProfileFormat

KEYED = "`<` struct(params) `>`"


def _unsigned(bits: int) -> ir.ParameterSyntax:
    least, limit = -(1 << bits - 1), 1 << bits

    def parse(p: ir.AttributeParser) -> int:
        start, value = p.start, p.integer()
        if not least <= value < limit:
            raise p.error("integer value too large", start)
        return value % limit

    return ir.ParameterSyntax(parse, ir.AttributePrinter.emit, ir.AttributeParser.at_integer)


U32 = Annotated[int, _unsigned(32)]
U64 = Annotated[int, _unsigned(64)]


class Record(ir.Attribute, syntax=KEYED):
    """An attribute written as `<key = value, ...>`, whose keys are its fields in camelCase."""

    @classmethod
    def parameter_key(cls, name: str) -> str:
        first, *others = name.split("_")
        return first + "".join(word.capitalize() for word in others)


class Aliased(ir.Attribute):
    """An attribute that is defined once at the top of a file, under an alias named after its mnemonic."""

    def alias_name(self) -> str | None:
        return None if self.qualified_name is None else self.qualified_name.mnemonic


# Values


class UndefAttr(ir.Attribute, name=dialect / "undef"):
    """Any value, and maybe another at each use."""


class PoisonAttr(ir.Attribute, name=dialect / "poison"):
    """A value that makes whatever depends on it poison too."""


class ZeroAttr(ir.Attribute, name=dialect / "zero"):
    """Zero in every bit."""


class DSOLocalEquivalentAttr(ir.Attribute, name=dialect / "dso_local_equivalent", syntax="$function"):
    """The address of something in this library that behaves as the function does."""

    function: ir.SymbolRefAttr


class BlockTagAttr(Record, name=dialect / "blocktag"):
    """Tells a block from the others of its function."""

    id: U32


class BlockAddressAttr(Record, name=dialect / "blockaddress"):
    """The address of a tagged block."""

    function: ir.SymbolRefAttr
    tag: BlockTagAttr

    def verify(self) -> None:
        if self.function.nested:
            raise ValueError("expected a flat symbol reference")


class ConstantRangeAttr(ir.Attribute, name=dialect / "constant_range"):
    """The integers from `lower` up to but without `upper`, wrapping around."""

    lower: ir.IntegerAttr
    upper: ir.IntegerAttr

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        type_, bounds = p.type_of(ir.IntegerType), []
        for _ in range(2):
            p.expect(",")
            bounds.append(ir.IntegerAttr.wrapping(p.integer(), ir.IntegerType(type_.width)))
        p.expect(">")
        return cls(*bounds)

    def print(self, p: ir.AttributePrinter) -> None:
        p.emit("<", (self.lower.type, self.lower.signed, self.upper.signed), ">")


# Instructions


class OverflowAttr(ir.Attribute, name=dialect / "overflow"):
    """Which kinds of wrapping give poison."""

    value: Overflow


class DereferenceableAttr(Record, name=dialect / "dereferenceable"):
    """How many bytes can be read through a pointer."""

    bytes: U64
    may_be_null: bool = False


class AddressSpaceAttr(ir.Attribute, name=dialect / "address_space"):
    """An address space by its number."""

    value: U32


# Functions


class MemoryEffectsAttr(Record, name=dialect / "memory_effects"):
    """What a function may do to each kind of memory."""

    other: ModRef
    arg_mem: ModRef
    inaccessible_mem: ModRef
    errno_mem: ModRef
    target_mem0: ModRef
    target_mem1: ModRef


class VScaleRangeAttr(Record, name=dialect / "vscale_range"):
    """The bounds of the factor by which scalable vectors grow."""

    min_range: ir.IntegerAttr
    max_range: ir.IntegerAttr


class VecTypeHintAttr(ir.Attribute, name=dialect / "vec_type_hint", syntax=KEYED):
    """The type that an OpenCL kernel mostly computes with."""

    hint: ir.TypeAttr
    is_signed: bool = False


class WorkgroupAttributionAttr(ir.Attribute, name=dialect / "mlir.workgroup_attribution"):
    """The shared memory behind an argument of a GPU kernel."""

    count: ir.IntegerAttr
    element_type: ir.TypeAttr


class TargetFeaturesAttr(ir.Attribute, name=dialect / "target_features", syntax="`<` `[` $features `]` `>`"):
    """Features of the processor that are on (`+avx`) or off (`-avx`)."""

    features: tuple[str, ...] = ()

    def verify(self) -> None:
        for feature in self.features:
            if not feature.startswith(("+", "-")):
                raise ValueError("target features must start with '+' or '-'")
            if "," in feature:
                raise ValueError("target features can not contain ','")


# Modules


class ComdatAttr(ir.Attribute, name=dialect / "comdat", syntax="$kind"):
    """How the linker chooses among sections of one name."""

    kind: ComdatKind


class TargetAttr(Record, name=dialect / "target"):
    """The machine that a module is for."""

    triple: str
    chip: str
    features: TargetFeaturesAttr | None = None


class DependentLibrariesAttr(ir.Attribute, name=dialect / "dependent_libraries"):
    """Libraries to link with."""

    libraries: tuple[str, ...] = ()


class CGProfileEntryAttr(Record, name=dialect / "cgprofile_entry", syntax="`<` struct($from_, $to, $count) `>`"):
    """How often one function called another."""

    count: U64
    from_: ir.SymbolRefAttr | None = None
    to: ir.SymbolRefAttr | None = None


class ProfileCutOffAttr(ir.Attribute, name=dialect / "profile_summary_detailed", syntax=KEYED):
    """One percentile of a profile."""

    cut_off: U32
    min_count: U64
    num_counts: U32


class ProfileSummaryAttr(ir.Attribute, name=dialect / "profile_summary", syntax=KEYED):
    """The totals of a profile."""

    format: ProfileFormat
    total_count: U64
    max_count: U64
    max_internal_count: U64
    max_function_count: U64
    num_counts: U64
    num_functions: U64
    is_partial_profile: U64 | None = None
    partial_profile_ratio: ir.FloatAttr | None = None
    detailed_summary: tuple[ProfileCutOffAttr, ...] = ()


class ModuleFlagAttr(ir.Attribute, name=dialect / "mlir.module_flag"):
    """A setting of a module, and how to merge it with that of another."""

    behavior: ModuleFlagBehavior
    key: str
    value: ir.Attribute

    def verify(self) -> None:
        if self.key == "CG Profile":
            entries = self.value.elements if isinstance(self.value, ir.ArrayAttr) else (self.value,)
            if not isinstance(self.value, ir.ArrayAttr) or not all(isinstance(e, CGProfileEntryAttr) for e in entries):
                raise ValueError("'CG Profile' key expects an array of '#llvm.cgprofile_entry'")
        elif self.key == "ProfileSummary":
            if not isinstance(self.value, ProfileSummaryAttr):
                raise ValueError("'ProfileSummary' key expects a '#llvm.profile_summary' attribute")
        elif not isinstance(self.value, ir.IntegerAttr | ir.StringAttr):
            raise ValueError(f"the module flag '{self.key}' must be an integer or a string")
