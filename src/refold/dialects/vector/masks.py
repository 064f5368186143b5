"""Ops that make masks, and the op that puts another under one."""

from collections.abc import Sequence
from typing import Self

import refold.extend as ir
from refold.dialects.vector.base import UNIT_DIM, BoolVector, Maskable, MaskVector, dialect, dims_of
from refold.extend import QualifiesRegions


class ConstantMask(
    ir.Expr, name=dialect / "constant_mask", traits=[ir.Pure], syntax="$mask_dim_sizes attr-dict `:` type($result)"
):
    """True where every index is below the size given for its dimension."""

    mask_dim_sizes: tuple[int, ...]
    result: ir.Result[BoolVector]

    def verify_signature(self) -> None:
        sizes, dims = self.mask_dim_sizes, dims_of(self.type) or [UNIT_DIM]
        if len(sizes) != len(dims):
            raise self.error("must specify array attr of size equal vector result rank, or of size 1 for rank 0")
        for size, (extent, is_scalable) in zip(sizes, dims, strict=True):
            if not 0 <= size <= extent:
                raise self.error("array attr of size out of bounds of vector result dimension size")
            if is_scalable and size not in (0, extent):
                raise self.error("only supports 'none set' or 'all set' scalable dimensions")
        if any(sizes) and not all(sizes):
            raise self.error("expected all mask dim sizes to be zeros, as a result of conjunction with zero mask dim")


class CreateMask(ir.Expr, name=dialect / "create_mask", traits=[ir.Pure], syntax="$bounds attr-dict `:` type($result)"):
    """True where every index is below the operand for its dimension."""

    bounds: ir.Operands[ir.Index]
    result: ir.Result[BoolVector]

    def verify_signature(self) -> None:
        if len(self.bounds) != max(self.result.type.rank, 1):
            raise self.error("must specify an operand for each result vector dimension, or one for rank 0")


class Yield(
    ir.Op, name=dialect / "yield", traits=[ir.Pure, ir.ReturnLike], syntax="attr-dict ($values^ `:` type($values))?"
):
    """Ends the region of a `vector.mask`."""

    values: ir.Operands = ir.field(default=())


class Mask(
    ir.Op, name=dialect / "mask", traits=[ir.SingleBlock, ir.RecursiveEffects, ir.NoRegionArguments, QualifiesRegions]
):
    """Runs the op in its region on the lanes that the mask sets. The others come from `passthru`."""

    mask: ir.Operand[MaskVector]
    outputs: ir.Results
    body: ir.Region
    passthru: ir.OptionalOperand = ir.field(default=None)

    @classmethod
    def around(cls, masked: Maskable, mask: ir.ValueLike, passthru: "ir.ValueLike | None" = None) -> Self:
        """A mask that holds `masked`, a new op whose operands exist."""
        block = ir.Block()
        block.append(masked)
        block.append(Yield(masked.results).at(masked.location))
        return cls(mask, masked.result_types, ir.Region(block), passthru)

    @property
    def masked_op(self) -> ir.Operation | None:
        """None once the op has been folded away."""
        block = self.body.entry
        return None if block.first is block.last else block.first

    def verify(self) -> None:
        ops = self.body.ops
        if not ops or not isinstance(ops[-1], Yield):
            raise self.error("expects a terminator within the mask region")
        if len(ops) > 2:
            raise self.error("expects only one operation to mask")
        if ops[-1].operand_types != self.result_types:
            raise self.error("expects its results to match the values that the mask region yields")
        if self.passthru is not None and self.result_types != (self.passthru.type,):
            raise self.error("expects passthru type to match the type of its one result")
        if len(ops) == 2:
            self._verify_masked(ops[0], ops[1].operands)

    def _verify_masked(self, masked: ir.Operation, yielded: Sequence[ir.Value]) -> None:
        if not isinstance(masked, Maskable):
            raise self.error("expects a maskable operation within the mask region")
        if list(masked.results) != yielded:
            raise self.error("expects the terminator to return all the results of the maskable operation")
        if self.mask.type is not (expected := masked.expected_mask_type()):
            raise self.error(f"expects a '{expected}' mask for the maskable operation")
        if self.passthru is not None and not masked.supports_passthru:
            raise self.error("doesn't expect a passthru argument for this maskable operation")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        start, location = p.start, p.location()
        mask, passthru = p.operand(), p.operand() if p.accept(",") else None
        body, attributes = p.region(), p.attr_dict()
        mask_type, types = p.colon_type(), p.arrow_types()
        block = body.blocks[-1]
        if not isinstance(block.last, Yield):
            block.append(Yield(block.last.results if block.last else ()).at(location))
        if passthru is not None and not types:
            raise p.error("expects a result if passthru operand is provided", start)
        default = None if passthru is None else p.resolve(passthru, types[0])
        return cls(p.resolve(mask, mask_type), types, body, default).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.operands, " { ")
        p.bare_operation(self.body.ops[0])
        p.write(" }")
        p.attr_dict(self)
        p.emit(" : ", self.mask.type)
        if self.results:
            p.emit(" -> ", self.result_types)


def masking_op(op: ir.Operation) -> Mask | None:
    """The `vector.mask` that holds `op`."""
    parent = op.parent_op
    return parent if isinstance(parent, Mask) else None
