"""What all ways to split a transfer share. A row is the part of its vector at one index of the first dimension."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.dialects import affine, arith, memref, scf, tensor, vector
from refold.dialects.vector.base import dims_of, vector_of
from refold.dialects.vector.transfers import Transfer

Values = Sequence[ir.Value]

_SUM = ir.AffineMap.of(ir.AffineDim(0) + ir.AffineDim(1))


class Scope(NamedTuple):
    """Which transfers are to be split."""

    target_rank: int
    includes_tensors: bool

    def reaches(self, op: Transfer) -> bool:
        return (self.includes_tensors or not op.is_on_tensor) and not is_masked_outside(op)

    def splits(self, op: Transfer) -> bool:
        type_ = op.vector_type
        has_rows = type_.rank > self.target_rank and not type_.scalable[0]
        return has_rows and type_.element_type is op.base.type.element_type and self.reaches(op)


def is_masked_outside(op: Transfer) -> bool:
    """The region of a `vector.mask` holds just one op, so that op cannot become several."""
    return isinstance(op.parent_op, vector.Mask)


def index(rw: ir.Rewriter, value: int) -> ir.Value:
    return rw.value(arith.Constant.of(value))


def extent(rw: ir.Rewriter, size: int, is_scalable: bool) -> ir.Value:
    """The number of lanes in a dimension of a vector."""
    return rw.value(arith.MulI(index(rw, size), vector.VScale())) if is_scalable else index(rw, size)


def row_type(type_: ir.Type) -> ir.VectorType:
    return vector_of(dims_of(type_)[1:], ir.element_type(type_))


def row_dim(op: Transfer) -> int | None:
    """The dimension of the base in which the rows differ. None if they are a broadcast."""
    return op.permutation_map.dim_positions[0]


def _offset(rw: ir.Rewriter, start: ir.Value, row: ir.Value) -> ir.Value:
    return rw.value(affine.Apply(*affine.compose(affine.AppliedMap(_SUM, [start, row]))))


def row_indices(op: Transfer, rw: ir.Rewriter, row: ir.Value) -> list[ir.Value]:
    """Where a row starts in the base."""
    return [_offset(rw, start, row) if dim == row_dim(op) else start for dim, start in enumerate(op.indices)]


def read_row(op: vector.TransferRead, indices: Values, mask: ir.Value | None) -> vector.TransferRead:
    map_ = op.permutation_map.drop_results([0])
    return op.of(op.base, indices, op.padding, row_type(op.type), map_, op.in_bounds[1:], mask)


def write_row(
    op: vector.TransferWrite, value: ir.Value, updated: Values, indices: Values, mask: ir.Value | None
) -> vector.TransferWrite:
    """`updated` has the tensor with the rows so far, and is empty for a memref."""
    base = updated[0] if updated else op.base
    return op.of(value, base, indices, op.permutation_map.drop_results([0]), op.in_bounds[1:], mask)


def initial_tensors(op: Transfer) -> Values:
    """What the writes of the rows pass from one to the next."""
    return [op.base] if isinstance(op, vector.TransferWrite) and op.is_on_tensor else []


def masks_whole_rows(op: Transfer) -> bool:
    """Whether the mask has one lane for each row."""
    return op.mask is not None and op.mask.type.rank == 1 and row_dim(op) is not None


def _size(op: Transfer, rw: ir.Rewriter, dim: int) -> ir.Value:
    query = rw.insert((tensor.Dim if op.is_on_tensor else memref.Dim)(op.base, index(rw, dim)))
    while (folded := ir.fold(query)) == []:
        rw.modified(query)
    size = folded[0] if folded else None
    if not isinstance(size, ir.IntegerAttr | ir.Value):
        return query.results[0]
    rw.erase(query)
    return size if isinstance(size, ir.Value) else index(rw, size.value)


def _is_row_wanted(op: Transfer, rw: ir.Rewriter, row: ir.Value) -> ir.Value | None:
    """None if it always is."""
    dim, condition = row_dim(op), None
    if dim is not None and not op.in_bounds[0]:
        size = _size(op, rw, dim)
        condition = rw.value(arith.CmpI(arith.CmpIPredicate.sgt, size, _offset(rw, op.indices[dim], row)))
    if op.mask is not None and masks_whole_rows(op):
        lane = vector.Extract.of(op.mask, [row])
        condition = rw.value(lane if condition is None else arith.AndI(condition, lane))
    return condition


def guard_row(
    op: Transfer,
    rw: ir.Rewriter,
    row: ir.Value,
    state: Values,
    transfer: Callable[[], Values],
    skip: Callable[[], object] = lambda: None,
) -> Values:
    """Build `transfer` for a row that is in bounds and not masked off, and `skip` for any other.

    The first gives the values that take the place of `state`; a skipped row leaves them as they are.
    """
    condition = _is_row_wanted(op, rw, row)
    if condition is None:
        return transfer()

    def skipped() -> Values:
        skip()
        return state

    branches = _region(rw, ir.Block(), transfer), _region(rw, ir.Block(), skipped)
    return rw.insert(scf.If(condition, [value.type for value in state], *branches)).results


def _region(rw: ir.Rewriter, block: ir.Block, build: Callable[[], Values]) -> ir.Region:
    """It is filled before it has an op, so that the driver meets what is in it in its next round, as mlir-opt does."""
    with rw.keep_position():
        rw.position_at_end(block)
        rw.insert(scf.Yield(build()))
    return ir.Region(block)


def counted_loop(
    rw: ir.Rewriter, start: ir.Value, stop: ir.Value, state: Values, body: Callable[[ir.Value, Values], Values]
) -> Values:
    """`body` gets the counter and the state, and gives the next state."""
    bounds, types = (start, stop, index(rw, 1)), [value.type for value in state]
    block = ir.Block([ir.index, *types], rw.location)
    region = _region(rw, block, lambda: body(block.arguments[0], block.arguments[1:]))
    return rw.insert(scf.For(*bounds, state, types, region)).results
