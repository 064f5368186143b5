"""What bytecode needs beyond the declarations: binary debug information, native flags, and earlier releases."""

import enum
import re
from collections.abc import Mapping, Sequence
from operator import methodcaller
from typing import Any, get_args, get_origin

import refold.extend as ir
from refold.dialects.llvm import debug_info as di
from refold.dialects.llvm import dwarf
from refold.dialects.llvm.attributes import U32, U64, ZeroAttr
from refold.dialects.llvm.enums import GEPFlags, Overflow
from refold.dialects.llvm.metadata import LoopAnnotation
from refold.extend import (
    BOOL,
    BOOL_CODEC,
    NUMBER,
    STRING,
    Change,
    Codec,
    DialectEncoding,
    EntryInput,
    EntryOutput,
    Part,
    Record,
    of_class,
    resolve_annotation,
    sizes_attribute,
    sizes_in,
    split_optional,
)

# Named constants


def _numbered(names: Sequence[str], jumps: Mapping[str, int]) -> dict[int, str]:
    """Each name has the number after that of the one before it, unless `jumps` has it without its prefix."""
    numbered, number = {}, -1
    for name in names:
        number = jumps.get(name.split("_", 2)[-1], number + 1)
        numbered[number] = name
    return numbered


# fmt: off
_TAG_JUMPS = {
    "imported_declaration": 0x8, "label": 0xA, "member": 0xD, "pointer_type": 0xF, "subroutine_type": 0x15,
    "condition": 0x3F, "MIPS_loop": 0x4081, "format_label": 0x4101, "APPLE_property": 0x4200, "SUN_hi": 0x42FF,
    "ALTIUM_circ_type": 0x5101, "ALTIUM_rom": 0x5111, "LLVM_annotation": 0x6000, "GHS_namespace": 0x8004,
    "UPC_shared_type": 0x8765, "PGI_kanji_type": 0xA000, "PGI_interface_block": 0xA020, "BORLAND_property": 0xB000,
}
_CONVENTION_JUMPS = {
    "normal": 1, "GNU_renesas_sh": 0x40, "BORLAND_safecall": 0xB0, "LLVM_vectorcall": 0xC0, "GDB_IBM_OpenCL": 0xFF,
}
_OPERATOR_JUMPS = {
    "addr": 0x3, "deref": 0x6, "const1u": 0x8, "lit0": 0x30, "regx": 0x90, "GNU_push_tls_address": 0xE0,
    "INTEL_bit_piece": 0xE8, "LLVM_user": 0xE9, "WASM_location": 0xED, "APPLE_uninit": 0xF0,
    "GNU_implicit_pointer": 0xF2, "PGI_omp_thread_num": 0xF8, "GNU_addr_index": 0xFB, "LLVM_fragment": 0x1000,
}
_LANGUAGE_JUMPS = {
    "C89": 1, "C_plus_plus_17": 0x2A, "Metal": 0x3D, "Ruby": 0x40, "Mips_Assembler": 0x8001,
    "GOOGLE_RenderScript": 0x8E57, "BORLAND_Delphi": 0xB000,
}
# fmt: on
_CONSTANTS: dict[Any, Mapping[int, str]] = {
    di.Tag: _numbered(dwarf.TAGS, _TAG_JUMPS),
    di.Encoding: dwarf.ENCODINGS,
    di.Language: _numbered(dwarf.LANGUAGES, _LANGUAGE_JUMPS),
    di.CallingConvention: _numbered(dwarf.CALLING_CONVENTIONS, _CONVENTION_JUMPS),
    di.EmissionKind: dict(enumerate(("None", "Full", "LineTablesOnly", "DebugDirectivesOnly"))),
    di.NameTableKind: dict(enumerate(("Default", "GNU", "None", "Apple"))),
}


def _constant(names: Mapping[int, str | None]) -> Part:
    numbers = {name: number for number, name in names.items()}

    def read(source: EntryInput) -> str | None:
        number = source.number()
        if number not in names:
            raise ValueError(f"debug information has the unknown constant {number:#x}")
        return names[number]

    return Part(read, lambda out, name: out.number(numbers.get(name, 0)))


# Attributes


