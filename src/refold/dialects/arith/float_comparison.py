"""Comparing floats."""

import enum

import refold.extend as ir
from refold.dialects.arith.comparison import Comparison
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.float_flags import FastMath
from refold.extend import Bit, Float


class CmpFPredicate(enum.Enum):
    """How `cmpf` compares. If an operand is NaN, those that start with `u` hold and those with `o` do not."""

    false = 0
    oeq = 1
    ogt = 2
    oge = 3
    olt = 4
    ole = 5
    one = 6
    ord = 7
    ueq = 8
    ugt = 9
    uge = 10
    ult = 11
    ule = 12
    une = 13
    uno = 14
    true = 15

    @property
    def orderings(self) -> str:
        """Those of `<`, `=` and `>` between two numbers for which the predicate holds."""
        by_suffix = {"eq": "=", "gt": ">", "ge": "=>", "lt": "<", "le": "<=", "ne": "<>", "rd": "<=>", "rue": "<=>"}
        return by_suffix.get(self.name[1:], "")

    @property
    def holds_for_nan(self) -> bool:
        return self.value >= CmpFPredicate.ueq.value

    def holds(self, lhs: Float, rhs: Float) -> Bit:
        is_unordered = lhs.is_nan() | rhs.is_nan()
        outcome = is_unordered & int(self.holds_for_nan)
        for ordering in self.orderings:
            outcome |= {"<": lhs.lt(rhs), "=": lhs.eq(rhs), ">": rhs.lt(lhs)}[ordering]
        return outcome


class CmpF(
    Comparison,
    name=dialect / "cmpf",
    syntax="$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
):
    """Compares floats."""

    predicate: CmpFPredicate
    lhs: ir.Operand[ir.FloatLike]
    rhs: ir.Operand[ir.FloatLike]
    fastmath: FastMath = FastMath.none

    def semantics(self, lhs: Float, rhs: Float) -> Bit:
        return self.fastmath.applied(self.predicate.holds(lhs, rhs), lhs, rhs).unfolded_if(self.type is not ir.i1)
