"""Debug information: the scopes, types and variables of the source program."""

# Parameters are declared in the order of their text, where a required one may follow an optional one.
# mypy: disable-error-code="misc"

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.llvm import dwarf
from refold.dialects.llvm.attributes import U32, U64, Aliased, Record
from refold.dialects.llvm.base import dialect


def _one_of(noun: str, names: Collection[str]) -> ir.ParameterSyntax:
    known = frozenset(names)

    def parse(p: ir.AttributeParser) -> str:
        if p.token not in known:
            raise p.error(f"invalid debug info {noun} name: {p.token}")
        return p.advance()

    return ir.ParameterSyntax(parse, lambda p, name: p.write(name), lambda p: p.token in known)


def _flags(bits: Mapping[str, int], synonyms: Mapping[str, int]) -> ir.ParameterSyntax:
    """Flags as an int, written `Name` or `"One|Two"`. A name for several bits hides those that follow it."""
    values = {**bits, **synonyms}

    def parse(p: ir.AttributeParser) -> int:
        start, flags = p.start, 0
        for name in p.keyword_or_string().split("|"):
            if name.strip() not in values:
                raise p.error(f"expected one of: {', '.join(values)}", start)
            flags |= values[name.strip()]
        return flags

    def print_flags(p: ir.AttributePrinter, flags: int) -> None:
        names = []
        for name, value in bits.items():
            if flags & value == value:
                names.append(name)
                flags &= ~value if value.bit_count() > 1 else -1
        p.keyword_or_string("|".join(names))

    return ir.ParameterSyntax(parse, print_flags)


def _bits(first: int, names: str) -> dict[str, int]:
    return {name: 1 << position for position, name in enumerate(names.split(), start=first)}


_FLAGS = {
    "Public": 3,
    **_bits(0, "Private Protected FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped"),
    **_bits(9, "ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols"),
    **dict.fromkeys(("SingleInheritance", "MultipleInheritance", "VirtualInheritance"), 1 << 16),
    **_bits(18, "IntroducedVirtual BitField NoReturn"),
    **_bits(22, "TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian LittleEndian"),
    **_bits(29, "AllCallsDescribed"),
}
_SUBPROGRAM_FLAGS = {
    **_bits(0, "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted"),
    **_bits(11, "ObjCDirect"),
}
_OPERATOR = _one_of("operator", dwarf.OPERATORS)
_ENCODING_NUMBERS = {name: number for number, name in dwarf.ENCODINGS.items()}

Flags = Annotated[int, _flags(_FLAGS, {"Zero": 0, "Bit0": 1, "Bit1": 2})]
SubprogramFlags = Annotated[int, _flags(_SUBPROGRAM_FLAGS, {})]
Tag = Annotated[str, _one_of("tag", dwarf.TAGS)]
Encoding = Annotated[str, _one_of("encoding", dwarf.ENCODINGS.values())]
Language = Annotated[str, _one_of("language", dwarf.LANGUAGES)]
CallingConvention = Annotated[str, _one_of("calling convention", dwarf.CALLING_CONVENTIONS)]
EmissionKind = Annotated[str, _one_of("emission kind", ("None", "Full", "LineTablesOnly", "DebugDirectivesOnly"))]
NameTableKind = Annotated[str, _one_of("name table", ("Default", "GNU", "None", "Apple"))]


class DINode(Record):
    """Any part of debug information."""


class DIScope(DINode, Aliased):
    """What names can be declared in."""


class DIType(DINode, Aliased):
    """A type of the source program."""


class DIVariable(DINode, Aliased):
    """A variable of the source program."""


# Expressions


