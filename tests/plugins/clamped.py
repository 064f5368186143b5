"""Unsigned integers that stop at zero, with a right and a wrong lowering that change their type."""

import refold as ir
from refold import Bits
from refold.conversions import structural
from refold.dialects import arith
from refold.dialects.arith import Overflow

dialect = ir.Dialect("clamped")


class UInt(ir.Type, name=dialect / "uint", syntax="`<` $width `>`"):
    width: int


class Sub(ir.Expr, name=dialect / "sub", traits=[ir.Pure, ir.SameType]):
    lhs: ir.Operand[UInt]
    rhs: ir.Operand[UInt]
    result: ir.Result[UInt] = ir.inferred()
    exact: bool = False

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ult(rhs).select(lhs.zero(), lhs - rhs).poison_if(lhs.ult(rhs) & self.exact)


def lowering_with(maximum):
    conversion = ir.Conversion(illegal=[dialect], legal=[arith.dialect])
    conversion.include(structural.functions, structural.regions)

    @conversion.type
    def uint(type_: UInt):
        return ir.IntegerType(type_.width)

    @conversion.op
    def sub(op: Sub, new: ir.Converted):
        lhs, rhs = new[op.lhs], new[op.rhs]
        return arith.SubI(lhs, rhs, Overflow.nuw) if op.exact else arith.SubI(maximum(lhs, rhs), rhs)

    return conversion


right, wrong = lowering_with(arith.MaxUI), lowering_with(arith.MaxSI)
