"""Writing an op in terms of simpler ones, with Python's operators. That one definition is both run and lowered."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import Any, TypeAlias

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, kind_of, others, part_type, picked, tensor_of
from refold.dialects.stablehlo.ops.reductions import combiner

Operand: TypeAlias = "Formula | complex"


class Expandable(ir.Interface):
    """An op that other ops of stablehlo can stand for."""

    models_topic = "expansion"

    @abstractmethod
    def expand(self, builder: ir.Builder) -> Sequence[ir.Value]:
        """Insert those ops, and give what stands for the results. May raise `UnsupportedError`."""


def expand(op: ir.Operation, builder: ir.Builder) -> Sequence[ir.Value] | None:
    """What stands for the results of `op`, in their very types; None if it is not `Expandable`."""
    model = Expandable.model_of(op)
    if model is None:
        return None
    pairs = zip(model.expand(builder), op.result_types, strict=True)
    return [value if value.type is type_ else builder.value(hlo.Convert(value, type_)) for value, type_ in pairs]


Definition: TypeAlias = Callable[..., "Formula | Sequence[Formula]"]


def expands(
    *kinds: type[ir.Operation], when: Callable[[Any], bool] | None = None
) -> Callable[[Definition], Definition]:
    """Decorates `(op, *operands)`, which gives the results of such an op from a `Formula` for each operand."""

    def register(definition: Definition) -> Definition:
        def model(op: ir.Operation, builder: ir.Builder) -> Sequence[ir.Value]:
            results = definition(op, *[Formula(builder, operand) for operand in op.operands])
            return [result.value for result in ([results] if isinstance(results, Formula) else results)]

        ir.implements(Expandable, *kinds, when=when)(model)
        return definition

    return register


def splat(number: complex, type_: ir.RankedTensorType) -> ir.DenseElementsAttr:
    """The nearest float, or the low bits of an integer."""
    part = part_type(type_.element_type)
    if not isinstance(part, ir.FloatType):
        return ir.DenseElementsAttr.splat(type_, ir.IntegerAttr.wrapping(int(number.real), part))
    parts = (number.real, number.imag)[: 1 if part is type_.element_type else 2]
    return ir.DenseElementsAttr.from_bits(type_, [ir.FloatAttr.of(float(each), part).bits for each in parts])


class Formula:
    """A tensor. Each operator inserts an op, and takes numbers and tensors of rank 0 for any shape."""

    def __init__(self, builder: ir.Builder, source: ir.ValueLike) -> None:
        self.builder, self.value = builder, builder.value(source)
        type_ = self.value.type
        assert isinstance(type_, ir.RankedTensorType)
        self.type, self.shape, self.rank, self.element = type_, type_.shape, type_.rank, type_.element_type
        self.kind = kind_of(type_)

    @property
    def static_shape(self) -> Shape:
        if not self.type.has_static_shape:
            raise ir.UnsupportedError("it needs static shapes")
        return self.shape

    def new(self, source: ir.ValueLike) -> Formula:
        return Formula(self.builder, source)

    def full(self, shape: Sequence[int], number: complex, element: ir.Type | None = None) -> Formula:
        return self.new(hlo.Constant(splat(number, tensor_of(shape, element or self.element))))

    def iota(self, shape: Sequence[int], axis: int, element: ir.Type) -> Formula:
        return self.new(hlo.Iota(axis, tensor_of(shape, element)))

    def size(self, axis: int) -> Formula:
        return self.new(hlo.GetDimensionSize(self.value, axis))

    def sizes(self) -> Formula:
        return joined([self.size(axis).reshape([1]) for axis in range(self.rank)], 0)

    def like(self, other: Operand, element: ir.Type | None = None, dimensions: Shape = ()) -> Formula:
        """`other` in this shape, in which its own dimensions are `dimensions`."""
        if not isinstance(other, Formula):
            other = self.full(self.shape if self.type.has_static_shape else (), other, element)
        if other.rank == self.rank:
            return other
        if self.type.has_static_shape:
            return other.broadcast(self.shape, dimensions)
        type_ = tensor_of(self.shape, other.element)
        return self.new(hlo.DynamicBroadcastInDim(other.value, dimensions, type_, self.sizes().value))

    # Elementwise

    def apply(self, kind: Callable[..., ir.Expr], *operands: Operand) -> Formula:
        return self.new(kind(self.value, *[self.like(operand).value for operand in operands]))

    def _reflected(self, kind: Callable[..., ir.Expr], other: complex) -> Formula:
        return self.like(other).apply(kind, self)

    def compare(self, direction: str, other: Operand) -> Formula:
        return self.new(hlo.Compare(self.value, self.like(other).value, hlo.ComparisonDirection[direction]))

    __add__ = partialmethod["Formula"](apply, hlo.Add)
    __sub__ = partialmethod["Formula"](apply, hlo.Subtract)
    __mul__ = partialmethod["Formula"](apply, hlo.Multiply)
    __truediv__ = partialmethod["Formula"](apply, hlo.Divide)
    __mod__ = partialmethod["Formula"](apply, hlo.Remainder)
    __pow__ = partialmethod["Formula"](apply, hlo.Power)
    __and__ = partialmethod["Formula"](apply, hlo.And)
    __or__ = partialmethod["Formula"](apply, hlo.Or)
    __xor__ = partialmethod["Formula"](apply, hlo.Xor)
    __lshift__ = partialmethod["Formula"](apply, hlo.ShiftLeft)
    __rshift__ = partialmethod["Formula"](apply, hlo.ShiftRightLogical)
    __neg__ = partialmethod["Formula"](apply, hlo.Negate)
    __invert__ = partialmethod["Formula"](apply, hlo.Not)
    __abs__ = partialmethod["Formula"](apply, hlo.Abs)
    __rsub__ = partialmethod["Formula"](_reflected, hlo.Subtract)
    __rtruediv__ = partialmethod["Formula"](_reflected, hlo.Divide)
    __lt__ = partialmethod["Formula"](compare, "LT")
    __le__ = partialmethod["Formula"](compare, "LE")
    __gt__ = partialmethod["Formula"](compare, "GT")
    __ge__ = partialmethod["Formula"](compare, "GE")
    equals = partialmethod["Formula"](compare, "EQ")
    real = partialmethod["Formula"](apply, hlo.Real)
    imag = partialmethod["Formula"](apply, hlo.Imag)
    with_imag = partialmethod["Formula"](apply, hlo.Complex)
    sqrt = partialmethod["Formula"](apply, hlo.Sqrt)
    exp = partialmethod["Formula"](apply, hlo.Exponential)
    log = partialmethod["Formula"](apply, hlo.Log)
    log1p = partialmethod["Formula"](apply, hlo.LogPlusOne)
    atan2 = partialmethod["Formula"](apply, hlo.Atan2)

    def unless(self, condition: Formula, instead: Operand) -> Formula:
        return self.new(hlo.Select(condition.value, self.like(instead).value, self.value))

    def is_nan(self) -> Formula:
        return self.compare("NE", self)

    def conjugate(self) -> Formula:
        return self.real().with_imag(-self.imag()) if self.kind == "c" else self

    def to(self, element: ir.Type) -> Formula:
        return self if element is self.element else self.new(hlo.Convert(self.value, tensor_of(self.shape, element)))

    def widened(self, least: ir.FloatType = ir.f32) -> Formula:
        return self.to(least) if isinstance(self.element, ir.FloatType) and self.element.width < least.width else self

    def bits_as(self, element: ir.Type) -> Formula:
        return self.new(hlo.BitcastConvert(self.value, tensor_of(self.shape, element)))

    # Structure

    def broadcast(self, shape: Sequence[int], dimensions: Sequence[int]) -> Formula:
        return self.new(hlo.BroadcastInDim(self.value, tuple(dimensions), tensor_of(shape, self.element)))

    def reshape(self, shape: Sequence[int]) -> Formula:
        return self.new(hlo.Reshape(self.value, tensor_of(shape, self.element)))

    def swapped(self, first: int = -2, second: int = -1) -> Formula:
        order = list(range(self.rank))
        order[first], order[second] = order[second], order[first]
        return self if order == sorted(order) else self.new(hlo.Transpose(self.value, tuple(order)))

    def reversed(self, *axes: int) -> Formula:
        return self.new(hlo.Reverse(self.value, tuple(axis % self.rank for axis in axes)))

    def part(self, axis: int, start: int, limit: int) -> Formula:
        starts, limits = [0] * self.rank, list(self.static_shape)
        starts[axis], limits[axis] = start, limit
        return self.new(hlo.Slice(self.value, tuple(starts), tuple(limits), (1,) * self.rank))

    def _starts(self, axis: int, index: Formula) -> list[ir.Value]:
        starts = [index.like(0).value] * self.rank
        starts[axis] = index.value
        return starts

    def layer(self, axis: int, index: Formula) -> Formula:
        """The part of size 1 at `index` along an axis."""
        sizes = list(self.static_shape)
        sizes[axis] = 1
        return self.new(hlo.DynamicSlice(self.value, self._starts(axis, index), tuple(sizes)))

    def with_layer(self, axis: int, index: Formula, layer: Formula) -> Formula:
        return self.new(hlo.DynamicUpdateSlice(self.value, layer.value, self._starts(axis, index)))

    def sum(self, *axes: int) -> Formula:
        type_ = tensor_of(picked(self.shape, others(self.rank, *axes)), self.element)
        body = combiner(hlo.Add, self.element, self.builder.location)
        op = hlo.Reduce([self.value], [self.full((), 0).value], [type_], body, axes)
        return self.new(self.builder.insert(op).results[0])

    def __matmul__(self, other: Formula) -> Formula:
        """Products of matrices, whose leading dimensions are batches."""
        batch = tuple(range(self.rank - 2))
        numbers = hlo.DotDimensions(batch, batch, (self.rank - 1,), (self.rank - 2,))
        type_ = tensor_of(self.shape[:-1] + other.shape[-1:], self.element)
        return self.new(hlo.DotGeneral(self.value, other.value, type_, numbers))

    def iterated(self, count: int, step: Callable[[Formula, Formula], Formula]) -> Formula:
        """This, passed through `step(index, previous)` for each index below `count`."""
        builder, start = self.builder, self.full((), 0, ir.i32)
        types = start.type, self.type
        loop = builder.insert(hlo.While([start.value, self.value], types, ir.Region(), ir.Region()))
        with builder.keep_position():
            index, _ = map(self.new, builder.create_block(loop.cond, types).arguments)
            builder.insert(hlo.Return([(index < count).value]))
            index, previous = map(self.new, builder.create_block(loop.body, types).arguments)
            builder.insert(hlo.Return([(index + 1).value, step(index, previous).value]))
        return self.new(loop.results[1])


def joined(parts: Sequence[Formula], axis: int) -> Formula:
    return parts[0].new(hlo.Concatenate([part.value for part in parts], axis % parts[0].rank))
