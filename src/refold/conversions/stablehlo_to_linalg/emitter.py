"""What the lowerings build with.

Tensors keep their element types, so that a function still takes and gives unsigned integers. Scalars are signless,
as arith needs: they are cast wherever they enter or leave a tensor.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg.indices import Index
from refold.dialects import arith, builtin, cf, linalg, scf, tensor
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo import scalars
from refold.dialects.stablehlo.base import TensorValue, kind_of, tensor_of, width_of
from refold.dialects.stablehlo.ops.indexing import FARTHEST_INDEX

Values: TypeAlias = Sequence[ir.Value]
Sizes: TypeAlias = Sequence[Index | int]
Access: TypeAlias = tuple[ir.Value, Sequence[ir.AffineExpr]]
"""A tensor, and the indices of its element in terms of the loops."""
Lowering = TypeVar("Lowering", bound=Callable[[Any, "Emitter"], ir.Value | Values])

LOWERINGS: dict[type[ir.Operation], Callable[[Any, "Emitter"], ir.Value | Values]] = {}


def lowers(*kinds: type[ir.Operation]) -> Callable[[Lowering], Lowering]:
    """Decorates `(op, emit)`, which gives what stands for the results. It may insert simpler ops of stablehlo."""

    def register(function: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(kinds, function))
        return function

    return register


def element_of(value: ir.Value) -> ir.Type:
    return ir.element_type(value.type)


class Emitter:
    """Inserts ops at the position of `rw`, which it moves into each body that it fills."""

    def __init__(self, rw: ir.Rewriter) -> None:
        self.rw = rw
        self.symbols = ir.SymbolTables()

    def __call__(self, source: ir.ValueLike) -> ir.Value:
        return self.rw.value(source)

    # Scalars and indices

    def cast(self, source: ir.ValueLike, type_: ir.Type) -> ir.Value:
        """To an integer of another signedness, or to a tensor type that says more or less."""
        value = self(source)
        if value.type is type_:
            return value
        if isinstance(type_, ir.TensorType):
            return self(tensor.Cast(value, type_))
        return self.rw.insert(builtin.UnrealizedConversionCast([value], [type_])).results[0]

    def signless(self, value: ir.ValueLike) -> ir.Value:
        return self.cast(value, scalars.signless(ir.as_value(value).type))

    def index(self, source: Index | int | ir.ValueLike) -> Index:
        return Index(self.rw, source)

    def mixed(self, sizes: Sizes) -> list[ir.MixedIndex]:
        return [self.index(size).mixed for size in sizes]

    def sizes(self, value: ir.Value) -> list[Index]:
        return list(map(self.index, linalg.sizes_of(self.rw, value)))

    def read(self, source: ir.Value, indices: Sizes = ()) -> ir.Value:
        if (constant := scalars.scalar_constant(ir.constant_attribute(source))) is not None:
            return self(constant)
        if not indices and isinstance(maker := source.defining_op, tensor.FromElements):
            return self.signless(maker.elements[0])
        return self.signless(tensor.Extract(source, [self.index(index).value for index in indices]))

    def read_index(self, source: ir.Value, indices: Sizes = ()) -> Index:
        integer, element = self.read(source, indices), element_of(source)
        if kind_of(element) == "u" and width_of(element) >= 64:
            integer = self(arith.MinUI(integer, scalars.number(FARTHEST_INDEX, integer.type)))
        return self.index(scalars.converted(integer, element, ir.index))

    def integers(self, source: TensorValue | Sequence[int]) -> list[Index]:
        """The numbers of an operand of rank 1, or those of the property that another op has in its place."""
        if not isinstance(source, ir.Value):
            return list(map(self.index, source))
        return [self.read_index(source, [place]) for place in range(source.type.shape[0])]

    def write(self, scalar: ir.Value, target: ir.Value, indices: Sizes) -> ir.Value:
        places = [self.index(index).value for index in indices]
        return self(tensor.Insert(self.cast(scalar, element_of(target)), target, places))

    def boxed(self, scalar: ir.ValueLike, element: ir.Type) -> ir.Value:
        return self(tensor.FromElements([self.cast(scalar, element)], tensor_of((), element)))

    def apply(self, region: ir.Region, arguments: Values) -> list[ir.Value]:
        """What a region on tensors of rank 0 gives for these scalars."""
        if scalars.is_inlinable(region):
            return scalars.inline(region, self.rw, arguments, self.read)
        pairs = zip(region.arguments, arguments, strict=True)
        copies: dict[ir.Value, ir.Value] = {formal: self.boxed(given, element_of(formal)) for formal, given in pairs}
        for op in region.ops[:-1]:
            self.rw.insert(ir.clone(op, copies))
        return [self.read(copies.get(value, value)) for value in region.entry.terminator.operands]

    # Tensors

    def empty(self, sizes: Sizes, element: ir.Type) -> ir.Value:
        return self(linalg.empty_tensor(self.mixed(sizes), element))

    def filled(self, sizes: Sizes, scalar: ir.ValueLike, element: ir.Type) -> ir.Value:
        fill = linalg.Fill.build([self.cast(scalar, element)], [self.empty(sizes, element)], self.rw.location)
        return self.rw.insert(fill).results[0]

    def converted(self, value: ir.Value, element: ir.Type) -> ir.Value:
        is_same = element_of(value) is element
        return value if is_same else self(hlo.Convert(value, ir.with_element_type(value.type, element)))

    def window(self, offsets: Sizes, sizes: Sizes, strides: Sizes | None = None) -> ir.Window:
        return ir.Window(self.mixed(offsets), self.mixed(sizes), self.mixed(strides or [1] * len(sizes)))

    def require_inside(self, whole: ir.Value, window: ir.Window) -> None:
        for limit, *bounds in zip(self.sizes(whole), *window, strict=True):
            offset, size, stride = map(self.index, bounds)
            for reach in offset, size, (offset + (size - 1) * stride + 1).at_least(0):
                self.require("ule", reach, limit, "a slice reaches outside its tensor")

    def slice(self, source: ir.Value, offsets: Sizes, sizes: Sizes, strides: Sizes | None = None) -> ir.Value:
        window = self.window(offsets, sizes, strides)
        type_ = tensor_of(ir.split_indices(window.sizes)[1], element_of(source))
        if not (type_.has_static_shape and is_static(source)):
            self.require_inside(source, window)
        return self(tensor.ExtractSlice.of(source, window, type_))

    def paste(self, part: ir.Value, whole: ir.Value, offsets: Sizes, strides: Sizes | None = None) -> ir.Value:
        if is_empty(part.type):
            return whole
        window = self.window(offsets, self.sizes(part), strides)
        if not (is_static(part) and is_static(whole)):
            self.require_inside(whole, window)
        return self(tensor.InsertSlice.of(part, whole, window))

    def require(self, predicate: str, first: Index, second: Index | int, fault: str) -> None:
        """Check at run time what the verifier cannot see of dynamic sizes."""
        pair = self.mixed([first, second])
        if not all(isinstance(each, int) for each in pair) and pair[0] is not pair[1]:
            self.rw.insert(cf.Assert(first.is_(predicate, second), fault))

    def _require_same_sizes(self, accesses: Sequence[Access]) -> None:
        if all(is_static(value) for value, _ in accesses):
            return
        known: dict[ir.AffineExpr, Index] = {}
        for value, indices in accesses:
            for size, index in zip(self.sizes(value), indices, strict=True):
                if isinstance(index, ir.AffineDim):
                    self.require("eq", size, known.setdefault(index, size), "the operands differ in their sizes")

    def generic(
        self,
        loops: int,
        inputs: Sequence[Access],
        outputs: Sequence[Access],
        body: Callable[..., Sequence[ir.ValueLike]],
    ) -> Values:
        """`body` takes an element of each input and output. Loops that the outputs lack are reductions."""
        self._require_same_sizes([*inputs, *outputs])
        maps = [ir.AffineMap(loops, 0, tuple(indices)) for _, indices in (*inputs, *outputs)]
        sources, targets = ([value for value, _ in accesses] for accesses in (inputs, outputs))
        op = self.rw.insert(linalg.Generic.build(sources, targets, None, maps, location=self.rw.location))
        with self.rw.keep_position():
            self.rw.position_at_end(op.region.entry)
            results = zip(body(*map(self.signless, op.region.arguments)), targets, strict=True)
            self.rw.insert(linalg.Yield([self.cast(result, element_of(target)) for result, target in results]))
        return op.results

    def generated(self, sizes: Sizes, element: ir.Type, body: Callable[[list[Index]], ir.ValueLike]) -> ir.Value:
        """The tensor whose elements `body` computes from their indices."""
        if not sizes:
            return self.boxed(body([]), element)
        rank = len(sizes)
        output = self.empty(sizes, element), ir.affine_dims(rank)
        return self.generic(rank, [], [output], lambda _: [body([self.index(linalg.Index(n)) for n in range(rank)])])[0]

    # Control flow

    def loops(self, sizes: Sizes, carried: Values, body: Callable[[list[Index], Values], Values]) -> Values:
        """What `body(indices, carried)` has made of `carried` after all indices, in row-major order."""
        if not sizes:
            return body([], carried)
        with scf.loop(self.rw, 0, self.index(sizes[0]).value, 1, carried) as loop:
            index = self.index(loop.index)
            loop.yield_(*self.loops(sizes[1:], loop.carried, lambda rest, inner: body([index, *rest], inner)))
        return loop.results

    def updated_if(self, conditions: Values, old: Values, update: Callable[[], Values]) -> Values:
        """`update()` if all conditions hold, and else `old`."""
        if not conditions:
            return update()
        holds = reduce(lambda first, second: self(arith.AndI(first, second)), conditions)
        branch = scf.branch(self.rw, holds, [value.type for value in old])
        with branch.then():
            branch.yield_(*update())
        with branch.otherwise():
            branch.yield_(*old)
        return branch.results


def is_static(value: ir.Value) -> bool:
    return isinstance(value.type, ir.ShapedType) and value.type.has_static_shape


def is_empty(type_: ir.Type) -> bool:
    """Whether it is known to have no elements."""
    return isinstance(type_, ir.RankedTensorType) and 0 in type_.shape
