"""Canonical forms of the bufferization dialect."""

from collections.abc import Iterable

import refold.extend as ir
from refold.dialects import arith, memref, tensor
from refold.dialects.bufferization.copies import cast_or_copy
from refold.dialects.bufferization.ops import AllocTensor, Clone, Dealloc, ToBuffer, ToTensor
from refold.dialects.memref.casts import are_cast_compatible

# Tensors


@ir.canonical_pattern
def allocate_tensor_of_constant_sizes(op: AllocTensor, rw: ir.Rewriter) -> None:
    if not op.dynamic_sizes:
        return
    type_ = op.result.type
    mixed = ir.fold_constants(ir.merge_indices(type_.shape, op.dynamic_sizes), ir.is_valid_size)
    sizes, shape = ir.split_indices(mixed)
    if shape != type_.shape:
        precise = AllocTensor(sizes, type_.replace(shape=shape), None, op.size_hint, op.memory_space)
        rw.replace(op, tensor.Cast(precise, type_))


@ir.canonical_pattern
def dim_of_allocated_tensor(op: tensor.Dim, rw: ir.Rewriter) -> None:
    source, dim, shape = op.source.defining_op, op.known_dimension, op.source.type.shape
    if not isinstance(source, AllocTensor) or dim is None or shape[dim] != ir.DYNAMIC:
        return
    if source.copy is None:
        rw.replace(op, source.dynamic_sizes[shape[:dim].count(ir.DYNAMIC)])
    else:
        rw.replace(op, tensor.Dim(source.copy, op.index))


@ir.canonical_pattern
def dim_of_to_tensor(op: tensor.Dim, rw: ir.Rewriter) -> None:
    if isinstance(source := op.source.defining_op, ToTensor):
        rw.replace(op, memref.Dim(source.buffer, op.index))


@ir.canonical_pattern
def dim_of_to_buffer(op: memref.Dim, rw: ir.Rewriter) -> None:
    if isinstance(source := op.source.defining_op, ToBuffer):
        rw.replace(op, tensor.Dim(source.tensor, op.index))


@ir.canonical_pattern
def load_of_to_buffer(op: memref.Load, rw: ir.Rewriter) -> None:
    """Unless the buffer is known to be read-only, a store may have changed it."""
    source = op.memref.defining_op
    if isinstance(source, ToBuffer) and (source.read_only or _is_only_read(source.buffer)):
        rw.replace(op, tensor.Extract(source.tensor, op.indices))


def _is_only_read(buffer: ir.Value) -> bool:
    return all(isinstance(user, memref.Load | memref.Dim) for user in buffer.users)


@ir.canonical_pattern
def to_buffer_of_cast(op: ToBuffer, rw: ir.Rewriter) -> None:
    cast, type_ = op.tensor.defining_op, op.buffer.type
    if isinstance(cast, tensor.Cast) and cast.source.type.has_rank:
        layout = type_.layout if isinstance(type_, ir.MemRefType) else None
        source = ir.MemRefType(cast.source.type.shape, type_.element_type, layout, type_.memory_space)
        if are_cast_compatible(source, type_):
            rw.replace(op, memref.Cast(ToBuffer(cast.source, source, op.read_only), type_))


@ir.canonical_pattern
def to_buffer_of_to_tensor(op: ToBuffer, rw: ir.Rewriter) -> None:
    source = op.tensor.defining_op
    if isinstance(source, ToTensor) and source.buffer.type.memory_space is op.buffer.type.memory_space:
        try:
            rw.replace(op, cast_or_copy(rw, source.buffer, op.type))
        except ir.DiagnosticError as error:
            rw.decline(str(error))


# Clones


def _frees(op: ir.Operation) -> list[ir.Value | None]:
    return [effect.value for effect in ir.own_effects(op) or () if effect.kind == "free"]


