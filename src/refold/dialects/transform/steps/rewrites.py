"""The steps that apply passes and patterns."""

import refold.extend as ir
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.running import Lists, Schedule, ScheduleError, runs
from refold.dialects.transform.steps.pattern_sets import patterns_of

_MOST_ROUNDS_OF_CSE = 50


def _targets(step: Step, schedule: Schedule) -> list[ir.Operation]:
    targets = schedule.ops(step.target)
    if any(target.contains(step) for target in targets):
        raise ScheduleError(step.location, f"'{step.name}' cannot transform the op that holds the schedule")
    return targets


def _merge_repeated_ops(root: ir.Operation, schedule: Schedule) -> bool:
    before = schedule.rewriter.changes
    ir.eliminate_common_subexpressions(root, schedule.rewriter, ir.PassStep(_merge_repeated_ops))
    return schedule.rewriter.changes != before


@runs("apply_cse")
def _apply_cse(step: Step, schedule: Schedule) -> None:
    for target in _targets(step, schedule):
        _merge_repeated_ops(target, schedule)


@runs("apply_dce")
def _apply_dce(step: Step, schedule: Schedule) -> None:
    for target in _targets(step, schedule):
        with schedule.changing(step, target):
            for op in target.walk()[:0:-1]:
                if not op.is_erased and ir.is_trivially_dead(op):
                    schedule.rewriter.erase(op)


@runs("apply_licm")
def _apply_licm(step: Step, schedule: Schedule) -> None:
    for loop in _targets(step, schedule):
        if not isinstance(loop, ir.Loop):
            raise step.error(f"does not apply to '{loop.name}'")
        ir.hoist_invariants(loop, schedule.rewriter, set())


@runs("apply_patterns")
def _apply_patterns(step: Step, schedule: Schedule) -> None:
    patterns = patterns_of(step.patterns.ops)
    limits = {"max_iterations": step.max_iterations, "max_rewrites": step.max_num_rewrites}
    for target in _targets(step, schedule):
        for _ in range(_MOST_ROUNDS_OF_CSE):
            options = {"top_down": False, "region_simplify": "aggressive", "listener": schedule.listener}
            ir.apply_greedily(target, patterns, **options, **limits)
            if not (step.apply_cse and _merge_repeated_ops(target, schedule)):
                break


def _option_text(value: ir.Attribute) -> str:
    if isinstance(value, ir.ArrayAttr):
        return ",".join(map(_option_text, value.elements))
    if isinstance(value, ir.IntegerAttr) and value.type is not ir.i1:
        return str(value.value)
    return value.value if isinstance(value, ir.StringAttr) else "true" if value is ir.unit else str(value)


@runs("apply_registered_pass")
def _apply_registered_pass(step: Step, schedule: Schedule) -> Lists:
    options = " ".join(f"{name}={_option_text(value)}" for name, value in step.options.entries)
    try:
        pipeline = ir.Pipeline(f"{step.pass_name}{{{options}}}" if options else step.pass_name)
    except ir.PipelineError as error:
        raise ScheduleError(step.location, str(error)) from None
    targets = _targets(step, schedule)
    for target in targets:
        pipeline.run(target)
    return [targets]
