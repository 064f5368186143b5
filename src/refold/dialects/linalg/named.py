"""The kinds of structured ops whose bodies follow from their names, and so do not appear in text."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import refold.extend as ir
from refold.dialects.linalg.base import ARITIES, ElementwiseKind, IteratorType, Ranked, TypeFn, dialect, shape_of
from refold.dialects.linalg.formulas import maps_of, parsed
from refold.dialects.linalg.scalars import FUNCTIONS, apply
from refold.dialects.linalg.structured import (
    SeesThroughCasts,
    Structured,
    elementwise_maps,
    iterators_for,
    new_body,
    tensor_types,
)
from refold.dialects.linalg.syntax import parse_operands, print_operands

_MEMOIZED_MAPS = "linalg.memoized_indexing_maps"


class Named(SeesThroughCasts):
    """A structured op that is defined by the index expression `formula`."""

    formula: ClassVar[str]

    inputs: ir.Operands
    outputs: ir.Operands[ir.ShapedType]
    result_tensors: ir.Results[Ranked]
    region: ir.Region

    @classmethod
    def build(
        cls,
        inputs: Sequence[ir.ValueLike],
        outputs: Sequence[ir.ValueLike],
        location: ir.Location = ir.UNKNOWN_LOCATION,
        **properties: Any,
    ) -> Self:
        """The op with its results and its body. Raises ValueError if the element types do not allow that."""
        return cls(inputs, outputs, tensor_types(outputs), ir.Region(), **properties).at(location).with_body()

    def with_body(self) -> Self:
        """Fill the empty region."""
        if (fault := self._count_fault()) is not None:
            raise ValueError(fault)
        body = new_body(self.operands, lambda builder, *elements: self.compute(builder, elements), self.location)
        self.region.append(body.entry)
        self.state_maps()
        return self

    def compute(self, builder: ir.Builder, elements: Sequence[ir.Value]) -> ir.Value:
        """Build the output's new element."""
        return parsed(self.formula).build(builder, elements, self.is_unsigned)

    @property
    def arity(self) -> int:
        return len(parsed(self.formula).inputs)

    @property
    def is_unsigned(self) -> bool:
        return False

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        return elementwise_maps(self.operand_types) if parsed(self.formula).is_elementwise else maps_of(self.formula)

    def state_maps(self) -> None:
        """mlir-opt keeps a copy of the maps on the op, which shows in the generic form. Nothing here reads it."""
        if not parsed(self.formula).is_elementwise:
            self.set_attribute(_MEMOIZED_MAPS, ir.ArrayAttr(self.indexing_maps))

    def _count_fault(self) -> str | None:
        counts = len(self.inputs), len(self.outputs)
        if counts == (self.arity, 1):
            return None
        return f"expected {self.arity} input(s) and 1 output, but has {counts[0]} and {counts[1]}"

    def verify_form(self) -> None:
        if (fault := self._count_fault()) is not None:
            raise self.error(fault)

    def verify(self) -> None:
        if not isinstance(self, WithMaps):
            self.state_maps()

    @classmethod
    def parse_head(cls, p: ir.Parser) -> Mapping[str, ir.Attribute]:
        """The properties that come before the attributes."""
        return {}

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        start, location, head = p.start, p.op_location, cls.parse_head(p)
        attributes, inputs, outputs = parse_operands(p)
        attributes |= p.attr_dict()
        op = cls.op_definition.create([*inputs, *outputs], p.arrow_types(), [ir.Region()], location=location)
        assert isinstance(op, cls)
        op.set_attributes(
            {**head, **attributes, "operandSegmentSizes": ir.sizes_attribute([len(inputs), len(outputs)])}
        )
        for field in cls.op_definition.property_fields:  # the body depends on them, and is built before verification
            stored = op.properties[field.position]
            if stored is not None and not field.codec.accepts(stored):
                raise p.error(f"attribute '{field.text_name}' must be {field.codec.description}", start)
        return p.checked(start, op.with_body)

    def print_head(self, p: ir.Printer) -> None:
        pass

    def print(self, p: ir.Printer) -> None:
        self.print_head(p)
        hidden = _MEMOIZED_MAPS, "operandSegmentSizes", *("kind", "indexing_maps") * isinstance(self, WithMaps)
        if shown := {name: value for name, value in self.all_attributes().items() if name not in hidden}:
            p.write(" ")
            p.dictionary(shown)
        print_operands(p, self)
        p.arrow_types(self.result_types)


