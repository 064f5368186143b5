"""Ops that stand for several structured ops: softmax, and the steps of a Winograd convolution."""

import enum
from collections.abc import Iterable, Sequence
from typing import Annotated

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.linalg.base import Ranked, dialect
from refold.dialects.linalg.structured import verify_destinations


class _IntoOutput(ir.DestinationStyle):
    @property
    def destinations(self) -> Sequence[ir.Use]:
        return self.uses[1:]

    def verify_signature(self) -> None:
        verify_destinations(self)
        if len(set(map(ir.element_type, self.operand_types))) > 1:
            raise self.error("failed to verify that input and output have same element type")


_OPERANDS = " `ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)` "


class Softmax(
    _IntoOutput,
    name=dialect / "softmax",
    syntax="attr-dict `dimension` `(` $dimension `)`" + _OPERANDS + "(`->` type($result)^)?",
):
    """`exp(x - max(x)) / sum(exp(x - max(x)))` along `dimension`."""

    input: ir.Operand[ir.ShapedType]
    output: ir.Operand[ir.ShapedType]
    result: ir.Results[Ranked]
    dimension: int

    def verify_signature(self) -> None:
        if not ir.compatible_shapes(self.input.type, self.output.type) or not self.output.type.has_rank:
            raise self.error("incompatible output shape")
        if not 0 <= self.dimension < self.input.type.rank:
            raise self.error("incorrect dimension specified")

    def effects(self) -> Iterable[ir.Effect]:
        accesses = ("read", self.input), ("read", self.output), ("write", self.output)
        return [ir.Effect(kind, value) for kind, value in accesses if isinstance(value.type, ir.MemRefType)]

    def fold(self) -> ir.Folded:
        return memref.fold_casts(self)


@ir.enumeration(storage=ir.i32)
class WinogradTile(enum.Enum):
    """`F_m_r` computes tiles of `m` outputs with a filter of size `r`, from `m + r - 1` inputs."""

    F_2_3 = 0
    F_4_3 = 1
    F_2_5 = 2

    @property
    def m(self) -> int:
        return int(self.name[2])

    @property
    def r(self) -> int:
        return int(self.name[4])

    @property
    def alpha(self) -> int:
        return self.m + self.r - 1


def _of_rank(rank: int) -> ir.Constraint:
    return ir.Constraint(f"{rank}D tensor", lambda t: isinstance(t, ir.RankedTensorType) and t.rank == rank)


_Rank4 = Annotated[ir.RankedTensorType, _of_rank(4)]
_Rank6 = Annotated[ir.RankedTensorType, _of_rank(6)]


class Winograd(_IntoOutput, ir.Expr, syntax="attr-dict `fmr` `(` $fmr `)`" + _OPERANDS + "`->` type($result)"):
    """A step of a two-dimensional convolution by Winograd's method. A height or a width of 1 is not transformed."""

    input: ir.Operand[_Rank4]
    output: ir.Operand[_Rank4]
    result: ir.Result[_Rank4]
    fmr: WinogradTile

    def output_shape(self) -> Sequence[int]:
        raise NotImplementedError

    def verify_signature(self) -> None:
        if not ir.compatible_shapes(wanted := self.output.type.replace(shape=tuple(self.output_shape())), self.type):
            raise self.error(f"the output shape is not expected: it should be '{wanted}'")


class WinogradFilterTransform(Winograd, name=dialect / "winograd_filter_transform"):
    """`G g G^T` for each filter `g`: from (F, H, W, C) to (alpha, alpha, C, F)."""

    def output_shape(self) -> Sequence[int]:
        filters, height, width, channels = self.input.type.shape
        if not {height, width} <= {self.fmr.r, 1} or height == width == 1:
            raise self.error(f"expect filter height and width to be {self.fmr.r}, or one of them to be 1")
        return [*(1 if size == 1 else self.fmr.alpha for size in (height, width)), channels, filters]


class WinogradInputTransform(Winograd, name=dialect / "winograd_input_transform"):
    """`B^T d B` for each tile `d`: from (N, H, W, C) to (alpha, alpha, tiles in H, tiles in W, N, C)."""

    output: ir.Operand[_Rank6]
    result: ir.Result[_Rank6]

    def output_shape(self) -> Sequence[int]:
        (batch, *sizes, channels), fmr = self.input.type.shape, self.fmr
        alphas, counts = [], []
        for size, stated in zip(sizes, self.output.type.shape, strict=False):
            is_kept = stated == 1 and size != ir.DYNAMIC
            alphas.append(1 if is_kept else fmr.alpha)
            counts.append(size if is_kept or size == ir.DYNAMIC else max(size - fmr.r + 1, 0) // fmr.m)
        return [*alphas, *counts, batch, channels]


class WinogradOutputTransform(Winograd, name=dialect / "winograd_output_transform"):
    """Adds `A^T y A` for each tile `y`: from (alpha, alpha, tiles in H, tiles in W, N, F) to (N, H, W, F)."""

    input: ir.Operand[_Rank6]

    def output_shape(self) -> Sequence[int]:
        shape, sizes = self.input.type.shape, []
        for alpha, count in zip(shape[:2], shape[2:4], strict=True):
            if ir.DYNAMIC in (alpha, count):
                sizes.append(ir.DYNAMIC)
            elif alpha in (1, self.fmr.alpha):
                sizes.append(count if alpha == 1 else count * self.fmr.m)
            else:
                raise self.error(f"expect the height and width of a tile to be {self.fmr.alpha} or 1")
        return [shape[4], *sizes, shape[5]]