class DIExpressionElement(ir.Attribute, name=dialect / "di_expression_elem"):
    """One DWARF operator with its arguments."""

    opcode: str
    arguments: tuple[int, ...] = ()

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        def argument() -> int:
            return _ENCODING_NUMBERS[p.advance()] if p.token in _ENCODING_NUMBERS else p.integer() % (1 << 64)

        return cls(_OPERATOR.parse(p), tuple(p.delimited("(", argument)) if p.at("(") else ())

    def print(self, p: ir.AttributePrinter) -> None:
        arguments: list[int | str] = [*self.arguments]
        if self.opcode == "DW_OP_LLVM_convert":
            arguments[1:] = [dwarf.ENCODINGS.get(number, number) for number in self.arguments[1:]]
        p.write(self.opcode)
        if arguments:
            p.emit("(", arguments, ")")


class DIExpression(ir.Attribute, name=dialect / "di_expression"):
    """How a debugger computes a variable from what the program keeps of it."""

    operations: tuple[DIExpressionElement, ...] = ()

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        operations = p.delimited("[", lambda: p.stripped(DIExpressionElement)) if p.at("[") else []
        p.expect(">")
        return cls(tuple(operations))

    def print(self, p: ir.AttributePrinter) -> None:
        for index, operation in enumerate(self.operations):
            p.write(", " if index else "<[")
            operation.print(p)
        p.write("]>" if self.operations else "<>")


# Scopes


class DIFile(DIScope, name=dialect / "di_file", syntax="`<` $name `in` $directory `>`"):
    """A source file."""

    name: str
    directory: str


class DICompileUnit(DIScope, name=dialect / "di_compile_unit"):
    """One run of the compiler."""

    id: ir.DistinctAttr
    source_language: Language
    file: DIFile
    producer: str | None = None
    is_optimized: bool
    emission_kind: EmissionKind
    name_table_kind: NameTableKind = "Default"
    split_debug_filename: str | None = None


class DISubprogram(DIScope, name=dialect / "di_subprogram"):
    """A function. One with `is_rec_self` stands for the one around it that has the same `rec_id`."""

    rec_id: ir.DistinctAttr | None = None
    is_rec_self: bool = False
    id: ir.DistinctAttr | None = None
    compile_unit: DICompileUnit | None = None
    scope: DIScope | None = None
    name: str | None = None
    linkage_name: str | None = None
    file: DIFile | None = None
    line: U32 = 0
    scope_line: U32 = 0
    subprogram_flags: SubprogramFlags = 0
    type: DISubroutineType | None = None
    retained_nodes: tuple[DINode, ...] = ()
    annotations: tuple[DINode, ...] = ()


class DILexicalBlock(DIScope, name=dialect / "di_lexical_block"):
    """A block of statements."""

    scope: DIScope
    file: DIFile | None = None
    line: U32 = 0
    column: U32 = 0


class DILexicalBlockFile(DIScope, name=dialect / "di_lexical_block_file"):
    """A part of a block that comes from another file, or is one of several on a line."""

    scope: DIScope
    file: DIFile | None = None
    discriminator: U32


class DIModule(DIScope, name=dialect / "di_module"):
    """A module of Fortran or clang."""

    file: DIFile | None = None
    scope: DIScope | None = None
    name: str | None = None
    config_macros: str | None = None
    include_path: str | None = None
    apinotes: str | None = None
    line: U32 = 0
    is_decl: bool = False


class DINamespace(DIScope, name=dialect / "di_namespace"):
    """A namespace of C++."""

    name: str | None = None
    scope: DIScope | None = None
    export_symbols: bool


class DICommonBlock(DIScope, name=dialect / "di_common_block"):
    """A common block of Fortran."""

    scope: DIScope
    decl: DIGlobalVariable | None = None
    name: str
    file: DIFile | None = None
    line: U32 = 0


# Types


class DINullType(DIType, name=dialect / "di_null_type", syntax=""):
    """No type, as for the result of a procedure or the `...` of a variadic function."""


class DIBasicType(DIType, name=dialect / "di_basic_type"):
    """A number, a character or a truth value."""

    tag: Tag | None = None
    name: str
    size_in_bits: U64 = 0
    encoding: Encoding | None = None


