"""Which values may be the dimensions and the symbols of an affine map."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import refold.extend as ir
from refold.extend import ConditionallySpeculatable, RestrictsInlining

_SHAPE_QUERIES = ("memref.dim", "tensor.dim")
_DIM_ARITHMETIC = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_SIZE_FIELDS = {"memref.alloc": "dynamic_sizes", "memref.subview": "sizes", "memref.view": "sizes"}
_PASSED_THROUGH_SCOPES = ("gpu.func", "gpu.launch", "wasmssa.func", "wasmssa.global", "test.affine_scope")


class KnownRange(NamedTuple):
    """A value is a multiple of `divisor`, at least `low`, at most `high`, and below `limit`. None is unknown."""

    low: int | None = None
    high: int | None = None
    limit: int | None = None
    divisor: int = 1


class AffineLoop(ir.Loop):
    """A loop whose induction variables are valid dimensions."""

    def induction_range(self) -> KnownRange:
        """What holds for every induction variable."""
        return KnownRange()


class NeedsScope(RestrictsInlining):
    """An op whose operands must be valid dimensions or symbols, as those of a function's own body are."""

    def can_inline_into(self, region: ir.Region, arguments: Mapping[ir.Value, ir.Value]) -> bool:
        return region.parent is not None and region.parent.has_trait(ir.AffineScope)


def _is_scope(op: ir.Operation) -> bool:
    return op.has_trait(ir.AffineScope) or op.name in _PASSED_THROUGH_SCOPES


def _owner(value: ir.Value) -> ir.Operation | None:
    """The op of the region in which `value` is defined."""
    return None if value.block is None else value.block.parent_op


def loop_of(value: ir.Value) -> AffineLoop | None:
    """The loop whose induction variable `value` is."""
    block = value.block if value.defining_op is None else None
    loop = block and block.parent_op
    return loop if isinstance(loop, AffineLoop) and (not value.index or value in loop.induction_variables) else None


def affine_scope(op: ir.Operation) -> ir.Region | None:
    """The nearest region around `op` that belongs to an op with the trait `AffineScope`."""
    while (parent := op.parent_op) is not None:
        if _is_scope(parent):
            return op.parent_region
        op = parent
    return None


def is_top_level(value: ir.Value) -> bool:
    """Whether `value` is defined directly in an affine scope."""
    owner = _owner(value)
    return owner is not None and _is_scope(owner)


def is_valid_symbol(value: ir.Value, scope: ir.Region | None = None) -> bool:
    """Whether `value` is an index that is the same throughout `scope`, by default the scope that defines it."""
    return _is_valid(value, scope, as_dim=False)


def is_valid_dim(value: ir.Value, scope: ir.Region | None = None) -> bool:
    """Whether `value` is a symbol, an induction variable, or an affine function of those."""
    return _is_valid(value, scope, as_dim=True)


def verify_dims_and_symbols(op: ir.Operation, operands: Sequence[ir.Value], num_dims: int) -> None:
    for position, value in enumerate(operands):
        if not may_be_valid(value, op, as_dim=position < num_dims):
            raise op.error(f"operand cannot be used as a {'dimension id' if position < num_dims else 'symbol'}")


def may_be_valid(value: ir.Value, user: ir.Operation, as_dim: bool) -> bool:
    """For verifiers. What an op of upstream's gives is not refused if refold lacks that op: it may well be pure."""
    if (as_dim and value.type is ir.index and loop_of(value)) or _follows_from(value, as_dim, is_top_level):
        return True
    scope = affine_scope(user)
    return _is_valid(value, scope, as_dim) or _follows_from(
        value, as_dim, lambda source: _is_fixed_in(source, scope) or _is_passed_through(source.defining_op)
    )


def _is_passed_through(op: ir.Operation | None) -> bool:
    from refold.extend import is_declared_upstream

    return op is not None and not op.definition.is_registered and is_declared_upstream(op.name)


def _is_valid(root: ir.Value, scope: ir.Region | None, as_dim: bool) -> bool:
    if scope is None:
        if root.defining_op is None:
            return root.type is ir.index and (is_top_level(root) or (as_dim and loop_of(root) is not None))
        if _follows_from(root, as_dim, is_top_level):  # nearly always, which saves a walk up to the scope
            return True
        scope = affine_scope(root.defining_op)
    return _follows_from(root, as_dim, lambda value: _is_fixed_in(value, scope))


def _follows_from(root: ir.Value, as_dim: bool, is_fixed: Callable[[ir.Value], bool]) -> bool:
    if root.type is ir.index and is_fixed(root):
        return True
    pending = [(root, as_dim)]
    seen = set(pending)
    while pending:
        value, as_dim = pending.pop()
        if value.type is not ir.index:
            return False
        if is_fixed(value) or (as_dim and loop_of(value) is not None):
            continue
        op = value.defining_op
        inputs = None if op is None else _inputs(op)
        if op is None or inputs is None:
            return False
        needed = {(operand, as_dim and op.name in _DIM_ARITHMETIC) for operand in inputs} - seen
        seen |= needed
        pending += needed
    return True


def _is_fixed_in(value: ir.Value, scope: ir.Region | None) -> bool:
    """Whether `value` is defined directly in `scope`, or around it."""
    home = value.region
    while scope is not None and scope is not home:
        owner = scope.parent
        scope = None if owner is None or owner.definition.is_isolated else owner.parent_region
    return scope is not None


def _inputs(op: ir.Operation) -> Sequence[ir.Value] | None:
    """The values that alone decide the result of `op`; None if more does."""
    if op.definition.is_constant:
        return ()
    if op.name in _SHAPE_QUERIES:
        return _size_inputs(op.operand(0), ir.constant(op.operand(1)))
    return op.operands if all(map(_is_speculatable, op.walk())) and ir.is_effect_free(op) else None


def _is_speculatable(op: ir.Operation) -> bool:
    return op.is_speculatable() if isinstance(op, ConditionallySpeculatable) else op.definition.is_speculatable


def _size_inputs(shaped: ir.Value, dim: int | None) -> Sequence[ir.Value] | None:
    if is_top_level(shaped):
        return ()
    op, casts = shaped.defining_op, set()
    while op is not None and op.name == "memref.cast" and op not in casts:
        casts.add(op)
        op = op.operand(0).defining_op
    if op is None or op.name not in _SIZE_FIELDS or not isinstance(type_ := op.results[0].type, ir.MemRefType):
        return None
    if dim is None or not 0 <= dim < type_.rank:
        return None
    if type_.shape[dim] != ir.DYNAMIC:
        return ()
    position = type_.shape[:dim].count(ir.DYNAMIC)
    return getattr(op, _SIZE_FIELDS[op.name])[position : position + 1] or None
