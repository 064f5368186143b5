"""Whole algorithms: Fourier transforms, triangular systems, random numbers and batch normalization."""

from collections.abc import Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects.stablehlo.attributes import FftType, RngAlgorithm, RngDistribution, Transposition
from refold.dialects.stablehlo.base import (
    Checked,
    Computed,
    Shape,
    Tensor,
    common_element,
    common_shape,
    dialect,
    part_type,
    require,
    require_dimensions,
    require_kind,
    require_scalar,
    require_sizes,
    require_types,
    tensor_of,
)
from refold.dialects.stablehlo.ops.syntax import TYPES, shared_syntax, shared_type


class Fft(
    Computed, name=dialect / "fft", syntax="$input `,` `type` `=` $fft_type `,` `length` `=` $fft_length" + TYPES
):
    """The discrete Fourier transform over the last dimensions. That of real numbers keeps half of the very last."""

    input: ir.Operand[Tensor]
    fft_type: FftType
    fft_length: Shape

    def expected_types(self) -> Sequence[ir.RankedTensorType]:
        source, full = self.input.type, self.fft_length
        require(1 <= len(full) <= min(3, source.rank), "fft_length must have 1 to 3 entries, and at most the rank")
        require(min(full) >= 0, "fft_length must not be negative")
        require_kind("the operand", source, "f" if self.fft_type is FftType.RFFT else "c")
        half, real = (*full[:-1], full[-1] and full[-1] // 2 + 1), part_type(source.element_type)
        old, new = {FftType.RFFT: (full, half), FftType.IRFFT: (half, full)}.get(self.fft_type, (full, full))
        common_shape("the last dimensions and fft_length", [source.shape[-len(full) :], old])
        element = real if self.fft_type is FftType.IRFFT else ir.ComplexType(real)
        return [tensor_of(source.shape[: -len(full)] + new, element)]


def _require_square(matrices: ir.RankedTensorType) -> None:
    require_kind("the matrix", matrices, "fc")
    require(matrices.rank >= 2, "the matrix must have at least rank 2")
    common_shape("the rows and columns", [matrices.shape[-1:], matrices.shape[-2:-1]])


class Cholesky(
    Computed,
    name=dialect / "cholesky",
    syntax="$a (`,` `lower` `=` $lower^)?" + shared_syntax("a"),
    custom=[shared_type(1)],
):
    """The triangular factor of each positive definite matrix, from the same triangle of it. The rest is zero."""

    a: ir.Operand[Tensor]
    lower: ir.BoolProperty = ir.field(default=False, stored=False)

    def expected_types(self) -> Sequence[ir.Type]:
        _require_square(self.a.type)
        return [self.a.type]


class TriangularSolve(Computed, name=dialect / "triangular_solve"):
    """The `x` for which `a @ x`, or else `x @ a`, is `b`. It reads one triangle of `a`."""

    a: ir.Operand[Tensor]
    b: ir.Operand[Tensor]
    left_side: ir.BoolProperty
    lower: ir.BoolProperty
    unit_diagonal: ir.BoolProperty
    transpose_a: Transposition

    def expected_types(self) -> Sequence[ir.Type]:
        a, b = self.a.type, self.b.type
        _require_square(a)
        common_element("the operands", a, b)
        require(a.rank == b.rank, "the operands must have the same rank")
        require(self.transpose_a is not Transposition.TRANSPOSE_INVALID, "transpose_a is invalid")
        common_shape("the operands", [a.shape[:-1], (*b.shape[:-2], b.shape[-2 if self.left_side else -1])])
        return [b]


class NamesResults(Checked, traits=[ir.NoMemoryEffect]):
    """An op whose results have the names of their fields in text."""

    def result_names(self) -> Sequence[str]:
        return [field.name for field in self.definition.result_fields]


class RngBitGenerator(
    NamesResults, name=dialect / "rng_bit_generator", syntax="$initial_state `,` `algorithm` `=` $rng_algorithm" + TYPES
):
    """Random bits from a key and a counter, and the state from which to go on."""

    initial_state: ir.Operand[Tensor]
    rng_algorithm: RngAlgorithm
    output_state: ir.Result[Tensor]
    output: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        require_kind("the state", self.initial_state.type, "iu")
        require_kind("the output", self.output.type, "iuf")
        require(self.output.type.has_static_shape, "the output must have a static shape")
        return self.initial_state.type, self.output.type


class Rng(
    Checked, name=dialect / "rng", syntax="$a `,` $b `,` $shape `,` `distribution` `=` $rng_distribution" + TYPES
):
    """Random numbers from a hidden state: uniform from `a` to `b`, or normal with mean `a` and deviation `b`."""

    a: ir.Operand[Tensor]
    b: ir.Operand[Tensor]
    shape: ir.Operand[Tensor]
    rng_distribution: RngDistribution
    result: ir.Result[Tensor]

    def expected_types(self) -> Sequence[ir.Type]:
        for parameter in self.a, self.b:
            require_scalar(
                "a and b", parameter.type, "f" if self.rng_distribution is RngDistribution.NORMAL else "biuf"
            )
        require_sizes("shape", self.shape.type, self.result.type.rank)
        return [self.result.type.with_element_type(common_element("a and b", self.a.type, self.b.type))]


class BatchNorm(Checked, traits=[ir.NoMemoryEffect]):
    """An op that normalizes over all dimensions but `feature_index`."""

    input: ir.Operand[Tensor]
    scale: ir.Operand[Tensor]
    epsilon: Annotated[float, ir.FloatCodec(ir.f32)] = ir.field(kw_only=True)
    feature_index: int = ir.field(kw_only=True)

    def expected_types(self) -> Sequence[ir.Type]:
        whole = self.input.type
        require_kind("the operand", whole, "f")
        require_dimensions("feature_index", [self.feature_index], whole.rank)
        features = tensor_of([whole.shape[self.feature_index]], whole.element_type)
        for field, type_ in list(zip(self.definition.operand_fields, self.operand_types, strict=True))[1:]:
            require_types(field.name, [type_], [whole if field.name == "grad_output" else features])
        return [whole, features, features][: len(self.definition.result_fields)]


class BatchNormInference(BatchNorm, name=dialect / "batch_norm_inference"):
    """Normalizes by a given mean and variance, then scales and offsets."""

    offset: ir.Operand[Tensor]
    mean: ir.Operand[Tensor]
    variance: ir.Operand[Tensor]
    result: ir.Result[Tensor] = ir.inferred()


class BatchNormTraining(BatchNorm, NamesResults, name=dialect / "batch_norm_training"):
    """Normalizes by the operand's own mean and variance, and gives those too."""

    offset: ir.Operand[Tensor]
    output: ir.Result[Tensor] = ir.inferred()
    batch_mean: ir.Result[Tensor] = ir.inferred()
    batch_var: ir.Result[Tensor] = ir.inferred()


class BatchNormGrad(BatchNorm, NamesResults, name=dialect / "batch_norm_grad"):
    """The gradients of `batch_norm_training`."""

    mean: ir.Operand[Tensor]
    variance: ir.Operand[Tensor]
    grad_output: ir.Operand[Tensor]
    grad_operand: ir.Result[Tensor] = ir.inferred()
    grad_scale: ir.Result[Tensor] = ir.inferred()
    grad_offset: ir.Result[Tensor] = ir.inferred()
