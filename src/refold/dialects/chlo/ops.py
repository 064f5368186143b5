"""The ops, each of which stands for several of stablehlo."""

from collections.abc import Sequence
from typing import TypeVar

import refold.extend as ir
from refold.dialects.stablehlo.base import Computed, Tensor, require, tensor_of
from refold.dialects.stablehlo.ops import elementwise
from refold.dialects.stablehlo.ops.numerics import NamesResults

dialect = ir.Dialect("chlo", models="refold.dialects.chlo", allows_unknown=True)
dialect.materializer(elementwise.materialize)

Declared = TypeVar("Declared", bound=ir.Op)


class Unary(elementwise.Unary, syntax="$input attr-dict `:` type($input) `->` type($result)"):
    """A function of one element."""


class Test(Unary):
    """A property of one element."""

    def result_element(self, element: ir.Type) -> ir.Type:
        return ir.i1


class Binary(elementwise.Binary, syntax="$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)"):
    """A function of two elements."""


def _op(base: type[Declared], name: str, kinds: str, summary: str) -> type[Declared]:
    return ir.declare(base, dialect / name, {}, {"kinds": kinds, "__doc__": summary})


Acos = _op(Unary, "acos", "fc", "The inverse cosine.")
Acosh = _op(Unary, "acosh", "fc", "The inverse hyperbolic cosine.")
Asin = _op(Unary, "asin", "fc", "The inverse sine.")
Asinh = _op(Unary, "asinh", "fc", "The inverse hyperbolic sine.")
Atan = _op(Unary, "atan", "fc", "The inverse tangent.")
Atanh = _op(Unary, "atanh", "fc", "The inverse hyperbolic tangent.")
BesselI1e = _op(Unary, "bessel_i1e", "f", "The modified Bessel function of order 1, times `exp(-abs(x))`.")
Conj = _op(Unary, "conj", "fc", "The complex conjugate.")
Cosh = _op(Unary, "cosh", "fc", "The hyperbolic cosine.")
Digamma = _op(Unary, "digamma", "f", "The derivative of `lgamma`.")
Erf = _op(Unary, "erf", "f", "The error function.")
ErfInv = _op(Unary, "erf_inv", "f", "The inverse of the error function.")
Erfc = _op(Unary, "erfc", "f", "`1 - erf(x)`, accurate for large `x`.")
Lgamma = _op(Unary, "lgamma", "f", "The logarithm of the gamma function's magnitude.")
Sinh = _op(Unary, "sinh", "fc", "The hyperbolic sine.")
Square = _op(Unary, "square", "iufc", "The operand times itself.")
Tan = _op(Unary, "tan", "fc", "The tangent.")
IsInf = _op(Test, "is_inf", "f", "Whether the operand is infinite.")
IsNegInf = _op(Test, "is_neg_inf", "f", "Whether the operand is minus infinity.")
IsPosInf = _op(Test, "is_pos_inf", "f", "Whether the operand is plus infinity.")
Mulhi = _op(Binary, "mulhi", "iu", "The upper half of the full product.")
NextAfter = _op(Binary, "next_after", "f", "The float next to `lhs` in the direction of `rhs`.")
Polygamma = _op(Binary, "polygamma", "f", "Derivative number `lhs` of `digamma`, at `rhs`.")
Zeta = _op(Binary, "zeta", "f", "Hurwitz's zeta function: the sum of `(rhs + k) ** -lhs` over all `k` from 0.")


class Constant(elementwise.Literal, name=dialect / "constant"):
    """A tensor with the given elements."""


class ConstantLike(Computed, name=dialect / "constant_like"):
    """`value` in the shape of the operand."""

    input: ir.Operand[Tensor]
    value: ir.Attribute

    def expected_types(self) -> Sequence[ir.Type]:
        element = ir.type_of(self.value)
        require(element is not None and not isinstance(element, ir.ShapedType), "the value must be a number")
        return [self.input.type.with_element_type(element or ir.i1)]


class TopK(
    NamesResults,
    name=dialect / "top_k",
    syntax="`(` $input `,` `k` `=` $k `)` attr-dict `:` type($input) `->` `(` type($values) `,` type($indices) `)`",
):
    """The `k` greatest elements along the last dimension, from the greatest down, and where they are."""

    input: ir.Operand[Tensor]
    k: int
    values: ir.Result[Tensor] = ir.inferred()
    indices: ir.Result[Tensor] = ir.inferred()

    def expected_types(self) -> Sequence[ir.Type]:
        source = self.input.type
        require(source.rank, "the operand must have at least rank 1")
        length = source.shape[-1]
        require(
            self.k >= 0 and (length == ir.DYNAMIC or self.k <= length), f"cannot take {self.k} of {length} elements"
        )
        return [tensor_of((*source.shape[:-1], self.k), element) for element in (source.element_type, ir.i32)]
