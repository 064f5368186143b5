"""What all casts share, and those between integers, indices and bits."""

from typing import Annotated

import refold.extend as ir
from refold.dialects.arith.constant import dialect
from refold.dialects.arith.flags import Overflow
from refold.extend import Bits, Term, bit_width, is_signless_integer, is_signless_integer_or_index


def _holds_elements(type_: ir.Type) -> bool:
    return not isinstance(type_, ir.UnrankedMemRefType)


def _is_indexable(type_: ir.Type) -> bool:
    return _holds_elements(type_) and is_signless_integer_or_index(ir.element_type(type_))


def _is_bits(type_: ir.Type) -> bool:
    element = ir.element_type(type_)
    return _holds_elements(type_) and (is_signless_integer(element) or isinstance(element, ir.FloatType))


Indexable = Annotated[ir.Type, ir.Constraint("signless-integer-like or memref of signless-integer", _is_indexable)]
Bitcastable = Annotated[
    ir.Type, ir.Constraint("signless-integer-or-float-like or memref of signless-integer or float", _is_bits)
]


class Cast(
    ir.Expr,
    traits=[ir.Pure, ir.Elementwise, ir.SameShape, ir.FoldsPoison],
    syntax="$input attr-dict `:` type($input) `to` type($out)",
):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        """Whether the op converts between these element types, given that each meets its own constraint."""
        return True

    def verify_signature(self) -> None:
        source = self.operand(0).type
        if isinstance(source, ir.TensorType) and source.shape != getattr(self.type, "shape", None):
            raise self.error("failed to verify that input and output have the same tensor dimensions")
        if not self.accepts(ir.element_type(source), ir.element_type(self.type)):
            raise self.error(f"operand type '{source}' and result type '{self.type}' are cast incompatible")


class Widening(Cast):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) < bit_width(target)


class Narrowing(Cast):
    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) > bit_width(target)


class IntegerExtension(Widening):
    input: ir.Operand[ir.FixedIntegerLike]
    out: ir.Result[ir.FixedIntegerLike]


class ExtUI(IntegerExtension, name=dialect / "extui"):
    """Widens an integer with zeros."""

    def semantics(self, x: Bits) -> Bits:
        return x.zext(self.type)


class ExtSI(IntegerExtension, name=dialect / "extsi"):
    """Widens an integer with copies of its sign bit."""

    def semantics(self, x: Bits) -> Bits:
        return x.sext(self.type)


class TruncI(
    Narrowing,
    name=dialect / "trunci",
    syntax="$input (`overflow` `` $overflow^)? attr-dict `:` type($input) `to` type($out)",
):
    """Keeps the low bits of an integer."""

    input: ir.Operand[ir.FixedIntegerLike]
    out: ir.Result[ir.FixedIntegerLike]
    overflow: Overflow = ir.field(default=Overflow.none, name="overflowFlags")

    def semantics(self, x: Bits) -> Bits:
        result = x.trunc(self.type)
        for extend in self.overflow.extensions():
            result = result.poison_if(extend(result, x.width) != x)
        return result


class IndexConversion(Cast):
    input: ir.Operand[Indexable]
    out: ir.Result[Indexable]

    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return (source is ir.index) != (target is ir.index)


class IndexCast(IndexConversion, name=dialect / "index_cast"):
    """Converts to or from `index`, by sign extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return x.sext(self.type)


class IndexCastUI(IndexConversion, name=dialect / "index_castui"):
    """Converts to or from `index`, by zero extension or truncation."""

    def semantics(self, x: Bits) -> Bits:
        return x.zext(self.type)


class Bitcast(Cast, name=dialect / "bitcast"):
    """The same bits in another type of the same width."""

    input: ir.Operand[Bitcastable]
    out: ir.Result[Bitcastable]

    def accepts(self, source: ir.Type, target: ir.Type) -> bool:
        return bit_width(source) == bit_width(target)

    def semantics(self, x: Term) -> Term:
        return x.bitcast(self.type)