@ir.canonical_pattern
def remove_needless_clone(op: Clone, rw: ir.Rewriter) -> None:
    """If the clone or its source is freed in this block, before anything else is, one buffer does for both."""
    if not op.output.has_uses():
        return rw.erase(op)
    if op.input.type is not op.type and not are_cast_compatible(op.input.type, op.output.type):
        return None
    source = ir.viewed_buffer(op.input)
    frees = [[user for user in value.users if value in _frees(user)] for value in (op.output, source)]
    here = [user for users in frees for user in users if user.parent is op.parent]
    if not here or any(len(users) > 1 for users in frees):
        return None
    first = op.next
    while first is not None and first not in here and not _may_free(first):
        first = first.next
    if first in here and first is not None:
        rw.replace(op, op.input if op.input.type is op.type else memref.Cast(op.input, op.type))
        rw.erase(first)
    return None


def _may_free(op: ir.Operation) -> bool:
    return any(isinstance(inner, Dealloc) or _frees(inner) for inner in op.walk())


# Deallocations


def set_candidates(op: Dealloc, candidates: Iterable[tuple[ir.Value, ir.Value]], rw: ir.Rewriter) -> None:
    """Change which memrefs `op` frees under which conditions, if these differ from what it has."""
    pairs = list(candidates)
    if pairs != op.candidates:
        rw.update(op, memrefs=[buffer for buffer, _ in pairs], conditions=[condition for _, condition in pairs])


@ir.canonical_pattern
def merge_repeated_candidates(op: Dealloc, rw: ir.Rewriter) -> None:
    merged: dict[ir.Value, ir.Value] = {}
    for buffer, condition in op.candidates:
        earlier = merged.setdefault(buffer, condition)
        if earlier is not condition:
            merged[buffer] = rw.value(arith.OrI(earlier, condition))
    set_candidates(op, merged.items(), rw)


@ir.canonical_pattern
def merge_repeated_retained(op: Dealloc, rw: ir.Rewriter) -> None:
    distinct = list(dict.fromkeys(op.retained))
    if len(distinct) != len(op.retained):
        owns = dict(zip(distinct, rw.insert(Dealloc(op.memrefs, op.conditions, distinct)).results, strict=True))
        rw.replace(op, [owns[buffer] for buffer in op.retained])


@ir.canonical_pattern
def erase_empty_dealloc(op: Dealloc, rw: ir.Rewriter) -> None:
    if not op.memrefs:
        rw.replace(op, [rw.value(arith.Constant.of(0, ir.i1))] * len(op.results))


@ir.canonical_pattern
def drop_unowned_candidates(op: Dealloc, rw: ir.Rewriter) -> None:
    set_candidates(op, [pair for pair in op.candidates if ir.constant(pair[1]) != 0], rw)


def is_allocated(buffer: ir.Value) -> bool:
    """Whether the op that defines `buffer` allocates it."""
    return buffer.defining_op is not None and ("allocate", buffer) in (ir.own_effects(buffer.defining_op) or ())


@ir.canonical_pattern
def free_allocation_directly(op: Dealloc, rw: ir.Rewriter) -> None:
    def allocation(buffer: ir.Value) -> ir.Value:
        query = buffer.defining_op
        is_base = isinstance(query, memref.ExtractStridedMetadata) and is_allocated(query.source)
        return query.operand(0) if query is not None and is_base else buffer

    set_candidates(op, [(allocation(buffer), condition) for buffer, condition in op.candidates], rw)


@ir.canonical_pattern
def erase_allocation_that_is_only_freed(op: Dealloc, rw: ir.Rewriter) -> None:
    unused = {b: b.defining_op for b in op.memrefs if isinstance(b.defining_op, memref.Allocation) and b.has_one_use()}
    set_candidates(op, [pair for pair in op.candidates if pair[0] not in unused], rw)
    for allocation in unused.values():
        rw.erase(allocation)


DEALLOC_PATTERNS = (
    merge_repeated_candidates,
    merge_repeated_retained,
    erase_empty_dealloc,
    drop_unowned_candidates,
    free_allocation_directly,
    erase_allocation_that_is_only_freed,
)
