"""The ops that apply a region to elements: reductions, windows, sorting and mapping."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import refold.extend as ir
from refold.dialects.stablehlo.base import (
    CheckedWithRegions,
    Shape,
    Tensor,
    TensorValue,
    body_of,
    common_element,
    common_shape,
    dialect,
    kind_of,
    others,
    picked,
    require,
    require_dimensions,
    require_length,
    require_scalar,
    require_types,
    tensor_of,
    width_of,
)
from refold.dialects.stablehlo.ops.control import Return
from refold.dialects.stablehlo.ops.elementwise import Binary
from refold.dialects.stablehlo.ops.shapes import padded_size
from refold.dialects.stablehlo.ops.syntax import expect_all, parse_integers

_PREDICATE = [tensor_of((), ir.i1)]


def _scalars(values: Sequence[TensorValue]) -> list[ir.Type]:
    return [tensor_of((), value.type.element_type) for value in values]


def accumulated_elements(
    body: ir.Region, inputs: Sequence[TensorValue], paired: Sequence[TensorValue]
) -> list[ir.Type]:
    """The element types in which `body` combines the inputs, which may be wider than theirs."""
    require(inputs, "needs at least one input")
    require(body.has_one_block, "the body must have one block")
    types = body.entry.argument_types[: len(inputs)]
    require_length(2 * len(inputs), **{"the body's argument list": body.arguments})
    require_types("the body's results", body_of("the body", body, types * 2), types)
    for value, partner, type_ in zip(inputs, paired, types, strict=True):
        require_scalar("an argument of the body", type_)
        element = common_element("each input and the operand that goes with it", value.type, partner.type)
        is_alike = kind_of(element) == kind_of(type_) or {kind_of(element), kind_of(type_)} == {"i", "u"}
        fits = is_alike and width_of(element) <= width_of(ir.element_type(type_))
        require(fits, f"the body takes '{type_}', which cannot hold '{element}'")
    return [ir.element_type(type_) for type_ in types]


def combiner(kind: type[Binary], element: ir.Type, location: ir.Location) -> ir.Region:
    """The body that applies one op to its two arguments."""
    builder = ir.Builder(block := ir.Block([tensor_of((), element)] * 2, location), location)
    builder.insert(Return([kind(block.arguments[0], block.arguments[1])]))
    return ir.Region(block)


class Reduction(CheckedWithRegions, traits=[ir.SameVariadicSize]):
    """An op that combines elements of its inputs by `body`, starting from `init_values`."""

    inputs: ir.Operands[Tensor]
    init_values: ir.Operands[Tensor]
    outputs: ir.Results[Tensor]
    body: ir.Region

    def reduced_shape(self, shape: Shape) -> Shape:
        raise NotImplementedError

    def expected_types(self) -> Sequence[ir.Type]:
        elements = accumulated_elements(self.body, self.inputs, self.init_values)
        for initial in self.init_values:
            require_scalar("an initial value", initial.type)
        shape = self.reduced_shape(common_shape("the inputs", [value.type.shape for value in self.inputs]))
        return [tensor_of(shape, element) for element in elements]


class Reduce(Reduction, name=dialect / "reduce"):
    """Combines all elements along the `dimensions`."""

    dimensions: Shape

    def reduced_shape(self, shape: Shape) -> Shape:
        require_dimensions("dimensions", self.dimensions, len(shape))
        return picked(shape, others(len(shape), *self.dimensions))

    def _applied_op(self) -> ir.Operation | None:
        """The op that is all of the body, if the short syntax can stand for that."""
        block = self.body.entry
        first, arguments = block.ops[0], block.arguments
        is_plain = isinstance(first, Binary) and first.has_trait(ir.Commutative) and not first.has_attributes()
        is_whole = first.next is block.last and first.operands == arguments
        types = {*block.argument_types, *first.result_types, *_scalars(self.inputs)}
        returns_it = block.terminator.operands == list(first.results)
        return first if is_plain and is_whole and returns_it and len(types) == 1 else None

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        def input_and_initial() -> tuple[ir.Reference, ir.Reference]:
            p.expect("(")
            value = p.operand()
            expect_all(p, "init :")
            initial = p.operand()
            p.expect(")")
            return value, initial

        location, (inputs, initials) = p.location(), zip(*p.separated(input_and_initial), strict=True)
        start, applied = p.start, p.keyword() if p.accept("applies") else None
        expect_all(p, "across dimensions =")
        dimensions, attributes = parse_integers(p), p.attr_dict()
        p.expect(":")
        signature = p.function_type()
        values = p.resolve_all(inputs + initials, signature.inputs)
        if applied is None:
            p.expect("reducer")
            pairs = [p.delimited("(", p.argument) for _ in inputs]
            body = p.region(
                [argument for side in (slice(1), slice(1, None)) for pair in pairs for argument in pair[side]]
            )
        else:
            definition = dialect.find_op(applied)
            if definition is None or ir.Commutative not in definition.traits or len(inputs) != 1:
                raise p.error("'applies' needs one input, and a commutative op of stablehlo", start)
            body = p.checked(start, lambda: combiner(definition.cls, ir.element_type(values[0].type), location))
        count = len(inputs)
        return cls(values[:count], values[count:], signature.results, body, dimensions).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        for number, (value, initial) in enumerate(zip(self.inputs, self.init_values, strict=True)):
            p.emit(", (" if number else "(", value, " init: ", initial, ")")
        applied = self._applied_op()
        p.write(f"{f' applies {applied.name}' if applied else ''} across dimensions = {list(self.dimensions)}")
        p.attr_dict(self, ["dimensions"])
        p.write(" : ")
        p.function_type(self.operand_types, self.result_types)
        if applied is None:
            p.newline()
            p.write(" reducer")
            arguments, count = self.body.arguments, len(self.inputs)
            for first, second in zip(arguments[:count], arguments[count:], strict=True):
                p.write("(")
                p.argument(first)
                p.write(", ")
                p.argument(second)
                p.write(") ")
            p.write(" ")
            p.region(self.body, False)


class Sliding(NamedTuple):
    """How a window moves along one dimension, of an input that is first dilated and padded."""

    size: int
    stride: int
    low: int
    high: int
    base_dilation: int
    dilation: int

    @property
    def padding(self) -> tuple[int, int, int]:
        """What `pad` would take."""
        return self.low, self.high, self.base_dilation - 1

    def places(self, length: int) -> int:
        """The number of places that it takes in an input of that length."""
        if ir.DYNAMIC in (length, self.size):
            return ir.DYNAMIC
        padded = padded_size(length, *self.padding)
        span = padded_size(self.size, 0, 0, self.dilation - 1)
        return (padded - span) // self.stride + 1 if padded >= max(span, 1) else 0


def sliding_window(
    sizes: Shape,
    strides: Shape | None,
    padding: ir.DenseElementsAttr | None,
    base_dilations: Shape | None = None,
    dilations: Shape | None = None,
) -> list[Sliding]:
    """The window that an op's optional properties describe. Raises ValueError if they are wrong."""
    rank = len(sizes)
    strides, base_dilations, dilations = (given or (1,) * rank for given in (strides, base_dilations, dilations))
    require_length(
        rank, **{"the strides": strides, "the input's dilations": base_dilations, "the dilations": dilations}
    )
    require(min(strides + base_dilations + dilations, default=1) > 0, "strides and dilations must be positive")
    if padding is not None:
        require_types("padding", [padding.type], [tensor_of((rank, 2), ir.i64)])
    edges = [0] * 2 * rank if padding is None else padding.integers()
    return list(map(Sliding, sizes, strides, edges[::2], edges[1::2], base_dilations, dilations))


