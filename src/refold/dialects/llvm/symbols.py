"""What a module holds: functions, globals, aliases and notes for the linker."""

from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar

import refold.extend as ir
from refold.dialects.llvm import types
from refold.dialects.llvm.attributes import (
    MemoryEffectsAttr,
    ModuleFlagAttr,
    TargetFeaturesAttr,
    VecTypeHintAttr,
    VScaleRangeAttr,
    ZeroAttr,
)
from refold.dialects.llvm.base import Dictionaries, dialect
from refold.dialects.llvm.control_flow import Br, Return
from refold.dialects.llvm.debug_info import DIGlobalVariableExpression
from refold.dialects.llvm.enums import (
    CConv,
    ComdatKind,
    FramePointerKind,
    Linkage,
    UnnamedAddr,
    UWTableKind,
    Visibility,
)
from refold.dialects.llvm.parameter_attributes import verify_parameter
from refold.dialects.llvm.types import ArrayType, FunctionType, PointerType, TargetType
from refold.extend import IntegerCodec, enum_syntax

E = TypeVar("E", bound=Enum)

AddressSpace = Annotated[int, IntegerCodec(ir.i32, "non-negative 32-bit integer", lambda value: value >= 0)]

_HOLDS_VALUE = [ir.IsolatedFromAbove, ir.ImplicitTerminator(Return)]
_SHOWN_OF_A_GLOBAL = frozenset(
    (
        "sym_name",
        "global_type",
        "constant",
        "value",
        "linkage",
        "unnamed_addr",
        "comdat",
        "thread_local_",
        "visibility_",
    )
)
_LINKAGES_OF_DEFINITIONS = frozenset(Linkage) - {Linkage.appending, Linkage.extern_weak, Linkage.common}


def parse_keyword(p: ir.Parser, default: E) -> E:
    """A member of the enum of `default`, which stands for none."""
    member: E | None = enum_syntax(type(default)).members.get(p.token)  # type: ignore[assignment]
    if member is None:
        return default
    p.advance()
    return member


def print_keywords(p: ir.Printer, *members: Enum | str | None) -> None:
    for member in members:
        if member is not None and (word := _keyword(member)):
            p.write(word)


@cache
def _keyword(member: Enum | str) -> str:
    word = enum_syntax(type(member)).spellings[member] if isinstance(member, Enum) else member
    return f" {word}" if word else ""


def _parse_comdat(p: ir.Parser) -> ir.SymbolRefAttr | None:
    if not p.accept("comdat"):
        return None
    p.expect("(")
    selector = p.attribute_of(ir.SymbolRefAttr)
    p.expect(")")
    return selector


def _require_module_level(op: ir.Operation) -> None:
    parent = op.parent_op
    if parent is not None and not (parent.definition.is_symbol_table and parent.definition.is_isolated):
        raise op.error("must appear at the module level")


class Comdat(
    ir.Symbol,
    name=dialect / "comdat",
    traits=[ir.NoTerminator, ir.NoRegionArguments, ir.SymbolTable, ir.SingleBlock],
    syntax="$sym_name $body attr-dict",
):
    """A table of comdat selectors."""

    sym_name: ir.SymbolName
    body: ir.Region = ir.field(default_factory=lambda: ir.Region(ir.Block()))

    def verify(self) -> None:
        if self.body.is_empty:
            raise self.error("region #0 ('body') failed to verify constraint: region with 1 blocks")
        for op in self.body.ops:
            if not isinstance(op, ComdatSelector):
                raise op.error("cannot appear in a comdat region, which is only for comdat selectors")


class ComdatSelector(ir.Symbol, name=dialect / "comdat_selector", syntax="$sym_name $comdat attr-dict"):
    """A group of globals of which the linker keeps one copy."""

    sym_name: ir.SymbolName
    comdat: ComdatKind


class GlobalValue(ir.Symbol):
    """Something with an address that the linker knows by name."""

    sym_name: ir.SymbolName
    linkage: Linkage = ir.field(kw_only=True)
    visibility: Visibility = ir.field(default=Visibility.default, name="visibility_", kw_only=True)
    unnamed_addr: UnnamedAddr | None = ir.field(default=None, kw_only=True)
    dso_local: bool = ir.field(default=False, kw_only=True)

    SHOWN: ClassVar[tuple[str, ...]] = ("sym_name", "linkage", "visibility", "unnamed_addr")

    def require_definition_linkage(self) -> None:
        if self.linkage not in _LINKAGES_OF_DEFINITIONS:
            raise self.error(f"does not support '{self.linkage.name}' linkage")