class DIDerivedType(DIType, name=dialect / "di_derived_type"):
    """A pointer, a member, a qualified type or another name for a type."""

    tag: Tag | None = None
    name: str | None = None
    base_type: DIType | None = None
    size_in_bits: U64 = 0
    align_in_bits: U32 = 0
    offset_in_bits: U64 = 0
    dwarf_address_space: U32 | None = None
    extra_data: DINode | None = None


class DICompositeType(DIType, DIScope, name=dialect / "di_composite_type"):
    """A record, an array or an enumeration. It refers to itself as a `DISubprogram` does."""

    rec_id: ir.DistinctAttr | None = None
    is_rec_self: bool = False
    tag: Tag | None = None
    name: str | None = None
    file: DIFile | None = None
    line: U32 = 0
    scope: DIScope | None = None
    base_type: DIType | None = None
    flags: Flags = 0
    size_in_bits: U64 = 0
    align_in_bits: U64 = 0
    data_location: DIExpression | None = None
    rank: DIExpression | None = None
    allocated: DIExpression | None = None
    associated: DIExpression | None = None
    elements: tuple[DINode, ...] = ()


class DIStringType(DIType, name=dialect / "di_string_type"):
    """A string of Fortran."""

    tag: Tag | None = None
    name: str
    size_in_bits: U64 = 0
    align_in_bits: U32 = 0
    string_length: DIVariable | None = None
    string_length_exp: DIExpression | None = None
    string_location_exp: DIExpression | None = None
    encoding: Encoding | None = None


class DISubroutineType(DIType, name=dialect / "di_subroutine_type"):
    """A signature, with the result first."""

    calling_convention: CallingConvention | None = None
    types: tuple[DIType, ...] = ()


class DISubrange(DINode, name=dialect / "di_subrange"):
    """One dimension of an array."""

    count: ir.Attribute | None = None
    lower_bound: ir.Attribute | None = None
    upper_bound: ir.Attribute | None = None
    stride: ir.Attribute | None = None


class DIGenericSubrange(DINode, name=dialect / "di_generic_subrange"):
    """Each dimension of an array whose rank is known only at run time."""

    count: ir.Attribute | None = None
    lower_bound: ir.Attribute
    upper_bound: ir.Attribute | None = None
    stride: ir.Attribute


# Declarations


class DILocalVariable(DIVariable, name=dialect / "di_local_variable"):
    """A local variable, or the parameter numbered `arg` from 1."""

    scope: DIScope
    name: str | None = None
    file: DIFile | None = None
    line: U32 = 0
    arg: U32 = 0
    align_in_bits: U32 = 0
    type: DIType | None = None
    flags: Flags = 0


class DIGlobalVariable(DIVariable, name=dialect / "di_global_variable"):
    """A variable with static storage."""

    scope: DIScope | None = None
    name: str | None = None
    linkage_name: str | None = None
    file: DIFile
    line: U32
    type: DIType
    is_local_to_unit: bool = False
    is_defined: bool = False
    align_in_bits: U32 = 0


class DIGlobalVariableExpression(Record, Aliased, name=dialect / "di_global_variable_expression"):
    """How a variable follows from a global."""

    var: DIGlobalVariable
    expr: DIExpression | None = None


class DILabel(DINode, Aliased, name=dialect / "di_label"):
    """A label of the source program."""

    scope: DIScope
    name: str | None = None
    file: DIFile | None = None
    line: U32 = 0


class DIImportedEntity(DINode, Aliased, name=dialect / "di_imported_entity"):
    """A `using` or `use` declaration."""

    tag: Tag | None = None
    scope: DIScope
    entity: DINode
    file: DIFile | None = None
    line: U32 = 0
    name: str | None = None
    elements: tuple[DINode, ...] = ()


class DIAnnotation(DINode, name=dialect / "di_annotation"):
    """A key and a value that the source attaches to a declaration."""

    name: str
    value: str
