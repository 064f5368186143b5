"""Ops that give a size or an index."""

from math import prod

import refold.extend as ir
from refold.dialects.shape.constants import constant_extents, size_attribute
from refold.dialects.shape.types import PropagatesErrorsInSize, Shaped, ShapeLike, SizeLike, SizeType, dialect
from refold.extend import DefinedIf, MayBeUndefined


class _Arithmetic(
    ir.Expr,
    traits=[ir.Pure, PropagatesErrorsInSize],
    syntax="$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)",
):
    lhs: ir.Operand[SizeLike]
    rhs: ir.Operand[SizeLike]
    result: ir.Result[SizeLike]

    def compute(self, lhs: int, rhs: int) -> int | None:
        raise NotImplementedError

    def fold(self) -> ir.Folded:
        lhs, rhs = ir.constant(self.lhs), ir.constant(self.rhs)
        value = None if lhs is None or rhs is None else self.compute(lhs, rhs)
        return None if value is None else size_attribute(value)


class Add(_Arithmetic, name=dialect / "add", traits=[ir.Commutative, ir.FoldsPoison]):
    """The sum of two sizes."""

    def compute(self, lhs: int, rhs: int) -> int:
        return lhs + rhs

    def fold(self) -> ir.Folded:
        if self.rhs.type is ir.index and ir.constant(self.rhs) == 0 and self.lhs.type is self.type:
            return self.lhs
        return super().fold()


class Mul(_Arithmetic, name=dialect / "mul", traits=[ir.Commutative]):
    """The product of two sizes."""

    def compute(self, lhs: int, rhs: int) -> int:
        return lhs * rhs


class Div(_Arithmetic, name=dialect / "div", traits=[DefinedIf(lambda op: (ir.constant(op.rhs) or 0) > 0)]):
    """The quotient of two sizes, rounded towards negative infinity."""

    def compute(self, lhs: int, rhs: int) -> int | None:
        return lhs // rhs if rhs else None


class _Measure(
    ir.Expr, traits=[ir.Pure, PropagatesErrorsInSize], syntax="$shape attr-dict `:` type($shape) `->` type($result)"
):
    shape: ir.Operand[ShapeLike]
    result: ir.Result[SizeLike]


class Rank(_Measure, name=dialect / "rank"):
    """The number of extents in a shape."""

    def fold(self) -> ir.Folded:
        extents = constant_extents(self.shape)
        return None if extents is None else size_attribute(len(extents))


class NumElements(_Measure, name=dialect / "num_elements"):
    """The product of a shape's extents."""

    def fold(self) -> ir.Folded:
        extents = constant_extents(self.shape)
        return None if extents is None else size_attribute(prod(extents))


class GetExtent(
    ir.Expr,
    name=dialect / "get_extent",
    traits=[ir.Pure, PropagatesErrorsInSize, MayBeUndefined],
    syntax="$shape `,` $dim attr-dict `:` type($shape) `,` type($dim) `->` type($extent)",
):
    """One extent of a shape."""

    shape: ir.Operand[ShapeLike]
    dim: ir.Operand[SizeLike]
    extent: ir.Result[SizeLike]

    def fold(self) -> ir.Folded:
        extents, dim = constant_extents(self.shape) or [], ir.constant(self.dim)
        return size_attribute(extents[dim]) if dim is not None and 0 <= dim < len(extents) else None


class Dim(
    ir.Expr,
    name=dialect / "dim",
    traits=[ir.Pure, MayBeUndefined],
    syntax="$value `,` $index attr-dict `:` type($value) `,` type($index) `->` type($extent)",
):
    """One extent of a shaped value."""

    value: ir.Operand[Shaped]
    index: ir.Operand[SizeLike]
    extent: ir.Result[SizeLike]

    def fold(self) -> ir.Folded:
        extents, dim = static_extents(self.value.type) or (), ir.constant(self.index)
        if dim is None or not 0 <= dim < len(extents) or extents[dim] == ir.DYNAMIC:
            return None
        return size_attribute(extents[dim])


def static_extents(type_: ir.Type) -> tuple[int, ...] | None:
    """The shape of a ranked type, with `DYNAMIC` for each extent that is known only at run time."""
    if isinstance(type_, ir.VectorType):
        return tuple(ir.DYNAMIC if flag else size for size, flag in zip(type_.shape, type_.scalable, strict=True))
    return type_.shape if isinstance(type_, ir.ShapedType) and type_.has_rank else None


class IndexToSize(ir.Expr, name=dialect / "index_to_size", traits=[ir.Pure], syntax="$arg attr-dict"):
    """An index as a size."""

    arg: ir.Operand[ir.Index]
    result: ir.Result[SizeType] = ir.inferred()

    def fold(self) -> ir.Folded:
        return ir.constant_attribute(self.arg)


class SizeToIndex(ir.Expr, name=dialect / "size_to_index", traits=[ir.Pure], syntax="$arg attr-dict `:` type($arg)"):
    """A size as an index. It must not be unknown or an error."""

    arg: ir.Operand[SizeLike]
    result: ir.Result[ir.Index] = ir.inferred()

    def fold(self) -> ir.Folded:
        return ir.constant_attribute(self.arg) or (self.arg if self.arg.type is ir.index else None)