class _GlobalObject(GlobalValue):
    """A global value with storage of its own."""

    comdat: ir.SymbolRefAttr | None = ir.field(default=None, kw_only=True)
    section: str | None = ir.field(default=None, kw_only=True)
    alignment: int | None = ir.field(default=None, kw_only=True)

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        if self.comdat is not None and not isinstance(symbols.lookup(self, self.comdat), ComdatSelector):
            raise self.error("expected comdat symbol")

    def print_comdat(self, p: ir.Printer) -> None:
        if self.comdat is not None:
            p.emit(" comdat(", self.comdat, ")")


class Func(
    _GlobalObject,
    ir.InlinableFunction,
    name=dialect / "func",
    traits=[ir.IsolatedFromAbove, ir.AllocationScope, ir.AffineScope],
):
    """A function. Without a body it is a declaration."""

    allows_public_declaration = True

    function_type: FunctionType
    linkage: Linkage = ir.field(default=Linkage.external, kw_only=True)
    body: ir.Region = ir.field(default_factory=ir.Region)
    sym_visibility: str | None = None
    arg_attrs: Dictionaries | None = None
    res_attrs: Dictionaries | None = None
    cconv: CConv = ir.field(default=CConv.ccc, name="CConv")
    personality: ir.FlatSymbolRef | None = None
    garbage_collector: str | None = ir.field(default=None, name="garbageCollector")
    passthrough: ir.ArrayAttr | None = None
    function_entry_count: int | None = None
    memory_effects: MemoryEffectsAttr | None = None
    convergent: bool = False
    no_inline: bool = False
    always_inline: bool = False
    inline_hint: bool = False
    no_unwind: bool = False
    will_return: bool = False
    optimize_none: bool = False
    frame_pointer: FramePointerKind | None = None
    uwtable_kind: UWTableKind | None = None
    instrument_function_entry: str | None = None
    instrument_function_exit: str | None = None

    target_cpu: str | None = None
    tune_cpu: str | None = None
    target_features: TargetFeaturesAttr | None = None
    prefer_vector_width: str | None = None
    vscale_range: VScaleRangeAttr | None = None

    reciprocal_estimates: str | None = None
    no_infs_fp_math: ir.BoolProperty | None = None
    no_nans_fp_math: ir.BoolProperty | None = None
    no_signed_zeros_fp_math: ir.BoolProperty | None = None
    denormal_fp_math: str | None = None
    denormal_fp_math_f32: str | None = None
    fp_contract: str | None = None

    arm_streaming: bool = False
    arm_locally_streaming: bool = False
    arm_streaming_compatible: bool = False
    arm_new_za: bool = False
    arm_in_za: bool = False
    arm_out_za: bool = False
    arm_inout_za: bool = False
    arm_preserves_za: bool = False

    vec_type_hint: VecTypeHintAttr | None = None
    work_group_size_hint: ir.I32Array | None = None
    reqd_work_group_size: ir.I32Array | None = None
    intel_reqd_sub_group_size: ir.I32Property | None = None

    @property
    def signature(self) -> ir.FunctionType:
        return self.function_type.as_builtin

    def can_inline_at(self, call: ir.Call) -> bool:
        from refold.dialects.llvm.inlining import can_inline

        return can_inline(self, call)

    def prepare_inlining(self, call: ir.Call, body: ir.Region, rewriter: ir.Rewriter) -> None:
        from refold.dialects.llvm.inlining import prepare_body

        prepare_body(self, call, body, rewriter)

    def branch(self, target: ir.Block, values: Sequence[ir.Value]) -> ir.Operation:
        return Br(dest=target, dest_operands=values)

    def verify_signature(self) -> None:
        if self.linkage is Linkage.common:
            raise self.error("functions cannot have 'common' linkage")
        for attributes, type_ in zip(self.arg_attrs or (), self.function_type.inputs, strict=False):
            verify_parameter(attributes, type_, is_result=False)
        for attributes in self.res_attrs or ():
            verify_parameter(attributes, self.function_type.result, is_result=True)

    def verify(self) -> None:
        if self.body.is_empty:
            if self.linkage not in (Linkage.external, Linkage.extern_weak):
                raise self.error("external functions must have 'external' or 'extern_weak' linkage")
            return
        if self.no_inline and self.always_inline:
            raise self.error("no_inline and always_inline attributes are incompatible")
        if self.optimize_none and not self.no_inline:
            raise self.error("with optimize_none must also be no_inline")
        for argument in self.body.arguments:
            if not types.is_compatible(argument.type):
                raise self.error(f"entry block argument #{argument.index} is not of LLVM type")
        self._verify_landing_pads_and_tags()

    def _verify_landing_pads_and_tags(self) -> None:
        exceptions, tags = set[ir.Type](), set[ir.Attribute | None]()
        for op in self.body.find_named(("llvm.landingpad", "llvm.resume", "llvm.blocktag")):
            if op.name != "llvm.blocktag":
                exceptions.update(op.result_types or op.operand_types)
                if len(exceptions) > 1:
                    raise self.error(f"'{op.name}' should have a consistent type inside a function")
            else:
                if op.attribute("tag") in tags:
                    raise op.error(f"duplicate block tag '{op.attribute('tag')}' in the same function")
                tags.add(op.attribute("tag"))

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        linkage, visibility = parse_keyword(p, Linkage.external), parse_keyword(p, Visibility.default)
        unnamed_addr, cconv = parse_keyword(p, UnnamedAddr.none), parse_keyword(p, CConv.ccc)
        name, start, signature = p.symbol_name(), p.start, ir.parse_signature(p, allow_variadic=True)
        inputs, results = signature.type.inputs, signature.type.results
        if len(results) > 1:
            raise p.error("failed to construct function type: expected zero or one function result", start)
        for type_ in inputs + results:
            if not types.is_compatible(type_):
                raise p.error(f"failed to construct function type: expected LLVM type, but got '{type_}'", start)
        function_type = FunctionType(results[0] if results else types.void, inputs, signature.is_variadic)
        vscale_range = None
        if p.accept("vscale_range"):
            start, bounds = p.start, p.delimited("(", lambda: ir.IntegerAttr.wrapping(p.integer(), ir.i32))
            if len(bounds) != 2:
                raise p.error("expected a minimum and a maximum", start)
            vscale_range = VScaleRangeAttr(*bounds)
        comdat, attributes = _parse_comdat(p), p.attr_dict(keyword=True)
        return cls(
            name,
            function_type,
            p.region(signature.arguments) if p.at("{") else ir.Region(),
            arg_attrs=signature.arg_attrs,
            res_attrs=signature.res_attrs,
            linkage=linkage,
            visibility=visibility,
            unnamed_addr=unnamed_addr,
            cconv=cconv,
            vscale_range=vscale_range,
            comdat=comdat,
        ).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        linkage = None if self.linkage is Linkage.external else self.linkage
        print_keywords(p, linkage, self.visibility, self.unnamed_addr, None if self.cconv is CConv.ccc else self.cconv)
        p.write(" ")
        p.symbol_name(self.sym_name)
        signature = ir.ParsedSignature(self.signature, self.arg_attrs, self.res_attrs, self.function_type.is_variadic)
        ir.print_signature(p, signature, self.body)
        if bounds := self.vscale_range:
            p.write(f" vscale_range({bounds.min_range.value}, {bounds.max_range.value})")
        self.print_comdat(p)
        shown = (*self.SHOWN, "function_type", "arg_attrs", "res_attrs", "cconv", "comdat", "vscale_range")
        p.attr_dict(self, shown, keyword=True)
        ir.print_body(p, self.body)


