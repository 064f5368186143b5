"""Sums of products: dot products and convolutions."""

from collections.abc import Sequence
from typing import Any

import refold.extend as ir
from refold.dialects.stablehlo.attributes import ConvDimensions, DotAlgorithm, DotDimensions, Precision
from refold.dialects.stablehlo.base import (
    Shape,
    Tensor,
    Typed,
    common_shape,
    dialect,
    kind_of,
    may_equal,
    others,
    picked,
    require,
    require_dimensions,
    require_length,
    require_types,
    tensor_of,
)
from refold.dialects.stablehlo.ops.reductions import Sliding, sliding_window
from refold.dialects.stablehlo.ops.syntax import TYPES, accept_clause, expect_all, parse_integers


class Precisions:
    """`, precision = [DEFAULT, HIGH]`, or nothing."""

    @staticmethod
    def parse(p: ir.Parser) -> tuple[Precision, ...] | None:
        if not accept_clause(p, "precision"):
            return None
        return tuple(p.delimited("[", lambda: ir.enum_syntax(Precision).parse(p)))

    @staticmethod
    def print(p: ir.Printer, precisions: Sequence[Precision] | None) -> None:
        if precisions is not None:
            p.emit(", precision = [", [precision.name for precision in precisions], "]")


class Product(Typed):
    """An op that sums products of elements of `lhs` and `rhs`."""

    lhs: ir.Operand[Tensor]
    rhs: ir.Operand[Tensor]
    result: ir.Result[Tensor]
    precision_config: tuple[Precision, ...] | None = ir.field(default=None, kw_only=True)

    @property
    def accumulator(self) -> ir.Type:
        """The type in which it multiplies and adds: the result's, or f32 in the place of a narrower float."""
        elements = [value.type.element_type for value in (self.result, self.lhs, self.rhs)]
        floats = [element for element in elements if isinstance(element, ir.FloatType)]
        if floats and kind_of(elements[0]) != "c":
            return max(ir.f32, *floats, key=lambda element: element.width)
        return elements[0]

    def product_types(self, shape: Shape) -> Sequence[ir.Type]:
        require(len(self.precision_config or ()) <= 2, "precision_config must have at most 2 entries")
        return [tensor_of(shape, self.result.type.element_type)]


class Dot(
    Product,
    name=dialect / "dot",
    syntax="$lhs `,` $rhs `` custom<Precisions>($precision_config)" + TYPES,
    custom=[Precisions],
):
    """The product of vectors or matrices."""

    def expected_types(self) -> Sequence[ir.Type]:
        lhs, rhs = self.lhs.type.shape, self.rhs.type.shape
        require({len(lhs), len(rhs)} <= {1, 2}, "the operands must have rank 1 or 2")
        common_shape("the contracted dimensions", [lhs[-1:], rhs[:1]])
        return self.product_types(lhs[:-1] + rhs[1:])


class DotPairs:
    """`batching_dims = [0] x [0], contracting_dims = [2] x [1]`, where the first may be left out."""

    @staticmethod
    def parse(p: ir.Parser) -> DotDimensions:
        def pair(keyword: str) -> tuple[Shape, Shape]:
            expect_all(p, f"{keyword} =")
            lhs = parse_integers(p)
            p.expect("x")
            return lhs, parse_integers(p)

        batching: tuple[Shape, Shape] = (), ()
        if p.at("batching_dims"):
            batching = pair("batching_dims")
            p.expect(",")
        return DotDimensions(*batching, *pair("contracting_dims"))

    @staticmethod
    def print(p: ir.Printer, numbers: DotDimensions) -> None:
        lhs_batching, rhs_batching, lhs, rhs = map(list, numbers.parameters)
        if lhs_batching or rhs_batching:
            p.write(f"batching_dims = {lhs_batching} x {rhs_batching}, ")
        p.write(f"contracting_dims = {lhs} x {rhs}")


class DotGeneral(
    Product,
    name=dialect / "dot_general",
    syntax="$lhs `,` $rhs `,` custom<DotPairs>($dot_dimension_numbers) `` custom<Precisions>($precision_config)"
    " (`,` `algorithm` `=` $algorithm^)?" + TYPES,
    custom=[DotPairs, Precisions],
):
    """Sums over the contracting dimensions. The result has the batching ones, then the rest of `lhs` and of `rhs`."""

    dot_dimension_numbers: DotDimensions
    algorithm: DotAlgorithm | None = None

    def roles(self) -> list[tuple[Shape, Shape, Shape]]:
        """The batching, free and contracting dimensions, of `lhs` and of `rhs`."""
        numbers = self.dot_dimension_numbers.parameters
        sides = zip((self.lhs, self.rhs), numbers[:2], numbers[2:], strict=True)
        return [(batch, others(side.type.rank, *batch, *summed), summed) for side, batch, summed in sides]

    def expected_types(self) -> Sequence[ir.Type]:
        sizes = []
        for name, side, roles in zip(("lhs", "rhs"), (self.lhs, self.rhs), self.roles(), strict=True):
            require_dimensions(f"the dimensions of {name}", roles[0] + roles[2], side.type.rank)
            sizes.append([picked(side.type.shape, dimensions) for dimensions in roles])
        batches, free, summed = zip(*sizes, strict=True)
        common_shape("the contracting dimensions", summed)
        return self.product_types(common_shape("the batching dimensions", batches) + free[0] + free[1])


