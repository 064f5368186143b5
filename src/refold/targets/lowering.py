"""Lowering all the way to the llvm dialect, by the passes that each dialect asks for."""

from collections import defaultdict
from collections.abc import Sequence

import refold.extend as ir
from refold.conversions import to_llvm
from refold.dialects import builtin, llvm
from refold.interfaces.lowering import LoweredByPasses
from refold.ir.support.stack import on_deep_stack
from refold.targets import small_floats, tensors

_LAST_STEP = 0, "convert-to-llvm"
# These go by the types of ops, whatever their dialect.
_TENSORS, _SMALL_FLOATS = (tensors.LEVEL, "tensors"), (small_floats.LEVEL, "small floats")
_BY_TYPES = {_TENSORS: tensors.has_tensors, _SMALL_FLOATS: small_floats.computes_on_small_floats}
_MOST_STEPS = 200  # lowerings that make one another's ops would never end


def _ops_by_step(module: ir.Operation) -> dict[tuple[int, str], set[ir.Operation]]:
    """A step is a level and its passes. It has the ops that it may lower."""
    by_dialect = defaultdict(set)
    steps: dict[tuple[int, str], set[ir.Operation]] = defaultdict(set)
    for op in module.walk()[1:]:
        by_dialect[op.definition.dialect].add(op)
        for step, applies in _BY_TYPES.items():
            if applies(op):
                steps[step].add(op)
    for dialect, ops in by_dialect.items():
        if model := LoweredByPasses.model_of(dialect):
            steps[model.level, model.lowering_passes()] |= ops
        if dialect is not llvm.dialect:
            steps[_LAST_STEP] |= ops
    return steps


def lower(
    module: ir.Operation, instruments: Sequence[ir.Instrument] = (), schedule: tensors.Schedule | None = None
) -> None:
    """Raises `DiagnosticError` at each op that has no lowering, and says why."""

    def run(passes: str) -> None:
        ir.Pipeline(passes).run(module, strict_semantics=True, instruments=instruments)

    tried: dict[tuple[int, str], set[ir.Operation]] = {}
    steps = _ops_by_step(module)
    for _ in range(_MOST_STEPS):
        step = max((step for step, ops in steps.items() if not ops <= tried.get(step, set())), default=None)
        if step is None:
            break
        if step == _TENSORS:
            tensors.lower_tensors(module, run, schedule)
            schedule = None
        elif step == _SMALL_FLOATS:
            small_floats.emulate_small_floats(module, run)
        else:
            run(step[1])
        steps = _ops_by_step(module)
        tried[step] = steps.get(step, set())
    if _LAST_STEP in steps:
        complete = ir.Conversion(full=True)
        complete.include(to_llvm.conversion_for(module))
        complete.run(module)  # for its report of what is left


def lowered(
    module: ir.Operation, instruments: Sequence[ir.Instrument] = (), schedule: tensors.Schedule | None = None
) -> ir.Operation:
    """A lowered copy of `module`."""

    def work() -> ir.Operation:
        ir.verify(module)
        copy = ir.clone(module)
        for op in copy.regions[0].ops if copy.regions else ():
            if isinstance(op, builtin.Module) and not op.regions[0].ops:  # as is left of a schedule that has run
                op.erase()
        lower(copy, instruments, schedule)
        return copy

    return on_deep_stack(work)
