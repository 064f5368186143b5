"""Structured ops whose maps follow from a list of dimensions: mapping, reducing, transposing and broadcasting."""

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar, Self

import refold.extend as ir
from refold.dialects.linalg.base import Array, IteratorType, dialect, element_of, shape_of
from refold.dialects.linalg.structured import Body, Structured, new_body, tensor_types
from refold.dialects.linalg.syntax import Operands, parse_operands, print_operands


class _Primitive(Structured):
    result_name: ClassVar[str]

    def result_names(self) -> Sequence[str]:
        return (self.result_name,) if self.results else ()


def _parse_dimensions(p: ir.Parser, keyword: str) -> tuple[int, ...]:
    p.expect(keyword)
    p.expect("=")
    return tuple(p.delimited("[", p.int64))


def _parse_operands(p: ir.Parser, inputs: int | None, outputs: int | None) -> Operands:
    """A count of None is any; for the outputs, that of the inputs."""
    start, parts = p.start, parse_operands(p)
    wanted = len(parts.inputs) if inputs is None else inputs, outputs or len(parts.inputs) or 1
    if (len(parts.inputs), len(parts.outputs)) != wanted:
        raise p.error(f"expected {wanted[0]} input(s) and {wanted[1]} output(s)", start)
    return parts


class _WithBody(_Primitive):
    """A body that is one op on `short_operands` is written as just that op's name."""

    @staticmethod
    def short_operands(arguments: Sequence[ir.Value]) -> Sequence[ir.Value]:
        raise NotImplementedError

    def argument_names(self, region: ir.Region) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["init"] * len(self.outputs)

    @classmethod
    def parse_short_body(cls, p: ir.Parser) -> Body | None:
        if not p.accept("{"):
            return None
        start, name = p.start, p.qualified(p.keyword_or_string())
        if (definition := ir.find_definition(name)) is None:
            raise p.error(f"'{name}' is not a known op", start)
        attributes = p.attr_dict()
        p.expect("}")

        def body(builder: ir.Builder, *elements: ir.Value) -> ir.Value:
            op = definition.create(cls.short_operands(elements), [elements[-1].type])
            return op.set_attributes(attributes).results[0]

        return body

    @staticmethod
    def parse_body(p: ir.Parser, operands: Sequence[ir.Value], short: Body | None, at: ir.Location) -> ir.Region:
        return p.region(p.delimited("(", p.argument)) if short is None else new_body(operands, short, at)

    def print_short_body(self, p: ir.Printer) -> bool:
        step, *others = self.body.ops
        wanted = list(self.short_operands(self.body.arguments))
        if len(others) != 1 or not wanted or list(step.operands) != wanted or step.regions:
            return False
        if len(step.results) != 1 or tuple(self.yielded) != step.results or not step.definition.is_registered:
            return False
        p.emit(" { ", step.name)
        attributes = step.all_attributes()
        if str(attributes.get("fastmath")) == "#arith.fastmath<none>":
            del attributes["fastmath"]
        if attributes:
            p.write(" ")
            p.dictionary(attributes)
        p.write(" }")
        return True

    def print_body(self, p: ir.Printer) -> None:
        p.indent(2)
        p.newline()
        p.write("(")
        for argument in self.body.arguments:
            p.write(", " if argument.index else "")
            p.argument(argument)
        p.write(") ")
        p.region(self.regions[0], False)
        p.indent(-2)


class Map(_WithBody, name=dialect / "map"):
    """Computes each element of `init` from those at the same place in the inputs, which all have its shape."""

    inputs: ir.Operands[Array]
    init: ir.Operand[Array]
    result: ir.Results[ir.TensorType]
    mapper: ir.Region

    result_name = "mapped"

    @classmethod
    def build(
        cls, inputs: Sequence[ir.ValueLike], init: ir.ValueLike, body: Body, location: ir.Location = ir.UNKNOWN_LOCATION
    ) -> Self:
        return cls(inputs, init, tensor_types([init]), new_body([*inputs, init], body, location)).at(location)

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        return (ir.AffineMap.identity(self.init.type.rank),) * len(self.uses)

    def verify_form(self) -> None:
        for value in self.inputs:
            if value.type.shape != self.init.type.shape:
                raise self.error(f"expected input '{value.type}' to have the shape of output '{self.init.type}'")

    @staticmethod
    def short_operands(arguments: Sequence[ir.Value]) -> Sequence[ir.Value]:
        return arguments[:-1]

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        location, short = p.op_location, cls.parse_short_body(p)
        attributes, inputs, outputs = _parse_operands(p, None, 1)
        attributes |= p.attr_dict()
        region = cls.parse_body(p, [*inputs, *outputs], short, location)
        return cls(inputs, outputs[0], tensor_types(outputs), region).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        is_short = self.print_short_body(p)
        print_operands(p, self)
        p.attr_dict(self)
        if not is_short:
            self.print_body(p)


