"""--lower-affine: from the affine dialect to arith, memref, scf and vector."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import chain

import refold.extend as ir
from refold.conversions.lower_affine.ops import lower, obstacle
from refold.dialects import affine
from refold.ir.core.diagnostics import emit
from refold.passes.steps import PassStep

_TARGET_DIALECTS = ("arith", "memref", "scf", "vector")


class LowerAffine(ir.Pass, name="lower-affine"):
    """Lower affine ops to arith, memref, scf and vector."""

    _is_self_contained = True

    def run(self, op: ir.Operation) -> None:
        rw, remaining = ir.Rewriter(), OrderedDict.fromkeys(op.walk()[1:])
        while remaining:
            first = next(iter(remaining))
            if _may_change(first) and rw.begin(_LOWERING, first):
                _lower_with_dependents(first, remaining, rw)
                rw.end()
            else:
                del remaining[first]


def _lower_with_dependents(first: ir.Operation, remaining: OrderedDict[ir.Operation, None], rw: ir.Rewriter) -> None:
    """Take ops from `remaining` until none is left that is inside a lowered op, or takes an index from one.

    Only then is the IR valid again. Nothing is replaced sooner, so a bound can be composed with the ops that feed it.
    """
    replacements: dict[ir.Operation, Sequence[ir.Value]] = {}
    dropped: set[ir.Operation] = set()
    awaited = {first}
    while awaited:
        op, _ = remaining.popitem(last=False)
        inside = [inner for region in op.regions for inner in region.ops]
        values = None
        if _may_change(op) and op not in dropped:
            rw.position_before(op)
            rw.location = op.location
            if (values := _folded(op, rw)) is not None:
                dropped.update(op.walk())
            elif _is_to_lower(op):
                values = lower(op, rw)
        if values is not None:
            replacements[op] = values
        if values is not None or (op in awaited and op is not first):
            tied = [result for result in op.results if values is not None or result.type is ir.index]
            awaited.update(filter(remaining.__contains__, chain(inside, *(result.users for result in tied))))
        awaited.discard(op)
    _commit(replacements, rw)


_LOWERING = PassStep(_lower_with_dependents)


def _may_change(op: ir.Operation) -> bool:
    return not op.is_erased and op.definition.prefix not in _TARGET_DIALECTS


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