class _Initialized(GlobalValue, traits=_HOLDS_VALUE):
    """A global value that a region can compute."""

    thread_local: bool = ir.field(default=False, name="thread_local_", kw_only=True)
    initializer: ir.Region = ir.field(default_factory=ir.Region, kw_only=True)

    @property
    def initial_value(self) -> ir.Value | None:
        last = None if self.initializer.is_empty else self.initializer.entry.last
        return last.arg if isinstance(last, Return) else None

    def check_type(self, type_: ir.Type) -> None:
        is_data = not isinstance(type_, (types.VoidType, types.TokenType, types.MetadataType, types.LabelType))
        if not is_data or not types.is_outwardly_compatible(type_):
            raise self.error("expects type to be a valid element type for an LLVM global")

    def verify(self) -> None:
        _require_module_level(self)
        if not self.initializer.is_empty and self.initial_value is None:
            raise self.error("initializer region cannot return void")
        if any(argument.has_uses() for argument in self.initializer.arguments):  # the custom form has no place for one
            raise self.error("initializer region cannot use arguments")
        for op in self.initializer.ops:
            if not ir.is_effect_free(op):
                raise op.error("has side effects, which are not allowed in global initializers")

    @staticmethod
    def parse_keywords(p: ir.Parser) -> dict[str, Any]:
        return {
            "linkage": parse_keyword(p, Linkage.external),
            "visibility": parse_keyword(p, Visibility.default),
            "thread_local": p.accept("thread_local"),
            "unnamed_addr": parse_keyword(p, UnnamedAddr.none),
        }

    def print_keywords(self, p: ir.Printer) -> None:
        print_keywords(p, self.linkage, self.visibility, "thread_local" * self.thread_local, self.unnamed_addr)