class Converting(Named):
    """A named op whose `cast` says how it converts integers."""

    cast: TypeFn | None = None

    @property
    def is_unsigned(self) -> bool:
        return self.cast is TypeFn.cast_unsigned


class Windowed(Named):
    """A convolution or a pooling. Its window moves by `strides`, and has gaps of `dilations` between its elements."""

    stated_strides: ir.DenseElementsAttr | None = ir.field(default=None, name="strides")
    stated_dilations: ir.DenseElementsAttr | None = ir.field(default=None, name="dilations")

    @classmethod
    def build(
        cls,
        inputs: Sequence[ir.ValueLike],
        outputs: Sequence[ir.ValueLike],
        location: ir.Location = ir.UNKNOWN_LOCATION,
        **properties: Any,
    ) -> Self:
        """`strides` and `dilations` are lists of integers."""
        type_ = ir.RankedTensorType((cls.window_rank(),), ir.i64)
        stated = {
            f"stated_{name}": ir.DenseElementsAttr.of(type_, [ir.IntegerAttr(step, ir.i64) for step in steps])
            for name, steps in properties.items()
        }
        return super().build(inputs, outputs, location, **stated)

    @classmethod
    def window_rank(cls) -> int:
        return sum(len(index) > 1 for index in parsed(cls.formula).subscripts[0])

    @property
    def strides(self) -> tuple[int, ...]:
        return self._steps("strides", self.stated_strides)

    @property
    def dilations(self) -> tuple[int, ...]:
        return self._steps("dilations", self.stated_dilations)

    def _steps(self, name: str, stated: ir.DenseElementsAttr | None) -> tuple[int, ...]:
        rank = self.window_rank()
        if stated is None:
            return (1,) * rank
        if stated.type.shape != (rank,) or stated.type.element_type is not ir.i64:
            raise self.error(f"attribute '{name}' must be 64-bit signless integer elements of shape [{rank}]")
        return tuple(stated.integers())

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        return maps_of(self.formula, self.strides, self.dilations)


class WithMaps(Named):
    """A named op that may state other maps than its usual ones."""

    stated_maps: tuple[ir.AffineMap, ...] | None = ir.field(default=None, name="indexing_maps", kw_only=True)

    @classmethod
    def build(
        cls,
        inputs: Sequence[ir.ValueLike],
        outputs: Sequence[ir.ValueLike],
        location: ir.Location = ir.UNKNOWN_LOCATION,
        indexing_maps: Sequence[ir.AffineMap] | None = None,
        **properties: Any,
    ) -> Self:
        return super().build(inputs, outputs, location, stated_maps=indexing_maps, **properties)

    @property
    def usual_maps(self) -> tuple[ir.AffineMap, ...]:
        return maps_of(self.formula)

    @property
    def indexing_maps(self) -> tuple[ir.AffineMap, ...]:
        return self.usual_maps if (stated := self.stated_maps) is None else stated

    def state_maps(self) -> None:
        self.stated_maps = self.indexing_maps

    def verify_form(self) -> None:
        super().verify_form()
        if len(self.indexing_maps) != len(self.uses):
            raise self.error(f"expected an indexing map for each of its {len(self.uses)} operands")

    @classmethod
    def parse_head(cls, p: ir.Parser) -> Mapping[str, ir.Attribute]:
        if not p.accept("indexing_maps"):
            return {}
        p.expect("=")
        return {"indexing_maps": p.attribute_of(ir.ArrayAttr)}

    def print_head(self, p: ir.Printer) -> None:
        if self.indexing_maps != self.usual_maps:
            p.emit(" indexing_maps = ", ir.ArrayAttr(self.indexing_maps))