class Reduce(_WithBody, name=dialect / "reduce", traits=[ir.SameVariadicSize]):
    """Combines the elements of the inputs along `dimensions` into `inits`, which lack those dimensions."""

    inputs: ir.Operands[Array]
    outputs: ir.Operands[Array]
    result: ir.Results[ir.TensorType]
    dimensions: tuple[int, ...]
    combiner: ir.Region

    result_name = "reduced"

    @classmethod
    def build(
        cls,
        inputs: Sequence[ir.ValueLike],
        outputs: Sequence[ir.ValueLike],
        dimensions: Sequence[int],
        body: Body | None,
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        region = new_body([*inputs, *outputs], body, location)
        return cls(inputs, outputs, tensor_types(outputs), tuple(dimensions), region).at(location)

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        whole, count = ir.AffineMap.identity(self.inputs[0].type.rank), len(self.inputs)
        return (whole,) * count + (whole.drop_results(self.dimensions),) * count

    def verify_form(self) -> None:
        if not self.uses or len(self.uses) % 2:
            raise self.error("expected as many outputs as inputs, and at least one")
        shape, dimensions = self.inputs[0].type.shape, self.dimensions
        if any(first >= second for first, second in pairwise((-1, *dimensions, len(shape)))):
            raise self.error(f"dimensions for reduction should be increasing and in the range [0, {len(shape) - 1}]")
        if any(value.type.shape != shape for value in self.inputs):
            raise self.error("expects all inputs to have the same shapes")
        kept = tuple(size for dim, size in enumerate(shape) if dim not in dimensions)
        if any(value.type.shape != kept for value in self.outputs):
            raise self.error("expects each output to have the shape of the inputs without the reduced dimensions")

    @staticmethod
    def short_operands(arguments: Sequence[ir.Value]) -> Sequence[ir.Value]:
        return [*arguments[-1:], *arguments[:-1]]

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        location, short = p.op_location, cls.parse_short_body(p)
        attributes, inputs, outputs = _parse_operands(p, None, None)
        dimensions = _parse_dimensions(p, "dimensions")
        attributes |= p.attr_dict()
        region = cls.parse_body(p, [*inputs, *outputs], short, location)
        return cls(inputs, outputs, tensor_types(outputs), dimensions, region).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        is_short = self.print_short_body(p)
        print_operands(p, self)
        p.write(f" dimensions = {list(self.dimensions)} ")
        p.attr_dict(self, ("dimensions",))
        if not is_short:
            self.print_body(p)


class _Movement(_Primitive):
    """Copies the elements of `input` to the places in `init` that the list of dimensions called `keyword` implies."""

    keyword: ClassVar[str]

    input: ir.Operand[Array]
    init: ir.Operand[Array]
    result: ir.Results[ir.TensorType]
    region: ir.Region

    @classmethod
    def build(
        cls,
        input: ir.ValueLike,
        init: ir.ValueLike,
        dimensions: Sequence[int],
        location: ir.Location = ir.UNKNOWN_LOCATION,
    ) -> Self:
        region = new_body([input, init], lambda _, element, old: element, location)
        return cls(input, init, tensor_types([init]), region, **{cls.keyword: tuple(dimensions)}).at(location)

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return (IteratorType.parallel,) * self.init.type.rank

    def verify_shape(self, wanted: Sequence[int]) -> None:
        source, init = self.input.type, self.init.type
        if shape_of(source) != tuple(wanted) or element_of(source) is not element_of(init):
            raise self.error(f"input '{source}' does not match init '{init}' under its {self.keyword}")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        location = p.op_location
        attributes, (source,), (init,) = _parse_operands(p, 1, 1)
        op = cls.build(source, init, _parse_dimensions(p, cls.keyword), location)
        return op.set_attributes(attributes | p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        print_operands(p, self)
        p.write(f" {self.keyword} = {list(getattr(self, self.keyword))} ")
        p.attr_dict(self, (self.keyword,))


class Transpose(_Movement, name=dialect / "transpose"):
    """Dimension `i` of the output is dimension `permutation[i]` of `input`."""

    permutation: tuple[int, ...]

    keyword, result_name = "permutation", "transposed"

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        order = ir.AffineMap.permutation(self.permutation)
        return order.inverse_with_broadcasts(), ir.AffineMap.identity(order.num_dims)

    def verify_form(self) -> None:
        order, shape = self.permutation, self.init.type.shape
        if sorted(order) != list(range(len(shape))):
            raise self.error(f"{list(order)} is not a permutation of the {len(shape)} dimensions of init")
        self.verify_shape([shape[order.index(dim)] for dim in range(len(shape))])

    def fold(self) -> ir.Folded:
        is_identity = list(self.permutation) == sorted(self.permutation)
        return self.input if is_identity and self.result_types == (self.input.type,) else None


class Broadcast(_Movement, name=dialect / "broadcast"):
    """Repeats `input` along the `dimensions` of the output, which it lacks."""

    dimensions: tuple[int, ...]

    keyword, result_name = "dimensions", "broadcasted"

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        whole = ir.AffineMap.identity(self.init.type.rank)
        return whole.drop_results(self.dimensions), whole

    def verify_form(self) -> None:
        added, shape = self.dimensions, self.init.type.shape
        if len(set(added) & set(range(len(shape)))) != len(added):
            raise self.error(f"expected distinct dimensions in the range [0, {len(shape) - 1}]")
        self.verify_shape([size for dim, size in enumerate(shape) if dim not in added])
