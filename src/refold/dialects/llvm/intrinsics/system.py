"""Intrinsics for hints, traps, the stack, variadic arguments and coroutines."""

from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.llvm.calls import WithBundles
from refold.dialects.llvm.constraints import Compatible, IntegerLike, Pointer, PointerLike, Token
from refold.dialects.llvm.intrinsics.family import LIST_SYNTAX, family, intrinsic
from refold.extend import I1, I32, IntegerCodec, Operand, Pure, Result, SignlessInteger, TypesMatch

_POINTER, _INTEGER, _TOKEN, _ANY = Operand[Pointer], Operand[SignlessInteger], Operand[Token], Result[Compatible]
_ON_POINTER = "$ptr attr-dict `:` qualified(type($ptr))"
_ONLY_RESULT = "attr-dict `:` qualified(type($res))"

# Hints


class Assume(WithBundles, name=intrinsic("assume")):
    """It is undefined behaviour if the condition, or what a bundle says, is false."""

    cond: ir.Operand[ir.I1]
    op_bundle_operands: ir.OperandGroups[Compatible] = ir.field(default=(), name="op_bundle_sizes")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        condition, bundles = p.operand(), cls.parse_bundles(p)
        return cls(p.resolve(condition, p.colon_type()), **bundles).set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.cond)
        self.print_bundles(p)
        p.write(" : i1")
        p.attr_dict(self, ("op_bundle_tags",))


class _DoubleCodec(ir.Codec):
    def __init__(self) -> None:
        super().__init__(ir.FloatAttr, "64-bit float attribute", lambda value: value.type is ir.f64)

    def parse(self, p: ir.AttributeParser) -> ir.Attribute:
        return p.attribute(ir.f64)

    def print(self, p: ir.AttributePrinter, attribute: ir.Attribute) -> None:
        p.attribute_without_type(attribute)


class _Expect(ir.Expr, traits=[Pure, ir.SameType], syntax="$val `,` $expected attr-dict `:` type($val)"):
    val: ir.Operand[SignlessInteger]
    expected: ir.Operand[SignlessInteger]
    res: ir.Result[Compatible] = ir.inferred()

    def semantics(self, val: ir.Bits, expected: ir.Bits) -> ir.Bits:
        return val.unfolded_if(True)


family("expect", _Expect)
family(
    "expect.with.probability",
    _Expect,
    syntax="$val `,` $expected `,` $prob attr-dict `:` type($val)",
    prob=Annotated[ir.FloatAttr, _DoubleCodec()],
)
family("is.constant", traits=[Pure], val=Operand[Compatible], res=Result[I1])
family("ssa.copy", traits=[Pure, ir.SameType], syntax="$val attr-dict `:` type($val)", val=Operand, res=_ANY)
family("prefetch", addr=_POINTER, rw=ir.I32Property, hint=ir.I32Property, cache=ir.I32Property)

_SOURCE = {"annotation": _POINTER, "file_name": _POINTER, "line": Operand[I32]}
_SAME_STRINGS = TypesMatch("annotation", "file_name", "attr")

family(
    "annotation",
    traits=[TypesMatch("res", "val"), TypesMatch("annotation", "file_name")],
    syntax=None,
    val=_INTEGER,
    **_SOURCE,
    res=Result[SignlessInteger],
)
family("var.annotation", traits=[_SAME_STRINGS], syntax=None, val=_POINTER, **_SOURCE, attr=_POINTER)
family(
    "ptr.annotation",
    traits=[TypesMatch("res", "val"), _SAME_STRINGS],
    syntax=None,
    val=_POINTER,
    **_SOURCE,
    attr=_POINTER,
    res=Result[Pointer],
)

# Traps, addresses and the stack

family("trap debugtrap", syntax="attr-dict")
family("ubsantrap", syntax="prop-dict attr-dict", failureKind=Annotated[int, IntegerCodec(ir.i8, "8-bit integer")])
family("eh.typeid.for", syntax=LIST_SYNTAX, type_info=_POINTER, res=_ANY)
family("threadlocal.address", traits=[Pure], address=_POINTER, res=_ANY)
family(
    "ptrmask",
    traits=[Pure, TypesMatch("ptr", "res")],
    syntax=LIST_SYNTAX,
    ptr=Operand[PointerLike],
    mask=Operand[IntegerLike],
    res=Result[PointerLike],
)
family("stacksave", syntax=_ONLY_RESULT, res=_ANY)
family("stackrestore vastart vaend", syntax=_ON_POINTER, ptr=_POINTER)
family("vacopy", syntax="$source `to` $target attr-dict `:` type(operands)", target=_POINTER, source=_POINTER)

# Coroutines

family("coro.align coro.size", syntax=_ONLY_RESULT, res=_ANY)
family("coro.id", syntax=LIST_SYNTAX, align=Operand[I32], promise=_POINTER, start=_POINTER, parts=_POINTER, res=_ANY)
family("coro.begin coro.free", syntax=LIST_SYNTAX, id=_TOKEN, memory=_POINTER, res=_ANY)
family("coro.end", syntax=LIST_SYNTAX, handle=_POINTER, unwind=Operand[I1], returned=_TOKEN, res=_ANY)
family("coro.promise", syntax=LIST_SYNTAX, handle=_POINTER, align=Operand[I32], back=Operand[I1], res=Result[Pointer])
family("coro.resume", syntax=_ON_POINTER, ptr=_POINTER)
family("coro.save", syntax=LIST_SYNTAX, handle=_POINTER, res=_ANY)
family("coro.suspend", syntax="$save `,` $final attr-dict `:` type($res)", save=_TOKEN, final=Operand[I1], res=_ANY)
