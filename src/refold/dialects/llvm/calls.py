"""Calls, exceptions and inline assembly."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, cast

import refold.extend as ir
from refold.dialects.llvm import types
from refold.dialects.llvm.arithmetic import WithFastMath
from refold.dialects.llvm.attributes import MemoryEffectsAttr
from refold.dialects.llvm.base import Dictionaries, dialect
from refold.dialects.llvm.casts import Bitcast
from refold.dialects.llvm.constants import AddressOf, Zero
from refold.dialects.llvm.constraints import Compatible
from refold.dialects.llvm.control_flow import (
    Destination,
    Weighted,
    enclosing_function,
    parse_typed_operands,
    print_typed_operands,
)
from refold.dialects.llvm.debug_info import DISubprogram
from refold.dialects.llvm.enums import AsmDialect, CConv, TailCallKind
from refold.dialects.llvm.memory import MemoryAccess
from refold.dialects.llvm.symbols import Alias, Func, IFunc, parse_keyword, print_keywords
from refold.dialects.llvm.types import ArrayType, FunctionType
from refold.extend import Reference

_SHOWN = ("callee", "var_callee_type", "cconv", "tail_call_kind", "op_bundle_tags", "arg_attrs", "res_attrs", "intrin")


class WithBundles(ir.Op):
    """An op whose last operands, `op_bundle_operands`, come in tagged lists: `["align"(%p, %n : !llvm.ptr, i32)]`."""

    op_bundle_tags: tuple[str, ...] | None = ir.field(default=None, kw_only=True)

    @property
    def bundles(self) -> Sequence[Sequence[ir.Value]]:
        groups: Sequence[Sequence[ir.Value]] = self.definition.fields_by_name["op_bundle_operands"].read(self)
        return groups

    def verify_signature(self) -> None:
        if len(self.bundles) != len(tags := self.op_bundle_tags or ()):
            raise self.error(f"expected {len(self.bundles)} operand bundle tags, but actually got {len(tags)}")

    @staticmethod
    def parse_bundles(p: ir.Parser) -> dict[str, Any]:
        """Keyword arguments for the constructor."""
        if not p.at("["):
            return {}
        bundles = p.delimited("[", lambda: (p.string(), parse_typed_operands(p)))
        tags = tuple(tag for tag, _ in bundles)
        return {"op_bundle_operands": [operands for _, operands in bundles], "op_bundle_tags": tags or None}

    def print_bundles(self, p: ir.Printer) -> None:
        if tags := self.op_bundle_tags:
            for index, (tag, operands) in enumerate(zip(tags, self.bundles, strict=True)):
                p.emit(", " if index else " [", ir.StringAttr(tag))
                print_typed_operands(p, operands)
            p.write("]")


class WithParameterAttributes(ir.Op):
    """An op that has attributes for its arguments and its result, as a function has."""

    arg_attrs: Dictionaries | None = ir.field(default=None, kw_only=True)
    res_attrs: Dictionaries | None = ir.field(default=None, kw_only=True)


class _CallLike(WithBundles, WithParameterAttributes):
    """The syntax from the attribute dictionary on, which calls of all kinds share."""

    @staticmethod
    def parse_signature(p: ir.Parser, arguments: Sequence[Reference]) -> tuple[list[ir.Value], dict[str, Any]]:
        """The arguments, and keyword arguments for the constructor."""
        start, signature = p.start, ir.parse_signature(p)
        results = signature.type.results
        if len(results) > 1 or types.void in results:
            raise p.error("expected function with 0 or 1 result, which is not void", start)
        fields = {"result": (*results, None)[0], "arg_attrs": signature.arg_attrs, "res_attrs": signature.res_attrs}
        return p.resolve_all(arguments, signature.type.inputs), fields

    def print_signature(self, p: ir.Printer, arguments: Sequence[ir.Value], pointer: ir.Value | None = None) -> None:
        self.print_bundles(p)
        p.attr_dict(self, _SHOWN)
        p.emit(" : ", *(() if pointer is None else (pointer.type, ", ")))
        type_ = ir.FunctionType(tuple([value.type for value in arguments]), self.result_types)
        ir.print_signature(p, ir.ParsedSignature(type_, self.arg_attrs, self.res_attrs))
        p.write("" if self.results else " -> ()")

    def check_attribute_counts(self, arguments: Sequence[ir.Value]) -> None:
        for noun, lists, values in (("argument", self.arg_attrs, arguments), ("result", self.res_attrs, self.results)):
            if lists and len(lists) != len(values):
                raise self.error(f"expects {len(values)} {noun} attribute dictionaries, but got {len(lists)}")


class FunctionCall(_CallLike, ir.Call):
    """A call of the function `callee`, or without one, of the address that is the first of `callee_operands`."""

    callee: ir.FlatSymbolRef | None = ir.field()
    callee_operands: ir.Operands[Compatible] = ir.field()
    result: ir.OptionalResult[Compatible] = ir.field(default=None)
    var_callee_type: FunctionType | None = ir.field(default=None, kw_only=True)
    cconv: CConv = ir.field(default=CConv.ccc, name="CConv", kw_only=True)

    @property
    def call_target(self) -> ir.SymbolRefAttr | ir.Value:
        return self.operand(0) if self.callee is None else ir.SymbolRefAttr(self.callee)

    @property
    def call_arguments(self) -> Sequence[ir.Value]:
        return self.callee_operands[1:] if self.callee is None else self.callee_operands

    def verify_signature(self) -> None:
        if self.callee is None:
            if not self.callee_operands:
                raise self.error("must have either a `callee` attribute or at least an operand")
            if not types.is_pointer(self.operand(0).type):
                raise self.error(f"indirect call expects a pointer as callee: '{self.operand(0).type}'")
        self.check_attribute_counts(self.call_arguments)
        if (stated := self.var_callee_type) is not None:
            if not stated.is_variadic:
                raise self.error("expected var_callee_type to be a variadic function type")
            self.check_against(stated)

    def check_against(self, signature: FunctionType) -> None:
        given, wanted = [value.type for value in self.call_arguments], signature.inputs
        if len(given) < len(wanted) or (len(given) > len(wanted) and not signature.is_variadic):
            expected = f"expecting{' at least' * signature.is_variadic}: {len(wanted)}"
            raise self.error(f"incorrect number of operands ({len(given)}) for callee ({expected})")
        for index, (actual, type_) in enumerate(zip(given, wanted, strict=False)):
            if actual is not type_:
                raise self.error(f"operand type mismatch for operand {index}: '{actual}' != '{type_}'")
        if (returned := (*self.result_types, types.void)[0]) is not signature.result:
            raise self.error(f"result type mismatch: '{returned}' != '{signature.result}'")

    @staticmethod
    def parse_callee(p: ir.Parser) -> tuple[str | None, list[Reference]]:
        if p.at_operand():
            return None, [p.operand(), *p.operands("(")]
        return p.symbol_name(), p.operands("(")

    @classmethod
    def parse_rest(cls, p: ir.Parser, callee: str | None, references: list[Reference], **fields: Any) -> Self:
        if p.accept("vararg"):
            p.expect("(")
            fields["var_callee_type"] = p.type_of(FunctionType)
            p.expect(")")
        bundles, attributes = cls.parse_bundles(p), p.attr_dict()
        p.expect(":")
        pointer = [p.resolve(references.pop(0), p.type())] if callee is None else []
        if pointer:
            p.expect(",")
        arguments, typed = cls.parse_signature(p, references)
        return cls(callee, pointer + arguments, **fields, **bundles, **typed).set_attributes(attributes)

    def print_callee(self, p: ir.Printer, *keywords: TailCallKind | None) -> None:
        print_keywords(p, None if self.cconv is CConv.ccc else self.cconv, *keywords)
        p.emit(" ", self.call_target, "(", self.call_arguments, ")")

    def print_rest(self, p: ir.Printer) -> None:
        if self.var_callee_type is not None:
            p.emit(" vararg(", self.var_callee_type, ")")
        self.print_signature(p, self.call_arguments, self.operand(0) if self.callee is None else None)


def _has_subprogram(function: ir.Operation) -> bool:
    return isinstance(function.location, ir.FusedLoc) and isinstance(function.location.metadata, DISubprogram)


def _name_and_type(call: Any) -> tuple[str | None, FunctionType | None]:
    """The callee, and a type that it surely may have."""
    inputs, result = tuple([value.type for value in call.call_arguments]), (*call.result_types, types.void)[0]
    try:
        return call.callee, FunctionType(result, inputs, False)
    except ValueError:
        return call.callee, None


_calls_as = ir.PerSignature(_name_and_type)


class Call(FunctionCall, MemoryAccess, WithFastMath, name=dialect / "call", traits=[ir.PlainSyntax]):
    """Calls a function."""

    op_bundle_operands: ir.OperandGroups[Compatible] = ir.field(default=(), name="op_bundle_sizes")
    tail_call_kind: TailCallKind = ir.field(default=TailCallKind.none, name="TailCallKind")
    memory_effects: MemoryEffectsAttr | None = None
    convergent: bool = False
    no_unwind: bool = False
    will_return: bool = False
    no_inline: bool = False
    always_inline: bool = False
    inline_hint: bool = False

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        name, called = cast("tuple[str | None, FunctionType | None]", _calls_as.of(self))
        if name is None:
            return
        callee = symbols.lookup(self, name)
        if type(callee) is not Func or callee.function_type is not called:
            self._check_callee(callee)
        is_located = self.location is not ir.UNKNOWN_LOCATION
        if not is_located and isinstance(callee, Func) and _has_subprogram(callee) and not callee.body.is_empty:
            caller = enclosing_function(self)
            if caller is not None and _has_subprogram(caller):
                raise self.error("inlinable function call in a function with a DISubprogram must have a debug location")

    def _check_callee(self, callee: ir.Operation | None) -> None:
        match callee:
            case Func(function_type=signature) | IFunc(i_func_type=signature) | Alias(alias_type=signature):
                if not isinstance(signature, FunctionType):
                    raise self.error(f"callee does not have a functional type: '{signature}'")
            case None:
                raise self.error(f"'{self.callee}' does not reference a symbol in the current scope")
            case _:
                raise self.error(f"'{self.callee}' does not reference a valid LLVM function, IFunc, or alias")
        if signature.is_variadic and self.var_callee_type is None:
            raise self.error("missing var_callee_type attribute for vararg call")
        self.check_against(signature)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        cconv, kind = parse_keyword(p, CConv.ccc), parse_keyword(p, TailCallKind.none)
        return cls.parse_rest(p, *cls.parse_callee(p), cconv=cconv, tail_call_kind=kind)

    def print(self, p: ir.Printer) -> None:
        self.print_callee(p, None if self.tail_call_kind is TailCallKind.none else self.tail_call_kind)
        self.print_rest(p)


class Invoke(FunctionCall, ir.Branch, Weighted, name=dialect / "invoke", traits=[ir.PlainSyntax]):
    """Calls a function, and goes to `normal_dest` when it returns or to `unwind_dest` when it throws."""

    normal_dest: ir.Block = ir.field(kw_only=True)
    normal_dest_operands: ir.Operands[Compatible] = ir.field(default=(), kw_only=True)
    unwind_dest: ir.Block = ir.field(kw_only=True)
    unwind_dest_operands: ir.Operands[Compatible] = ir.field(default=(), kw_only=True)
    op_bundle_operands: ir.OperandGroups[Compatible] = ir.field(default=(), name="op_bundle_sizes")

    def successor_operands(self, index: int) -> Sequence[ir.Value]:
        return self.unwind_dest_operands if index else self.normal_dest_operands

    def set_successor_operands(self, index: int, values: Sequence[ir.Value]) -> None:
        setattr(self, "unwind_dest_operands" if index else "normal_dest_operands", values)

    def verify(self) -> None:
        if not isinstance(self.unwind_dest.first, Landingpad):
            raise self.error("first operation in unwind destination should be a llvm.landingpad operation")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        fields: dict[str, Any] = {"cconv": parse_keyword(p, CConv.ccc)}
        callee = cls.parse_callee(p)
        for keyword, name in (("to", "normal_dest"), ("unwind", "unwind_dest")):
            p.expect(keyword)
            fields[name], fields[f"{name}_operands"] = Destination.parse(p)
        return cls.parse_rest(p, *callee, **fields)

    def print(self, p: ir.Printer) -> None:
        self.print_callee(p)
        for index, keyword in enumerate((" to ", " unwind ")):
            p.write(keyword)
            Destination(self.successors[index], self.successor_operands(index)).print(p)
        self.print_rest(p)


class CallIntrinsic(_CallLike, WithFastMath, name=dialect / "call_intrinsic"):
    """Calls an intrinsic that has no op of its own."""

    intrin: str
    args: ir.Operands[Compatible]
    result: ir.OptionalResult[Compatible] = ir.field(default=None)
    op_bundle_operands: ir.OperandGroups[Compatible] = ir.field(default=(), name="op_bundle_sizes")

    def verify_signature(self) -> None:
        if not self.intrin.startswith("llvm."):
            raise self.error("intrinsic name must start with 'llvm.'")
        self.check_attribute_counts(self.args)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        name, references, bundles, attributes = p.string(), p.operands("("), cls.parse_bundles(p), p.attr_dict()
        p.expect(":")
        arguments, typed = cls.parse_signature(p, references)
        return cls(name, arguments, **bundles, **typed).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", ir.StringAttr(self.intrin), "(", list(self.args), ")")
        self.print_signature(p, self.args)


class Landingpad(ir.Expr, name=dialect / "landingpad", traits=[ir.PlainSyntax]):
    """Receives an exception. A clause is the type to catch, or an array of the only types that may pass."""

    clauses: ir.Operands[Compatible]
    res: ir.Result[Compatible]
    cleanup: bool = False

    def verify(self) -> None:
        function = enclosing_function(self)
        if isinstance(function, Func) and function.personality is None:
            raise self.error("needs to be in a function with a personality")
        if not self.cleanup and not self.clauses:
            raise self.error("expects at least one clause or cleanup attribute")
        for index, clause in enumerate(self.clauses):
            source = clause.defining_op
            if isinstance(source, Bitcast) and isinstance(source.arg.defining_op, AddressOf):
                continue
            if not isinstance(clause.type, ArrayType) and not isinstance(source, Zero | AddressOf):
                raise self.error(f"clause #{index} is not a known constant - null, addressof, bitcast")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        cleanup, clauses = p.accept("cleanup"), []
        while p.accept("("):
            if not p.accept("filter"):
                p.expect("catch")
            clauses.append(p.resolve(p.operand(), p.colon_type()))
            p.expect(")")
        attributes = p.attr_dict()
        return cls(clauses, p.colon_type(), cleanup).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.write(" cleanup " if self.cleanup else " ")
        for clause in self.clauses:
            p.emit("(filter " if isinstance(clause.type, ArrayType) else "(catch ", clause, " : ", clause.type, ") ")
        p.attr_dict(self, ("cleanup",))
        p.emit(": ", self.type)


class Resume(ir.Op, name=dialect / "resume", traits=[ir.Terminator], syntax="$value attr-dict `:` type($value)"):
    """Passes an exception on to the caller."""

    value: ir.Operand[Compatible]


class InlineAsm(
    ir.Op,
    name=dialect / "inline_asm",
    syntax="(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?"
    " (`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)?"
    " (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints operands"
    " `:` functional-type(operands, results)",
):
    """Instructions of the target, as text."""

    asm_string: str
    constraints: str
    inputs: ir.Operands[Compatible]
    res: ir.OptionalResult[Compatible] = ir.field(default=None)
    has_side_effects: bool = False
    is_align_stack: bool = False
    tail_call_kind: TailCallKind = TailCallKind.none
    asm_dialect: AsmDialect | None = None
    operand_attrs: ir.ArrayAttr | None = None

    def verify_signature(self) -> None:
        if self.tail_call_kind is TailCallKind.musttail:
            raise self.error("tail call kind 'musttail' is not supported by this operation")

    def effects(self) -> Iterable[ir.Effect]:
        """A constraint with `*` has an address for its operand, which an output, with `=`, is written to."""
        constraints = self.constraints.split(",")
        indirect = [constraint for constraint in constraints if "*" in constraint]
        if self.has_side_effects or "~{memory}" in constraints or any("=" in c or "+" in c for c in indirect):
            return [ir.Effect("write"), ir.Effect("read")]
        return [ir.Effect("read")] if indirect else []
