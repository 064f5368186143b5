"""Converting between a linear index and its digits in a mixed radix, the basis."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeAlias

import refold.extend as ir
from refold.dialects.affine.base import dialect, index_attribute
from refold.extend import (
    DefinedIf,
    MixedIndex,
    ParenthesizedIndexList,
    UnitCodec,
    constant_index,
    fold_constants,
    merge_indices,
    split_indices,
)

PaddedBasis: TypeAlias = Sequence["MixedIndex | None"]
"""A bound for each digit. Only that of the first may be None."""

_BASIS_SYNTAX = "custom<ParenthesizedIndexList>($dynamic_basis, $static_basis)"


def _stored(basis: PaddedBasis) -> tuple[list[ir.Value], tuple[int, ...]]:
    return split_indices([bound for bound in basis if bound is not None])


class MixedRadix(ir.Op, traits=[ir.Pure], custom=[ParenthesizedIndexList]):
    """An op with a bound for each digit, or for each but the first."""

    dynamic_basis: ir.Operands[ir.Index]
    static_basis: tuple[int, ...]

    @property
    def digits(self) -> Sequence[ir.Value]:
        raise NotImplementedError

    @property
    def basis(self) -> list[MixedIndex]:
        return merge_indices(self.static_basis, self.dynamic_basis)

    @property
    def has_outer_bound(self) -> bool:
        return len(self.static_basis) == len(self.digits)

    @property
    def padded_basis(self) -> PaddedBasis:
        return self.basis if self.has_outer_bound else [None, *self.basis]

    @property
    def inner_basis(self) -> list[MixedIndex]:
        """The bounds of all digits but the first, which are those that the result depends on."""
        return self.basis[1:] if self.has_outer_bound else self.basis

    def verify_signature(self) -> None:
        if len(self.digits) - len(self.static_basis) not in (0, 1):
            raise self.error("should have an index for each basis element, and at most one more")
        if self.static_basis.count(ir.DYNAMIC) != len(self.dynamic_basis):
            raise self.error("mismatch between dynamic and static basis")

    def take_basis(self, basis: Sequence[MixedIndex]) -> bool:
        """Store `basis`, and say whether that changed anything."""
        if basis == self.basis:
            return False
        self.dynamic_basis, self.static_basis = split_indices(basis)
        return True


class _FromLinear(ir.Op):
    linear_index: ir.Operand[ir.Index]


class DelinearizeIndex(
    MixedRadix,
    _FromLinear,
    name=dialect / "delinearize_index",
    syntax=f"$linear_index `into` {_BASIS_SYNTAX} attr-dict `:` type($multi_index)",
    traits=[DefinedIf(lambda op: all((ir.constant(bound) or 0) > 0 for bound in op.dynamic_basis))],
):
    """The digits of an index."""

    multi_index: ir.Results[ir.Index]

    @classmethod
    def of(cls, linear_index: ir.ValueLike, basis: PaddedBasis) -> Self:
        return cls(linear_index, *_stored(basis), [ir.index] * len(basis))

    @property
    def digits(self) -> Sequence[ir.Value]:
        return self.results

    def verify_signature(self) -> None:
        if any(ir.DYNAMIC < bound <= 0 for bound in self.static_basis):
            raise self.error("no basis element may be statically non-positive")

    def fold(self) -> ir.Folded:
        if self.take_basis(fold_constants(self.basis, lambda bound: bound > 0)):
            return self
        if len(self.results) == 1:
            return self.linear_index
        rest = constant_index(self.linear_index)
        if rest is None or self.dynamic_basis or not self.results:
            return None
        digits = []
        for bound in self.static_basis[::-1][: len(self.results) - 1]:
            rest, digit = divmod(rest, bound)
            digits.append(digit)
        return [index_attribute(digit) for digit in (rest, *reversed(digits))]


class _FlagCodec(UnitCodec):
    """A unit attribute for true, which the generic form spells out as `false` otherwise."""

    def fits(self, attribute: Any) -> bool:
        return attribute in (ir.unit, ir.true, ir.false)

    def encode(self, value: Any) -> ir.Attribute:
        return ir.unit if value else ir.false

    def decode(self, attribute: Any) -> Any:
        return attribute is not ir.false


class _FromDigits(ir.Op):
    multi_index: ir.Operands[ir.Index]


class LinearizeIndex(
    MixedRadix,
    _FromDigits,
    ir.Expr,
    name=dialect / "linearize_index",
    syntax=f"(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` {_BASIS_SYNTAX} attr-dict `:` type($linear_index)",
):
    """The index that has these digits. `disjoint` promises that each lies within its bound."""

    linear_index: ir.Result[ir.Index] = ir.inferred()
    disjoint: Annotated[bool, _FlagCodec()] = False

    @classmethod
    def of(cls, digits: Sequence[ir.ValueLike], basis: PaddedBasis, disjoint: bool = False) -> Self:
        return cls(digits, *_stored(basis), disjoint)

    @property
    def digits(self) -> Sequence[ir.Value]:
        return self.multi_index

    def fold(self) -> ir.Folded:
        if self.take_basis(fold_constants(self.basis)):
            return self
        digits = self.multi_index
        if len(digits) == 1:
            return digits[0]
        if self.dynamic_basis:
            return None
        total = 0
        for digit, bound in zip(
            digits, self.static_basis if self.has_outer_bound else (0, *self.static_basis), strict=True
        ):
            if (value := constant_index(digit)) is None:
                return None
            total = total * bound + value
        return index_attribute(total)