def product_steps(op: Structured) -> tuple[ir.Operation, ir.Operation] | None:
    """The product and the sum in a body that adds the product of its two inputs to its output, but for unary ops."""

    def before_unary_ops(value: ir.Value) -> ir.Value:
        while (
            (step := value.defining_op) and len(step.uses) == 1 and step.parent is op.body and ir.is_effect_free(step)
        ):
            value = step.operand(0)
        return value

    if len(op.inputs) != 2 or len(op.yielded) != 1 or len(op.body.arguments) != 3:
        return None
    lhs, rhs, old = op.body.arguments
    total = before_unary_ops(op.yielded[0]).defining_op
    terms = [] if total is None else [before_unary_ops(term) for term in total.operands]
    if total is None or len(terms) != 2 or old not in terms:
        return None
    product = terms[terms[0] is old].defining_op
    if product is None or (product.name, total.name) not in zip(FUNCTIONS["mul"], FUNCTIONS["add"], strict=True):
        return None
    return (product, total) if set(map(before_unary_ops, product.operands)) == {lhs, rhs} else None


class Contraction(Named):
    """A named op that sums products."""

    def verify(self) -> None:
        if not all(map_.is_projected_permutation() for map_ in self.indexing_maps):
            raise self.error("expected indexing maps to be projected permutations")
        if product_steps(self) is None:
            raise self.error("expected add/mul op in the body")


class MatrixProduct(Contraction, WithMaps, Converting):
    """A product of matrices. Its maps may transpose an input, or leave out dimensions that are not summed over."""

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return iterators_for(self.usual_maps[2:])

    def verify_form(self) -> None:
        super().verify_form()
        has_batch = self.loop_count > 3
        for number, (stated, usual) in enumerate(zip(self.indexing_maps[:2], self.usual_maps, strict=False)):
            if not set(stated.results) <= set(usual.results):
                raise self.error(f"unexpected dim expression in the result of indexing_map #{number}")
            is_ordered = stated.results == tuple(expr for expr in usual.results if expr in stated.results)
            has_sum = self.loop_count - 1 in stated.dim_positions
            if len(stated.results) < len(usual.results) and not (is_ordered and has_sum):
                raise self.error(f"invalid broadcast requested by indexing_map #{number}")
        if has_batch and self.indexing_maps[2] is not self.usual_maps[2]:
            raise self.error(f"expected the indexing map of the output to be {self.usual_maps[2]}")


class Contract(Contraction, WithMaps, Converting, name=dialect / "contract"):
    """Adds to the output the products of two inputs, summed over the loops that index both but not the output."""

    formula = "C[...] += A[...] * B[...]"

    stated_maps: tuple[ir.AffineMap, ...] = ir.field(name="indexing_maps", kw_only=True)

    @property
    def usual_maps(self) -> tuple[ir.AffineMap, ...]:
        return ()

    def verify_form(self) -> None:
        super().verify_form()
        lhs, rhs, output = (set(map_.dim_positions) for map_ in self.indexing_maps)
        if not (lhs & rhs) - output:
            raise self.error("'indexing_maps' do not specify a contracting dimension")
        if (lhs ^ rhs) - output:
            raise self.error("a loop that indexes just one input must also index the output")


class Elementwise(WithMaps, name=dialect / "elementwise"):
    """The function `kind` of the inputs' elements. Its maps may transpose and broadcast them."""

    kind: ElementwiseKind = ir.field(kw_only=True)  # type: ignore[valid-type]  # made from a list of names

    @property
    def function(self) -> str:
        return str(getattr(self.kind, "name", ""))

    @property
    def arity(self) -> int:
        return ARITIES[self.function]

    def compute(self, builder: ir.Builder, elements: Sequence[ir.Value]) -> ir.Value:
        return apply(builder, self.function, *elements[:-1])

    @property
    def usual_maps(self) -> tuple[ir.AffineMap, ...]:
        return (ir.AffineMap.identity(self.loop_count),) * len(self.uses)

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return (IteratorType.parallel,) * len(shape_of(self.outputs[0].type))

    @classmethod
    def parse_head(cls, p: ir.Parser) -> Mapping[str, ir.Attribute]:
        p.expect("kind")
        p.expect("=")
        return {"kind": p.attribute(), **super().parse_head(p)}

    def print_head(self, p: ir.Printer) -> None:
        p.emit(" kind=", self.attribute("kind"))
        super().print_head(p)
