"""Saturating unsigned arithmetic. Try: refold-opt --load-plugin=saturating.py saturating.mlir --canonicalize"""

import refold as ir
from refold import Bits, Lit, Operand, Result, Rewrite, Value, inferred, lit, rewrite
from refold.conversions import structural
from refold.dialects import arith

sat = ir.Dialect("sat")


class UInt(ir.Type, name=sat / "uint", syntax="`<` $width `>`"):
    width: int


class Const(ir.Expr, name=sat / "const", traits=[ir.Pure, ir.ConstantLike], syntax="$value attr-dict `:` type($out)"):
    value: int
    out: Result[UInt]


class Binary(ir.Expr, traits=[ir.Pure, ir.SameType], syntax="$lhs `,` $rhs attr-dict `:` type($out)"):
    lhs: Operand[UInt]
    rhs: Operand[UInt]
    out: Result[UInt] = inferred()


class Add(Binary, name=sat / "add", traits=[ir.Commutative]):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return (lhs + rhs).ult(lhs).select(lhs.ones(), lhs + rhs)


class Sub(Binary, name=sat / "sub"):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ult(rhs).select(lhs.zero(), lhs - rhs)


class Min(Binary, name=sat / "min", traits=[ir.Commutative]):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umin(rhs)


@ir.canonical_rule
def add_zero(x: Value[UInt]) -> Rewrite:
    return rewrite(Add(x, lit(0)), to=x)


@ir.canonical_rule
def add_maximum(x: Value[UInt], c: Lit) -> Rewrite:
    return rewrite(Add(x, c), to=c, when=c == -1)


@ir.canonical_rule
def sub_self(x: Value[UInt]) -> Rewrite:
    return rewrite(Sub(x, x), to=lit(0))


@ir.canonical_rule
def sub_difference(x: Value[UInt], y: Value[UInt]) -> Rewrite:
    return rewrite(Sub(x, Sub(x, y)), to=Min(x, y))


to_arith = ir.Conversion("convert-sat-to-arith", illegal=[sat], legal=[arith.dialect])
to_arith.include(structural.functions, structural.branches, structural.regions)


@to_arith.type
def uint(t: UInt) -> ir.IntegerType:
    return ir.IntegerType(t.width)


@to_arith.op
def lower(op: Const | Add | Sub | Min, new: ir.Converted) -> ir.Replacement:
    if isinstance(op, Const):
        return arith.Constant.of(op.value, new.type(op.type))
    a, b = new[op.lhs], new[op.rhs]
    if isinstance(op, Add):  # add no more than the room that is left
        return arith.AddI(a, arith.MinUI(b, arith.XOrI(a, arith.Constant.of(-1, a.type))))
    return arith.SubI(arith.MaxUI(a, b), b) if isinstance(op, Sub) else arith.MinUI(a, b)