class Global(_Initialized, _GlobalObject, name=dialect / "mlir.global"):
    """A variable or a constant. It starts as `value` or as what the region returns; with neither, it is elsewhere."""

    global_type: ir.Type
    value: ir.Attribute | None = None
    constant: bool = False
    addr_space: AddressSpace = 0
    externally_initialized: bool = False
    dbg_exprs: tuple[DIGlobalVariableExpression, ...] | None = None
    target_specific_attrs: ir.ArrayAttr | None = None

    def verify_signature(self) -> None:
        type_, value = self.global_type, self.value
        self.check_type(type_)
        if isinstance(value, ir.StringAttr) and type_ is not _type_of_string(value):
            raise self.error("requires an i8 array type of the length equal to that of the string attribute")
        if isinstance(type_, TargetType) and (value is not None or not type_.has_zero):
            raise self.error("this target extension type cannot be used in a global, or only with llvm.mlir.zero")
        if self.linkage is Linkage.common and value is not None and not _is_zero(value):
            raise self.error("expected zero value for 'common' linkage")
        if self.linkage is Linkage.appending and not isinstance(type_, ArrayType):
            raise self.error("expected array type for 'appending' linkage")
        if self.alignment is not None and self.alignment.bit_count() != 1:
            raise self.error("alignment attribute is not a power of 2")

    def verify(self) -> None:
        if (returned := self.initial_value) is not None:
            if returned.type is not self.global_type:
                raise self.error(
                    f"initializer region type '{returned.type}' does not match global type '{self.global_type}'"
                )
            if self.value is not None:
                raise self.error("cannot have both initializer value and region")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        keywords, constant, name = cls.parse_keywords(p), p.accept("constant"), p.symbol_name()
        p.expect("(")
        value = None if p.at(")") else p.attribute()
        p.expect(")")
        comdat, attributes = _parse_comdat(p), p.attr_dict()
        type_ = _type_of_string(value) if isinstance(value, ir.StringAttr) and not p.at(":") else p.colon_type()
        region = _parse_initializer(p)
        return cls(name, type_, value, constant, comdat=comdat, initializer=region, **keywords).set_attributes(
            attributes
        )

    def print(self, p: ir.Printer) -> None:
        self.print_keywords(p)
        p.write(" constant " if self.constant else " ")
        p.symbol_name(self.sym_name)
        p.emit("(", self.value or "", ")")
        self.print_comdat(p)
        p.write(" ")
        entries = self.all_attributes().items()  # unlike other defaults, that of `addr_space` is written
        p.dictionary({key: value for key, value in entries if key not in _SHOWN_OF_A_GLOBAL})
        if not isinstance(self.value, ir.StringAttr):
            p.emit(" : ", self.global_type)
            ir.print_body(p, self.initializer)


def _parse_initializer(p: ir.Parser) -> ir.Region:
    """Unlike other regions with an implicit terminator, `{}` has no block."""
    start = p.start
    if not p.accept("{") or p.accept("}"):
        return ir.Region()
    p.resume(start)
    return p.region()


def _type_of_string(value: ir.StringAttr) -> ArrayType:
    return ArrayType(len(value.data), ir.i8)


def _is_zero(value: ir.Attribute) -> bool:
    if isinstance(value, ir.ArrayAttr):
        return all(map(_is_zero, value.elements))
    if isinstance(value, ir.DenseElementsAttr):
        return not any(value.data)
    return isinstance(value, ir.IntegerAttr | ir.FloatAttr) and value.value == 0


class Alias(_Initialized, name=dialect / "mlir.alias"):
    """Another name for the address that the region returns."""

    alias_type: ir.Type

    @property
    def addr_space(self) -> int:
        type_ = self.initial_value and self.initial_value.type
        return type_.address_space if isinstance(type_, PointerType) else 0

    def verify(self) -> None:
        self.check_type(self.alias_type)
        self.require_definition_linkage()
        if self.initial_value is None or not types.is_pointer(self.initial_value.type):
            raise self.error("initializer region must always return a pointer")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        keywords, name, attributes = cls.parse_keywords(p), p.symbol_name(), p.attr_dict()
        return cls(name, p.colon_type(), initializer=p.region(), **keywords).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        self.print_keywords(p)
        p.emit(" ", ir.SymbolRefAttr(self.sym_name))
        p.attr_dict(self, (*self.SHOWN, "alias_type", "thread_local"))
        p.emit(" : ", self.alias_type)
        ir.print_body(p, self.initializer)