def _window_counts(window: Sequence[Sliding], shape: Shape) -> Shape:
    require_length(len(shape), window_dimensions=window)
    require(all(sliding.size > 0 for sliding in window), "window_dimensions must be positive")
    return tuple(map(Sliding.places, window, shape))


class ReduceWindow(Reduction, name=dialect / "reduce_window"):
    """Combines the elements under a window, for each place that it takes. The padding is the initial value."""

    window_dimensions: Shape
    window_strides: Shape | None = None
    base_dilations: Shape | None = None
    window_dilations: Shape | None = None
    padding: ir.DenseElementsAttr | None = None

    @property
    def window(self) -> list[Sliding]:
        dilations = self.base_dilations, self.window_dilations
        return sliding_window(self.window_dimensions, self.window_strides, self.padding, *dilations)

    def reduced_shape(self, shape: Shape) -> Shape:
        return _window_counts(self.window, shape)


class SelectAndScatter(CheckedWithRegions, name=dialect / "select_and_scatter"):
    """For each place of a window, combines an element of `source` into the result where `select` picks the operand."""

    input: ir.Operand[Tensor]
    source: ir.Operand[Tensor]
    init_value: ir.Operand[Tensor]
    result: ir.Result[Tensor]
    select: ir.Region
    scatter: ir.Region
    window_dimensions: Shape | None = None
    window_strides: Shape | None = None
    padding: ir.DenseElementsAttr | None = None

    @property
    def window(self) -> list[Sliding]:
        return sliding_window(self.window_dimensions or (), self.window_strides, self.padding)

    def expected_types(self) -> Sequence[ir.Type]:
        shape = self.input.type.shape
        require_scalar("init_value", self.init_value.type)
        require_types("the result of select", body_of("select", self.select, _scalars([self.input]) * 2), _PREDICATE)
        common_shape("the source and the windows", [self.source.type.shape, _window_counts(self.window, shape)])
        return [tensor_of(shape, *accumulated_elements(self.scatter, [self.source], [self.init_value]))]


class Sort(CheckedWithRegions, name=dialect / "sort"):
    """Sorts the inputs together. `comparator` takes two elements of each, and says whether the first go first."""

    inputs: ir.Operands[Tensor]
    outputs: ir.Results[Tensor]
    comparator: ir.Region
    dimension: int | None = None
    is_stable: ir.BoolProperty | None = None

    @property
    def axis(self) -> int:
        """`dimension`, counted from the front."""
        dimension = -1 if self.dimension is None else self.dimension
        return dimension + self.inputs[0].type.rank * (dimension < 0)

    def expected_types(self) -> Sequence[ir.Type]:
        require(self.inputs, "needs at least one input")
        shape = common_shape("the inputs", [value.type.shape for value in self.inputs])
        require_dimensions("dimension", [self.axis], len(shape))
        arguments = [type_ for type_ in _scalars(self.inputs) for _ in range(2)]
        require_types("the comparator's result", body_of("the comparator", self.comparator, arguments), _PREDICATE)
        return self.operand_types


class Map(CheckedWithRegions, name=dialect / "map"):
    """Applies `computation` to each element of the inputs."""

    inputs: ir.Operands[Tensor]
    result: ir.Result[Tensor]
    computation: ir.Region
    dimensions: Shape

    def expected_types(self) -> Sequence[ir.Type]:
        require(self.inputs, "needs at least one input")
        shape = common_shape("the inputs", [value.type.shape for value in self.inputs])
        require(self.dimensions == tuple(range(len(shape))), "dimensions must list all dimensions, in order")
        returned = body_of("the computation", self.computation, _scalars(self.inputs))
        require_types("the computation's result", returned, _scalars([self.result]))
        return [tensor_of(shape, self.result.type.element_type)]