def _optional_attribute(codec: Codec) -> Part:
    def read(source: EntryInput) -> Any:
        attribute = source.optional_attribute()
        if attribute is not None and not codec.fits(attribute):
            raise ValueError(f"expected {codec.description}, but found {type(attribute).__name__}")
        return None if attribute is None else codec.decode(attribute)

    return Part(read, lambda out, value: out.optional_attribute(None if value is None else codec.encode(value)))


def _optional_list(item: Part) -> Part:
    def read(source: EntryInput) -> tuple[Any, ...]:
        return tuple(item.read(source) for _ in range(source.count())) if source.byte() else ()

    def write(out: EntryOutput, values: tuple[Any, ...]) -> None:
        out.byte(int(bool(values)))
        if values:
            out.number(len(values))
            for value in values:
                item.write(out, value)

    return Part(read, write)


def _list_item(cls: type[ir.Attribute]) -> Part:
    """It is stored as an optional attribute, though it is always there."""
    return Part(lambda source: of_class(source.optional_attribute(), cls), EntryOutput.optional_attribute)


def _read_optional_number(source: EntryInput) -> int | None:
    number, is_present = source.flagged()
    return number & 0xFFFFFFFF if is_present else None


_OPTIONAL_NUMBER = Part(_read_optional_number, lambda out, value: out.flagged(value or 0, value is not None))
_NUMBER_32 = Part(lambda source: source.number() & 0xFFFFFFFF, NUMBER.write)
_PLAIN_PARTS: dict[Any, Part] = {
    bool: BOOL,
    str: STRING,
    U64: NUMBER,
    U32: _NUMBER_32,
    di.Flags: _NUMBER_32,
    di.SubprogramFlags: _NUMBER_32,
}
_OPTIONAL_PARTS: dict[Any, Part] = {
    bool: _optional_attribute(BOOL_CODEC),
    str: Part(EntryInput.optional_name, EntryOutput.optional_name),
    U32: _OPTIONAL_NUMBER,
}


def _part_for(annotation: Any) -> Part:
    kind, is_optional = split_optional(annotation)
    if kind in _CONSTANTS:
        return _constant({**_CONSTANTS[kind], 0: None} if is_optional else _CONSTANTS[kind])
    if is_optional:
        return _OPTIONAL_PARTS.get(kind) or Part(methodcaller("optional_of", kind), EntryOutput.optional_attribute)
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        return _optional_list(NUMBER if item is int else _list_item(item))
    return _PLAIN_PARTS.get(kind) or Part(lambda source: of_class(source.attribute(), kind), EntryOutput.attribute)


def _record(cls: type[ir.Attribute], **exceptions: Part | None) -> Record:
    """The parameters are stored in the order of their declaration, each as its type implies."""
    parts = {name: _part_for(resolve_annotation(cls.__annotations__[name], cls)) for name in cls.parameter_names}
    return Record(cls, {name: part for name, part in (parts | exceptions).items() if part is not None})


_RECORDS = [
    _record(di.DIBasicType),
    _record(di.DICompileUnit, split_debug_filename=None),
    _record(di.DICompositeType),
    _record(di.DIDerivedType),
    _record(di.DIExpressionElement, opcode=_constant(_numbered(dwarf.OPERATORS, _OPERATOR_JUMPS))),
    _record(di.DIExpression),
    _record(di.DIFile),
    _record(di.DIGlobalVariable),
    _record(di.DIGlobalVariableExpression),
    _record(di.DIImportedEntity),
    _record(di.DILabel),
    _record(di.DILexicalBlock),
    _record(di.DILexicalBlockFile),
    _record(di.DILocalVariable),
    _record(di.DINamespace),
    _record(di.DISubprogram),
    _record(di.DISubrange),
    _record(di.DISubroutineType),
    _record(LoopAnnotation),
]


def _flags(cls: type[enum.Flag]) -> Part:
    return Part(lambda source: cls(source.number()), lambda out, flags: out.number(flags.value))


# Earlier releases


def _take(op: ir.Operation, name: str) -> ir.Attribute | None:
    value = op.attribute(name)
    op.set_attribute(name, None)
    return value


