"""What a change must keep whatever the IR means: validity, and a rewriter that knows of it."""

from refold.checking.monitor.records import Changes
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Operation
from refold.ir.queries.dominance import Dominance
from refold.ir.queries.verifier import is_valid, verify


def invalidity(op: Operation) -> DiagnosticError | None:
    try:
        verify(op)
    except DiagnosticError as error:
        return error
    return None


def is_plainly_valid(changes: Changes) -> bool:
    """Whether valid IR is still valid, as far as the ops that changed can tell without verifying all."""
    old, new, touched = changes.old, changes.new, changes.added + changes.modified
    if changes.has_moves or any(op.regions or op.definition.is_terminator for op in changes.added + changes.removed):
        return False
    if any(result.has_uses() for op in changes.removed for result in old[op].results):
        return False
    if any(op.next is None for op in changes.added):
        return False
    if any(old[op][3:-1] != new[op][3:-1] for op in changes.modified):  # its successors, results or blocks
        return False
    dominance = Dominance()
    if not all(dominance.is_available(use.value, op) for op in touched for use in op.uses):
        return False
    # The op around a terminator says what that may pass on.
    retyped = [op for op in changes.modified if [v.type for v in old[op].operands] != list(op.operand_types)]
    return not retyped and all(map(is_valid, touched))


def unreported_change(changes: Changes, reported: set[Operation], is_applied: bool) -> str | None:
    """Words for something that happened to the IR of which the rewriter was not told."""
    old, new = changes.old, changes.new

    def is_reported(op: Operation | None) -> bool:
        while op is not None and op not in reported:
            op = op.parent_op
        return op is not None

    # The rewriter moves and makes blocks without naming each op in them.
    for op in changes.added:
        if not is_reported(op) and (not is_applied or any(old[other].parent is op.parent for other in old.ops)):
            return f"inserts '{op.name}'"
    for op in changes.removed:
        if op not in reported and (op.is_erased or op.parent is None or not is_applied):
            return f"erases '{op.name}'"
    for op in changes.modified:
        is_only_in_blocks = old[op][:-2] == new[op][:-2]
        if not is_reported(op) and not (is_only_in_blocks and is_applied):
            return f"changes '{op.name}'"
    return "reorders ops" if changes.is_reordered and not is_applied else None
