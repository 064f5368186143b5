"""The dialect's enumerations and attributes."""

import enum
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.stablehlo.base import Shape, dialect, require

Dimensions = Annotated[
    tuple[int, ...],
    ir.ParameterSyntax(lambda p: tuple(p.delimited("[", p.int64)), lambda p, values: p.write(str(list(values)))),
]
_Real = Annotated[
    float,
    ir.ParameterSyntax(
        lambda p: p.attribute_of(ir.FloatAttr, ir.f64).value, lambda p, x: p.attribute_without_type(ir.FloatAttr.of(x))
    ),
]
_STRUCT = "`<` struct(params) `>`"


@ir.enumeration(dialect / "comparison_direction", syntax="$value")
class ComparisonDirection(enum.Enum):
    """The relation that `compare` tests."""

    EQ, NE, GE, GT, LE, LT = range(6)


@ir.enumeration(dialect / "comparison_type", syntax="$value")
class ComparisonType(enum.Enum):
    """The order that `compare` uses."""

    NOTYPE, FLOAT, TOTALORDER, SIGNED, UNSIGNED = range(5)


@ir.enumeration(dialect / "precision", syntax="$value")
class Precision(enum.Enum):
    """How much accuracy a product may give up for speed."""

    DEFAULT, HIGH, HIGHEST = range(3)


@ir.enumeration(dialect / "fft_type", syntax="$value")
class FftType(enum.Enum):
    """Forward or inverse, between complex numbers or with reals on one side."""

    FFT, IFFT, RFFT, IRFFT = range(4)


@ir.enumeration(dialect / "transpose", syntax="$value")
class Transposition(enum.Enum):
    """What `triangular_solve` does to its matrix first."""

    TRANSPOSE_INVALID, NO_TRANSPOSE, TRANSPOSE, ADJOINT = range(4)


@ir.enumeration(dialect / "rng_algorithm", syntax="$value")
class RngAlgorithm(enum.Enum):
    """A counter-based generator of random bits."""

    DEFAULT, THREE_FRY, PHILOX = range(3)


@ir.enumeration(dialect / "rng_distribution", syntax="$value")
class RngDistribution(enum.Enum):
    """What `rng` draws from."""

    UNIFORM, NORMAL = 1, 2


@ir.enumeration(dialect / "result_accuracy_mode")
class ResultAccuracyMode(enum.Enum):
    """Whether an accuracy is the default, the best, or within stated bounds."""

    DEFAULT, HIGHEST, TOLERANCE = range(3)


class ResultAccuracy(
    ir.Attribute, name=dialect / "result_accuracy", syntax="`<` struct($atol, $rtol, $ulps, $mode) `>`"
):
    """The accuracy that is asked of a transcendental function."""

    atol: _Real = 0.0
    rtol: _Real = 0.0
    ulps: int = 0
    mode: ir.Attribute | None = None


class GatherDimensions(ir.Attribute, name=dialect / "gather", syntax=_STRUCT):
    """The roles of the dimensions of a `gather`."""

    offset_dims: Dimensions = ()
    collapsed_slice_dims: Dimensions = ()
    operand_batching_dims: Dimensions = ()
    start_indices_batching_dims: Dimensions = ()
    start_index_map: Dimensions = ()
    index_vector_dim: int = 0


class ScatterDimensions(ir.Attribute, name=dialect / "scatter", syntax=_STRUCT):
    """The roles of the dimensions of a `scatter`."""

    update_window_dims: Dimensions = ()
    inserted_window_dims: Dimensions = ()
    input_batching_dims: Dimensions = ()
    scatter_indices_batching_dims: Dimensions = ()
    scatter_dims_to_operand_dims: Dimensions = ()
    index_vector_dim: int = 0


class DotDimensions(ir.Attribute, name=dialect / "dot", syntax=_STRUCT):
    """The dimensions that a `dot_general` keeps in step, and those that it sums over."""

    lhs_batching_dimensions: Dimensions = ()
    rhs_batching_dimensions: Dimensions = ()
    lhs_contracting_dimensions: Dimensions = ()
    rhs_contracting_dimensions: Dimensions = ()


class DotAlgorithm(ir.Attribute, name=dialect / "dot_algorithm", syntax=_STRUCT):
    """The least precision in which a `dot_general` may multiply and add."""

    lhs_precision_type: ir.Type
    rhs_precision_type: ir.Type
    accumulation_type: ir.Type
    lhs_component_count: int
    rhs_component_count: int
    num_primitive_operations: int
    allow_imprecise_accumulation: bool


class ChannelHandle(ir.Attribute, name=dialect / "channel_handle", syntax=_STRUCT):
    """Identifies a channel between processes."""

    handle: int
    channel_type: int

    @classmethod
    def parameter_key(cls, name: str) -> str:
        return name.removeprefix("channel_")


class OutputOperandAlias(ir.Attribute, name=dialect / "output_operand_alias", syntax=_STRUCT):
    """Says that a result of a `custom_call` shares its buffer with an operand."""

    output_tuple_indices: Dimensions
    operand_index: int
    operand_tuple_indices: Dimensions


class Bounds(ir.Attribute, name=dialect / "bounds"):
    """As a tensor's encoding, the greatest size of each dynamic dimension."""

    bounds: tuple[int, ...]

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        return cls(tuple(p.delimited("<", lambda: ir.DYNAMIC if p.accept("?") else p.int64())))

    def print(self, p: ir.AttributePrinter) -> None:
        p.emit("<", ["?" if bound == ir.DYNAMIC else bound for bound in self.bounds], ">")


class ConvDimensions(ir.Attribute, name=dialect / "conv"):
    """The layouts of a convolution. Each lists where its two lettered dimensions are, and then the spatial ones."""

    input: Shape  # b, f
    kernel: Shape  # i, o
    output: Shape  # b, f

    def verify(self) -> None:
        for layout in self.input, self.kernel, self.output:
            require(sorted(layout) == list(range(max(len(self.input), 2))), "the layouts must have the same rank")

    @classmethod
    def parse(cls, p: ir.AttributeParser) -> Self:
        p.expect("<")
        layouts = cls.parse_layouts(p)
        p.expect(">")
        return layouts

    def print(self, p: ir.AttributePrinter) -> None:
        p.write(f"<{self.layouts_text()}>")

    @classmethod
    def parse_layouts(cls, p: ir.AttributeParser) -> Self:
        def layout(letters: str, after: str) -> Shape:
            start, written = p.start, p.delimited("[", p.advance)
            labels = [*letters, *map(str, range(len(written) - 2))]
            if sorted(written) != sorted(labels):
                raise p.error(f"expected each of {', '.join(labels)} once", start)
            if after:
                p.expect(after)
            return tuple(map(written.index, labels))

        return p.checked(p.start, lambda: cls(layout("bf", "x"), layout("io", "->"), layout("bf", "")))

    def layouts_text(self) -> str:
        def text(layout: Shape, letters: str) -> str:
            labels = [*letters, *map(str, range(len(layout) - 2))]
            return f"[{', '.join(label for _, label in sorted(zip(layout, labels, strict=True)))}]"

        return f"{text(self.input, 'bf')}x{text(self.kernel, 'io')}->{text(self.output, 'bf')}"
