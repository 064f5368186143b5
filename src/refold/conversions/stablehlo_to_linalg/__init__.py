"""Lowering stablehlo and chlo to linalg, tensor and scf."""

import refold.extend as ir
from refold.conversions.stablehlo_to_linalg import control, elementwise, indexing, products, reductions, shapes
from refold.conversions.stablehlo_to_linalg.emitter import LOWERINGS, Emitter, Values, is_empty
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import kind_of
from refold.dialects.stablehlo.formulas import expand
from refold.dialects.stablehlo.scalars import is_pointwise

__all__ = ["control", "elementwise", "indexing", "legalize_to_linalg", "products", "reductions", "shapes"]

# Their users look through these, so they come last, when many are no longer used.
_LOOKED_THROUGH = hlo.Constant, hlo.BroadcastInDim, hlo.Tuple


def _is_source(op: ir.Operation) -> bool:
    return op.name.startswith(("stablehlo.", "chlo.")) and not isinstance(op, hlo.Return)


def _replacements(op: ir.Operation, emit: Emitter) -> Values:
    for type_ in op.operand_types + op.result_types:
        if isinstance(type_, ir.TensorType) and kind_of(type_) == "q":
            raise ir.UnsupportedError(f"elements of type '{type_.element_type}' are not supported")
    shapes = [type_ for type_ in op.result_types if isinstance(type_, ir.RankedTensorType) and type_.has_static_shape]
    if shapes and len(shapes) == len(op.results) and all(map(is_empty, shapes)) and ir.is_effect_free(op):
        return [emit.empty(type_.shape, type_.element_type) for type_ in shapes]
    if not is_pointwise(op) and (expansion := expand(op, emit.rw)) is not None:
        return expansion
    lowering = next((LOWERINGS[kind] for kind in type(op).__mro__ if kind in LOWERINGS), None)
    if lowering is None:
        raise ir.UnsupportedError("it is not supported")
    results = lowering(op, emit)
    return [results] if isinstance(results, ir.Value) else results


def lower_op(op: ir.Operation, emit: Emitter) -> None:
    """Replace one op, possibly by simpler ones of stablehlo."""
    if ir.is_trivially_dead(op):
        emit.rw.erase(op)
        return
    emit.rw.position_before(op)
    emit.rw.location = op.location
    try:
        results = _replacements(op, emit)
    except ir.UnsupportedError as error:
        raise op.error(f"cannot be lowered: {error.reason}") from None
    emit.rw.replace(op, [emit.cast(result, type_) for result, type_ in zip(results, op.result_types, strict=True)])


_LOWERING = ir.PassStep(lower_op)


def _lower_each(ops: list[ir.Operation], emit: Emitter) -> bool:
    """Whether any was lowered."""
    changed = False
    for op in ops:
        if not op.is_erased and emit.rw.begin(_LOWERING, op):
            lower_op(op, emit)
            changed |= emit.rw.end()
    return changed


def legalize_to_linalg(root: ir.Operation) -> None:
    """Lower all ops of stablehlo and chlo inside `root`. Raises `DiagnosticError` at one that is not supported."""
    emit = Emitter(ir.Rewriter())
    while _lower_each([op for op in root.walk()[1:] if _is_source(op) and not isinstance(op, _LOOKED_THROUGH)], emit):
        pass
    _lower_each([op for op in reversed(root.walk()[1:]) if isinstance(op, _LOOKED_THROUGH)], emit)
    ir.apply_greedily(root, [])  # folds the scalars that went into a tensor and out again


class LegalizeToLinalg(ir.Pass, name="stablehlo-legalize-to-linalg"):
    """Lower stablehlo and chlo to linalg, tensor and scf."""

    def run(self, op: ir.Operation) -> None:
        legalize_to_linalg(op)