class LinkageKeyword:
    """A linkage without the brackets of its attribute."""

    @staticmethod
    def parse(p: ir.Parser) -> Linkage:
        return parse_keyword(p, Linkage.external)

    @staticmethod
    def print(p: ir.Printer, linkage: Linkage) -> None:
        p.write(linkage.name)


class IFunc(
    GlobalValue,
    name=dialect / "mlir.ifunc",
    syntax="custom<LinkageKeyword>($linkage) ($visibility^)? ($unnamed_addr^)? $sym_name `:` $i_func_type `,`"
    " $resolver_type $resolver attr-dict",
    custom=[LinkageKeyword],
):
    """A function whose address `resolver` gives when the program is loaded."""

    i_func_type: ir.Type
    resolver: ir.FlatSymbolRef
    resolver_type: ir.Type
    address_space: AddressSpace = 0
    unnamed_addr: UnnamedAddr | None = ir.field(default=UnnamedAddr.none, kw_only=True)

    def verify_signature(self) -> None:
        self.require_definition_linkage()
        if self.linkage is Linkage.available_externally:
            raise self.error("does not support 'available_externally' linkage")

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        resolver, seen = symbols.lookup(self, self.resolver), set()
        while isinstance(resolver, Alias) and resolver not in seen:
            seen.add(resolver)
            address = resolver.initial_value and ir.constant_attribute(resolver.initial_value)
            if not isinstance(address, ir.SymbolRefAttr):
                return
            resolver = symbols.lookup(self, address)
        if not isinstance(resolver, Func):
            raise self.error("must have a function resolver")
        if resolver.body.is_empty or resolver.linkage is Linkage.available_externally:
            raise self.error("resolver must be a definition")
        if not types.is_pointer(resolver.function_type.result):
            raise self.error("resolver must return a pointer")
        if self.resolver_type is not PointerType(self.address_space):
            raise self.error("resolver has incorrect type")


class _Structors(ir.Op):
    priorities: tuple[ir.I32Property, ...] = ir.field(kw_only=True)
    data: tuple[ir.Attribute, ...] = ir.field(kw_only=True)

    @property
    def functions(self) -> Sequence[str]:
        raise NotImplementedError

    def verify_signature(self) -> None:
        if not len(self.functions) == len(self.priorities) == len(self.data):
            raise self.error("functions, priorities, and data must have the same number of elements")
        if not all(isinstance(item, ir.SymbolRefAttr | ZeroAttr) for item in self.data):
            raise self.error("data element must be symbol or #llvm.zero")

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        for name in self.functions:
            function = symbols.lookup(self, name)
            if not isinstance(function, Func):
                raise self.error(f"'{name}' does not reference a valid LLVM function")
            if function.body.is_empty:
                raise self.error(f"'{name}' does not have a definition")


_ORDER_AND_DATA = "`,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"


class GlobalCtors(_Structors, name=dialect / "mlir.global_ctors", syntax=f"`ctors` `=` $ctors {_ORDER_AND_DATA}"):
    """Functions to run when the module is loaded."""

    ctors: tuple[ir.FlatSymbolRef, ...]

    @property
    def functions(self) -> Sequence[str]:
        return self.ctors


class GlobalDtors(_Structors, name=dialect / "mlir.global_dtors", syntax=f"`dtors` `=` $dtors {_ORDER_AND_DATA}"):
    """Functions to run when the module is unloaded."""

    dtors: tuple[ir.FlatSymbolRef, ...]

    @property
    def functions(self) -> Sequence[str]:
        return self.dtors


_ModuleLevel = ir.Trait("ModuleLevel", verify=_require_module_level)


class LinkerOptions(ir.Op, name=dialect / "linker_options", traits=[_ModuleLevel], syntax="$options attr-dict"):
    """Arguments for the linker."""

    options: tuple[str, ...]


class ModuleFlags(ir.Op, name=dialect / "module_flags", traits=[_ModuleLevel], syntax="$flags attr-dict"):
    """The settings of a module."""

    flags: tuple[ModuleFlagAttr, ...]
