"""Which values may be the dimensions and the symbols of an affine map."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import refold.extend as ir
from refold.dialects.affine.interfaces import AffineLoop
from refold.extend import ConditionallySpeculatable, constant_index

Role: TypeAlias = tuple[bool, int, int | None]
"""Whether an operand is to be a symbol, the first position that has its value, and its integer if it is a constant."""

_SHAPE_QUERIES = ("memref.dim", "tensor.dim")
_DIM_ARITHMETIC = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_SIZE_FIELDS = {"memref.alloc": "dynamic_sizes", "memref.subview": "sizes", "memref.view": "sizes"}
_PASSED_THROUGH_SCOPES = ("gpu.func", "gpu.launch", "wasmssa.func", "wasmssa.global", "test.affine_scope")


def _is_scope(op: ir.Operation) -> bool:
    return op.has_trait(ir.AffineScope) or op.name in _PASSED_THROUGH_SCOPES


def _owner(value: ir.Value) -> ir.Operation | None:
    """The op of the region in which `value` is defined."""
    return None if value.block is None else value.block.parent_op


def loop_of(value: ir.Value) -> AffineLoop | None:
    """The loop whose induction variable `value` is."""
    block = value.block if value.defining_op is None else None
    loop = None if block is None else block.parent_op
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


def roles_of(operands: Sequence[ir.Value], num_dims: int) -> tuple[Role, ...]:
    """All that the canonical form of a map depends on, for its operands."""
    roles: list[Role] = []
    firsts: dict[ir.Value, int] = {}
    for position, value in enumerate(operands):
        is_symbol = is_valid_symbol(value) or (position >= num_dims and not is_valid_dim(value))
        constant = constant_index(value) if is_symbol and value.defining_op is not None else None
        roles.append((is_symbol, firsts.setdefault(value, position), constant))
    return tuple(roles)


def verify_dims_and_symbols(op: ir.Operation, operands: Sequence[ir.Value], num_dims: int) -> None:
    for position, value in enumerate(operands):
        if not may_be_valid(value, op, position < num_dims):
            raise op.error(f"operand cannot be used as a {'dimension id' if position < num_dims else 'symbol'}")


def has_dim_as_symbol(op: ir.Operation, num_dims: int) -> bool:
    """For an op whose operands are those of one map."""
    symbols = [value for value in op.operands[num_dims:] if not _follows_from(value, False, is_top_level)]
    scope = affine_scope(op) if symbols else None
    return any(not is_valid_symbol(value, scope) and is_valid_dim(value, scope) for value in symbols)


def may_be_valid(value: ir.Value, user: ir.Operation, as_dim: bool) -> bool:
    """For verifiers. What an op of upstream's gives is not refused if refold lacks that op: it may well be pure."""
    if as_dim and value.type is ir.index and loop_of(value) is not None:
        return True
    return _follows_from(value, as_dim, is_top_level) or _may_be_valid_in(affine_scope(user), value, as_dim)


def _may_be_valid_in(scope: ir.Region | None, value: ir.Value, as_dim: bool) -> bool:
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
    return _follows_in(scope, root, as_dim)


def _follows_in(scope: ir.Region | None, root: ir.Value, as_dim: bool) -> bool:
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
    op, casts = shaped.defining_op, set[ir.Operation]()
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
