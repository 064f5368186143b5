"""Folds and canonicalizations of loads and stores."""

import refold.extend as ir
from refold.dialects.memref.casts import fold_casts
from refold.dialects.vector.masks import masking_op
from refold.dialects.vector.memory import (
    Gather,
    IndexedAccess,
    Load,
    LoadUnderMask,
    MaskedLoad,
    MaskedStore,
    Scatter,
    Store,
    StoreUnderMask,
    has_contiguous_rows,
    plain_access_fault,
)
from refold.dialects.vector.rules.matching import dense_of, producer, uniform_mask
from refold.dialects.vector.shapes import Step


@ir.fold_function
def access_through_cast(op: Load | Store | MaskedLoad | MaskedStore) -> ir.Folded:
    return fold_casts(op)


@ir.canonical_pattern
def load_under_uniform_mask(op: LoadUnderMask, rw: ir.Rewriter) -> None:
    is_set = uniform_mask(op.mask)
    if is_set is False:
        rw.replace(op, op.pass_thru)
    elif is_set and not plain_access_fault(op.base.type, op.result.type):
        rw.replace(op, Load(op.base, op.indices, op.type))


@ir.canonical_pattern
def store_under_uniform_mask(op: StoreUnderMask, rw: ir.Rewriter) -> None:
    is_set = uniform_mask(op.mask)
    if is_set is False:
        rw.erase(op)
    elif is_set and not plain_access_fault(op.base.type, op.value_to_store.type):
        rw.replace(op, Store(op.value_to_store, op.base, op.indices))


@ir.canonical_pattern
def gather_nothing(op: Gather, rw: ir.Rewriter) -> None:
    if uniform_mask(op.mask) is False:
        rw.replace(op, op.pass_thru)


@ir.canonical_pattern
def gather_consecutive(op: Gather, rw: ir.Rewriter) -> None:
    if _is_consecutive(op) and not masking_op(op):
        rw.replace(op, MaskedLoad(op.base, op.offsets, op.mask, op.pass_thru))


@ir.canonical_pattern
def scatter_nothing(op: Scatter, rw: ir.Rewriter) -> None:
    if uniform_mask(op.mask) is False:
        rw.replace(op, [op.base] * len(op.results))


@ir.canonical_pattern
def scatter_consecutive(op: Scatter, rw: ir.Rewriter) -> None:
    if _is_consecutive(op):
        rw.replace(op, MaskedStore(op.base, op.offsets, op.mask, op.value_to_store))


def _is_consecutive(op: IndexedAccess) -> bool:
    """Whether lane `i` is `i` elements on in a buffer."""
    base, lanes = op.base.type, op.indices.type
    if not isinstance(base, ir.MemRefType) or not has_contiguous_rows(base) or lanes.scalable != (False,):
        return False
    constant = dense_of(op.indices)
    if constant is None or (constant.is_splat and lanes.element_count > 1):
        return producer(op.indices, Step) is not None
    return constant.integers() == list(range(lanes.element_count))
