"""Sequences, calls and loops of a schedule."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.transform.declaration import Step
from refold.dialects.transform.ops.control import Failures
from refold.dialects.transform.running import Item, Lists, Schedule, ScheduleError, runs


def _joined(step: Step, rounds: Sequence[Lists], count: int) -> Lists:
    if any(len(lists) != count for lists in rounds):
        raise ScheduleError(step.location, f"the sequences of '{step.name}' must yield {count} handles")
    return [[item for lists in rounds for item in lists[number]] for number in range(count)]


def _attempt(schedule: Schedule, step: Step, name: ir.SymbolRefAttr, arguments: Lists) -> Lists | None:
    try:
        return schedule.call(step, name, arguments)
    except ScheduleError:
        raise
    except ir.DiagnosticError:
        return None


@runs("sequence")
def _sequence(step: Step, schedule: Schedule) -> Lists:
    arguments = [schedule.items(handle) for handle in step.operands] or [[schedule.root]]
    return schedule.run(step.body.entry, arguments, step.failure_propagation_mode is Failures.suppress)


@runs("include")
def _include(step: Step, schedule: Schedule) -> Lists:
    arguments = [schedule.items(handle) for handle in step.operands]
    return schedule.call(step, step.target, arguments, step.failure_propagation_mode is Failures.suppress)


@runs("foreach")
def _foreach(step: Step, schedule: Schedule) -> Lists:
    lists = [schedule.items(handle) for handle in step.targets]
    if not step.with_zip_shortest and len(set(map(len, lists))) > 1:
        raise step.error("has targets of different lengths")
    rounds = [schedule.run(step.body.entry, [[item] for item in items]) for items in zip(*lists, strict=False)]
    return _joined(step, rounds, len(step.results))


@runs("alternatives")
def _alternatives(step: Step, schedule: Schedule) -> Lists:
    scopes = [schedule.root] if step.scope is None else schedule.ops(step.scope)
    if any(scope.contains(step) or not scope.definition.is_isolated for scope in scopes):
        raise ScheduleError(step.location, "each scope must be isolated from above, and must not hold the schedule")
    for region in step.alternatives:
        copies = [ir.clone(scope) for scope in scopes]
        try:
            results = schedule.run(region.entry, [copies])
        except ScheduleError:
            raise
        except ir.DiagnosticError:
            continue
        for scope, copy in zip(scopes, copies, strict=True):
            with schedule.changing(step, scope):
                schedule.rewriter.replace(scope, copy)
        return results
    raise step.error("has no alternative that succeeds")


@runs("collect_matching")
def _collect_matching(step: Step, schedule: Schedule) -> Lists:
    ops = [op for root in schedule.ops(step.root) for op in root.walk_post_order()]
    matches = [_attempt(schedule, step, step.matcher, [[op]]) for op in ops]
    return _joined(step, [match for match in matches if match is not None], len(step.results))


@runs("foreach_match")
def _foreach_match(step: Step, schedule: Schedule) -> Lists:
    roots: Sequence[Item] = schedule.ops(step.root)
    forwarded, rounds = [schedule.items(handle) for handle in step.forwarded_inputs], []
    for root in schedule.ops(step.root):
        for op in root.walk_post_order()[: None if step.restrict_root else -1]:
            for matcher, action in () if op.is_erased else zip(step.matchers, step.actions, strict=True):
                if (match := _attempt(schedule, step, matcher, [[op], *forwarded])) is not None:
                    rounds.append(schedule.call(step, action, match))
                    break
    return [roots, *_joined(step, rounds, len(step.forwarded_outputs))]
