"""Comparisons, and choosing by their outcome."""

import enum
from typing import Self

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.integer import bool_like
from refold.extend import Bit, Bits, Term


class IntegerRelation(enum.Enum):
    """The base of enums whose members are `eq`, `ne`, and the orderings of `Bits`, such as `slt`."""

    def holds(self, lhs: Bits, rhs: Bits) -> Bit:
        outcome: Bit = getattr(lhs, f"__{self.name}__" if self.is_equality else self.name)(rhs)
        return outcome

    @property
    def is_equality(self) -> bool:
        return self.name in ("eq", "ne")

    @property
    def is_reflexive(self) -> bool:
        return self.name in ("eq", "sle", "sge", "ule", "uge")

    @property
    def swapped(self) -> Self:
        """The predicate that gives the same outcome for operands in the other order."""
        return type(self)[self.name.translate(str.maketrans("lg", "gl"))]

    @property
    def negated(self) -> Self:
        """The predicate that gives the other outcome."""
        if self.is_equality:
            return type(self)["ne" if self.is_reflexive else "eq"]
        return type(self)[self.name.translate(str.maketrans("lgte", "glet"))]


class CmpIPredicate(IntegerRelation):
    """How `cmpi` compares: for equality, or in signed or unsigned order."""

    eq = 0
    ne = 1
    slt = 2
    sle = 3
    sgt = 4
    sge = 5
    ult = 6
    ule = 7
    ugt = 8
    uge = 9


class Comparison(
    ir.Expr, traits=[ir.Pure, ir.Elementwise, ir.TypesMatch("lhs", "rhs"), ir.TypeFrom("result", "lhs", bool_like)]
):
    result: ir.Result[ir.BoolLike] = ir.inferred()


class CmpI(Comparison, name=dialect / "cmpi", syntax="$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"):
    """Compares integers."""

    predicate: CmpIPredicate
    lhs: ir.Operand[ir.IntegerLike]
    rhs: ir.Operand[ir.IntegerLike]

    def semantics(self, lhs: Bits, rhs: Bits) -> Bit:
        return self.predicate.holds(lhs, rhs)

    def fold(self) -> ir.Folded:
        """Moves a lone constant, of any kind, to the right."""
        if ir.constant_attribute(self.lhs) is None or ir.constant_attribute(self.rhs) is not None:
            return None
        self.predicate, self.lhs, self.rhs = self.predicate.swapped, self.rhs, self.lhs
        return self


class SelectTypes:
    """The result's type, after the condition's if that is shaped."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[ir.Type, ir.Type]:
        first = p.type()
        return (first, p.type()) if p.accept(",") else (ir.i1, first)

    @staticmethod
    def print(p: ir.Printer, condition: ir.Type, result: ir.Type) -> None:
        if isinstance(condition, ir.ShapedType):
            p.emit(condition, ", ")
        p.emit(result)


class Select(
    ir.Expr,
    name=dialect / "select",
    traits=[ir.Pure, ir.Elementwise, ir.TypesMatch("true_value", "false_value", "result")],
    syntax="""$condition `,` $true_value `,` $false_value attr-dict
              `:` custom<SelectTypes>(type($condition), type($result))""",
    custom=[SelectTypes],
):
    """One of two values, or with a vector or tensor of conditions, one of two for each element."""

    condition: ir.Operand[ir.BoolLike]
    true_value: ir.Operand
    false_value: ir.Operand
    result: ir.Result = ir.inferred()

    def semantics(self, condition: Bit, true_value: Term, false_value: Term) -> Term:
        return condition.select(true_value, false_value)

    def verify_signature(self) -> None:
        if self.condition.type not in (ir.i1, bool_like(self.type)):
            raise self.error(f"expected the condition to be 'i1' or of the result's shape, not '{self.condition.type}'")