def _add_empty_bundles(op: ir.Operation) -> None:
    op.set_attribute("op_bundle_sizes", sizes_attribute([]))
    position = op.definition.property_indices.get("operandSegmentSizes")
    if position is not None:
        sizes = sizes_in(op, position) or (len(op.uses),)
        op.set_property(position, sizes_attribute([*sizes, 0][: len(op.definition.operand_fields)]))


def _list_debug_expression(op: ir.Operation) -> None:
    if (expression := _take(op, "dbg_expr")) is not None:
        op.set_attribute("dbg_exprs", ir.ArrayAttr((expression,)))


def _convert_inbounds(op: ir.Operation) -> None:
    if _take(op, "inbounds") is not None:
        op.set_attribute("noWrapFlags", ir.IntegerAttr(GEPFlags.inbounds.value, ir.i32))


def _add_null_data(op: ir.Operation) -> None:
    if isinstance(priorities := op.attribute("priorities"), ir.ArrayAttr):
        op.set_attribute("data", ir.ArrayAttr((ZeroAttr(),) * len(priorities.elements)))


def _upgrade_text(text: str, release: int) -> str:
    """Release 22 split `errno` off other memory, and the target's state off inaccessible memory."""
    if release >= 22:
        return text
    effects = r"^(#llvm\.memory_effects<other = (\w+), argMem = \w+, inaccessibleMem = (\w+))>"
    return re.sub(effects, r"\1, errnoMem = \2, targetMem0 = \3, targetMem1 = \3>", text)


_BUNDLES = "op_bundle_sizes op_bundle_tags"
_COPIES = "intr.memcpy intr.memcpy.inline intr.memmove intr.memset intr.memset.inline"
_HISTORY = [
    Change(20, "lshr ashr udiv sdiv", added="isExact"),
    Change(20, "or", added="isDisjoint"),
    Change(20, "zext uitofp", added="nonNeg"),
    Change(20, "trunc", added="overflowFlags"),
    Change(20, "load store", added="invariantGroup"),
    Change(20, "intr.masked.load", added="nontemporal"),
    Change(20, "func", added="intel_reqd_sub_group_size reqd_work_group_size vec_type_hint work_group_size_hint"),
    Change(20, "func", "memory_effects", "memory", lambda op: op.set_attribute("memory_effects", _take(op, "memory"))),
    Change(20, "mlir.global", "dbg_exprs externally_initialized", "dbg_expr", _list_debug_expression),
    Change(20, "call", added="convergent memory_effects no_unwind will_return"),
    Change(20, "call call_intrinsic", added=f"{_BUNDLES} operandSegmentSizes", upgrade=_add_empty_bundles),
    Change(20, "invoke intr.assume", added=_BUNDLES, upgrade=_add_empty_bundles),
    Change(21, "call invoke call_intrinsic", added="arg_attrs res_attrs"),
    Change(21, "call", added="always_inline inline_hint no_inline", removed="branch_weights"),
    Change(21, "inttoptr load", added="dereferenceable"),
    Change(21, "func", added="instrument_function_entry instrument_function_exit"),
    Change(21, "func", added="prefer_vector_width reciprocal_estimates uwtable_kind"),
    Change(21, "mlir.global_ctors mlir.global_dtors", added="data", upgrade=_add_null_data),
    Change(21, "getelementptr", added="noWrapFlags", removed="inbounds", upgrade=_convert_inbounds),
    Change(21, "inline_asm", added="tail_call_kind"),
    Change(22, "func", added="inline_hint", removed="approx_func_fp_math unsafe_fp_math"),
    Change(22, "mlir.global", added="target_specific_attrs"),
    Change(22, f"{_COPIES} intr.masked.compressstore intr.masked.expandload", added="arg_attrs res_attrs"),
    Change(22, "intr.lifetime.start intr.lifetime.end", removed="size!", upgrade=lambda op: _take(op, "size")),
]

ENCODING = DialectEncoding(
    records=dict(enumerate(_RECORDS)),
    native_properties={
        **{mnemonic: {"overflowFlags": _flags(Overflow)} for mnemonic in ("add", "sub", "mul", "shl", "trunc")},
        "getelementptr": {"noWrapFlags": _flags(GEPFlags)},
    },
    history=_HISTORY,
    upgrade_text=_upgrade_text,
)
