"""The default schedule: how `jit` makes ops on tensors fast."""

import refold.extend as ir
from refold.dialects import func, linalg
from refold.targets.machine import Processor
from refold.targets.schedule.fusion import fuse
from refold.targets.schedule.kernels import Candidate, Kernels
from refold.targets.schedule.preparation import Evaluate, prepare_weights
from refold.targets.schedule.reading import is_copy, reads_each_once


def apply(module: ir.Operation, evaluate: Evaluate | None = None) -> None:
    """Fuse elementwise ops, and replace each op that is left with a kernel, if there is one for it.

    With `evaluate`, what depends only on constants is computed now.
    """
    fuse(module)
    ir.Pipeline("cse").run(module)
    kernels = Kernels(module, Processor.of_host())
    for function in module.regions[0].ops:
        if isinstance(function, func.Func) and not function.is_declaration:
            if evaluate is not None:
                prepare_weights(function, evaluate)
            _replace_computations(function, kernels)
            _replace_copies(function, kernels)
            kernels.write()


def _epilogue(op: ir.Operation) -> ir.Use | None:
    """The only use of a reduction, if that is in an elementwise op that can run on each sum as it is finished."""
    if not isinstance(op, linalg.Generic) or op.is_all_parallel or len(op.results) != 1:
        return None
    if not op.results[0].has_one_use():
        return None
    [use] = op.results[0].uses
    user = use.owner
    if not isinstance(user, linalg.Generic) or user.parent is not op.parent or not user.is_all_parallel:
        return None
    return use if use.index < len(user.inputs) and reads_each_once(use) and not is_copy(user) else None


def _candidates(function: func.Func) -> list[Candidate]:
    """Those on tensors that only sequential control flow is around."""
    found: list[Candidate] = []
    pending = function.regions[0].ops[::-1]
    while pending:
        op = pending.pop()
        if isinstance(op, Candidate):
            found += [op] if op.results else []
        elif op.name in ("scf.for", "scf.while", "scf.if", "scf.index_switch", "scf.execute_region"):
            pending += [inner for region in op.regions for inner in region.ops][::-1]
    return found


def _replace_computations(function: func.Func, kernels: Kernels) -> None:
    """In order, so that each kernel knows the layouts of its inputs. A reduction waits for its epilogue."""
    waiting: dict[ir.Operation, tuple[Candidate, ir.Use]] = {}
    for op in _candidates(function):
        if op in waiting:
            reduction, use = waiting[op]
            if kernels.replace(reduction, use):
                continue
            kernels.replace(reduction)
        if (epilogue := _epilogue(op)) is not None and epilogue.owner not in waiting:
            waiting[epilogue.owner] = op, epilogue
        elif not is_copy(op):
            kernels.replace(op)


def _replace_copies(function: func.Func, kernels: Kernels) -> None:
    """Transposes and broadcasts are made only for the readers that could not see through them."""
    candidates = set[ir.Operation](_candidates(function))
    for op in reversed([inner for inner in function.walk() if not inner.definition.is_terminator]):
        if op.results and ir.is_trivially_dead(op):
            kernels.rw.erase(op)
        elif op in candidates and isinstance(op, linalg.Generic) and is_copy(op):
            kernels.replace(op, keeps_layout=True)
