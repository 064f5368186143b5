"""--lower-affine: from the affine dialect to arith, memref, scf and vector."""

from collections.abc import Sequence

import refold as ir
from refold.conversions.lower_affine.ops import lower, obstacle
from refold.dialects import affine
from refold.ir.diagnostics import emit

_TARGET_DIALECTS = ("arith", "memref", "scf", "vector")


class LowerAffine(ir.Pass, name="lower-affine"):
    """Lower affine ops to arith, memref, scf and vector."""

    def run(self, op: ir.Operation) -> None:
        # Nothing is replaced before the end, so that a bound can still be composed with the ops that feed it.
        rw = ir.Rewriter()
        replacements: dict[ir.Operation, Sequence[ir.Value]] = {}
        dropped: set[ir.Operation] = set()
        for inner in op.walk()[1:]:
            if inner.is_erased or inner in dropped or inner.definition.prefix in _TARGET_DIALECTS:
                continue
            rw.position_before(inner)
            rw.location = inner.location
            if (values := _folded(inner, rw)) is not None:
                dropped.update(inner.walk())
            elif _is_to_lower(inner):
                values = lower(inner, rw)
            if values is not None:
                replacements[inner] = values
        _commit(replacements, rw)


def _is_to_lower(op: ir.Operation) -> bool:
    if isinstance(op, affine.Yield):
        return op.parent_op is not None and op.parent_op.definition.dialect is not affine.dialect
    if op.definition.dialect is not affine.dialect:
        return False
    if (reason := obstacle(op)) is not None:
        emit("warning", op.location, f"'{op.name}' op is not lowered: {reason}")
    return reason is None


def _folded(op: ir.Operation, rw: ir.Rewriter) -> Sequence[ir.Value] | None:
    """What `op` folds to, unless that takes a constant from outside the target dialects."""
    if op.definition.is_constant:
        return None
    while (folded := ir.fold(op)) == []:
        rw.modified(op)
    if folded is None:
        return None
    values = []
    for item, type_ in zip(folded, op.result_types, strict=True):
        if isinstance(item, ir.Value):
            values.append(item)
            continue
        constant = ir.materialize(op.definition.dialect, item, type_)
        if constant is None or constant.definition.prefix not in _TARGET_DIALECTS:
            return None
        values.append(constant.results[0])
    return [rw.value(value) for value in values]


def _commit(replacements: dict[ir.Operation, Sequence[ir.Value]], rw: ir.Rewriter) -> None:
    final = {old: new for op, values in replacements.items() for old, new in zip(op.results, values, strict=True)}
    for old, new in final.items():
        passed = {old}
        while new in final and new not in passed:
            passed.add(new)
            new = final[new]
        if new in passed and old.defining_op is not None:
            raise old.defining_op.error("cannot be lowered, as its result is defined as itself")
        final[old] = new
        rw.replace_uses(old, new)
    rw.erase_together(list(replacements))