class Convolving(Product):
    """An op that slides the kernel `rhs` over `lhs`."""

    dimension_numbers: ConvDimensions
    feature_group_count: int
    batch_group_count: int
    window_strides: Shape | None = None
    lhs_dilation: Shape | None = None
    rhs_dilation: Shape | None = None
    window_reversal: tuple[bool, ...] | None = None

    @property
    def reversed_dimensions(self) -> Shape:
        """Those of the kernel that are turned around."""
        flags = zip(self.dimension_numbers.kernel[2:], self.window_reversal or (), strict=False)
        return tuple(dimension for dimension, flag in flags if flag)

    def window_with(self, padding: ir.DenseElementsAttr | None) -> list[Sliding]:
        sizes = picked(self.rhs.type.shape, self.dimension_numbers.kernel[2:])
        return sliding_window(sizes, self.window_strides, padding, self.lhs_dilation, self.rhs_dilation)

    def convolved_types(self, padding: ir.DenseElementsAttr | None, is_padding_known: bool) -> Sequence[ir.Type]:
        numbers, feature_groups, batch_groups = self.dimension_numbers, self.feature_group_count, self.batch_group_count
        rank = len(numbers.input)
        require(self.lhs.type.rank == self.rhs.type.rank == rank, f"the operands must have rank {rank}")
        if self.window_reversal:
            require_length(rank - 2, window_reversal=self.window_reversal)
        require(min(feature_groups, batch_groups) == 1, "one group count must be 1, and the other positive")
        batch, features, *spatial = picked(self.lhs.type.shape, numbers.input)
        inputs, outputs = picked(self.rhs.type.shape, numbers.kernel[:2])

        def share(what: str, size: int, groups: int) -> int:
            require(size == ir.DYNAMIC or size % groups == 0, f"cannot split {size} {what} into {groups} groups")
            return size if size == ir.DYNAMIC else size // groups

        share("output features", outputs, feature_groups * batch_groups)
        given = share("input features", features, feature_groups)
        require(may_equal(given, inputs), f"the kernel takes {inputs} features, but each group has {given}")
        counts = [
            n if is_padding_known else ir.DYNAMIC for n in map(Sliding.places, self.window_with(padding), spatial)
        ]
        sizes = share("batches", batch, batch_groups), outputs, *counts
        return self.product_types(picked(sizes, map(numbers.output.index, range(rank))))


class Layouts:
    """`[b, 0, f]x[0, i, o]->[b, 0, f]`."""

    parse = staticmethod(ConvDimensions.parse_layouts)

    @staticmethod
    def print(p: ir.Printer, numbers: ConvDimensions) -> None:
        p.write(numbers.layouts_text())


class WindowProperties:
    """`{stride = [2], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]}`, or any part of it."""

    keys = "stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"

    @classmethod
    def parse(cls, p: ir.Parser) -> Sequence[Any]:
        found: dict[str, object] = {}

        def flag() -> bool:
            return bool(p.attribute_of(ir.IntegerAttr, ir.i1).value)

        def entry() -> None:
            start, key = p.start, p.keyword()
            if key not in cls.keys or key in found:
                raise p.error(f"expected at most one each of: {', '.join(cls.keys)}", start)
            p.expect("=")
            if key != "pad":
                found[key] = tuple(p.delimited("[", flag if key == "reverse" else p.int64))
                return
            pairs = p.delimited("[", lambda: parse_integers(p))
            if any(len(pair) != 2 for pair in pairs):
                raise p.error("expected two numbers for each dimension", start)
            edges = [ir.IntegerAttr(edge) for pair in pairs for edge in pair]
            found[key] = ir.DenseElementsAttr.of(tensor_of((len(pairs), 2), ir.i64), edges)

        p.delimited("{", entry)
        return [found.get(key) for key in cls.keys]

    @classmethod
    def print(cls, p: ir.Printer, *values: Any) -> None:
        def text(value: Any) -> str:
            if isinstance(value, ir.DenseElementsAttr):
                edges = value.integers()
                value = [edges[start : start + 2] for start in range(0, len(edges), 2)]
            return str(list(value)).lower()

        p.emit("{", [f"{key} = {text(v)}" for key, v in zip(cls.keys, values, strict=True) if v is not None], "}")


class Convolution(
    Convolving,
    name=dialect / "convolution",
    syntax="`(` $lhs `,` $rhs `)` `dim_numbers` `=` custom<Layouts>($dimension_numbers) `,` `window` `=`"
    " custom<WindowProperties>($window_strides, $padding, $lhs_dilation, $rhs_dilation, $window_reversal)" + TYPES,
    custom=[Layouts, WindowProperties],
):
    """The dot product of the kernel with each window of the input, which is first dilated and padded with zeros."""

    padding: ir.DenseElementsAttr | None = None

    @property
    def window(self) -> list[Sliding]:
        return self.window_with(self.padding)

    def expected_types(self) -> Sequence[ir.Type]:
        return self.convolved_types(self.padding, True)


class DynamicConv(Convolving, name=dialect / "dynamic_conv"):
    """`convolution`, with the padding as an operand."""

    padding: ir.Operand[Tensor] = ir.field(kw_only=True)

    def expected_types(self) -> Sequence[ir.Type]:
        given = self.padding.type
        require_types("padding", [given], [given.replace(shape=(len(self.dimension_numbers.input) - 2, 2))])
        return self.convolved_types(None, False)
